"""The figures in words and tables, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from pipeline.evaluation.decisions import Decisions
from pipeline.evaluation.groups import Errors, Group
from pipeline.evaluation.intervals import Estimate
from pipeline.evaluation.landmark_error import LandmarkError
from pipeline.evaluation.protocol import Figures, MethodFigures
from pipeline.evaluation.separation import Separation
from pipeline.evaluation.small_sites import SmallSites
from pipeline.evaluation.verdict import trial_name


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def capture_table(figures: Figures) -> Table:
    found = figures.acquisition
    rows = [
        ("People in the gallery", f"{figures.gallery_people:,}"),
        ("Strangers", f"{figures.strangers:,}"),
        (trial_name(figures.frames_each).capitalize(), f"{figures.attempts:,}"),
        ("Failures to acquire", out_of(len(found.failures_to_acquire), found.captures)),
        ("Probes with a problem", _reasons(found.probe_problems)),
        ("Captures unfit to enrol", f"{len(found.enrolment_skipped):,}"),
        ("People left unenrolled", f"{len(found.people_not_enrolled):,}"),
        *(_landmark_rows(figures.landmarks) if figures.landmarks else ()),
        ("Median time a frame", f"{found.median_frame_ms:.1f} ms"),
    ]
    return Table("Captures", (), rows)


def landmark_table(landmarks: LandmarkError) -> Table:
    rows = [(name, in_mm(error.raw_mm), in_mm(error.less_offset_mm)) for name, error in landmarks.by_landmark.items()]
    return Table("Landmark error", ("Landmark", "Raw", "Less the label's offset"), rows)


def method_tables(figures: Figures, method: str) -> Iterator[Table]:
    measured = figures.methods[method]
    yield _decision_table(figures, method, measured)
    yield from (_group_table(figures, method, column) for column in measured.groups)
    channels = measured.channels if len(measured.channels) > 1 else {}
    yield Table(
        f"Scores: {method}",
        ("Channel", "EER", "AUC", "Rank-1"),
        [_separation_row(name, each) for name, each in [("fused", measured.fused), *channels.items()]],
        "In brackets: 95% intervals. A lower AUC is better.",
    )
    if measured.attacks:
        yield Table(
            f"Attacks: {method}",
            ("Kind", "Made", "Accepted 1:1", "Accepted 1:N", "Stopped in 1:1 by"),
            [
                (
                    each.kind,
                    f"{each.attempts:,}",
                    f"{each.accepted_in_verification:,}",
                    f"{each.accepted_in_identification:,}",
                    _reasons(each.stopped_by),
                )
                for each in measured.attacks
            ],
            "The attacks are simulated, from the gallery's own captures.",
        )


def pose_table(measured: MethodFigures) -> Table:
    rows = [
        (
            pose.turn_degrees,
            out_of(pose.false_rejects, pose.member_attempts),
            out_of(pose.rank_1_misses, pose.member_attempts),
            f"{pose.false_accepts:,}",
        )
        for pose in measured.poses
    ]
    return Table("Errors by pose", ("Degrees turned", "Rejected in 1:1", "Not at rank 1", "False accepts"), rows)


def _decision_table(figures: Figures, method: str, measured: MethodFigures) -> Table:
    everyone, probes = f"all {figures.gallery_people}", trial_name(figures.frames_each)
    sites = [
        (trial_name(w.frames_each), everyone, w.verification, w.identification)
        for w in filter(None, [measured.whole_attempts])
    ]
    sites += [(probes, everyone, measured.verification, measured.identification)]
    sites += [(probes, _site_name(s), s.verification, s.identification) for s in measured.small_sites]
    rows = [
        (tried, enrolled, mode, *_decision_cells(decisions))
        for tried, enrolled, *modes in sites
        for mode, decisions in zip(("1:1", "1:N"), modes, strict=True)
    ]
    note = (
        f"The threshold is a score of {measured.verification_threshold:.2f} in 1:1, "
        f"and {measured.identification_threshold:.2f} in 1:N with {everyone} enrolled.\n"
        f"Members' {probes} were then rejected in 1:N for: {_reasons(measured.members_rejected_for)}."
    )
    headings = "Tried", "Enrolled", "Mode", "Members accepted", "95% interval", "False accepts"
    return Table(f"At the gate's threshold: {method}", headings, rows, note)


def _group_table(figures: Figures, method: str, column: str) -> Table:
    measured = figures.methods[method]
    groups = measured.groups[column]
    rows = [
        (
            group.name,
            f"{group.people:,}",
            _errors(group.refused_in_identification),
            _errors(group.refused_in_verification),
            _errors(group.false_accepts),
            "-"
            if group.strangers_highest is None
            else f"{group.strangers_99th_percentile:.1f}; {group.strangers_highest:.1f}",
        )
        for group in groups
    ]
    note = (
        f"Of {trial_name(figures.frames_each)}, with 95% intervals. Strangers are those of the same group.\n"
        f"Their scores are the 99th percentile and the highest. The threshold is {measured.verification_threshold:.2f}."
    )
    if worse := [group.name for group in groups if _refused_twice_as_often(group, groups)]:
        note += f"\nRefused in 1:N over twice as often as the rest: {', '.join(worse)}."
        note += " Where intervals overlap, that may be chance."
    headings = (
        "Group",
        "People",
        "Members refused, 1:N",
        "Members refused, 1:1",
        "False accepts, 1:1",
        "Strangers' scores",
    )
    return Table(f"By {column}: {method}", headings, rows, note)


def _refused_twice_as_often(group: Group, groups: Sequence[Group]) -> bool:
    own, rest = (
        group.refused_in_identification,
        [each.refused_in_identification for each in groups if each is not group],
    )
    return own.count * sum(each.chances for each in rest) > 2 * own.chances * sum(each.count for each in rest)


def _errors(errors: Errors) -> str:
    if not errors.rate:
        return "-"
    value, low, high = (
        np.format_float_positional(round(100 * each, 4), 2, fractional=False, trim="-") for each in astuple(errors.rate)
    )
    return f"{errors.count:,} of {errors.chances:,}: {value}% ({low} to {high})"


def _site_name(sites: SmallSites) -> str:
    return f"{sites.enrolled} among {sites.among}" if sites.among else f"{sites.enrolled} at a time"


def _decision_cells(decisions: Decisions) -> tuple[str, str, str]:
    rate = decisions.accept_rate
    return (
        out_of(decisions.members_accepted, decisions.member_attempts),
        f"{100 * rate.low:.1f} to {rate.high:.1%}" if rate else "-",
        f"{decisions.false_accepts:,} of {decisions.false_accept_chances:,}",
    )


def _separation_row(name: str, separation: Separation) -> tuple[str, ...]:
    return name, _estimate(separation.eer, ".2%"), _estimate(separation.auc, ".5f"), _estimate(separation.rank_1, ".1%")


def _landmark_rows(landmarks: LandmarkError) -> list[tuple[str, str]]:
    mean = landmarks.mean
    return [
        ("Nose tip within 15 mm", out_of(landmarks.noses_within_15_mm, landmarks.labelled_noses)),
        ("Mean landmark error", f"{in_mm(mean.raw_mm)} raw, {in_mm(mean.less_offset_mm)} less the labels' offsets"),
    ]


def _estimate(estimate: Estimate | None, form: str) -> str:
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})" if estimate else "-"


def out_of(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / total:.1%})" if total else "-"


def in_mm(distance_mm: float | None) -> str:
    return "-" if distance_mm is None else f"{distance_mm:.2f} mm"


def _reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason} {count:,}" for reason, count in counts.items()) or "none"
