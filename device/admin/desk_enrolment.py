"""Enrolling from the console or the API: start, watch, and confirm or cancel.

The faces are checked by this module run as a process, since loading a large gallery would hold up a hub's feed.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from device.admin.enrolment import Request, check_request, checked_faces, save_faces
from device.admin.enrolment_job import Job, Jobs, job_id, unseal
from device.admin.gate_status import gate_status
from device.admin.opening import check_may_use
from device.admin.remote_enrolment import faces_to_confirm, seeing_out, wait_for
from device.directory.member import Member
from device.directory.roles import Actor, Role
from device.recognition.live_gallery import LiveGallery
from device.site.errors import Conflict, Forbidden, NotFound
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.database import open_store
from device.store.people import People
from device.store.store import Store
from pipeline.errors import BadInput, Fault


class Watched(NamedTuple):
    job: Job
    member: Member
    jpeg: bytes | None
    lookalike: Member | None


def check_may_enrol(actor: Actor, member: Member, *, is_override: bool = False) -> None:
    """A face is a key to all of a person's doors. What is added to a visitor's must match what is there."""
    if actor.has_role(Role.MANAGER):
        return
    if not member.access:
        raise Forbidden(f"'{member.person}' is in no group yet, so only a manager may enrol them.")
    actor.check_groups(member.access)
    if not (member.waiting or (member.visitor and member.captures)):
        raise Forbidden(f"'{member.person}' is enrolled already, so only a manager may give them a new face.")
    if is_override:
        raise Forbidden("only a manager may replace a face, or enrol a twin.")


def needs_consent(member: Member) -> bool:
    return not (member.waiting and member.consent)


def start(store: Store, actor: Actor, request: Request, name: str) -> str:
    """Returns the job's key."""
    member, gate = People(store).get(request.person), gate_status(store, name)
    check_may_enrol(actor, member, is_override=request.replace or request.twin)
    check_may_use(actor, gate)
    if "consent" not in request.fields and needs_consent(member):
        raise Conflict(f"say where the consent of '{member.person}' is on record.")
    if member.captures and not member.usable_captures and not request.replace:
        raise Conflict(f"no capture of '{member.person}' is usable, so a manager must replace their face.")
    check_request(store, request)
    key = Jobs(store).begin(actor.name, gate, member)
    task = {"site": str(store.site.root), "key": key, "request": asdict(request), "access": member.access}
    threading.Thread(target=_run_apart, args=[store.site, key, json.dumps(task)], daemon=True).start()
    return key


def watch(store: Store, actor: Actor, key: str) -> Watched:
    job, people = Jobs(store).find(job_id(key)), People(store)
    if not job or job.by != actor.name or not (member := people.with_uid(job.uid or "")):
        raise NotFound("you have no such enrolment. One is forgotten ten minutes after it ends.")
    jpeg = unseal(key, job.picture) if job.picture else None
    return Watched(job, member, jpeg, people.with_uid(job.lookalike) if job.lookalike else None)


def confirm(store: Store, actor: Actor, key: str) -> None:
    """The admin's word that the picture is of that person: anyone might have been standing at the gate."""
    Jobs(store).update(watch(store, actor, key).job.id, "confirming", state="saving", picture=None)


def cancel(store: Store, actor: Actor, key: str) -> None:
    with store.writing():
        job, member, *_ = watch(store, actor, key)
        if job.is_open:
            Jobs(store).end(job.id, "cancelled")
            AuditLog(store).admin("enroll cancel", actor.name, member)


def _run_apart(site: Site, key: str, task: str) -> None:
    # -P: a folder named device or pipeline in the current one must not stand in for ours.
    if subprocess.run([sys.executable, "-P", "-m", __name__], input=task, text=True, check=False).returncode:
        with suppress(Fault), open_store(site) as store:
            Jobs(store).end(job_id(key), "failed", failure="fault")


def _see_through(store: Store, key: str, request: Request, access: list[str]) -> None:
    """`access` is the groups that the admin was found to have the right to enrol them in."""
    jobs, held = Jobs(store), check_request(store, request)
    live = LiveGallery.of(store)
    checked_faces(live, request, held, [])
    faces = faces_to_confirm(store, key, live, request, held)
    wait_for(store, key, "saving")
    with store.writing():
        job, member = jobs.find(job_id(key)), People(store).get(request.person)
        if not job or job.uid != member.uid or set(member.access) - set(access):
            raise Conflict("they were changed meanwhile.")
        jobs.update(job.id, "saving", state="saved")
        save_faces(store, job.by, request, held, faces, live.setup.recognizer.model_hash)


def _main() -> None:
    task = json.load(sys.stdin)
    try:
        # A refusal's words may name someone, and an erasure cannot reach the system's journal.
        with suppress(BadInput), open_store(Site(Path(task["site"]))) as store, seeing_out(store, task["key"]):
            _see_through(store, task["key"], Request(**task["request"]), task["access"])
    except Fault as fault:
        sys.exit(f"an enrolment failed: {fault}")


if __name__ == "__main__":
    _main()
