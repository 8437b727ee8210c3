"""The site's one secret, and what is done with it."""

import os
import re
import secrets
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from device.site import Access, Fault, Site, make_folder, write_private

KEY_CHECK = "key check"  # A value that every store holds, so that a wrong key is told from damage.
_NONCE_BYTES = 12
_DIGEST_BYTES = 16


class WrongKey(Fault):
    """The key is missing, damaged, exposed, or not the one that the store was sealed with."""


class Tampered(Fault):
    """Something sealed has been changed, or moved from its place."""


def key_source(site: Site) -> Path:
    """systemd's credential, if it hands one over, and otherwise the site's file."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    if credentials and (credential := Path(credentials, site.key_file.name)).exists():
        return credential
    return site.key_file


def read_key(site: Site) -> bytes:
    source = key_source(site)
    try:
        key = source.read_bytes()
    except FileNotFoundError:
        raise WrongKey(
            f"the key {source} is missing, and the store cannot be read without it. "
            "Put it back, or bring the site back by `facegate restore`."
        ) from None
    outsiders = 0o007 if Access.of(source.parent.stat()).is_shared else 0o077
    if source == site.key_file and source.stat().st_mode & outsiders:
        raise WrongKey(f"the key {source} is open to other users. Give it mode 0600, as `facegate permissions` does.")
    return key


def ensure_key(site: Site) -> bytes:
    """Only for a store that is not sealed yet. A key that is there is never replaced."""
    if not key_source(site).exists():
        make_folder(site.keys_folder)
        write_private(site.key_file, f"{secrets.token_hex(32)}\n".encode())
    return read_key(site)


def in_use_file(site: Site) -> Path:
    """There once people have been sealed on this site. From then on a plain store is an old one, or a forgery."""
    return site.keys_folder / "in-use"


def mark_in_use(site: Site) -> None:
    if not in_use_file(site).exists():
        make_folder(site.keys_folder)
        write_private(in_use_file(site), b"")


class Cipher:
    """A `place` says what a value is and whose, so that it opens nowhere else.

    With a person's `salt` it is sealed under a key of their own, which is gone once the salt is.
    """

    def __init__(self, key: bytes) -> None:
        if not re.fullmatch(rb"[0-9a-fA-F]{64}", key.strip()):
            raise WrongKey("the store's key is damaged: it must hold 64 hexadecimal digits. Put it back.")
        self._by_secret = HMAC(bytes.fromhex(key.decode()), SHA256())
        self._by_digest_key = HMAC(_mac(self._by_secret, b"digest"), SHA256())
        self.digest = lru_cache(maxsize=2, typed=True)(self._digest)  # One change asks for a name and a card often.
        self.site_id = self.digest("site", "")[:8]

    def seal(self, place: str, content: bytes, salt: bytes = b"") -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher(salt).encrypt(nonce, content, place.encode())

    def unseal(self, place: str, sealed: bytes, salt: bytes = b"") -> bytes:
        try:
            return self._cipher(salt).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], place.encode())
        except InvalidTag, TypeError, ValueError:
            raise Tampered(f"the store's {place} is damaged or was altered. Restore it from a backup.") from None

    def _digest(self, role: str, value: object) -> str:
        """Equal for equal values, and meaningless without the key."""
        message = f"{role}:{value}".encode(errors="backslashreplace")
        return _mac(self._by_digest_key, message)[:_DIGEST_BYTES].hex()

    def _cipher(self, salt: bytes) -> ChaCha20Poly1305:
        """ChaCha20 is quick even on boards that have no AES instructions."""
        return ChaCha20Poly1305(_mac(self._by_secret, b"seal" + salt))


def _mac(keyed: HMAC, message: bytes) -> bytes:
    """A copy of one that has its key takes half the time of a new one."""
    mac = keyed.copy()
    mac.update(message)
    return mac.finalize()
