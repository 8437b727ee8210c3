"""The daily backup."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from device.admin.archives import daily, passphrase
from device.hub.api.bodies import Body
from device.hub.guard import OpenStore, Owner

router = APIRouter(tags=["Backups"])


class Backups(BaseModel):
    last: str | None = Field(description="When the site was last backed up, daily or by `facegate backup`.")
    folder: str | None = Field(description="Null while there is no daily backup.")
    keep: int | None
    running: bool = Field(description="Whether one is being made, or is about to be.")
    failure: str | None = Field(description="Why the latest try failed. It is tried again each hour.")


class BackupSchedule(Body):
    folder: str = Field(
        pattern=r"^/[^\x00-\x1f]*$",
        max_length=200,
        description="On the hub's machine, outside the site. Nothing but its own daily backups is deleted there.",
    )
    passphrase: str | None = Field(
        default=None,
        min_length=passphrase.SHORTEST,
        max_length=passphrase.LONGEST,
        description="Nothing opens a backup without it. Left out, the present one stays, for the same folder.",
    )
    keep: int = Field(
        default=daily.KEPT,
        ge=1,
        le=daily.MOST_KEPT,
        description="How many of the latest are kept. Someone who is erased stays in them until they go.",
    )


@router.get("/backups")
def show_backups(_: Owner, store: OpenStore) -> Backups:
    return Backups(**daily.backup_status(store))


@router.put("/backups")
def schedule_backups(schedule: BackupSchedule, actor: Owner, store: OpenStore) -> Backups:
    """The hub makes one at once, and then one a day."""
    daily.set_schedule(store, actor.name, schedule.folder, schedule.passphrase, schedule.keep)
    return show_backups(actor, store)


@router.delete("/backups")
def stop_backups(actor: Owner, store: OpenStore) -> Backups:
    """Those that were made stay in the folder."""
    daily.end_schedule(store, actor.name)
    return show_backups(actor, store)


@router.post("/backups/now", status_code=202)
def back_up_now(actor: Owner, store: OpenStore) -> Backups:
    daily.ask_for_backup(store, actor.name)
    return show_backups(actor, store)
