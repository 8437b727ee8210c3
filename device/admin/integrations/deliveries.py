"""How far each destination has been sent the log, and which of a site's hub processes does the sending."""

import time
from typing import Any, NamedTuple

from device.site.clock import rfc3339, utc_now
from device.store.documents import Documents
from device.store.entries import latest_key
from device.store.store import Store

# If the process that sends is killed, another takes over within this time.
LEASE_S = 45.0
_RENEW_S = LEASE_S / 3
_SENDER = "sender"


class Delivery(NamedTuple):
    cursor: int = 0  # the entry of the log up to which nothing is left to send
    succeeded: str | None = None  # when it last did
    failed: str | None = None
    failure: str | None = None  # the cause, until the next success


def begin(store: Store, destination: str) -> None:
    _documents(store).put(destination, Delivery(latest_key(store))._asdict())


def end(store: Store, destination: str) -> None:
    _documents(store).delete(destination)


def delivery_to(store: Store, destination: str) -> Delivery:
    """For one that has just been removed, there is nothing left to send."""
    return Delivery(**_documents(store).get(destination) or {"cursor": latest_key(store)})


def note_cursor(store: Store, destination: str, cursor: int) -> None:
    _update(store, destination, cursor=cursor)


def note_success(store: Store, destination: str) -> None:
    _update(store, destination, succeeded=rfc3339(utc_now()), failure=None)


def note_failure(store: Store, destination: str, cause: str) -> None:
    _update(store, destination, failed=rfc3339(utc_now()), failure=cause)


def note_skipped(store: Store, destination: str, entry: int) -> None:
    _update(store, destination, cursor=entry, failure=None)


def take_lease(store: Store, process: str) -> float:
    """Takes or renews the right to send, if it can be had. Returns for how many seconds `process` has it."""
    if (left_s := _lease_left_s(store, process)) is not None:
        return left_s
    with store.writing():
        if (left_s := _lease_left_s(store, process)) is not None:
            return left_s
        Documents(store, "lease").put(_SENDER, {"process": process, "taken_s": time.time()})
    return LEASE_S


def give_up_lease(store: Store, process: str) -> None:
    with store.writing():
        if (Documents(store, "lease").get(_SENDER) or {}).get("process") == process:
            Documents(store, "lease").delete(_SENDER)


def _lease_left_s(store: Store, process: str) -> float | None:
    """None if it is to be written anew. One from far in the future is from before the clock was set back."""
    if not (lease := Documents(store, "lease").get(_SENDER)):
        return None
    age_s = abs(time.time() - lease["taken_s"])
    if lease["process"] == process:
        return LEASE_S - age_s if age_s < _RENEW_S else None
    return 0 if age_s < LEASE_S else None


def _update(store: Store, destination: str, **parts: Any) -> None:
    with store.writing():
        if held := _documents(store).get(destination):
            _documents(store).put(destination, held | parts)


def _documents(store: Store) -> Documents:
    return Documents(store, "delivery")
