"""A whole evaluation: examine a dataset once, then try each method on it."""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pipeline.captures.dataset import Dataset, by_person
from pipeline.captures.files import read_capture
from pipeline.captures.people_file import Groups
from pipeline.errors import BadInput
from pipeline.evaluation.attacks import Attack, Outcome, plan_attacks, try_attacks
from pipeline.evaluation.decisions import Decisions, tally_identification, tally_verification, total
from pipeline.evaluation.examining import Examined, Examiner, Job
from pipeline.evaluation.groups import Errors, Group, by_group, false_accepts
from pipeline.evaluation.landmark_error import LandmarkError, landmark_error
from pipeline.evaluation.poses import Pose, by_pose
from pipeline.evaluation.roster import Roster
from pipeline.evaluation.separation import Separation, separation
from pipeline.evaluation.small_sites import SmallSites, try_small_sites
from pipeline.evaluation.trial import Gate, Trial, run_trial
from pipeline.progress import OnProgress


@dataclass(frozen=True, kw_only=True)
class Acquisition:
    captures: int
    failures_to_acquire: list[str]
    unreadable: list[str]  # the messages; these captures are among the failures
    probe_problems: dict[str, int]
    enrolment_skipped: dict[str, str]  # by capture, why
    people_not_enrolled: list[str]
    median_frame_ms: float


@dataclass(frozen=True, kw_only=True)
class WholeAttempts:
    attempts: int
    frames_each: float
    verification: Decisions
    identification: Decisions


@dataclass(frozen=True, kw_only=True)
class MethodFigures:
    verification_threshold: float  # for a first frame
    identification_threshold: float
    fused: Separation
    channels: dict[str, Separation]
    verification: Decisions
    identification: Decisions
    false_accepts: Errors  # in 1:1
    whole_attempts: WholeAttempts | None
    groups: dict[str, list[Group]]  # by column of people.csv
    members_rejected_for: dict[str, int]  # in 1:N
    poses: list[Pose]
    small_sites: list[SmallSites]
    attacks: list[Outcome]


@dataclass(frozen=True, kw_only=True)
class Figures:
    gallery_people: int
    strangers: int
    attempts: int
    frames_each: float  # the mean
    acquisition: Acquisition
    landmarks: LandmarkError | None
    methods: dict[str, MethodFigures]


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    figures: Figures
    roster: Roster
    trials: dict[str, Trial]  # by method


def evaluate(
    dataset: Dataset,
    gates: Mapping[str, Gate],
    examiner: Examiner,
    on_progress: OnProgress,
    *,
    site_sizes: Sequence[int] = (),
    among: Dataset | None = None,
    with_attacks: bool = False,
) -> Evaluation:
    """`gates` are by method. For each of `site_sizes`, groups of that many people are also enrolled in turn.

    With `among`, that dataset's gallery is enrolled beside each group.
    """
    _check(dataset, site_sizes)
    probe_names = dict.fromkeys(name for attempt in dataset.attempts + dataset.whole_attempts for name in attempt)
    with examiner:
        gallery = _examine(examiner, dataset, dataset.gallery, is_probe=False)
        if all(errors := [each.unreadable for each in gallery.values()]):
            raise BadInput(errors[0])
        probes = _examine(examiner, dataset, probe_names, is_probe=True)
        roster = Roster.of(dataset, probes, gallery)
        majority = _enrolled_from(examiner, among) if among else None
        attacks = plan_attacks(roster, dataset.captures) if with_attacks else []
        if with_attacks and not attacks:
            raise BadInput("no gallery capture is good enough to enrol, so there is nobody to attack.")
        shown = list(zip(attacks, examiner.examine([attack.job for attack in attacks], "Attacks"), strict=True))
    visits = Roster.of(replace(dataset, attempts=dataset.whole_attempts), probes, gallery)
    trials, methods = {}, {}
    for method, gate in gates.items():
        trials[method] = run_trial(gate, roster, roster.people, on_progress, f"Matching, {method}")
        small_sites = [try_small_sites(gate, roster, size, on_progress, majority) for size in site_sizes]
        whole = _try_whole_attempts(gate, visits, on_progress) if visits.visitors else None
        methods[method] = _method_figures(gate, roster, trials[method], small_sites, shown, whole, dataset.groups)
    figures = Figures(
        gallery_people=len(roster.people),
        strangers=len(by_person(probe_names).keys() - roster.people),
        attempts=len(roster.visitors),
        frames_each=_frames_each(roster),
        acquisition=_acquisition(roster, gallery, probes),
        landmarks=landmark_error(dataset.landmarks, {name: each.placed for name, each in (gallery | probes).items()}),
        methods=methods,
    )
    return Evaluation(figures=figures, roster=roster, trials=trials)


