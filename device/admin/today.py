"""Today at a glance."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

from device.admin.gate_status import GateStatus, gate_statuses
from device.admin.log import Row
from device.admin.log_search import Filters, Reader
from device.directory.roles import Actor
from device.site.time_zone import today_at
from device.store import Store

LATEST = 8


class Tally(NamedTuple):
    total: int
    latest: list[Row]


class Today(NamedTuple):
    date: date
    admitted: Tally
    refused: Tally
    alarms: Tally
    gates: int  # in use
    troubled: list[GateStatus]  # down, behind or with a warning, in that order


def today(store: Store, actor: Actor) -> Today:
    day, reader = today_at(store.site)(), Reader(store, actor)
    whole_day = Filters(since=day, until=day).selection(store)

    def tally(category: str) -> Tally:
        selection = replace(whole_day, kinds=[category])
        return Tally(selection.count(store), reader.search(selection, LATEST).rows)

    gates = [each for each in gate_statuses(store) if each.state not in ("unused", "not_joined")]
    troubled = [each for each in gates if each.down or each.behind or each.problems]
    troubled.sort(key=lambda each: (not each.down, not each.behind))
    return Today(day, tally("accept"), tally("reject"), tally("alarm"), len(gates), troubled)
