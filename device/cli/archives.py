"""facegate backup, restore, export and import."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from device.admin.archives import exporting
from device.admin.archives.archive import check_destination, open_archive
from device.admin.archives.backup import back_up
from device.cli.acting import acting_on
from device.cli.asking import PassphraseOption, confirm, read_passphrase
from device.cli.options import JsonOption, SiteOption
from device.cli.output import local_time, progress_bars, report, tell, warn
from device.site import BadInput, Site, current_user
from device.site.time_zone import site_zone

NewFile = Annotated[Path, typer.Argument(metavar="FILE", help="The sealed file to write. It must not exist yet.")]
SealedFile = Annotated[Path, typer.Argument(metavar="FILE", help="The sealed file to read.")]


def backup(
    file: NewFile, passphrase_file: PassphraseOption = None, site_folder: SiteOption = None, as_json: JsonOption = False
) -> None:
    """The gate may be running.

    The file holds the store, its keys, the models and the settings, but not the spool. While it runs, it needs as much
    free space on the site's disk as the store takes.

    Example: facegate backup /media/usb/gate-2027-03.backup
    """
    with acting_on(site_folder) as (store, actor, bars):
        check_destination(file)
        people = back_up(store, actor, file, read_passphrase(passphrase_file, is_new=True), bars)
    report(
        {"file": str(file), "people": people, "bytes": file.stat().st_size},
        f"Backed up the site to {file}. People: {people:,}.\n"
        "Keep it on another machine. Without the passphrase, nobody can open it.",
        as_json,
    )


def restore(
    file: SealedFile,
    passphrase_file: PassphraseOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Replace a damaged store without asking.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Nothing that was taken away since is given back.

    The gate must be stopped. Into a sound store, the backup's people are merged as by an import. From a damaged one,
    all that can still be read is kept. A site that has held people keeps its own settings and pairings, and the
    backup's settings are left beside them, as gate.yaml.from-backup.

    Example: facegate restore /media/usb/gate-2027-03.backup
    """
    from device.admin.archives import restore as restoring

    def agree_to_lose(losses: list[str]) -> None:
        if not yes:
            tell("\n".join(losses))
            tell("Whatever was taken away stays so. What was added since the backup may be lost with that store.")
            confirm("Replace the site's store?", "To go on, add --yes.")

    site = Site.named(site_folder)
    passphrase = read_passphrase(passphrase_file, is_new=False)
    with open_archive(file, passphrase, "backup") as archive, progress_bars() as bars:
        restored = restoring.restore(site, current_user(), archive, agree_to_lose, bars)
    for loss in restored.left_out:
        warn(loss)
    made = local_time(restored.made, site_zone(site))
    lines = [f"Restored {site.root} from the backup of {made}. People: {restored.people:,}."]
    if restored.kept_store:
        lines.append("The site's own people and log are kept, with whoever only the backup held.")
    if restored.replaced:
        lines.append(f"Put back as they were then: {', '.join(restored.replaced)}.")
    if restored.set_aside:
        lines.append(f"The site keeps its own settings. The backup's are in: {', '.join(restored.set_aside)}.")
    for kind in "gates", "admins", "tokens":
        if names := ", ".join(getattr(restored, kind)):
            lines.append(f"{kind.title()}: {names}. Remove any that should be gone, with `facegate {kind} remove`.")
    if restored.integrations:
        lines.append(f"Events go by {', '.join(restored.integrations)}. Remove any that should not, in the console.")
    report(asdict(restored), "\n".join(lines), as_json)


def export(
    file: NewFile,
    persons: Annotated[list[str] | None, typer.Argument(metavar="[PERSON]...", help="Left out, everyone.")] = None,
    passphrase_file: PassphraseOption = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It also holds what was taken from them, and erasures.

    Example: facegate export staff.export ada ben
    """
    with acting_on(site_folder) as (store, actor, bars):
        check_destination(file)
        passphrase = read_passphrase(passphrase_file, is_new=True)
        exported, erasures = exporting.export(store, actor, persons or [], file, passphrase, bars)
    report(
        {"file": str(file), "people": exported, "erasures": erasures},
        f"Exported to {file}. People: {exported:,}. Erasures: {erasures:,}.\n"
        "Load it at the other gate with `facegate import`, then delete it.",
        as_json,
    )


def import_people(
    file: SealedFile,
    passphrase_file: PassphraseOption = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Suspensions and erasures come with the people. It is safe to repeat.

    If both gates changed the same detail, the later change wins, so keep their clocks right. People whose name, card or
    face clashes with someone here are reported, the rest are imported, and the exit status is 2.

    Example: facegate import staff.export
    """
    from device.admin.archives import importing

    if file.suffix.lower() == ".csv":
        raise BadInput(f"{file} is not an export. Load a staff list with `facegate people import`.")
    with (
        acting_on(site_folder) as (store, actor, bars),
        open_archive(file, read_passphrase(passphrase_file, is_new=False), "export") as archive,
    ):
        imported = importing.import_people(store, actor, archive, bars)
    for person, clash in imported.clashes.items():
        tell(f"{person}: {clash}")
    named = {
        "Suspended": imported.suspended,
        "Resumed": imported.resumed,
        "Erased here, and left so": imported.stay_erased,
        "Changed later here, and left so": imported.newer_here,
    }
    counts = f"Added: {len(imported.added):,}. Updated: {len(imported.updated):,}. Erased: {imported.erased:,}."
    lines = [f"{what}: {', '.join(who)}." for what, who in named.items() if who]
    report(asdict(imported), "\n".join([counts, *lines]), as_json)
    if imported.clashes:
        raise BadInput(f"clashes: {len(imported.clashes):,}. Settle each, and import again.")
