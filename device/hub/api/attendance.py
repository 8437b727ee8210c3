"""Each person's first and last entry on each day."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from device.admin import attendance
from device.hub.api.filters import CSV, Days, csv_file
from device.hub.api.paging import PAGE_SIZE, Cursor, Limit, Page
from device.hub.guard import OpenStore, Viewer

router = APIRouter(tags=["Log"])


class Attended(BaseModel):
    date: Annotated[date, Field(description="In the site's time zone.")]
    person: str
    name: str | None
    first: str = Field(description="When they were first let in that day, in UTC.")
    last: str = Field(description="When they were last let in. A gate does not know when someone leaves.")
    entries: int


class PageOfDays(Days):
    cursor: Cursor = 0
    limit: Limit = PAGE_SIZE


@router.get("/attendance")
def list_attendance(_: Viewer, store: OpenStore, asked: Annotated[PageOfDays, Query()]) -> Page[Attended]:
    """Each person's first and last entry on each day: by day, and then by who came first."""
    found = attendance.attendance(store, asked.filters(), asked.limit, asked.cursor)
    return Page(items=[Attended(**row._asdict()) for row in found.rows], next=found.next)


@router.get("/attendance.csv", **CSV)
def download_attendance(actor: Viewer, store: OpenStore, asked: Annotated[Days, Query()]) -> Response:
    """Attendance as CSV, with the site's time of day. The download is logged."""
    return csv_file("attendance", asked, attendance.download_attendance(store, actor.name, asked.filters()))
