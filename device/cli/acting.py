"""What a command hands to `admin`: the store, who is acting, and progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from device.admin.people import open_directory
from device.cli.output import progress_bars
from device.site import Site, current_user
from device.store import Store
from pipeline.progress import OnProgress


@contextmanager
def acting_on(site_folder: Path | None) -> Iterator[tuple[Store, str, OnProgress]]:
    actor = current_user()
    with progress_bars() as bars, open_directory(Site.open(site_folder), actor, bars) as store:
        yield store, actor, bars
