"""At a hub: enrolling someone who stands at a gate. The gate only takes the captures, and they are checked here."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from device.admin.enrolment import Request, check_request, checked_faces, enrol_from_sensor, save_faces
from device.admin.enrolment_job import Ended, Jobs, State, job_id, seal
from device.admin.face_checks import AlreadyEnrolled, SeveralPeople, SomeoneElse
from device.admin.gate_status import gate_status
from device.directory.member import Member
from device.recognition.faces import Face, unpacked
from device.recognition.live_gallery import LiveGallery
from device.sensors.live_view import as_jpeg
from device.site.errors import Conflict, Forbidden
from device.store.people import People
from device.store.store import Store
from pipeline.errors import BadInput, Fault
from pipeline.matching.enrolment import flaw
from pipeline.progress import OnProgress, no_progress

_LOOK_EVERY_S = 0.1


class NoUsableFace(BadInput):
    pass


# The first that fits.
_FAILURES = {
    NoUsableFace: "no_capture",
    SeveralPeople: "several_people",
    SomeoneElse: "someone_else",
    AlreadyEnrolled: "already_enrolled",
    Conflict: "changed",
    Forbidden: "changed",
    BaseException: "fault",
}


def enrol_at(
    store: Store,
    actor: str,
    request: Request,
    name: str,
    guide: Callable[[str], None],
    confirm: Callable[[], None],
    on_progress: OnProgress = no_progress,
) -> tuple[Member, int]:
    """For a command, which unlike the hub's service can reach its own site's sensor."""
    if gate_status(store, name).own:
        return enrol_from_sensor(store, actor, request, guide, confirm, on_progress)
    held = check_request(store, request)
    live = LiveGallery.of(store, on_progress)
    checked_faces(live, request, held, [])
    key = Jobs(store).begin(actor, gate_status(store, name), held)
    with seeing_out(store, key):
        guide(f"Have the person stand at the gate '{name}', and follow its screen.")
        faces = faces_to_confirm(store, key, live, request, held)
        confirm()
        with store.writing():
            Jobs(store).update(job_id(key), "confirming", state="saved", picture=None)
            return save_faces(store, actor, request, held, faces, live.setup.recognizer.model_hash)


@contextmanager
def seeing_out(store: Store, key: str) -> Iterator[None]:
    """However the block ends, the job has ended, and the gate can go back to work."""
    failure, lookalike = "fault", None
    try:
        yield
    except BaseException as error:
        failure = next(code for kind, code in _FAILURES.items() if isinstance(error, kind))
        lookalike = People(store).find(error.person) if isinstance(error, AlreadyEnrolled) else None
        raise
    finally:
        Jobs(store).end(job_id(key), "failed", failure=failure, lookalike=lookalike and lookalike.uid)


def faces_to_confirm(store: Store, key: str, live: LiveGallery, request: Request, held: Member | None) -> list[Face]:
    """Waits for the gate's captures, and checks them against everyone."""
    jobs, asked = Jobs(store), job_id(key)
    wait_for(store, key, "checking")
    sightings = (live.setup.recognizer.examine(crop) for crop in unpacked(jobs.captures(key).crops))
    if not (faces := [Face.of(each) for each in sightings if each and not flaw(each)]):
        raise NoUsableFace("no capture from the gate shows a usable face. Nothing was saved.")
    faces = checked_faces(live, request, held, faces)
    [first] = unpacked([faces[0].crop.packed])
    jobs.update(asked, "checking", state="confirming", picture=seal(asked, as_jpeg(first.portrait)))
    return faces


def wait_for(store: Store, key: str, state: State) -> None:
    while (job := Jobs(store).find(job_id(key))) and job.is_open:
        if job.state == state:
            return
        time.sleep(_LOOK_EVERY_S)
    if job and job.failure == "gate_silent":
        raise Fault("the gate sent no captures. See `facegate gates list`.")
    raise Ended(f"at the gate, {job.detail}" if job and job.detail else "the enrolment has ended. Nothing was saved.")
