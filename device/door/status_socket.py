"""Asking a running gate how it is. Whoever connects to its status socket is sent one JSON report."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from device.site import BadInput, Site, adopt

Report = dict[str, Any]

ANSWER_WAIT_S = 3.0
# Longer than the wait for the store's lock, which is the longest that a sound gate stands still.
STALLED_S = 15

_STOPPED = "no gate is running on this site. Start it with `sudo systemctl start facegate`, or `facegate run`."
ONLY_A_HUB = "a site on PostgreSQL is only a hub, and has no door. See its gates with `facegate gates list`."
_STALLED = "the gate has stopped working. Its watchdog restarts it, or else `sudo systemctl restart facegate`."


@contextmanager
def answering(site: Site, report: Callable[[], Report]) -> Iterator[None]:
    """Only for the holder of the gate's lock."""

    def answer() -> None:
        with suppress(OSError):  # The listener has been shut.
            while True:
                with listener.accept()[0] as caller, suppress(OSError):
                    caller.settimeout(ANSWER_WAIT_S)
                    caller.sendall(json.dumps(report()).encode())

    site.status_socket.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(site.status_socket))
        adopt(site.status_socket)
        listener.listen()
        threading.Thread(target=answer, daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def enquire(site: Site) -> Report:
    """A gate that is not there, or does not work, gets a report too: its state is `stopped` or `stalled`."""
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(ANSWER_WAIT_S)
        try:
            line.connect(str(site.status_socket))
            with line.makefile("rb") as answer:
                report = json.load(answer)
        except PermissionError:
            raise BadInput(f"you may not ask the gate of {site.root}. Use sudo, or join its admin group.") from None
        except TimeoutError, BlockingIOError:
            return _unanswered("stalled", _STALLED)
        except OSError, ValueError:
            return _unanswered("stopped", ONLY_A_HUB if site.database_url_file.exists() else _STOPPED)
    if report["state"] != "starting" and report["silent_s"] >= STALLED_S:
        report |= {"state": "stalled", "reason": None, "explanation": _STALLED}
    return report


def summary(report: Report) -> str:
    state = f"{report['state']} ({report['reason']})" if report["reason"] else report["state"]
    return f"{state}: {report['explanation']}" if report["explanation"] else str(state)


def _unanswered(state: str, explanation: str) -> Report:
    return {"state": state, "reason": None, "explanation": explanation, "warnings": {}}


def notify_systemd(message: str) -> None:
    """As sd_notify(3) describes. Without systemd it tells nobody."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
