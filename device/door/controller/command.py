"""A program of the admin's, run each time that the door is to open."""

import logging
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from device.door.controller.judge import Refusal, Unlock
from device.site import BadInput

log = logging.getLogger(__name__)

# Beyond the time that it holds the door.
PATIENCE_S = 5.0
# Between SIGTERM and SIGKILL, for it to lock the door again.
GRACE_S = 1.0
# More than a queue of people starts, unless the program hangs.
MOST_RUNNING = 16
STANDARD_ERROR = 2
_IN_SANDBOX = (
    " As a service it runs as facegate-door, with no sudo, no home, few devices and a read-only disk: "
    "see docs/door.md, under A command."
)


class Command:
    def __init__(self, written: str, hold_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        try:
            self._words = shlex.split(written)
        except ValueError as error:
            raise BadInput(f"--command cannot be split into words: {error}. Check its quotes.") from None
        if not (self._words and shutil.which(self._words[0])):
            raise BadInput(
                f"--command '{written}' names no program that can be run. Check its path and its mode.{_sandbox()}"
            )
        self._hold_s = hold_s
        self._clock = clock
        self._deadlines_s: dict[subprocess.Popen, float] = {}
        self._warned: set[subprocess.Popen] = set()

    def open(self, unlock: Unlock) -> Refusal | None:
        if len(self._deadlines_s) >= MOST_RUNNING:
            log.warning("%d runs of the command have yet to end", MOST_RUNNING)
            return Refusal.COMMAND_FAILED
        fields = unlock.gate, unlock.person, unlock.card, unlock.reason, f"{self._hold_s:g}"
        arguments = [*self._words, *("" if field is None else str(field) for field in fields)]
        try:
            run = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=STANDARD_ERROR, start_new_session=True)
        except OSError as error:
            log.warning("the command cannot be run: %s.%s", error, _sandbox())
            return Refusal.COMMAND_FAILED
        self._deadlines_s[run] = self._clock() + self._hold_s + PATIENCE_S
        return None

    def poll(self) -> None:
        for run, deadline_s in list(self._deadlines_s.items()):
            if run.poll() is not None:
                del self._deadlines_s[run]
                self._warned.discard(run)
                if run.returncode:
                    log.warning("the command ended with status %d.%s", run.returncode, _sandbox())
            elif self._clock() >= deadline_s:
                _signal_group(run, signal.SIGKILL if run in self._warned else signal.SIGTERM)
                self._warned.add(run)
                self._deadlines_s[run] = self._clock() + GRACE_S

    def close(self) -> None:
        for number in signal.SIGTERM, signal.SIGKILL:
            running = [run for run in self._deadlines_s if run.poll() is None]
            for run in running:
                _signal_group(run, number)
            with suppress(subprocess.TimeoutExpired):
                for run in running:
                    run.wait(GRACE_S)


def _sandbox() -> str:
    return _IN_SANDBOX if "INVOCATION_ID" in os.environ else ""


def _signal_group(run: subprocess.Popen, number: signal.Signals) -> None:
    with suppress(PermissionError):  # It has become another user's, as through sudo.
        os.killpg(run.pid, number)
