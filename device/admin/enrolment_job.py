"""At a hub: an enrolment at one of its gates. Its state is in the store, so that any hub process can answer for it.

Its pictures and captures are sealed to a key that only whoever began it holds. That key is never stored, so what a
backup or a database's log keeps of them cannot be read. The store and the gate know a job by the public key.
"""

import time
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from device.admin.gate_status import GateStatus
from device.directory.member import Member
from device.link import protocol
from device.site.errors import Conflict, Forbidden
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.gates import Gates
from device.store.store import Store
from device.store.summonses import Summonses

State = Literal["waiting", "capturing", "checking", "confirming", "saving", "saved", "failed", "cancelled"]

LONGEST_SESSION_S = 60
# For whoever is enrolling to check the captures and agree, while the gate stays paused.
ANSWER_WAIT_S = 60
# Each loads the models and every face, in a process of its own.
MOST_AT_ONCE = 8
# Of each state before the end: how long it may last with no news, and the failure if it does.
_PATIENCE: dict[str, tuple[float, str]] = {
    "waiting": (15, "gate_silent"),
    "capturing": (15, "gate_silent"),
    "checking": (60, "fault"),
    "confirming": (ANSWER_WAIT_S + 1, "not_confirmed"),
    "saving": (30, "fault"),
}
_AT_THE_GATE = "waiting", "capturing"
_KEPT_S = 600
_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)


class Ended(Conflict):
    """The job was cancelled, failed or ran out of time."""


@dataclass(frozen=True, kw_only=True)
class Job:
    id: str
    gate: str  # as the policy calls it
    by: str
    uid: str | None  # Never a name, which an erasure would have to find.
    state: State = "waiting"
    ends_s: float = 0
    prompt: str | None = None  # the key of the screen's words
    views: int = 0
    picture: str | None = None  # sealed
    failure: str | None = None
    detail: str | None = None  # the gate's words on a failure
    lookalike: str | None = None  # a uid

    @property
    def is_open(self) -> bool:
        return self.state in _PATIENCE


class Jobs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._jobs = Documents(store, "enrolment")
        self._captures = Documents(store, "captures")

    def begin(self, actor: str, gate: GateStatus, member: Member | None) -> str:
        """Asks the gate for captures. Returns the job's key."""
        if not gate.enrols:
            raise Forbidden(f"the gate '{gate.gate}' does not enrol. One does that is added with --enrols.")
        if gate.down or not gate.is_running:
            raise Conflict(f"nobody can enrol there just now. {gate.explanation}")
        key = X25519PrivateKey.generate().private_bytes_raw().hex()
        job = Job(id=job_id(key), gate=gate.key, by=actor, uid=member.uid if member else None)
        with self._store.writing():
            if any(each.gate == job.gate for each in self.open()):
                raise Conflict(f"someone is enrolling at the gate '{gate.gate}'. Wait for that to end.")
            if len(self.open()) >= MOST_AT_ONCE:
                raise Conflict(f"{MOST_AT_ONCE} people are enrolling, which is the most at once. Try again shortly.")
            # An earlier release tells no progress.
            self._put(job, 0 if gate.own or Gates(self._store).get(gate.gate).takes_orders else LONGEST_SESSION_S)
            Summonses(self._store).issue(job.gate, "enrolment", job.id, _PATIENCE["waiting"][0])
            AuditLog(self._store).admin("enroll at gate", actor, member, name=gate.gate)
        return key

    def find(self, asked: str) -> Job | None:
        held = self._jobs.get(asked)
        return held and _in_time(Job(**held))

    def open(self) -> list[Job]:
        return [job for held in self._jobs.all().values() if (job := _in_time(Job(**held))).is_open]

    def update(self, asked: str, expected: State, **changes: Any) -> None:
        with self._store.writing():
            if not (job := self.find(asked)) or job.state != expected:
                raise Ended("this enrolment has ended, or is not at that step.")
            self._put(replace(job, **changes))

    def end(self, asked: str, state: State, **changes: Any) -> None:
        """The first end stands."""
        with self._store.writing():
            self._captures.delete(asked)
            if job := self.find(asked):
                self._put(replace(job, state=state, picture=None, **changes) if job.is_open else job)

    def captures(self, key: str) -> protocol.Captures:
        return protocol.Captures.model_validate_json(unseal(key, self._captures.get(job_id(key))))

    def take_progress(self, gate: str, progress: protocol.Progress) -> protocol.Standing:
        with self._store.writing():
            job = self._asked_of(gate, progress.enrolment)
            if job.state in _AT_THE_GATE:
                picture = seal(job.id, progress.picture) if progress.picture else job.picture
                self._put(
                    replace(job, state="capturing", prompt=progress.prompt, views=progress.views, picture=picture)
                )
        return protocol.Standing(is_open=job.is_open, is_saved=job.state == "saved")

    def take_captures(self, gate: str, sent: protocol.Captures) -> protocol.Done:
        with self._store.writing():
            if (job := self._asked_of(gate, sent.enrolment)).state not in _AT_THE_GATE:
                raise Forbidden("this enrolment wants no more captures.")
            if sent.failure:
                self.end(job.id, "failed", failure="no_capture", detail=sent.failure)
            else:
                self._put(replace(job, state="checking"))
                self._captures.put(job.id, seal(job.id, sent.model_dump_json().encode()), lasts_s=_KEPT_S)
        return protocol.Done()

    def _asked_of(self, gate: str, asked: str) -> Job:
        if not (job := self.find(asked)) or job.gate != gate:
            raise Forbidden("no admin has asked this gate for captures.")
        return job

    def _put(self, job: Job, more_s: float = 0) -> None:
        if job.state != "waiting":
            Summonses(self._store).withdraw(job.gate, "enrolment", job.id)
        ends_s = time.time() + _PATIENCE[job.state][0] + more_s if job.is_open else 0
        self._jobs.put(job.id, asdict(replace(job, ends_s=ends_s)), lasts_s=_KEPT_S)


def job_id(key: str) -> str:
    return X25519PrivateKey.from_private_bytes(bytes.fromhex(key)).public_key().public_bytes_raw().hex()


def seal(asked: str, content: bytes) -> str:
    return b64encode(_SUITE.encrypt(content, X25519PublicKey.from_public_bytes(bytes.fromhex(asked)))).decode()


def unseal(key: str, sealed: str) -> bytes:
    return _SUITE.decrypt(b64decode(sealed), X25519PrivateKey.from_private_bytes(bytes.fromhex(key)))


def _in_time(job: Job) -> Job:
    """So a job ends though every process that knew of it has died."""
    if job.is_open and time.time() > job.ends_s:
        return replace(job, state="failed", failure=_PATIENCE[job.state][1], picture=None)
    return job
