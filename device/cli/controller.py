"""facegate door."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from device.admin.door import find_gate
from device.cli.extras import needs_extra
from device.cli.options import JsonOption, PairingOption, SiteOption, pass_site_on
from device.cli.output import report, tell
from device.door.controller.command import Command
from device.door.controller.controller import run_controller
from device.door.controller.door import Door, Input, Output
from device.site import BadInput, rfc3339, utc_now

# A slip of the finger must not leave a door unlocked for long.
LONGEST_HOLD_S = 60
LONGEST_HELD_OPEN_S = 3600

AddressOption = Annotated[int, typer.Option(min=0, max=126, metavar="NUMBER", help="The reader's address.")]
BaudOption = Annotated[int, typer.Option(min=9600, max=230400, metavar="RATE", help="The speed of the bus.")]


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
    contact: Annotated[
        str | None, typer.Option(metavar="CHIP:LINE", help="A switch to ground that is closed while the door is.")
    ] = None,
    held_open: Annotated[
        float, typer.Option(metavar="SECONDS", help="With --contact: how long the door may stand open.")
    ] = 30,
    exit_button: Annotated[
        str | None, typer.Option(metavar="CHIP:LINE", help="A button to ground that opens, with or without the gate.")
    ] = None,
    osdp: Annotated[Path | None, typer.Option(metavar="PORT", help="Or be a card reader on this serial port.")] = None,
    osdp_key: Annotated[Path | None, typer.Option(metavar="FILE", help="The secure channel's key, in hex.")] = None,
    osdp_address: AddressOption = 0,
    baud: BaudOption = 9600,
    wiegand: Annotated[int, typer.Option(metavar="BITS", help="The card format: 26, 34, 37 or 58.")] = 26,
    manual_card: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="The card that the panel is sent for `facegate open`.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """It runs until SIGTERM or Ctrl-C. With none of --gpio, --command and --osdp, it only says what it would do.

    It prints a line for each event, with no name or card. gate_heard means that heartbeats are coming, so it will open.
    gate_silent means that none has come for 6 s, as with a stopped gate or a revoked pairing. `shut` gives the reason
    why an accept did not open the door.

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
    if not 0 < held_open <= LONGEST_HELD_OPEN_S:
        raise BadInput(f"--held-open must be over 0 and at most {LONGEST_HELD_OPEN_S:,} seconds.")
    if osdp and (contact, exit_button) != (None, None):
        raise BadInput("with --osdp the panel works the lock. Wire the contact and the exit button to the panel.")

    def make_output() -> Output | None:
        if gpio is not None:
            with needs_extra("gpio", "--gpio"):
                from device.door.controller.gpio import Relay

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

    def make_input(option: str, pin: str | None, held: ExitStack) -> Input | None:
        if pin is None:
            return None
        with needs_extra("gpio", option):
            from device.door.controller.gpio import Switch
        return Input(held.enter_context(closing(Switch(option, pin))).is_closed)

    def make_door(held: ExitStack) -> Door:
        if output := make_output():
            held.callback(output.close)
        return Door(
            output,
            tell_of,
            contact=make_input("--contact", contact, held),
            exit_button=make_input("--exit-button", exit_button, held),
            hold_s=hold,
            held_open_s=held_open,
        )

    def tell_of(event: str, reason: str | None) -> None:
        time = rfc3339(utc_now())
        text = f"{time}  {event}" + (f": {reason}" if reason else "")
        report({"time": time, "event": event, "reason": reason}, text, as_json)

    run_controller(partial(find_gate, site_folder, pairing), make_door, tell_of)
