"""facegate people import."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from device.cli.options import JsonOption, SiteOption
from device.cli.output import progress, report, tell
from device.cli.records import people_of
from pipeline.errors import BadInput

_COLUMNS = "A CSV file with the columns person,name,card,consent,from,until,hours,captures."


def import_staff_list(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_COLUMNS)],
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load a staff list. Bad rows are reported, good ones load, and it is safe to run again.

    Example: facegate people import staff.csv
    """
    from device.admin.staff_list.loading import load_staff_list

    with people_of(site_folder) as people, progress() as shown:
        loaded = load_staff_list(people.store, file, shown)
    for row in loaded.bad_rows:
        tell(f"{file}, line {row.line}{f' ({row.person!r})' if row.person else ''}: {row.cause}")
    lines = [f"Updated {person}: {', '.join(changed)}." for person, changed in loaded.updated.items()]
    lines.append(f"Added: {loaded.added:,}. Updated: {len(loaded.updated):,}. Unchanged: {loaded.unchanged:,}.")
    if loaded.waiting:
        lines.append(f"Waiting for `facegate enroll --next`: {loaded.waiting:,}.")
    report(asdict(loaded), "\n".join(lines), as_json)
    if loaded.bad_rows:
        raise BadInput(f"rows that were not loaded: {len(loaded.bad_rows):,}. Mend them, and run the command again.")
