"""The gate as a card reader on an access panel's OSDP bus. The panel decides, and drives the lock."""

import logging
import re
import time
from collections.abc import Callable
from pathlib import Path

import osdp
from osdp import Capability, commands

from device.door.controller import wiegand
from device.door.controller.judge import Refusal, Unlock
from device.door.messages import MANUAL
from device.site import BadInput, Fault

log = logging.getLogger(__name__)

# SCBK-D of the OSDP standard, which is public, and libosdp's other unusable key.
_OPEN_SECRETS = bytes(range(0x30, 0x40)), bytes(16)
_LARGEST_KEY_FILE_BYTES = 256
# Each with its compliance level and how many there are. Panels drive a reader's light and buzzer, and some take a
# refusal for a fault, so those commands are acknowledged and dropped.
_CAPABILITIES = [
    (Capability.CardDataFormat, 1, 0),
    (Capability.LEDControl, 1, 1),
    (Capability.AudibleControl, 1, 1),
]


def read_key(path: Path) -> bytes:
    """The secure channel's base key: 32 hexadecimal digits."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            digits = re.sub(r"[\s:-]", "", file.read(_LARGEST_KEY_FILE_BYTES))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    if not re.fullmatch(r"[0-9a-fA-F]{32}", digits) or bytes.fromhex(digits) in _OPEN_SECRETS:
        raise BadInput(
            f"{path} must hold a secret key of 32 hexadecimal digits, as UTF-8 text, and not the default one. "
            "Make one with `openssl rand -hex 16`, and give it to the panel too."
        )
    return bytes.fromhex(digits)


def _answer(command: commands.Command) -> commands.Command | None:
    if isinstance(command, commands.Keyset | commands.Comset):
        raise osdp.NakError(osdp.NakCode.Record)  # It would be forgotten at the next start.
    if isinstance(command, commands.Status) and command.type is osdp.StatusReportType.Local:
        return commands.Status(type=command.type, report=bytes(2))  # no tampering, no loss of power
    return None


class OsdpReader:
    """The bus is served from `poll`, not by libosdp's thread, so that no read can slip out after it has expired."""

    def __init__(
        self,
        port: Path,
        key: bytes,
        *,
        address: int,
        baud: int,
        bits: int,
        manual_card: int | None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if bits not in wiegand.FORMATS:
            raise BadInput(f"--wiegand is {bits}. Choose one of {', '.join(map(str, wiegand.FORMATS))}.")
        if manual_card is not None and not wiegand.fits(manual_card, bits):
            raise BadInput(f"--manual-card does not fit {bits} bits. Choose a smaller one, or a longer --wiegand.")
        try:
            self._channel = osdp.SerialChannel(str(port), baud)
        except (OSError, ValueError) as error:
            raise BadInput(f"cannot open {port}: {error}. Check its path, and that you are in its group.") from None
        self._port = port
        self._bits = bits
        self._manual_card = manual_card
        self._clock = clock
        self._expires_s = 0.0
        self._secure = False
        info = osdp.PDInfo(address, self._channel, scbk=key, flags=[osdp.LibFlag.EnforceSecure], baud_rate=baud)
        self._device = osdp.PeripheralDevice(info, osdp.PDCapabilities(_CAPABILITIES), osdp.LogLevel.Error, _answer)

    def open(self, unlock: Unlock) -> Refusal | None:
        card = self._manual_card if unlock.reason == MANUAL else unlock.card
        if card is None:
            return Refusal.NO_CARD
        if not wiegand.fits(card, self._bits):
            return Refusal.CARD_TOO_LARGE
        self._drop_unsent()
        self._expires_s = unlock.expires_s
        if not self._device.submit_event(osdp.events.CardRead(data=wiegand.encode(card, self._bits), bits=self._bits)):
            raise Fault("libosdp refused a card read.")
        return None

    def poll(self) -> None:
        if self._clock() >= self._expires_s:
            self._drop_unsent()
        try:
            self._device.ctx.refresh()
        except (OSError, SystemError) as error:  # libosdp wraps a failure of the port in the latter.
            raise Fault(f"{self._port} failed: {error.__cause__ or error}. Check its adapter.") from None
        while self._device.get_command(timeout=-1):
            pass  # libosdp also queues each command that it has answered, without limit.
        if self._device.is_sc_active() != self._secure:
            self._secure = not self._secure
            log.info("the secure channel to the panel is %s", "up" if self._secure else "down")

    def close(self) -> None:
        self._channel.close()

    def _drop_unsent(self) -> None:
        if self._device.flush_events():
            log.warning("the panel did not fetch a card read in time, so it is dropped")
