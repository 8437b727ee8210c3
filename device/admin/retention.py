"""Erasing past visitors, and people whom the gate no longer sees.

For the latter it counts only the time for which it has run, never the date.
"""

import logging
import math
import time
from dataclasses import replace
from datetime import date, timedelta

from device.site import DAY_S, current_user, is_running, rfc3339, utc_now
from device.site.settings import Settings
from device.site.time_zone import site_zone
from device.store import AuditLog, People, Store, Timekeeper, drop
from device.store.changes import erase_traces
from device.store.documents import drop_expired
from device.store.pictures import Pictures
from device.store.policy import membership

log = logging.getLogger(__name__)

WARNING_DAYS = 30
# Seldom enough for an SD card. A restart loses up to this much running time, which only delays an erasure.
ROUND_S = 600
# So that a round holds the gate up for a fraction of a second.
_WARNED_A_ROUND, _ERASED_A_ROUND = 200, 10
# After their last day. So a visitor who is soon back need not enrol again, and no face outlasts a pass by a week.
VISITOR_DAYS = 6
_HUB_ROUND = "time of the hub's last round"


class Retention:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._people = People(store)
        self._time = Timekeeper(store)
        self._round_s: float | None = None
        self._may_have_visitors_due = False

    def tick(self, now_s: float, retention_days: int | None, log_days: int | None = None) -> int:
        """Takes the monotonic time. Returns how many people were newly marked for erasure."""
        if self._may_have_visitors_due:  # A day's visitors fall due together. One a tick holds up nobody at the gate.
            self._may_have_visitors_due = erase_a_past_visitor(self._store)
        passed_s = 0.0 if self._round_s is None else now_s - self._round_s
        if self._round_s is not None and 0 <= passed_s < ROUND_S and not self._time.is_newly_vouched():
            return 0
        warned = self.round(passed_s, retention_days)
        _trim_log(self._store, log_days)  # A site that has fed gates may since have stopped its hub.
        self._may_have_visitors_due = erase_a_past_visitor(self._store)
        self._round_s = now_s
        return warned

    def round(self, passed_s: float, retention_days: int | None) -> int:
        with self._store.writing():
            if membership(self._store):  # The hub counts visits to every gate, and says who goes.
                retention_days = None
            Pictures(self._store).expire()
            self._time.note()
            self._time.run_on(min(max(passed_s, 0), 2 * ROUND_S))  # Even the monotonic clock gets no say beyond this.
            running_s = self._time.running_s()
            due_s = running_s - (retention_days - WARNING_DAYS) * DAY_S if retention_days else -math.inf
            self._reprieve(due_s)
            self._erase(due_s, running_s - WARNING_DAYS * DAY_S)
            return self._warn(due_s, running_s)

    def _reprieve(self, due_s: float) -> None:
        """The admin has lengthened the retention. When that runs out too, there is a new warning."""
        for member in self._people.where("warned_s >= 0 AND seen_s > ? LIMIT ?", due_s, _WARNED_A_ROUND):
            self._people.write(replace(member, warned_s=None))

    def _erase(self, due_s: float, warned_by_s: float) -> None:
        for member in self._people.where("warned_s <= ? LIMIT ?", warned_by_s, _ERASED_A_ROUND):
            if member.seen_s <= due_s and member.warned_s is not None and member.warned_s <= warned_by_s:
                drop(self._store, member, current_user())
                erase_traces(self._store, member)

    def _warn(self, due_s: float, running_s: float) -> int:
        found = self._people.where("warned_s IS NULL AND seen_s <= ? LIMIT ?", due_s, _WARNED_A_ROUND)
        unseen = [member for member in found if member.seen_s <= due_s]
        for member in unseen:
            AuditLog(self._store).admin("erasure-warning", current_user(), member, days=WARNING_DAYS)
            self._people.write(replace(member, warned_s=running_s))
        if unseen:
            log.warning(
                "people long unseen will be erased in %d days: %d. See `facegate people list`.",
                WARNING_DAYS,
                len(unseen),
            )
        return len(unseen)


def erase_a_past_visitor(store: Store) -> bool:
    """Returns whether one was due. A hub and each gate do so by themselves, since any of them may be off or cut off.

    While the clock cannot be trusted, the days are those for which the site has run since it last saw them.
    """
    clock, people = Timekeeper(store), People(store)
    if now := clock.local_now(site_zone(store.site)):
        due = people.visitors((now.date() - timedelta(VISITOR_DAYS)).isoformat(), math.inf)
    else:
        due = people.visitors(date.max.isoformat(), clock.running_s() - VISITOR_DAYS * DAY_S)
    if not (visitor := next(due, None)):
        return False
    with store.writing():
        if people.with_key(visitor.key) == visitor:
            drop(store, visitor, current_user(), "visit")
    return True


def keep_hub(store: Store, settings: Settings) -> None:
    """Each hub process calls this once a round. Time is counted by one of them, or by the site's own gate."""
    with store.writing():
        if store.has_state(_HUB_ROUND) and abs(time.time() - store.recall(_HUB_ROUND)) < ROUND_S - 1:
            return
        store.remember(_HUB_ROUND, time.time())
        drop_expired(store)
        if not is_running(store.site):
            Retention(store).round(ROUND_S, settings.retention_days)
    _trim_log(store, settings.log_days)


def _trim_log(store: Store, log_days: int | None) -> None:
    if log_days and AuditLog(store).is_a_hubs and not Timekeeper(store).doubt():
        AuditLog(store).drop_older_than(rfc3339(utc_now() - timedelta(days=log_days)))
