"""The gate as a card reader on an access panel's OSDP bus. The panel decides, and drives the lock."""

import logging
import os
import re
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import osdp
from osdp import Capability, commands

from device.door.controller import wiegand
from device.door.controller.judge import Refusal, Unlock
from device.door.messages import MANUAL
from device.site import BadInput, Fault, write_private

log = logging.getLogger(__name__)

# SCBK-D of the OSDP standard, which is public, and libosdp's other unusable key.
_OPEN_SECRETS = bytes(range(0x30, 0x40)), bytes(16)
_LARGEST_KEY_FILE_BYTES = 256
INSTALL_MODE_S = 300.0
# Time for the panel to try its new key, and so to count the reader as installed.
_LINGER_S, _INSTALL_TURN_S = 2.0, 0.01
_SHORTEST_PACKET_BYTES = 7
# As much as a serial port buffers. The controller must get on with its other work, even on a bus that never rests.
_MOST_READS_A_TURN = 600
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


class _Bus(osdp.SerialChannel):
    """A reader hears every packet to and from the others too, and libosdp handles one each time that it is called."""

    def __init__(self, port: Path, baud: int) -> None:
        try:
            super().__init__(str(port), baud)
        except (OSError, ValueError) as error:
            raise BadInput(f"cannot open {port}: {error}. Check its path, and that you are in its group.") from None
        self._path = port
        self._heard = False

    def read(self, max_bytes: int) -> bytes:
        """Less than a packet at a time, so that none piles up inside libosdp, where it could not be seen."""
        heard = super().read(min(max_bytes, _SHORTEST_PACKET_BYTES))
        self._heard |= bool(heard)
        return heard

    def serve(self, device: osdp.PeripheralDevice) -> None:
        """Until it has caught up."""
        try:
            for _ in range(_MOST_READS_A_TURN):
                self._heard = False
                device.ctx.refresh()
                if not self._heard:
                    break
        except (OSError, SystemError) as error:  # libosdp wraps a failure of the port in the latter.
            raise Fault(f"{self._path} failed: {error.__cause__ or error}. Check its adapter.") from None
        while device.get_command(timeout=-1):
            pass  # libosdp also queues each command that it has answered, without limit.


def receive_key(port: Path, key_file: Path, *, address: int, baud: int, wait_s: float = INSTALL_MODE_S) -> None:
    """Install mode: answers under the standard's public key, until a panel has set its own, which is saved."""
    if os.path.lexists(key_file) or not os.access(key_file.absolute().parent, os.W_OK):
        raise BadInput(f"{key_file} exists already, or its folder may not be written to. Name a new file.")
    deadline_s = time.monotonic() + wait_s

    def answer(command: commands.Command) -> commands.Command | None:
        nonlocal deadline_s
        if not isinstance(command, commands.Keyset) or key_file.exists():
            return _answer(command)
        if len(command.data) != len(_OPEN_SECRETS[0]) or command.data in _OPEN_SECRETS:
            raise osdp.NakError(osdp.NakCode.Record)
        write_private(key_file, f"{command.data.hex()}\n".encode())  # before the panel is told that it is kept
        deadline_s = time.monotonic() + _LINGER_S
        return None

    with closing(_Bus(port, baud)) as bus:
        info = osdp.PDInfo(address, bus, flags=[osdp.LibFlag.InstallMode], baud_rate=baud)
        device = osdp.PeripheralDevice(info, osdp.PDCapabilities(_CAPABILITIES), osdp.LogLevel.Error, answer)
        while time.monotonic() < deadline_s:
            bus.serve(device)
            time.sleep(_INSTALL_TURN_S)
    if not key_file.exists():
        raise Fault("no panel set a key in time. Check the wiring, the address and the speed, and try again.")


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
        self._channel = _Bus(port, baud)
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
        self._channel.serve(self._device)
        if self._device.is_sc_active() != self._secure:
            self._secure = not self._secure
            log.info("the secure channel to the panel is %s", "up" if self._secure else "down")

    def close(self) -> None:
        self._channel.close()

    def _drop_unsent(self) -> None:
        if self._device.flush_events():
            log.warning("the panel did not fetch a card read in time, so it is dropped")
