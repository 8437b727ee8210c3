"""The site's policy in the store, and all that a gate must know to say who may pass."""

import json
import math
import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from device.directory.decision import Rules
from device.directory.policy import Policy, merge_policies, policy_from_json, policy_to_json
from device.site.clock import DAY_S
from device.site.errors import Forbidden
from device.store.store import Store
from device.store.timekeeping import Timekeeper

if TYPE_CHECKING:
    from device.site.settings import Settings

# Names of the store's state. On a joined gate the site's own policy still covers its own lockdowns and people.
POLICY, HUB_POLICY, MEMBERSHIP, HEARD = "policy", "hub's policy", "membership of a hub", "last word from the hub"
_POLICY_KEY = -1  # in the table of changes, where a person's key would be


class Membership(NamedTuple):
    """What a gate keeps of the hub that it has joined."""

    url: str
    gate: str
    authority: str  # the certificate, as PEM
    secret_key: str


def membership(store: Store) -> Membership | None:
    held = store.recall(MEMBERSHIP)
    return held and Membership(*held)


def check_not_joined(store: Store) -> None:
    if hub := membership(store):
        raise Forbidden(f"this gate takes its people and access from the hub at {hub.url}. Run the command there.")


def read_policy(store: Store, name: str = POLICY) -> Policy:
    return _parsed(store.recall(name))


def policy_revision(store: Store) -> int:
    return store.value("SELECT coalesce(max(revision), 0) FROM changes WHERE person_key = ?", _POLICY_KEY)


def begin_policy(store: Store) -> None:
    for name, value in {POLICY: "{}", HUB_POLICY: "{}", MEMBERSHIP: None}.items():
        store.remember(name, value)


def merge_policy(store: Store, change: Policy, name: str = POLICY) -> bool:
    """Whether it brought anything new."""
    with store.writing():
        held = read_policy(store, name)
        if (merged := merge_policies(held, change)) == held:
            return False
        store.remember(name, json.dumps(policy_to_json(merged)))
        if name == POLICY:
            store.note_change(_POLICY_KEY)
        # The hub's leaves an empty line, which is enough to give away an older copy of the store.
        store.revocations.append(store.journal.policy_line(change if name == POLICY else Policy()))
        return True


def rules_at(store: Store, settings: Settings) -> Rules:
    rules: dict[str, Any] = {}
    if hub := membership(store):
        limit_s = (settings.offline_days or math.inf) * DAY_S
        rules = {"hub": read_policy(store, HUB_POLICY), "name": hub.gate, "out_of_date": unheard_s(store) >= limit_s}
    now = Timekeeper(store).local_now(settings.time_zone)
    return Rules(now, read_policy(store), require_face=settings.require_face, **rules)


def note_heard(store: Store) -> None:
    store.remember(HEARD, [time.time(), Timekeeper(store).running_s()])


def forget_heard(store: Store) -> None:
    """The gate is out of date until it next hears from its hub."""
    store.remember(HEARD, [-math.inf, -math.inf])


def unheard_s(store: Store) -> float:
    """By whichever clock makes it longer: the date counts time switched off, and running time cannot be set back."""
    wall_s, running_s = store.recall(HEARD)
    return max(time.time() - wall_s, Timekeeper(store).running_s() - running_s)


@lru_cache(maxsize=2)
def _parsed(text: str) -> Policy:
    return policy_from_json(json.loads(text))
