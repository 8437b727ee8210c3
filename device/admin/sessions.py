"""Signing in to the console, and what an admin can change of their own account."""

import ipaddress
import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from device.admin.accounts import Account, edit_admin, find_admin, get_account, save_admin
from device.admin.passwords import is_password, step_of
from device.site.errors import Conflict, Forbidden, TooOften, Unauthenticated
from device.store.audit import AuditLog
from device.store.documents import Documents
from device.store.store import Store

SESSION_S = 12 * 3600  # A long shift.
# After so many wrong guesses, each doubles the wait.
_FREE_GUESSES = {"name and address": 5, "name": 30, "address": 30}
_FIRST_WAIT_S, _LONGEST_WAIT_S, _GUESSES_KEPT_S = 5, 900, 3600
_KNOWN_ADDRESS_S = 30 * 24 * 3600
_SETTING_UP_S = 900


def sign_in(store: Store, name: str, password: str, code: str, address: str) -> str:
    """Returns the session's secret."""
    with _guessing(store, name, address):
        held = find_admin(store, name)
        is_right = is_password(password, held.password_hash if held else None)
        with store.writing():
            # Read again, since hashing takes a while: they may have been removed, or have used this code.
            account = find_admin(store, name)
            if is_right and held and account and account.generation == held.generation and _take(store, account, code):
                return start_session(store, account, address)
        if held:
            AuditLog(store).admin("sign-in refused", held.name, address=address)
        raise Unauthenticated("the name, password or code is wrong.")


def sign_in_by_provider(store: Store, name: str, subject: str, address: str) -> str:
    """Only for an admin with no password. A name can pass to someone else, so the first subject to use it keeps it."""
    with store.writing():
        account = find_admin(store, name)
        if not account or account.password_hash or account.subject not in (None, subject):
            raise Forbidden(f"'{name[:100]}' is not an admin who signs in this way. Ask an owner to add you.")
        save_admin(store, replace(account, subject=subject))
        return start_session(store, account, address)


def start_session(store: Store, account: Account, address: str) -> str:
    secret, session = secrets.token_urlsafe(32), {"name": account.name, "generation": account.generation}
    with store.writing():
        Documents(store, "session").put(store.cipher.digest("session", secret), session, lasts_s=SESSION_S)
        AuditLog(store).admin("sign-in", account.name, address=address)
    return secret


def signed_in(store: Store, secret: str) -> Account | None:
    session = Documents(store, "session").get(store.cipher.digest("session", secret))
    account = find_admin(store, session["name"]) if session else None
    return account if account and account.generation == session["generation"] else None


def sign_out(store: Store, actor: str, secret: str) -> None:
    with store.writing():
        Documents(store, "session").delete(store.cipher.digest("session", secret))
        AuditLog(store).admin("sign-out", actor)


def change_own(
    store: Store, actor: str, password: str, address: str, new_password: str | None, drop_totp: bool
) -> None:
    _confirm(store, actor, password, address)
    edit_admin(store, actor, actor, password=new_password, drop_totp=drop_totp)


def offer_totp(store: Store, actor: str, password: str, address: str) -> str:
    """A new key, which counts only once `start_totp` has shown that their app has it."""
    account = _confirm(store, actor, password, address)
    Documents(store, "TOTP on offer").put(account.generation, key := secrets.token_hex(20), lasts_s=_SETTING_UP_S)
    return key


def start_totp(store: Store, actor: str, code: str) -> None:
    with store.writing():
        account, offers = get_account(store, "admin", actor), Documents(store, "TOTP on offer")
        if not (key := offers.get(account.generation)):
            raise Conflict("no authenticator app is being set up. Start again.")
        if not (step := step_of(code, key)):
            raise Forbidden("the code is wrong. Type the one that the app shows now.")
        offers.delete(account.generation)
        save_admin(store, replace(account, totp_key=key, totp_step=step))
        AuditLog(store).admin("admin edit", actor, name=account.name, changed=["totp_key"])


def _confirm(store: Store, actor: str, password: str, address: str) -> Account:
    """Whoever finds a console left open must not be able to keep it."""
    account = get_account(store, "admin", actor)
    with _guessing(store, actor, address):
        if not is_password(password, account.password_hash):
            raise Forbidden("the current password is wrong.")
    return account


def _take(store: Store, account: Account, code: str) -> bool:
    """A code works once."""
    if not account.totp_key:
        return True
    if (step := step_of(code, account.totp_key)) > account.totp_step:
        save_admin(store, replace(account, totp_step=step))
    return step > account.totp_step


@contextmanager
def _guessing(store: Store, name: str, address: str) -> Iterator[None]:
    """A guess counts before it is checked, so that many at once gain nothing, and is forgiven if it was right.

    Guesses from elsewhere do not count where the admin has signed in before, so a stranger cannot lock them out.
    """
    guesses, known = Documents(store, "guesses"), Documents(store, "known address")
    whose = {"name and address": (name.lower(), _network(address)), "address": _network(address), "name": name.lower()}
    if known.get(own := store.cipher.digest("name and address", whose["name and address"])):
        del whose["name"]
    counters = {store.cipher.digest(by, who): _FREE_GUESSES[by] for by, who in whose.items()}

    def counts() -> dict[str, int]:
        held = {counter: guesses.get(counter) or (0, 0) for counter in counters}
        if (wait_s := max(until_s for _, until_s in held.values()) - time.time()) > 0:
            raise TooOften(f"there have been too many wrong tries. Try again in {math.ceil(wait_s)} seconds.")
        return {counter: count for counter, (count, _) in held.items()}

    counts()  # A flood is turned away without the lock that the gate needs to log.
    with store.writing():
        for counter, count in counts().items():
            over = count + 1 - counters[counter]
            wait_s = min(_FIRST_WAIT_S * 2**over, _LONGEST_WAIT_S) if over >= 0 else 0
            guesses.put(counter, (count + 1, wait_s and time.time() + wait_s), lasts_s=_GUESSES_KEPT_S)
    yield
    with store.writing():
        guesses.delete(own)
        known.put(own, True, lasts_s=_KNOWN_ADDRESS_S)
        for counter in counters.keys() - {own}:
            count, _ = guesses.get(counter) or (1, 0)
            guesses.put(counter, (count - 1, 0), lasts_s=_GUESSES_KEPT_S)


def _network(address: str) -> str:
    """Whoever has one IPv6 address has all those of its network."""
    return str(ipaddress.ip_network((address.partition("%")[0], 64), strict=False)) if ":" in address else address
