"""facegate service install and remove."""

from pathlib import Path
from typing import Annotated

import typer

from device.admin.service.steps import install_service, remove_service
from device.cli.init import DatabaseOption, PortraitOption, obtain_model
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell, warn

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")]
RootOption = Annotated[
    Path,
    typer.Option(metavar="FOLDER", exists=True, file_okay=False, resolve_path=True, help="Work on a system's image."),
]

_NEXT = """Installed. Next:
  sudo facegate doctor
  sudo facegate enroll PERSON --consent REFERENCE
  sudo usermod --append --groups facegate-spool USER    # for the scanner's software"""
_NEXT_AT_A_HUB = """Installed. Next:
  sudo facegate doctor
  sudo facegate gates add NAME"""


def install(
    choice: PortraitOption = None,
    database: DatabaseOption = None,
    dry_run: DryRunOption = False,
    root: RootOption = Path("/"),
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It adds the user, groups, site, units and device rules, and starts the gate, or on PostgreSQL the hub.

    A site that is there keeps its people and settings, so this also finishes an upgrade.

    The program, its Python and the site must not lie in a home folder or /tmp, which the units hide. Change a unit with
    `systemctl edit`: a file that differs from the shipped one is replaced, and kept as NAME.old.

    Example: sudo /opt/facegate/bin/facegate service install
    """

    def model() -> bytes | None:
        return obtain_model(choice, "facegate service install --portrait-model")

    steps = install_service(root, site_folder, model, database, dry_run=dry_run, tell=tell, warn=warn)
    _report(steps, dry_run, _NEXT_AT_A_HUB if database else _NEXT, as_json)


def remove(dry_run: DryRunOption = False, root: RootOption = Path("/"), as_json: JsonOption = False) -> None:
    """The site, users and groups stay.

    Example: sudo facegate service remove
    """
    steps = remove_service(root, dry_run=dry_run, tell=tell)
    _report(steps, dry_run, "The service is removed. Its site and data are kept.", as_json)


def _report(steps: list[str], dry_run: bool, outcome: str, as_json: bool) -> None:
    plan = "\n".join([*(f"would {step}" for step in steps), "Nothing was changed."])
    report({"dry_run": dry_run, "steps": steps}, plan if dry_run else outcome, as_json)