def _check(dataset: Dataset, site_sizes: Sequence[int]) -> None:
    if not dataset.attempts:
        raise BadInput("the dataset has no probes: every capture is in its gallery. Add captures, or a probes.txt.")
    people = len(by_person(dataset.gallery))
    if too_many := [size for size in site_sizes if size > people]:
        raise BadInput(f"a site of {too_many[0]} cannot be made from a gallery of {people}. Enrol {people} at most.")


def _examine(examiner: Examiner, dataset: Dataset, names: Iterable[str], *, is_probe: bool) -> dict[str, Examined]:
    jobs = {
        name: Job(
            make_capture=partial(read_capture, dataset.captures[name]),
            is_probe=is_probe,
            is_labelled=name in dataset.landmarks,
        )
        for name in names
    }
    return dict(zip(jobs, examiner.examine(list(jobs.values()), "Probes" if is_probe else "Gallery"), strict=True))


def _enrolled_from(examiner: Examiner, dataset: Dataset) -> Roster:
    roster = Roster.of(replace(dataset, attempts=[]), {}, _examine(examiner, dataset, dataset.gallery, is_probe=False))
    if not roster.enrolled:
        raise BadInput("the dataset to be among has no gallery capture that is good enough to enrol.")
    return roster


def _acquisition(roster: Roster, gallery: dict[str, Examined], probes: dict[str, Examined]) -> Acquisition:
    examined = gallery | probes
    problems = (each.sighting.problem for each in probes.values() if each.sighting)
    return Acquisition(
        captures=len(examined),
        failures_to_acquire=[name for name, each in examined.items() if each.sighting is None],
        unreadable=list(dict.fromkeys(each.unreadable for each in examined.values() if each.unreadable)),
        probe_problems=dict(Counter(problem.value for problem in problems if problem).most_common()),
        enrolment_skipped={name: each.flaw for name, each in gallery.items() if each.flaw},
        people_not_enrolled=[person for person in roster.people if person not in roster.enrolled],
        median_frame_ms=1000 * statistics.median(e.seconds for e in examined.values() if e.seconds is not None),
    )


def _frames_each(roster: Roster) -> float:
    return statistics.fmean(len(visitor.captures) for visitor in roster.visitors)


def _try_whole_attempts(gate: Gate, roster: Roster, on_progress: OnProgress) -> WholeAttempts:
    trial = run_trial(gate, roster, roster.people, on_progress, "Matching whole attempts")
    return WholeAttempts(
        attempts=len(roster.visitors),
        frames_each=_frames_each(roster),
        verification=total([tally_verification(trial)]),
        identification=total([tally_identification(trial)]),
    )


def _method_figures(
    gate: Gate,
    roster: Roster,
    trial: Trial,
    small_sites: list[SmallSites],
    shown: list[tuple[Attack, Examined]],
    whole_attempts: WholeAttempts | None,
    groups: Groups,
) -> MethodFigures:
    turned_away = trial.is_member & (trial.identified == "")
    return MethodFigures(
        verification_threshold=gate.empty_gallery().threshold(gate.false_accept_rate),
        identification_threshold=gate.empty_gallery().threshold(gate.false_accept_rate, max(len(roster.enrolled), 1)),
        fused=separation(trial, trial.scores),
        channels={channel: separation(trial, scores) for channel, scores in trial.channel_scores.items()},
        verification=total([tally_verification(trial)]),
        identification=total([tally_identification(trial)]),
        false_accepts=false_accepts(trial, ~trial.is_genuine),
        whole_attempts=whole_attempts,
        groups=by_group(trial, groups),
        members_rejected_for=dict(Counter(trial.reasons[turned_away].tolist()).most_common()),
        poses=by_pose(trial, roster),
        small_sites=small_sites,
        attacks=try_attacks(gate, roster, shown),
    )
