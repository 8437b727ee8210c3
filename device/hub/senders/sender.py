"""What the three senders have in common."""

import os
import socket
import ssl
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from device.admin.gate_status import GateStatus
from device.admin.integrations.events import Event

WAIT_S = 10.0  # for an answer
REST_S = 0.2  # between looks at the log

type Gates = Callable[[], Sequence[GateStatus]]


class Undelivered(Exception):
    """In our own words, never the server's: an owner must not be able to read other services through the hub."""


class Sender(Protocol):
    rest_s: float  # before it is next given events

    def send(self, events: Iterable[Event]) -> Iterator[int]:
        """After each success, yields the last entry of the log that has been taken, or 0 if it was of none."""

    def send_test(self) -> None: ...

    def close(self, *, for_good: bool = False) -> None: ...


@contextmanager
def explaining(protocol: str, *failures: type[Exception]) -> Iterator[None]:
    expected: tuple[type[Exception], ...] = (OSError, UnicodeError, *failures)
    try:
        yield
    except expected as error:
        raise Undelivered(_cause(error) or f"it hung up, or does not speak {protocol}.") from None


def _cause(error: BaseException | None) -> str | None:
    """Libraries wrap the system's error in their own."""
    match error:
        case None:
            return None
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted: {error.verify_message.rstrip('.')}."
        case ssl.SSLError():
            return "it does not speak TLS on that port."
        case TimeoutError():
            return f"it did not answer within {WAIT_S:.0f} s."
        case socket.gaierror() | UnicodeError():
            return "its name was not found."
        case OSError(errno=int(number)):
            return f"it cannot be reached: {os.strerror(number).lower()}."
        case BaseExceptionGroup():  # one for each of its addresses
            return _cause(error.exceptions[0])
    return _cause(error.__cause__ or error.__context__)
