"""At a joined gate: opening the door on the hub's order."""

import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing

from device.directory.record import random_id
from device.door.client import ask
from device.door.messages import TOO_LATE, OpenRequest
from device.link import protocol
from device.link.client import Client
from device.site.folder import Site
from device.site.settings import Settings
from device.store.database import open_store
from device.store.policy import Membership, rules_at
from pipeline.errors import BadInput, Fault

log = logging.getLogger(__name__)

_ASK_EVERY_S = 0.05


def open_for_hub(site: Site, settings: Settings, hub: Membership, opening: str) -> None:
    challenge = protocol.Challenge(opening=opening, nonce=random_id())
    try:
        with closing(Client(hub)) as client:
            order = fresh_order(client, challenge)
            refusal = _carry_out(site, settings, order) if order else TOO_LATE
            client.ask(protocol.Opened(opening=opening, nonce=challenge.nonce, refusal=refusal), protocol.Done)
    except (BadInput, Fault, OSError) as error:
        log.warning("an order of the hub's to open failed: %s", error)


def fresh_order(
    client: Client, challenge: protocol.Challenge, clock: Callable[[], float] = time.monotonic
) -> protocol.Order | None:
    """One that bears the challenge's new nonce, and comes within seconds."""
    ends_s = clock() + protocol.ORDER_S
    while True:
        order = client.ask(challenge, protocol.Order)
        if clock() >= ends_s:
            return None
        if order.nonce == challenge.nonce:
            return order
        time.sleep(_ASK_EVERY_S)


def _carry_out(site: Site, settings: Settings, order: protocol.Order) -> str | None:
    """Why it is refused, or None. The hub does not know at once of a lockdown that was made here."""
    ends_s = time.monotonic() + protocol.ORDER_S
    try:
        with open_store(site) as store:
            if rules_at(store, settings).is_locked_down and not order.in_lockdown:
                return "lockdown"
    except Fault, OSError, sqlite3.Error:
        return "paused"
    if time.monotonic() >= ends_s:  # The store was locked.
        return TOO_LATE
    return ask(site.open_socket, OpenRequest(reason=order.reason, by=order.by))
