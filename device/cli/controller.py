"""facegate door."""

from pathlib import Path
from typing import Annotated

import typer

from device.admin.door import find_gate
from device.cli.extras import needs_extra
from device.cli.options import JsonOption, PairingOption, SiteOption, pass_site_on
from device.cli.output import report, tell
from device.door.controller.command import Command
from device.door.controller.controller import Output, run_controller
from device.site import BadInput, rfc3339, utc_now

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
    """It runs until SIGTERM or Ctrl-C. With none of --gpio, --command and --osdp, it only says what it would do.

    Example: facegate door --pairing lobby.pairing.json --gpio /dev/gpiochip0:17
    """
    if context.invoked_subcommand:
        pass_site_on(site_folder)
        return

    if sum(output is not None for output in (gpio, command, osdp)) > 1:
        raise BadInput("a controller has one output. Choose --gpio, --command or --osdp.")
    if not 0 < hold <= LONGEST_HOLD_S:
        raise BadInput(f"--hold must be over 0 and at most {LONGEST_HOLD_S} seconds.")
    if (osdp is None) != (osdp_key is None):
        raise BadInput("--osdp and --osdp-key go together: the secure channel is always on.")
    address, gate = find_gate(site_folder, pairing)

    def make_output() -> Output | None:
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
            return Command(command, hold)
        tell("No output is named, so no door will move.")
        return None

    def tell_of(event: str, reason: str | None) -> None:
        time = rfc3339(utc_now())
        text = f"{time}  {event}" + (f": {reason}" if reason else "")
        report({"time": time, "event": event, "reason": reason}, text, as_json)

    tell(f"Listening to the gate '{gate}' on {address}.")
    run_controller(address, gate, make_output, tell_of)
