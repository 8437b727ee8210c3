"""facegate service install and remove."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.cli.init import PortraitOption, obtain_model
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell, warn
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.admin.service.machine import Step

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")]
RootOption = Annotated[
    Path,
    typer.Option(metavar="FOLDER", exists=True, file_okay=False, resolve_path=True, help="Work on a system's image."),
]

_NEXT = """Installed. Next:
  sudo facegate doctor
  sudo facegate enroll PERSON --consent REFERENCE
  sudo usermod --append --groups facegate-spool USER    # for the scanner's software"""


def install(
    choice: PortraitOption = None,
    dry_run: DryRunOption = False,
    root: RootOption = Path("/"),
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install the service. It adds the user, groups, site, units and device rules, and starts the gate.

    A site that is there keeps its people and settings, so this also finishes an upgrade.

    Example: sudo /opt/facegate/bin/facegate service install
    """
    from device.admin.service.machine import Machine
    from device.admin.service.steps import installing, obstacles
    from device.site.folder import SERVICE_SITE

    machine, folder = Machine(root), Path(os.path.normpath((site_folder or SERVICE_SITE).absolute()))
    steps = list(installing(machine, folder, lambda: obtain_model(choice, "facegate service install --portrait-model")))
    for obstacle in obstacles(folder, Path(sys.executable)) if machine.is_live else []:
        if not dry_run:
            raise BadInput(obstacle)
        warn(obstacle)
    _carry_out(steps, dry_run, _NEXT, as_json)


def remove(dry_run: DryRunOption = False, root: RootOption = Path("/"), as_json: JsonOption = False) -> None:
    """Stop the gate, and delete its units and device rules. The site, users and groups stay.

    Example: sudo facegate service remove
    """
    from device.admin.service.machine import Machine
    from device.admin.service.steps import removing

    _carry_out(list(removing(Machine(root))), dry_run, "The service is removed. Its site and data are kept.", as_json)


def _carry_out(steps: "list[Step]", dry_run: bool, outcome: str, as_json: bool) -> None:
    if dry_run:
        outcome = "\n".join([*(f"would {step.words}" for step in steps), "Nothing was changed."])
    elif os.geteuid() != 0:
        raise BadInput("only root can change the machine's services. Use sudo, or see the steps with --dry-run.")
    else:
        os.umask(0o022)  # systemd and udev expect their files to be readable.
        for step in steps:
            tell(step.words)
            step.action()
    report({"dry_run": dry_run, "steps": [step.words for step in steps]}, outcome, as_json)
