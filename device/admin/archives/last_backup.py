"""When the site was last backed up."""

from datetime import datetime, timedelta
from pathlib import Path

from device.site import Site, rfc3339, write_private

# Everyone enrolled since the last backup would have to enrol again: a month of that is as much as a site should risk.
OLDEST_BACKUP = timedelta(days=30)
_ADVICE = "Make one with `facegate backup FILE`, and keep it on another machine."


def note_backup(site: Site, made: datetime) -> None:
    write_private(_note(site), rfc3339(made).encode())


def last_backup(site: Site) -> datetime | None:
    try:
        return datetime.fromisoformat(_note(site).read_text())
    except FileNotFoundError, ValueError:
        return None


def backup_warning(site: Site, now: datetime) -> str | None:
    if not (made := last_backup(site)):
        return f"there is no backup of this site. {_ADVICE}"
    if abs(now - made) > OLDEST_BACKUP:
        return f"the last backup is dated {made:%Y-%m-%d}. {_ADVICE}"
    return None


def _note(site: Site) -> Path:
    return site.store_file.with_name("last-backup")
