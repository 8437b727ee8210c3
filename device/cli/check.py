"""facegate verify, identify and calibrate: the site's thresholds, tried and refitted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from device.admin import models
from device.admin.models import judge
from device.cli import REJECTED
from device.cli.acting import acting_on
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import report
from device.door.messages import describe
from device.site.settings import spell_rate

Captures = Annotated[
    list[Path], typer.Argument(metavar="CAPTURE", help="The frames of one attempt: files, stems or folders.")
]


def verify(
    person: PersonArgument, captures: Captures, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Never opens the door.

    Example: facegate verify ada visit/
    """
    _check(person, captures, site_folder, as_json)


def identify(captures: Captures, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Never opens the door.

    Example: facegate identify visit/
    """
    _check(None, captures, site_folder, as_json)


def calibrate(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """It needs 8 people who have two captures or more, and writes calibration.json. Run it again after the models
    change. Delete that file to go back to the shipped thresholds.

    Example: facegate calibrate
    """
    with acting_on(site_folder) as (store, actor, bars):
        fit, rate = models.calibrate(store, actor, bars)
    extrapolated = bool(rate < fit.measured_rate)
    standing = (
        f"is extrapolated, {fit.measured_rate / rate:,.0f} times beyond that" if extrapolated else "is within that"
    )
    report(
        {
            "people": fit.people,
            "impostor_comparisons": fit.impostor_comparisons,
            "false_accept_rate": rate,
            "measured_rate": fit.measured_rate,
            "extrapolated": extrapolated,
        },
        f"Calibrated on {fit.people:,} people, from {fit.impostor_comparisons:,} comparisons of different people.\n"
        f"False accepts are measured down to {spell_rate(fit.measured_rate)}. "
        f"The site's rate of {spell_rate(rate)} {standing}.",
        as_json,
    )


def _check(claim: str | None, captures: Sequence[Path], site_folder: Path | None, as_json: bool) -> None:
    with acting_on(site_folder) as (store, _, bars):
        decision = judge(store, claim, captures, bars)
    scores = {"score": decision.score, "channel_scores": decision.channel_scores}
    report(decision.public() | scores, describe(decision.public()), as_json)
    if not decision.accepted:
        raise typer.Exit(REJECTED)
