"""A file of records, sealed with a passphrase. Every later release must read this format.

Numbers are big-endian. After the 28 bytes of _HEADER, each record is its plain length in 4 bytes, then its
ChaCha20-Poly1305 ciphertext and tag. The key is 32 bytes of Argon2id from the passphrase, the nonce is the record's
number, and the associated data is the header. An empty record ends the file. So a change, a reordering and a cut are
all detected. The lengths are not hidden, and tell roughly how many people there are. Version 1, from facegate 0.2.0,
differs only in the records of an export.
"""

import itertools
import os
import struct
import unicodedata
from collections.abc import Iterable, Iterator
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from device.site import BadInput

MAGIC = b"facegate"
VERSION = 2
# Argon2id's second recommended setting in RFC 9106, which a small board can afford beside a running gate.
MEMORY_MIB, PASSES, LANES = 64, 3, 4
# A file names its own cost, so that a later release can raise it. These keep a hostile one to a second or so.
MOST_MEMORY_MIB, MOST_PASSES = 256, 4
# Room for the head's crop of the largest capture that can be enrolled.
LARGEST_RECORD_MB = 128

_HEADER = struct.Struct(">8sBHB16s")  # magic, version, memory in MiB, passes, salt
_LENGTH = struct.Struct(">I")
_TAG_BYTES = 16


def seal(file: IO[bytes], passphrase: str, records: Iterable[bytes]) -> None:
    """No record may be empty: an empty one marks the end, so that a file cut short is known."""
    header = _HEADER.pack(MAGIC, VERSION, MEMORY_MIB, PASSES, os.urandom(16))
    cipher = _cipher(passphrase, header)
    file.write(header)
    for number, record in enumerate(itertools.chain(records, [b""])):
        if len(record) > LARGEST_RECORD_MB * 1_000_000:
            raise BadInput(f"a stored capture is over the limit of {LARGEST_RECORD_MB} MB. Enrol from smaller ones.")
        file.write(_LENGTH.pack(len(record)) + cipher.encrypt(_nonce(number), record, header))


class Sealed:
    """Iterating reads from the start. Each record is authentic, but the file is whole only once the last has come."""

    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        self._file = file
        self._header = file.read(_HEADER.size)
        if not self._header.startswith(MAGIC) or len(self._header) < _HEADER.size:
            raise BadInput(f"{file.name} was not made by `facegate backup` or `facegate export`. Check the name.")
        _, version, memory_mib, passes, _ = _HEADER.unpack(self._header)
        if version > VERSION:
            raise BadInput(f"{file.name} was made by a newer facegate, or is damaged. Upgrade this one.")
        if not (0 < memory_mib <= MOST_MEMORY_MIB and 0 < passes <= MOST_PASSES):
            raise self.damaged(f"its key costs other than 1-{MOST_MEMORY_MIB} MiB and 1-{MOST_PASSES} passes")
        self._cipher = _cipher(passphrase, self._header)

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(_HEADER.size)
        for number in itertools.count():
            if not (record := self._record(number)):
                break
            yield record
        if self._file.read(1):
            raise self.damaged("it goes on after its end")

    def damaged(self, cause: str) -> BadInput:
        return BadInput(f"{self._file.name} is damaged: {cause}. Nothing was changed. Use another copy.")

    def _record(self, number: int) -> bytes:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if length > LARGEST_RECORD_MB * 1_000_000:
            raise self.damaged(f"a record is over the limit of {LARGEST_RECORD_MB} MB")
        try:
            return self._cipher.decrypt(_nonce(number), self._read(length + _TAG_BYTES), self._header)
        except InvalidTag:
            if number:
                raise self.damaged("it has been altered") from None
            raise BadInput(
                f"the passphrase does not open {self._file.name}. Check it; if it is right, the file is damaged."
            ) from None

    def _read(self, size: int) -> bytes:
        if len(data := self._file.read(size)) < size:
            raise self.damaged("it is cut short")
        return data


def _cipher(passphrase: str, header: bytes) -> ChaCha20Poly1305:
    *_, memory_mib, passes, salt = _HEADER.unpack(header)
    argon2 = Argon2id(salt=salt, length=32, iterations=passes, lanes=LANES, memory_cost=memory_mib * 1024)
    # Keyboards differ in whether an accent is a character of its own.
    return ChaCha20Poly1305(argon2.derive(unicodedata.normalize("NFC", passphrase).encode()))


def _nonce(number: int) -> bytes:
    """A record opens only in its own place. The key is new for each file, so counting from 0 is safe."""
    return number.to_bytes(12, "big")
