"""Every command, in the order that --help shows them."""

from collections.abc import Callable
from typing import Annotated

import typer

from device.cli import (
    archives,
    check,
    controller,
    demo,
    door,
    enroll,
    evaluate,
    health,
    init,
    inspect,
    kiosk,
    log,
    people,
    reproduce,
    sensor,
    service,
    stereo,
    training,
)
from device.cli.options import SiteOption, pass_site_on
from device.cli.output import say


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"facegate {version('facegate')}")
        raise typer.Exit


def _facegate(
    site: SiteOption = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A door gate that recognises faces by shape and appearance.

    Exit status: 0 done or accepted, 1 rejected, 2 bad usage or input, 3 a fault.

    Example: facegate demo
    """
    pass_site_on(site)


def _add(group: typer.Typer, commands: dict[str, Callable[..., None]]) -> typer.Typer:
    for name, command in commands.items():
        group.command(name)(command)
    return group


def _add_group(name: str, summary: str, example: str, commands: dict[str, Callable[..., None]]) -> None:
    text = f"{summary}\n\nExample: facegate {name} {example}"
    app.add_typer(_add(typer.Typer(help=text, callback=pass_site_on, no_args_is_help=True), commands), name=name)


app = typer.Typer(callback=_facegate, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
_add(
    app,
    {
        "demo": demo.demo,
        "init": init.init,
        "run": door.run,
        "enroll": enroll.enroll,
        "verify": check.verify,
        "identify": check.identify,
        "claim": door.claim,
        "open": door.open_door,
        "watch": door.watch,
        "kiosk": kiosk.kiosk,
        "status": health.status,
        "doctor": health.doctor,
        "log": log.log,
        "metrics": health.metrics,
        "clock": log.clock,
        "permissions": health.permissions,
        "backup": archives.backup,
        "restore": archives.restore,
        "export": archives.export,
        "import": archives.import_people,
        "calibrate": check.calibrate,
        "portrait-model": init.portrait_model,
        "inspect": inspect.inspect,
        "evaluate": evaluate.evaluate,
        "reproduce": reproduce.reproduce,
        "train": training.train,
        "simulate": training.simulate,
    },
)
_add_group(
    "people",
    "List, show, edit, suspend, remove or import people.",
    "suspend ada",
    {
        "list": people.list_people,
        "show": people.show,
        "edit": people.edit,
        "suspend": people.suspend,
        "resume": people.resume,
        "remove": people.remove,
        "import": people.import_staff_list,
    },
)
_add_group(
    "sensor",
    "Check, calibrate or record the sensor.",
    "check",
    {"check": sensor.check, "calibrate": stereo.calibrate, "record": sensor.record},
)
_door = typer.Typer(callback=controller.door, invoke_without_command=True, subcommand_metavar="[pair ...]")
app.add_typer(_add(_door, {"pair": controller.pair}), name="door")
_add_group(
    "service",
    "Install the gate as a systemd service, or remove it.",
    "install --dry-run",
    {"install": service.install, "remove": service.remove},
)
