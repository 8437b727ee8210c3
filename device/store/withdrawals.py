"""Erasures and suspensions, written down a second time outside the store, for a restore over a store that is ruined.

A line holds random ids only: `erased UID CAUSE`, `suspended UID SUSPENSION` or `resumed UID SUSPENSION`.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from device.private_files import write_private
from device.site import Site

if TYPE_CHECKING:
    from device.store.store import Store

Event = Literal["erased", "suspended", "resumed"]

# The full stop tells a whole line from one that a power cut left unfinished.
_LINE = re.compile(r"(erased|suspended|resumed) (\w+) (\w+)\.")


def note(store: "Store", event: Event, uid: str, detail: str = "request") -> None:
    if not (file := _file(store.site)).exists():
        write_private(file, b"")
    with file.open("ab") as ledger:
        ledger.write(_line(event, uid, detail))
        ledger.flush()
        os.fsync(ledger.fileno())


def read(site: Site) -> list[tuple[str, str, str]]:
    file = _file(site)
    return _LINE.findall(file.read_text("latin-1")) if file.exists() else []


def rewrite(site: Site, events: Iterable[tuple[str, str, str]]) -> None:
    write_private(_file(site), b"".join(_line(*event) for event in events))


def _line(event: str, uid: str, detail: str) -> bytes:
    return f"{event} {uid} {detail}.\n".encode()


def _file(site: Site) -> Path:
    return site.root / "withdrawals"
