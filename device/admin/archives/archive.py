"""What a backup and an export share: a label that says which it is, and records that describe those after them.

The first record is the JSON {"kind": "backup" or "export", "made": TIME}. In a backup, each {"path", "size"} is
followed by records that hold that many bytes. In an export, each person's record is followed by one for each capture: a
NumPy .npz of range_mm, portrait and a JSON header with the camera.
"""

import itertools
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from device.admin.archives.sealing import Sealed, seal
from device.site import BadInput, Conflict, drafting

# A description is a few hundred bytes. Parsed, JSON can take 30 times its size.
_LARGEST_DESCRIPTION_KB = 1000
_OPENED_BY = {"backup": "a backup: open it with `facegate restore`", "export": "an export: use `facegate import`"}

Kind = Literal["backup", "export"]


class Label(BaseModel):
    kind: Kind
    made: AwareDatetime


def check_destination(path: Path) -> None:
    if os.path.lexists(path):
        raise Conflict(f"{path} exists already, and is left as it is. Name a new file.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise BadInput(f"{path.parent} is not a folder that you may write to. Name a file in one that is.")


def write_archive(path: Path, passphrase: str, label: Label, records: Iterable[bytes | BaseModel]) -> None:
    parts = itertools.chain([label], records)
    with drafting(path) as file:
        os.fchmod(file.fileno(), 0o600)
        seal(file, passphrase, (each if isinstance(each, bytes) else each.model_dump_json().encode() for each in parts))
        check_destination(path)  # Sealing a large site takes minutes.


class Archive:
    def __init__(self, sealed: Sealed, megabytes: int) -> None:
        self.megabytes = megabytes
        self.damaged = sealed.damaged
        self._sealed = sealed
        self.label = self.rewind()

    def rewind(self) -> Label:
        self._records = iter(self._sealed)
        return self._parse(self.record(), Label)

    def record(self) -> bytes:
        if (record := next(self._records, None)) is None:
            raise self.damaged("a record is missing")
        return record

    def descriptions[Description: BaseModel](self, model: type[Description]) -> Iterator[Description]:
        """To the end of the file. Between two, the caller takes the records that the first describes."""
        return (self._parse(record, model) for record in self._records)

    def _parse[Description: BaseModel](self, record: bytes, model: type[Description]) -> Description:
        if len(record) > _LARGEST_DESCRIPTION_KB * 1000:
            raise self.damaged(f"a description is over the limit of {_LARGEST_DESCRIPTION_KB} kB")
        try:
            return model.model_validate_json(record)
        except ValidationError as invalid:
            raise self.damaged(f"a record is not as facegate writes it ({invalid.errors()[0]['msg'][:200]})") from None


@contextmanager
def open_archive(path: Path, passphrase: str, kind: Kind) -> Iterator[Archive]:
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise BadInput(f"{path} is not a file that you may read. Name the file that `facegate {kind}` wrote.")
    with path.open("rb") as file:
        archive = Archive(Sealed(file, passphrase), math.ceil(path.stat().st_size / 1e6))
        if archive.label.kind != kind:
            raise BadInput(f"{path} is {_OPENED_BY[archive.label.kind]}.")
        yield archive
