"""facegate door, and door pair."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.cli.door import PairingOption
from device.cli.extras import needs_extra
from device.cli.options import JsonOption, SiteOption, pass_site_on
from device.cli.output import report, table, tell
from device.site.clock import rfc3339, utc_now
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.door.controller.controller import Output

# A slip of the finger must not leave a door unlocked for long.
LONGEST_HOLD_S = 60


def door(
    context: typer.Context,
    site_folder: SiteOption = None,
    pairing: PairingOption = None,
    gpio: Annotated[str | None, typer.Option(metavar="CHIP:LINE", help="Drive a relay on this line.")] = None,
    active_low: Annotated[bool, typer.Option("--active-low", help="The relay opens when its line is low.")] = False,
    command: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="Or run this, with GATE PERSON CARD REASON SECONDS as its arguments."),
    ] = None,
    hold: Annotated[float, typer.Option(metavar="SECONDS", help="How long either holds the door open.")] = 3,
    osdp: Annotated[Path | None, typer.Option(metavar="PORT", help="Or be a card reader on this serial port.")] = None,
    osdp_key: Annotated[Path | None, typer.Option(metavar="FILE", help="The secure channel's key, in hex.")] = None,
    osdp_address: Annotated[int, typer.Option(min=0, max=126, metavar="NUMBER", help="The reader's address.")] = 0,
    baud: Annotated[int, typer.Option(min=9600, max=230400, metavar="RATE", help="The speed of the bus.")] = 9600,
    wiegand: Annotated[int, typer.Option(metavar="BITS", help="The card format: 26, 34, 37 or 58.")] = 26,
    manual_card: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="The card that the panel is sent for `facegate open`.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Open the door on the gate's word, or pair a controller.

    It runs until SIGTERM or Ctrl-C. With none of --gpio, --command and --osdp, it only says what it would do.

    Example: facegate door --pairing lobby.pairing.json --gpio /dev/gpiochip0:17
    """
    if context.invoked_subcommand:
        pass_site_on(site_folder)
        return
    from device.admin.door import find_gate
    from device.door.controller.controller import run_controller

    if sum(output is not None for output in (gpio, command, osdp)) > 1:
        raise BadInput("a controller has one output. Choose --gpio, --command or --osdp.")
    if not 0 < hold <= LONGEST_HOLD_S:
        raise BadInput(f"--hold must be over 0 and at most {LONGEST_HOLD_S} seconds.")
    if (osdp is None) != (osdp_key is None):
        raise BadInput("--osdp and --osdp-key go together: the secure channel is always on.")
    address, gate = find_gate(site_folder, pairing)

    def make_output() -> "Output | None":
        if gpio is not None:
            with needs_extra("gpio", "--gpio"):
                from device.door.controller.relay import Relay

                return Relay(gpio, active_low, hold)
        if osdp and osdp_key:
            with needs_extra("osdp", "--osdp"):
                from device.door.controller.osdp_reader import OsdpReader, read_key

                key = read_key(osdp_key)
                return OsdpReader(osdp, key, address=osdp_address, baud=baud, bits=wiegand, manual_card=manual_card)
        if command is not None:
            from device.door.controller.command import Command

            return Command(command, hold)
        tell("No output is named, so no door will move.")
        return None

    def tell_of(event: str, reason: str | None) -> None:
        time = rfc3339(utc_now())
        text = f"{time}  {event}" + (f": {reason}" if reason else "")
        report({"time": time, "event": event, "reason": reason}, text, as_json)

    tell(f"Listening to the gate '{gate}' on {address}.")
    run_controller(address, gate, make_output, tell_of)


def pair(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="What to call the controller.")] = None,
    to: Annotated[Path | None, typer.Option(metavar="FILE", help="For its keys. Default: NAME.pairing.json.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="This machine, as the controller reaches it.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Shut that controller out, at once.")] = False,
    as_list: Annotated[bool, typer.Option("--list", help="List the paired controllers.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Issue, revoke or list the keys of remote controllers.

    Example: facegate door pair lobby --host 192.168.7.2
    """
    from device.admin import pairing as issuing
    from device.door.pairings import read_pairings
    from device.site.folder import Site
    from device.site.users import current_user

    if as_list == (name is not None) or (as_list and revoke):
        raise BadInput("give a controller's NAME, to pair or --revoke it, or else --list.")
    site = Site.open(site_folder)
    if name is None:
        paired = sorted(read_pairings(site).controllers.items())
        text = table(("controller", "public key"), paired) if paired else "No controller is paired."
        report([{"controller": each, "public_key": key} for each, key in paired], text, as_json)
    elif revoke:
        issuing.revoke(site, current_user(), name)
        report({"controller": name, "paired": False}, f"Revoked {name}. It can no longer hear or claim.", as_json)
    else:
        path = to or Path(f"{name}.pairing.json")
        issued = issuing.pair(site, current_user(), name, path, host)
        text = (
            f"Paired {name}, to reach this gate at {issued.decisions}.\n"
            f"{path} is its secret. Move it to the controller's machine, and there run:\n"
            f"  facegate door --pairing {shlex.quote(path.name)}"
        )
        report({"controller": name, "paired": True, "file": str(path), "endpoint": issued.decisions}, text, as_json)
