"""facegate door install-mode."""

from pathlib import Path
from typing import Annotated

import typer

from device.cli.controller import AddressOption, BaudOption
from device.cli.extras import needs_extra
from device.cli.options import JsonOption
from device.cli.output import report, tell


def install_mode(
    osdp: Annotated[Path, typer.Option(metavar="PORT", help="The bus. Stop the controller first.")],
    osdp_key: Annotated[Path, typer.Option(metavar="FILE", help="A new file, for the key that the panel sets.")],
    osdp_address: AddressOption = 0,
    baud: BaudOption = 9600,
    as_json: JsonOption = False,
) -> None:
    """It ends once the panel has set a key, or after five minutes. No card is sent meanwhile.

    Example: facegate door install-mode --osdp /dev/ttyUSB0 --osdp-key osdp.key
    """
    with needs_extra("osdp", "--osdp"):
        from device.door.controller.osdp_reader import receive_key

    tell("Have the panel bring this reader into its secure channel now.")
    receive_key(osdp, osdp_key, address=osdp_address, baud=baud)
    report(
        {"key_file": str(osdp_key)},
        f"The panel has set a key. Start the controller with --osdp-key {osdp_key}",
        as_json,
    )
