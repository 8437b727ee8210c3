"""An evaluation in three sentences: how many members get in, how many strangers, and how far the data shows it."""

import math

from pipeline.evaluation.decisions import Decisions
from pipeline.evaluation.protocol import Figures


def verdict(figures: Figures, method: str, false_accept_rate: float) -> list[str]:
    """Of whole attempts where the dataset has them, since that is what a visitor meets."""
    measured = figures.methods[method]
    tried = measured.whole_attempts or measured
    kind = trial_name(measured.whole_attempts.frames_each if measured.whole_attempts else figures.frames_each)
    small = [each for site in measured.small_sites for each in (site.verification, site.identification)]
    elsewhere = [*small, measured.verification, measured.identification] if measured.whole_attempts else small
    false_accepts = measured.false_accepts.rate
    return [
        _members(tried.identification, tried.verification, kind),
        _strangers(tried.identification, tried.verification, sum(each.false_accepts for each in elsewhere)),
        _reach(
            figures,
            tried.identification,
            false_accepts.high if false_accepts else None,
            false_accept_rate,
        ),
    ]


def trial_name(frames_each: float) -> str:
    if frames_each == 1:
        return "single frames"
    return f"attempts of {frames_each:.0f} frames" if frames_each.is_integer() else "attempts of one or more frames"


def _members(alone: Decisions, by_card: Decisions, kind: str) -> str:
    if not alone.member_attempts:
        return "No member came to the gate in this data."
    return (
        f"Members got in by face alone on {alone.members_accepted:,} of {alone.member_attempts:,} {kind} "
        f"({_percent(alone)}), and on {by_card.members_accepted:,} ({_percent(by_card)}) when they first showed a card."
    )


def _strangers(alone: Decisions, by_card: Decisions, elsewhere: int) -> str:
    if not by_card.false_accept_chances:
        return "No stranger was tried, since this data shows only one person."
    counts = (
        f"{by_card.false_accepts:,} of {by_card.false_accept_chances:,} tries with another person's card opened the "
        f"door, and {alone.false_accepts:,} of {alone.false_accept_chances:,} by face alone were taken for someone else"
    )
    if not (alone.false_accepts or by_card.false_accepts or elsewhere):
        return f"No stranger got in: {counts}."
    return f"Strangers got in: {counts}" + (
        f", with {elsewhere:,} more in the other trials below." if elsewhere else "."
    )


def _reach(figures: Figures, alone: Decisions, most_false_accepts: float | None, false_accept_rate: float) -> str:
    shown = []
    if alone.accept_rate:
        least = math.floor(100 * alone.accept_rate.low)
        shown.append(f"members get in at least {least}% of the time")
    if most_false_accepts:
        most = (
            f"1 try in {int(1 / most_false_accepts):,}"
            if most_false_accepts < 0.1
            else f"{most_false_accepts:.0%} of tries"
        )
        shown.append(f"a stranger passes for a given member in at most {most}")
    people = figures.gallery_people + figures.strangers
    sentence = (
        f"With {people:,} {'person' if people == 1 else 'people'}, this data shows only that {' and that '.join(shown)}"
    )
    setting = f"the gate's setting of 1 in {round(1 / false_accept_rate):,}"
    if most_false_accepts and most_false_accepts <= false_accept_rate:
        return f"{sentence}, which bears out {setting}."
    # No error among P pairs bounds the rate at 3 / P, and N people make about N * N / 2 pairs.
    needed = math.ceil(math.sqrt(6 / false_accept_rate) / 10) * 10
    if people >= needed:
        return f"{sentence}, which does not bear out {setting}."
    return f"{sentence}; to bear out {setting} would take about {needed:,} people."


def _percent(decisions: Decisions) -> str:
    """Rounded down, so that 100% means every one."""
    return f"{100 * decisions.members_accepted // decisions.member_attempts}%"
