"""Loading a staff list. The file stays in the browser, so its script fills the page from the API."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from device.hub.api.staff_list import LARGEST_LIST_MB
from device.hub.console.pages import Show
from device.hub.guard import Manager

router = APIRouter()


@router.get("/staff-list")
def staff_list_page(_: Manager, show: Show) -> HTMLResponse:
    return show("staff_list.html", largest_mb=LARGEST_LIST_MB)
