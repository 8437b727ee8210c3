"""The site's models and thresholds, and trying them on captures."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from device.directory import Decision
from device.recognition import LiveGallery, enrolled_elsewhere, needs_recalibrating, portrait_model, usable_sightings
from device.site import write_private
from device.store import AuditLog, People, Store
from device.store.gates import Gates
from device.store.policy import rules_at
from device.store.templates import Templates
from pipeline.matching.attempt import decide
from pipeline.matching.refit import MOST_PEOPLE, Refit, refit
from pipeline.progress import OnProgress, no_progress
from pipeline.sighting import Problem, Sighting

log = logging.getLogger(__name__)


def judge(store: Store, claim: str | None, paths: Sequence[Path], on_progress: OnProgress = no_progress) -> Decision:
    """The gate's decision on captures. A site that is only a hub accepts if any gate would. Nothing is logged."""
    people = People(store)
    claimed = None if claim is None else people.get(claim)
    live = LiveGallery.of(store, on_progress)
    settings, person = live.setup.settings, claimed.person if claimed else None
    sightings = usable_sightings(paths, live.setup.recognizer, _unusable, log.warning)
    verdict = decide(live.gallery, sightings, settings.false_accept_rate, person)
    subject = people.find(person or verdict.person or "")
    rules = rules_at(store, settings)
    gates = [rules.own_name] if store.is_on_device else sorted(Gates(store).names()) or [rules.own_name]
    decisions = (Decision.of(verdict, subject, rules._replace(own_name=each), claimed=bool(claimed)) for each in gates)
    decision = max(decisions, key=lambda each: (each.accepted, each.reason != "not_this_gate"))
    if decision.is_mismatch and (count := enrolled_elsewhere(store, sightings[0].crop, claimed)):
        log.warning("%s", needs_recalibrating(count))
    return decision


def calibrate(store: Store, actor: str, on_progress: OnProgress = no_progress) -> tuple[Refit, float]:
    """Refits the thresholds to the site's own enrolments. Returns the fit, and the site's false-accept rate."""
    live = LiveGallery.of(store, on_progress)
    templates = Templates(store, live.setup.recognizer.model_hash)
    members = islice((member for member in People(store) if member.person in live.gallery), MOST_PEOPLE)
    fit = refit(live.gallery, {member.person: templates.of(member) for member in members})
    AuditLog(store).admin("calibrate", actor, people=fit.people)
    write_private(store.site.calibration_file, fit.calibration.model_dump_json().encode())
    return fit, live.setup.settings.false_accept_rate


def change_portrait_model(store: Store, actor: str, model: bytes | None, on_progress: OnProgress = no_progress) -> int:
    """Returns how many people the site can recognise with it."""
    AuditLog(store).admin("portrait-model", actor, present=model is not None)
    portrait_model.install(store.site, model)
    return len(LiveGallery.of(store, on_progress).gallery)


def _unusable(sighting: Sighting) -> str | None:
    # A forgery is not a poor capture: it is judged, and rejected.
    return sighting.problem.explanation if sighting.problem and sighting.problem is not Problem.NOT_LIVE else None
