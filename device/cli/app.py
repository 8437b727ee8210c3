"""Every command. Only the one that is run is imported, so that --help and the quick commands load no library."""

import importlib
import inspect
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from device.cli.options import SiteOption, pass_site_on
from device.cli.output import say

_GROUP = "options.pass_site_on"
# In the order that --help shows them: each one's function, and its summary. The docstring is the rest of its help.
COMMANDS = {
    "demo": ("demo.demo", "Show a gate at work on simulated people."),
    "init": ("init.init", "Make a site: the folder that holds one gate."),
    "run": ("door.run", "Run the gate, until SIGTERM or Ctrl-C."),
    "enroll": ("enroll.enroll", "Enrol a person, or add captures to one who is enrolled."),
    "verify": ("check.verify", "Check captures against one person."),
    "identify": ("check.identify", "Check captures against everyone."),
    "claim": ("door.claim", "Ask the running gate for a 1:1 check."),
    "open": ("door.open_door", "Open the door once, on an admin's word."),
    "watch": ("door.watch", "Print what the door hears, until Ctrl-C."),
    "kiosk": ("kiosk.kiosk", "Serve the visitors' screen, until Ctrl-C."),
    "status": ("status.status", "Say whether the gate is deciding and, if not, why."),
    "doctor": ("doctor.doctor", "Check the whole site, and say how to mend what is wrong."),
    "log": ("log.log", "Show, follow, verify or export the audit log."),
    "metrics": ("status.metrics", "Print the gate's counters and latencies for Prometheus."),
    "clock": ("log.clock", "Tell whether the gate trusts its clock."),
    "permissions": ("doctor.permissions", "Mend the owners and modes of the site's files."),
    "backup": ("archives.backup", "Seal the whole site in one file."),
    "restore": ("archives.restore", "Bring a site back from a backup."),
    "export": ("archives.export", "Seal people in a file, for another gate."),
    "import": ("archives.import_people", "Take in another gate's export."),
    "lockdown": ("access.lockdown", "Refuse everyone, at some gates or all, until lifted."),
    "hub": ("hub.hub", "Serve the console, the API and other gates."),
    "join": ("join.join", "Take this gate's people from a hub."),
    "leave": ("join.leave", "Stop taking people from the hub."),
    "calibrate": ("check.calibrate", "Refit the thresholds to this site's own enrolments."),
    "portrait-model": ("init.portrait_model", "Change the site's portrait model."),
    "inspect": ("inspect.inspect", "Draw what the gate sees in a capture."),
    "evaluate": ("evaluate.evaluate", "Measure error rates on a dataset."),
    "reproduce": ("reproduce.reproduce", "Repeat the papers' experiments on a dataset."),
    "train": ("training.train", "Learn a model bundle, from simulation or from a dataset."),
    "simulate": ("training.simulate", "Render a dataset of simulated people, to evaluate on."),
    "people": (_GROUP, "List, show, edit, suspend, remove or import people.\n\nExample: facegate people suspend ada"),
    "people list": ("people.list_people", "List everyone who is enrolled."),
    "people show": ("people.show", "Show what is held on a person."),
    "people edit": ("people.edit", "Change a person's record."),
    "people suspend": ("people.suspend", "Shut a person out, and keep their record and history."),
    "people resume": ("people.resume", "Let a suspended person in again."),
    "people remove": ("people.remove", "Erase a person for good."),
    "people import": ("people.import_staff_list", "Load a staff list."),
    "access": (_GROUP, "Say which groups pass where, and when.\n\nExample: facegate access list"),
    "access add": ("access.add", "Add an access group: some gates, and weekly hours."),
    "access edit": ("access.edit", "Change an access group."),
    "access list": ("access.list_groups", "List the access groups."),
    "access remove": ("access.remove", "Remove an access group."),
    "holidays": (_GROUP, "Add, remove or list the site's holidays.\n\nExample: facegate holidays list"),
    "holidays add": ("access.add_holiday", "Make a date a holiday."),
    "holidays remove": ("access.remove_holiday", "Make a holiday an ordinary day."),
    "holidays list": ("access.list_holidays", "List the holidays."),
    "gates": (_GROUP, "Add, list or remove the gates of this hub.\n\nExample: facegate gates list"),
    "gates add": ("gates.add", "Add a gate, and print the token that it joins with."),
    "gates list": ("gates.list_gates", "Show how each gate is, and what it has not confirmed."),
    "gates accept": ("gates.accept", "Take in the people whom a gate had before it joined."),
    "gates remove": ("gates.remove", "Cut a gate off."),
    "admins": (_GROUP, "Say who may sign in to the console.\n\nExample: facegate admins list"),
    "admins add": ("accounts.add_admin", "Let someone sign in to the console."),
    "admins edit": ("accounts.edit_admin", "Change an admin's role, groups or password."),
    "admins list": ("accounts.list_admins", "List the admins."),
    "admins remove": ("accounts.remove_admin", "Remove an admin."),
    "tokens": (_GROUP, "Say which programs may call the API.\n\nExample: facegate tokens list"),
    "tokens add": ("accounts.add_token", "Make a token for the API, and print it."),
    "tokens list": ("accounts.list_tokens", "List the tokens, without their secrets."),
    "tokens remove": ("accounts.remove_token", "Remove a token."),
    "sensor": (_GROUP, "Check, calibrate or record the sensor.\n\nExample: facegate sensor check"),
    "sensor check": ("sensor.check", "Measure the sensor on a flat wall."),
    "sensor calibrate": ("sensor.calibrate", "Calibrate a stereo pair with a printed board."),
    "sensor record": ("sensor.record", "Save the sensor's frames as captures."),
    "door": ("controller.door", "Open the door on the gate's word, or pair a controller."),
    "door pair": ("pairing.pair", "Issue, revoke or list the keys of remote controllers."),
    "door forget": ("pairing.forget", "Stop missing a controller that is gone for good."),
    "door install-mode": ("osdp_install.install_mode", "Let an OSDP panel set this reader's key."),
    "service": (
        _GROUP,
        "Install the gate as a systemd service, or remove it.\n\nExample: facegate service install",
    ),
    "service install": ("service.install", "Install the service."),
    "service remove": ("service.remove", "Stop the gate, and delete its units and device rules."),
}


class _LazyGroup(TyperGroup):
    """Holds only the summaries of its commands, and builds the one that is asked for."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for path, (_, summary) in COMMANDS.items():
            group, _, name = path.rpartition(" ")
            if group == self.name:
                self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and build(f"{self.name} {name}".lstrip()), rest


def build(path: str) -> Any:
    place, summary = COMMANDS[path]
    module, name = place.split(".")
    function = getattr(importlib.import_module(f"device.cli.{module}"), name)
    parser = typer.Typer(name=path, cls=_LazyGroup, add_completion=False, rich_markup_mode=None)
    words = f"{summary}\n\n{inspect.getdoc(function) or ''}"
    if place == _GROUP:
        parser.callback(help=words, no_args_is_help=True)(function)
    elif path == "door":  # It is a command, and also has some.
        parser.callback(help=words, invoke_without_command=True, subcommand_metavar="[COMMAND ...]")(function)
    else:
        parser.command(path, help=words)(function)
    return typer.main.get_command(parser)


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"facegate {version('facegate')}")
        raise typer.Exit


@app.callback()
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
