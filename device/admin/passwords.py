"""Admins' passwords, and their one-time codes."""

import hmac
import os
import threading
import time
import unicodedata

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from pipeline.errors import BadInput

SHORTEST, LONGEST = 12, 1000
_STEP_S = 30
_hashing = threading.Lock()  # One at a time, so that a flood of guesses cannot take the memory of the gate beside it.


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise BadInput(f"a password is {SHORTEST} to {LONGEST:,} characters. Use four or five random words.")
    with _hashing:  # OWASP's first choice of costs.
        argon = Argon2id(salt=os.urandom(16), length=32, iterations=1, lanes=1, memory_cost=46 * 1024)
        return argon.derive_phc_encoded(_bytes(password))


def is_password(password: str, hashed: str | None) -> bool:
    """It takes as long with no hash, so that its time does not tell who is an admin."""
    if hashed is None:
        hash_password("?" * SHORTEST)
        return False
    try:
        with _hashing:
            Argon2id.verify_phc_encoded(_bytes(password), hashed)
    except InvalidKey:
        return False
    return True


def totp(key: str) -> TOTP:
    """As every authenticator app takes it."""
    return TOTP(bytes.fromhex(key), 6, SHA1(), _STEP_S)


def step_of(code: str, key: str) -> int:
    """The time step that the code is for, or 0. A phone's clock may be one step out."""
    now, typed = int(time.time()) // _STEP_S, _bytes("".join(code.split()))
    steps = (step for step in (now + 1, now, now - 1) if hmac.compare_digest(totp(key).generate(step * _STEP_S), typed))
    return next(steps, 0)


def _bytes(text: str) -> bytes:
    return unicodedata.normalize("NFKC", text).encode(errors="backslashreplace")
