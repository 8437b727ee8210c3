"""The daily backup."""

from fastapi import APIRouter, Response

from device.admin.archives import daily, passphrase
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Owner

router = APIRouter()


@router.get("/settings/backups")
def backups_page(_: Owner, store: OpenStore, show: Show) -> Response:
    return show("backups.html", backups=daily.backup_status(store), daily=daily, shortest=passphrase.SHORTEST)
