"""Today at a glance, the log, one entry of it, and attendance."""

from datetime import timedelta

from fastapi import APIRouter, Request, Response

from device.admin import attendance, pictures
from device.admin.log_search import Reader
from device.admin.today import today
from device.hub.api.attendance import PageOfDays
from device.hub.api.log import Key, PageOfEntries
from device.hub.console.filters import gate_names, read_form
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Owner, Viewer
from device.site.time_zone import today_at
from device.store import People
from device.store.pictures import MOST_DAYS, MOST_KEPT, Pictures

router = APIRouter()

ROWS = 50


@router.get("/")
def today_page(actor: Viewer, store: OpenStore, show: Show) -> Response:
    return show("today.html", today=today(store, actor))


@router.get("/log")
def log_page(request: Request, actor: Viewer, store: OpenStore, show: Show) -> Response:
    form, found, selection = read_form(PageOfEntries, request, store), None, None
    if form.is_settled:
        selection = form.asked.filters().selection(store)
        found = Reader(store, actor).search(selection, ROWS, form.asked.cursor)
    return show("log.html", form=form, gates=gate_names(store), selection=selection, found=found)


@router.get("/log/{entry}")
def entry_page(entry: Key, actor: Viewer, store: OpenStore, show: Show) -> Response:
    picture = {"has_picture": pictures.has_picture(store, actor, entry), "picture_days": Pictures(store).days}
    row = Reader(store, actor).get(entry)
    return show("entry.html", row=row, nearest=row["nearest"] and People(store).find(row["nearest"]), **picture)


@router.get("/attendance")
def attendance_page(request: Request, _: Viewer, store: OpenStore, show: Show) -> Response:
    form, day = read_form(PageOfDays, request, store), today_at(store.site)()
    asked = form.asked
    if not (asked.since or asked.until):
        asked.since, asked.until = day - timedelta(30 if form.typed else 0), day
    found = attendance.attendance(store, asked.filters(), ROWS, asked.cursor) if form.is_settled else None
    week = day - timedelta(day.weekday())
    last_month = day.replace(day=1) - timedelta(1)
    periods = {
        "Today": (day, day),
        "Yesterday": (day - timedelta(1),) * 2,
        "This week": (week, day),
        "This month": (day.replace(day=1), day),
        "Last month": (last_month.replace(day=1), last_month),
    }
    return show("attendance.html", form=form, gates=gate_names(store), periods=periods, found=found)


@router.get("/settings/pictures")
def pictures_page(_: Owner, store: OpenStore, show: Show) -> Response:
    return show("pictures.html", days=Pictures(store).days, most_days=MOST_DAYS, most_kept=MOST_KEPT)
