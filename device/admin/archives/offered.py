"""At a hub: the export in which a gate has offered its people, kept in the store until the offer is closed."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from device.admin.archives.archive import Archive, open_archive, write_archive
from device.admin.archives.export_records import ExportRecord
from device.directory.record import Record
from device.link.protocol import OFFER_PIECE_BYTES
from device.site.errors import BadInput, Conflict
from device.store.gates import Gates
from device.store.people import People
from device.store.policy import check_not_joined
from device.store.store import Store

log = logging.getLogger(__name__)


def offer_of(store: Store, name: str) -> dict[str, Any]:
    check_not_joined(store)
    if offer := Gates(store).get(name).offer:
        return offer
    raise Conflict(f"the gate '{name}' offers nobody. See `facegate gates list`.")


def take_erased_off_offers(store: Store) -> None:
    """However the erasure came, and whether before the offer or after it."""

    def stays(record: Record) -> bool:
        return not People(store).tombstone(record.uid).erased

    for name in Gates(store).offering():
        try:
            with open_offer(store, name) as archive:
                leave_on_offer(store, name, archive, stays)
        except BadInput:  # What one gate has sent must not hold up an erasure or a restore.
            log.warning("the offer of '%s' cannot be read. Delete it with `facegate gates accept --none`.", name)


@contextmanager
def open_offer(store: Store, name: str) -> Iterator[Archive]:
    with tempfile.NamedTemporaryFile(dir=store.site.store_file.parent, prefix=".draft-") as file:
        file.writelines(Gates(store).uploads(name, "offer"))
        file.flush()
        with open_archive(Path(file.name), offer_of(store, name)["passphrase"], "export") as archive:
            yield archive


def leave_on_offer(store: Store, name: str, archive: Archive, stays: Callable[[Record], bool]) -> None:
    gates, persons = Gates(store), []

    def records() -> Iterator[bytes | BaseModel]:
        for item in archive.descriptions(ExportRecord):
            record, captures = item.root.record(), [archive.record() for _ in range(item.root.captures)]
            if record.person and stays(record):
                persons.append(record.person)
                yield item
                yield from captures

    with tempfile.TemporaryDirectory(dir=store.site.store_file.parent) as folder:
        write_archive(rest := Path(folder, "offer"), offer_of(store, name)["passphrase"], archive.rewind(), records())
        with store.writing(), rest.open("rb") as file:
            gates.write([replace(gates.get(name), offer=offer_of(store, name) | {"people": len(persons)})])
            gates.delete_uploads(name, "offer")
            for number, piece in enumerate(iter(partial(file.read, OFFER_PIECE_BYTES), b"")):
                gates.put_upload(name, "offer", number, piece)
