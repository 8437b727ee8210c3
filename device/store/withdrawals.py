"""What must outlive the store, written down a second time outside it: for when it is ruined, or an old copy comes back.

A line holds random ids only: `erased UID CAUSE`, `suspended UID SUSPENSION`, `resumed UID SUSPENSION`, or
`faceless UID EDITION` for someone who stays but has had their captures erased.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from device.site.folder import Site
from device.site.private_files import write_private

Event = tuple[str, str, str]

# The full stop tells a whole line from one that a power cut left unfinished.
_LINE = re.compile(r"(erased|suspended|resumed|faceless(?= \w+ [0-9]{1,9}\.)) (\w+) (\w+)\.")


def note(site: Site, events: Iterable[Event]) -> None:
    if not (file := _file(site)).exists():
        write_private(file, b"")
    with file.open("ab") as ledger:
        ledger.write(_lines(events))
        ledger.flush()
        os.fsync(ledger.fileno())


def read(site: Site) -> list[Event]:
    return _LINE.findall(_file(site).read_text("latin-1")) if size(site) else []


def size(site: Site) -> int:
    file = _file(site)
    return file.stat().st_size if file.exists() else 0


def rewrite(site: Site, events: Iterable[Event]) -> None:
    write_private(_file(site), _lines(events))


def _lines(events: Iterable[Event]) -> bytes:
    return "".join(f"{kind} {uid} {detail}.\n" for kind, uid, detail in events).encode()


def _file(site: Site) -> Path:
    return site.root / "withdrawals"
