"""facegate verify and facegate identify: the gate's decision on files. The door hears nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.cli import REJECTED
from device.cli.options import JsonOption, PersonArgument, SiteOption
from device.cli.output import report, warn

if TYPE_CHECKING:
    from pipeline.sighting import Sighting

Captures = Annotated[
    list[Path], typer.Argument(metavar="CAPTURE", help="The frames of one attempt: files, stems or folders.")
]


def verify(
    person: PersonArgument, captures: Captures, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """Check captures against one person. Never opens the door.

    Example: facegate verify ada visit/
    """
    _check(person, captures, site_folder, as_json)


def identify(captures: Captures, site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Check captures against everyone. Never opens the door.

    Example: facegate identify visit/
    """
    _check(None, captures, site_folder, as_json)


def _check(claim: str | None, captures: Sequence[Path], site_folder: Path | None, as_json: bool) -> None:
    from device.cli.captures import open_roster, usable_sightings
    from device.directory.decision import Decision
    from device.door.messages import describe
    from device.site.folder import Site
    from device.store.provenance import needs_recalibrating
    from device.store.timekeeping import Timekeeper
    from pipeline.matching.attempt import decide

    with open_roster(Site.open(site_folder)) as roster:
        if claim is not None:
            roster.people.get(claim)
        sightings = usable_sightings(captures, roster.setup.recognizer, _unusable)
        verdict = decide(roster.gallery, sightings, roster.setup.settings.false_accept_rate, claim)
        now = Timekeeper(roster.store).local_now(roster.setup.settings.time_zone)
        decision = Decision.of(verdict, claim, roster.people, now)
        if decision.is_mismatch and (people := roster.provenance.enrolled_elsewhere(sightings[0].crop, claim)):
            warn(needs_recalibrating(people))
    scores = {"score": decision.score, "channel_scores": decision.channel_scores}
    report(decision.public() | scores, describe(decision.public()), as_json)
    if not decision.accepted:
        raise typer.Exit(REJECTED)


def _unusable(sighting: "Sighting") -> str | None:
    from pipeline.sighting import Problem

    # A forgery is not a poor capture: it is judged, and rejected.
    return sighting.problem.explanation if sighting.problem and sighting.problem is not Problem.NOT_LIVE else None
