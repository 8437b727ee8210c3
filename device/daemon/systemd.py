"""What the gate tells systemd, as sd_notify(3) describes. Without systemd it tells nobody."""

import math
import os
import socket
from contextlib import suppress

# Far inside any watchdog's patience, and too rare to cost anything.
PING_S = 0.5
# How long a start may go without progress.
START_PATIENCE_US = 90_000_000


class SystemdNotifier:
    def __init__(self) -> None:
        self._address = os.environ.get("NOTIFY_SOCKET", "")
        self._has_started = False
        self._pinged_s = -math.inf

    def ping(self, now_s: float) -> None:
        """Only for code that has just done work: a timer would go on pinging for a gate that hangs."""
        if now_s - self._pinged_s >= PING_S:
            self._pinged_s = now_s
            self._send("WATCHDOG=1" if self._has_started else f"EXTEND_TIMEOUT_USEC={START_PATIENCE_US}")

    def tell(self, state: str, words: str) -> None:
        """A gate that is paused has started too. It mends itself, and a restart would only silence its heartbeat."""
        self._has_started = True
        self._send(f"{'STOPPING' if state == 'stopping' else 'READY'}=1\nSTATUS={words}")

    def _send(self, message: str) -> None:
        if self._address:
            address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(message.encode(), socket.MSG_DONTWAIT, address)
