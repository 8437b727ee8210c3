"""At a hub: enrolling someone who stands at a gate."""

import time
from collections.abc import Callable
from dataclasses import replace

from device.admin.enrolment import Request, check_request, checked_faces, enrol_from_sensor, save_faces
from device.admin.enrolment_session import ANSWER_WAIT_S, LONGEST_SESSION_S
from device.directory.member import Member
from device.directory.record import random_id
from device.link.protocol import AWAY_S, Captures
from device.recognition.faces import Face, unpacked
from device.recognition.live_gallery import LiveGallery
from device.site.errors import Conflict, Forbidden
from device.site.time_zone import gate_name
from device.store.audit import AuditLog
from device.store.gates import Gates
from device.store.store import Store
from pipeline.errors import BadInput, Fault
from pipeline.matching.enrolment import flaw
from pipeline.progress import OnProgress, no_progress

_ENROLMENT_S = LONGEST_SESSION_S + ANSWER_WAIT_S
_LOOK_EVERY_S = 0.1


def enrol_at(
    store: Store,
    actor: str,
    request: Request,
    name: str,
    guide: Callable[[str], None],
    confirm: Callable[[], None],
    on_progress: OnProgress = no_progress,
) -> tuple[Member, int]:
    """The gate only takes the captures. They are checked here, against everyone."""
    if store.is_on_device and name == gate_name(store.site):
        return enrol_from_sensor(store, actor, request, guide, confirm, on_progress)
    held = check_request(store, request)
    live = LiveGallery.of(store, on_progress)
    checked_faces(live, request, held, [])
    sent = _captures_from(store, actor, name, guide)
    if sent.failure:
        raise BadInput(f"at the gate '{name}', {sent.failure}")
    sightings = (live.setup.recognizer.examine(crop) for crop in unpacked(sent.crops))
    if not (faces := [Face.of(each) for each in sightings if each and not flaw(each)]):
        raise BadInput(f"no capture from the gate '{name}' shows a usable face. Nothing was saved.")
    faces = checked_faces(live, request, held, faces)
    confirm()
    return save_faces(store, actor, request, held, faces, live.setup.recognizer.model_hash)


def _captures_from(store: Store, actor: str, name: str, guide: Callable[[str], None]) -> Captures:
    gates, asked = Gates(store), random_id()
    with store.writing():
        if not (gate := gates.get(name)).enrols:
            raise Forbidden(f"the gate '{name}' does not enrol. One does that is added with --enrols.")
        if time.time() - gate.heard_s > AWAY_S:
            raise Fault(f"the gate '{name}' is not in touch. See `facegate gates list`.")
        if gate.enrolment and time.time() < gate.enrolment_expires_s:
            raise Conflict(f"someone is enrolling at the gate '{name}'. Wait for that to end.")
        gates.write([replace(gate, enrolment=asked, enrolment_expires_s=time.time() + _ENROLMENT_S)])
        store.note_change(0)  # It wakes the gate.
        AuditLog(store).admin("enroll at gate", actor, name=name)
    guide(f"Have the person stand at the gate '{name}', and follow its screen.")
    try:
        deadline_s = time.monotonic() + _ENROLMENT_S
        while time.monotonic() < deadline_s:
            for sent in gates.uploads(name, f"captures {asked}"):
                return Captures.model_validate_json(sent)
            time.sleep(_LOOK_EVERY_S)
        raise Fault(f"the gate '{name}' sent no captures. See `facegate gates list`.")
    finally:
        with store.writing():
            gates.delete_uploads(name, f"captures {asked}")
            if gates.has(name):
                gates.write([replace(gates.get(name), enrolment=None)])
