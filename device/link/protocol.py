"""A gate's requests and the hub's answers: JSON, posted over HTTPS to /gate/v1/KIND and signed by the gate."""

import hashlib
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from device.site.errors import Forbidden

PREFIX = "/gate/v1/"
AUTHORITY_PATH = "/hub.pem"
# The gate's public key, a number that grows with each request of a kind, and the signature: with spaces between.
SIGNATURE_HEADER = "Facegate-Signature"
# How long the hub holds a gate's question open while it has no news.
POLL_S = 20.0
# Meanwhile it sends a space this often, and a gate that hears nothing for SILENT_S calls again.
BEAT_S, SILENT_S = 4.0, 9.0
# A gate that has not reached its hub for this long is away.
AWAY_S = 60.0
# From when a gate makes a nonce, by its own clock, to when an order that bears it has lapsed.
ORDER_S = 3.0
OFFER_PIECE_BYTES = 2**20

Revision = Annotated[int, Field(ge=0, lt=2**63)]
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")]
Word = Annotated[str, Field(pattern=r"^[\w .+-]{0,64}$")]


class Unknown(Forbidden):
    """The hub does not know this key or token, or the signature is wrong."""


class Removed(Forbidden):
    """An admin has removed this gate."""


class Replayed(Forbidden):
    """The hub has had this request's number, or a later one."""

    def __init__(self, message: str, latest: int = 0) -> None:
        super().__init__(message)
        self.latest = latest


def signed_bytes(kind: str, counter: int, body: bytes) -> bytes:
    return f"facegate {kind} {counter} ".encode() + hashlib.sha256(body).digest()


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class Answer(Message):
    model_config = ConfigDict(extra="ignore")  # A hub is upgraded before its gates.


class Request(Message):
    kind: ClassVar[str]
    most_bytes: ClassVar[int] = 10_000
    patience_s: ClassVar[float] = 30.0


class Signed(Message):
    """A record or a policy as JSON, with the hub's word that it made it."""

    text: str
    signature: Id


class Join(Request):
    kind = "join"
    secret: Id
    log_id: Id
    has_people: bool


class Joined(Answer):
    gate: str
    revision: Revision


class GateState(Message):
    state: Word = ""
    reason: Word | None = None
    sensor: Word = ""
    controller: Word = ""
    release: Word = ""
    warnings: Annotated[list[Word], Field(max_length=20)] = []


class Cursor(Message):
    seen: Revision = 0  # where the directory stood when the gate last had anything of it
    withdrawn: Revision = 0  # The gate has every withdrawal up to here,
    filled: Revision = 0  # and all its people's records and faces up to here.
    model_hash: Id = ""


class Sync(Request):
    """It is answered as soon as there is news. The next one confirms that the news was applied."""

    kind, patience_s = "sync", SILENT_S
    cursor: Cursor
    wait_s: float = Field(default=POLL_S, ge=0, le=POLL_S)
    enrolment: Id | None = None  # the last that the gate has heard of
    opening: Id | None = None  # Likewise. A gate of an earlier release leaves it out, and so is told of none.


class Person(Answer):
    record: Signed
    captures: int
    templates: bytes | None = None  # None where the hub has none by the gate's models


class Page(Answer):
    cursor: Cursor
    has_every_withdrawal: bool = True
    was_restored: bool = False  # The gate is to hand back what it has had, and then to begin again.
    policy: Signed | None = None
    gone: list[Signed] = []
    withdrawals: list[Signed] = []
    people: list[Person] = []
    enrolment: str | None = None  # An admin asks for captures of whoever stands there.
    opening: str | None = None  # An admin wants the door opened. The gate is to send a challenge.


class LogEntry(Message):
    key: Revision
    time: Annotated[str, Field(max_length=40)]
    kind: Literal["accept", "reject", "admin"]
    number: Revision
    event: Annotated[str, Field(max_length=100)]
    subject: Id | None  # a uid
    details: dict[str, Any]
    note: Annotated[str, Field(max_length=1000)] | None
    previous: Id
    hash: Id


class Report(Request):
    kind, most_bytes, patience_s = "report", 2_000_000, SILENT_S
    state: GateState
    after: Revision = 0  # the entry that these follow
    entries: list[LogEntry] = []


class Logged(Answer):
    key: Revision  # The hub has the gate's log up to here,
    hash: Id = ""  # unless the gate's entry of that key is another.
    keeps_pictures: bool = False


class Picture(Request):
    """Of the face in a refusal that the hub has logged."""

    kind, most_bytes, patience_s = "picture", 100_000, SILENT_S
    time: Annotated[str, Field(pattern=r"^[0-9TZ:.-]{24}$")]
    hash: Id
    jpeg: bytes


class HandBack(Request):
    kind, most_bytes = "hand-back", 8_000_000
    records: list[Signed] = []
    policy: Signed | None = None


class HandedBack(Answer):
    revision: Revision


class CropsOf(Request):
    kind = "crops"
    uid: Id


class Crops(Answer):
    crops: list[bytes]


class OfferPiece(Request):
    """Part of an export of the people whom a gate held before it joined. The last says how to open it."""

    kind, most_bytes = "offer", 2 * OFFER_PIECE_BYTES
    number: int = Field(ge=0, lt=50_000)
    piece: bytes
    passphrase: Id | None = None
    people: int = Field(default=0, ge=0)
    groups: dict[str, tuple[str | None, bool, bool]] = {}  # hours, holidays and in_lockdown, of those that let in there
    holidays: list[Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]] = []


class Captures(Request):
    kind, most_bytes = "captures", 32_000_000
    enrolment: Id
    crops: Annotated[list[bytes], Field(max_length=50)] = []
    failure: Annotated[str, Field(max_length=1000)] | None = None


class Progress(Request):
    """Of an enrolment."""

    kind, most_bytes, patience_s = "progress", 300_000, SILENT_S
    enrolment: Id
    prompt: Word = ""
    views: int = Field(default=0, ge=0, le=5)
    picture: bytes | None = None  # a JPEG, if the sensor has given another


class Standing(Answer):
    is_open: bool
    is_saved: bool


class Challenge(Request):
    """It is sent again until the order comes."""

    kind, patience_s = "challenge", ORDER_S
    opening: Id
    nonce: Id


class Order(Answer):
    nonce: Id | None = None  # None until the admin's call has seen the challenge
    by: str = ""
    reason: str = ""
    in_lockdown: bool = False


class Opened(Request):
    kind, patience_s = "opened", SILENT_S
    opening: Id
    nonce: Id
    refusal: Word | None


class Done(Answer):
    pass
