"""What a command hands to `admin`: the store, who is acting, and progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from device.cli.output import progress_bars
from pipeline.progress import OnProgress

if TYPE_CHECKING:
    from device.store.store import Store


@contextmanager
def acting_on(site_folder: Path | None) -> Iterator[tuple["Store", str, OnProgress]]:
    from device.admin.people import open_directory
    from device.site.folder import Site
    from device.site.users import current_user

    actor = current_user()
    with progress_bars() as bars, open_directory(Site.open(site_folder), actor, bars) as store:
        yield store, actor, bars
