"""The figures in words and tables, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pipeline.evaluation.decisions import Decisions
from pipeline.evaluation.intervals import Estimate
from pipeline.evaluation.landmark_error import LandmarkError
from pipeline.evaluation.protocol import Figures, MethodFigures
from pipeline.evaluation.separation import Separation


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
        ("Attempts", f"{figures.attempts:,}"),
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
    channels = measured.channels if len(measured.channels) > 1 else {}
    yield Table(
        f"Scores: {method}",
        ("Channel", "EER", "AUC", "Rank-1"),
        [_separation_row(name, each) for name, each in [("fused", measured.fused), *channels.items()]],
        "In brackets: 95% intervals, resampled by person. A lower AUC is better.",
    )
    yield _decision_table(figures, method, measured)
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
    sites = [(f"all {figures.gallery_people}", measured.verification, measured.identification)]
    sites += [(f"{s.enrolled} at a time", s.verification, s.identification) for s in measured.small_sites]
    rows = [
        (enrolled, mode, *_decision_cells(decisions))
        for enrolled, *modes in sites
        for mode, decisions in zip(("1:1", "1:N"), modes, strict=True)
    ]
    note = f"With all enrolled, members were rejected in 1:N for: {_reasons(measured.members_rejected_for)}."
    people = figures.gallery_people
    pairs = people * (people - 1) // 2 + people * figures.strangers
    if pairs > 3 and measured.verification.false_accept_chances and not measured.verification.false_accepts:
        # The rule of three, on pairs of people, since one pair's comparisons are not independent.
        note += f"\nA count of 0 among {pairs:,} pairs of people bounds false accepts only near {300 / pairs:.2g}%."
    headings = "Enrolled", "Mode", "Members accepted", "95% interval", "False accepts"
    return Table(f"At the gate's threshold: {method}", headings, rows, note)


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
