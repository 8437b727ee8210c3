"""The log, today at a glance, and refusals' pictures."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from device.admin import pictures
from device.admin.log_search import Reader
from device.admin.today import today
from device.hub.api.bodies import Body
from device.hub.api.filters import CSV, Entries, csv_file
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page
from device.hub.guard import Manager, OpenStore, Owner, Viewer
from device.store.pictures import MOST_DAYS, MOST_KEPT, Pictures

router = APIRouter(tags=["Log"])

Key = Annotated[int, Path(ge=1, le=2**53)]
_FOR_MANAGERS = "Null for roles below manager."


class Entry(BaseModel):
    entry: int = Field(description="Entries are numbered as they reach the hub.")
    time: str = Field(description="In UTC, by the clock of the gate.")
    kind: str = Field(description="`accept`, `reject` or `admin`.")
    category: str = Field(description="The kind, with `admin` parted into `alarm` and `action`.")
    event: str = Field(description="A decision's reason, an alarm or an action.")
    title: str = Field(description="The event in plain words.")
    why: str | None
    advice: str | None = Field(description="What to do about a refusal or an alarm.")
    person: str | None = Field(description="Null where the face was not recognised, and after an erasure.")
    name: str | None
    subject: str | None = Field(description="A random key for that person.")
    gate: str | None
    mode: str | None
    user: str | None = Field(description="Who acted.")
    note: str | None
    score: float | None = Field(description=f"Standard deviations above a stranger's mean. {_FOR_MANAGERS}")
    threshold: float | None = Field(description=f"The score that was needed. {_FOR_MANAGERS}")
    nearest: str | None = Field(description=f"The person most like a face that was not recognised. {_FOR_MANAGERS}")
    channel_scores: dict[str, Any] | None = Field(description=_FOR_MANAGERS)
    details: dict[str, Any] = Field(description="The fields that only some events have.")
    intact: bool = Field(description="If not, the entry was altered, and nothing in it is to be believed.")
    hash: str


class PageOfEntries(Entries):
    cursor: Cursor = 0
    limit: Limit = PAGE_SIZE


class Tally(BaseModel):
    total: int
    latest: list[Entry]


class Today(BaseModel):
    date: date
    admitted: Tally
    refused: Tally
    alarms: Tally
    gates: int = Field(description="How many are in use.")
    troubled: list[str] = Field(description="The gates that are down or behind, or have a warning.")


class PictureKeeping(Body):
    days: int = Field(ge=0, le=MOST_DAYS, description=f"0 keeps none. At most the latest {MOST_KEPT:,} are kept.")


@router.get("/today")
def get_today(actor: Viewer, store: OpenStore) -> Today:
    """Today at a glance, in the site's time zone."""
    glance = today(store, actor)
    tallies = {name: getattr(glance, name)._asdict() for name in ("admitted", "refused", "alarms")}
    return Today.model_validate(glance._asdict() | tallies | {"troubled": [each.gate for each in glance.troubled]})


@router.get("/log")
def list_entries(actor: Viewer, store: OpenStore, asked: Annotated[PageOfEntries, Query()]) -> Page[Entry]:
    """The log, newest first."""
    found = Reader(store, actor).search(asked.filters().selection(store), asked.limit, asked.cursor)
    return Page(items=[Entry(**row) for row in found.rows], next=found.next)


@router.get("/log.csv", **CSV)
def download_log(actor: Viewer, store: OpenStore, asked: Annotated[Entries, Query()]) -> Response:
    """The log as CSV, oldest first, with times in UTC. The download is logged."""
    return csv_file("log", asked, Reader(store, actor).download(asked.filters()))


@router.get("/log/{entry}")
def get_entry(entry: Key, actor: Viewer, store: OpenStore) -> Entry:
    """One entry, with why it happened and what to do."""
    return Entry(**Reader(store, actor).get(entry))


@router.get("/log/{entry}/picture", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def get_refusal_picture(entry: Key, actor: Manager, store: OpenStore) -> Response:
    """The face that was refused, if the site keeps pictures. Each viewing is logged."""
    return Response(pictures.view_picture(store, actor, entry), media_type="image/jpeg")


@router.get("/refusal-pictures")
def get_picture_keeping(_: Viewer, store: OpenStore) -> PictureKeeping:
    """For how long the pictures of faces that were not recognised are kept."""
    return PictureKeeping(days=Pictures(store).days)


@router.put("/refusal-pictures")
def set_picture_keeping(wanted: PictureKeeping, actor: Owner, store: OpenStore) -> PictureKeeping:
    """Keep refusals' pictures for a few days. They are encrypted, in no backup, and all deleted by any erasure."""
    pictures.keep_pictures(store, actor.name, wanted.days)
    return wanted
