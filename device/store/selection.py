"""Finding entries of the audit log. A reader holds up the gate, so no query reads much more than it returns."""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, islice
from typing import Any

from device.store.entries import CATEGORIES, COLUMNS, Entry, latest_key, read_entry
from device.store.store import AMONG, PAGE_ROWS, Store

# So many entries are passed over, or so many keys read from an index, in some tens of milliseconds.
_FEW = 100_000
# An entry's time, key and subject: unchecked, and twenty times as quick to read.
type Mark = tuple[str, int, str | None]


@dataclass(frozen=True, kw_only=True)
class Selection:
    subject: str | None = None
    kinds: Sequence[str] = ()  # or categories
    gates: Sequence[str] = ()  # "" stands for the site's own entries
    since: str | None = None
    before: str | None = None

    def entries(self, store: Store, after: int = 0) -> Iterator[Entry]:
        """In the order in which they reached this log."""
        condition, values = self._condition()
        query = f"SELECT {COLUMNS} FROM audit WHERE"
        if (keys := self._keys_if_rare(store, after)) is None:
            rows = store.paged(f"{query} {condition} AND key > ? ORDER BY key", *values, after=after)
        else:
            lists = (", ".join(map(str, some)) for some in batched(keys, PAGE_ROWS, strict=False))
            rows = chain.from_iterable(store.rows(f"{query} key IN ({each}) ORDER BY key") for each in lists)
        return (read_entry(store, row) for row in rows)

    def start_of_last(self, store: Store, count: int) -> int:
        """The `after` that leaves so many entries."""
        if (keys := self._keys_if_rare(store, 0)) is not None:
            return keys[-count - 1] if count < len(keys) else 0
        condition, values = self._condition()
        rows = store.rows(f"SELECT key FROM audit WHERE {condition} ORDER BY key DESC LIMIT 1 OFFSET ?", *values, count)
        return rows[0][0] if rows else 0

    def by_time(
        self, store: Store, *, newest_first: bool, beyond: Entry | None = None, step: int = PAGE_ROWS
    ) -> Iterator[Entry]:
        """In the order in which they happened: a gate that was cut off sends its entries late."""
        order = self._order("DESC" if newest_first else "ASC")

        def run(condition: str, values: list[str]) -> Iterator[Any]:
            query = f"""SELECT {COLUMNS} FROM audit WHERE {condition} AND (time, key) > (?, ?) AND (time, key) < (?, ?)
                ORDER BY {order} LIMIT {step}"""
            low, high = (self.since or "0", 0), (self.before or "9999", 0)
            reached = beyond and (beyond.time, beyond.key)
            while True:
                if reached:
                    low, high = (low, min(high, reached)) if newest_first else (max(low, reached), high)
                yield from (rows := store.rows(query, *values, *low, *high))
                if len(rows) < step:
                    return
                reached = _place(rows[-1])

        rows = heapq.merge(*(run(*each) for each in self._runs()), key=_place, reverse=newest_first)
        return (read_entry(store, row) for row in rows)

    def count(self, store: Store) -> int:
        return sum(count for (count,) in self._read(store, "count(*)"))

    def marks_from(self, store: Store, time: str, key: int, count: int) -> list[Mark]:
        """So many, from this place on."""
        later = replace(self, since=max(time, self.since or ""))
        more = f"AND (time > ? OR key >= ?) ORDER BY {self._order('ASC')} LIMIT {count}"
        return sorted(later._read(store, "time, key, subject", more, time, key))[:count]

    def marks_of(self, store: Store, subjects: Iterable[str | None]) -> list[Mark]:
        """It goes through the selection once, and not through the whole history of each."""
        return sorted(self._read(store, "time, key, subject", f"AND subject || '' {AMONG}", json.dumps([*subjects])))

    def _keys_if_rare(self, store: Store, after: int) -> list[int] | None:
        """None where it is quicker to go through the log itself."""
        if self == Selection() or latest_key(store) - after < _FEW:
            return None
        keys = [key for (key,) in islice(self._read(store, "key", f"LIMIT {_FEW}"), _FEW)]
        return sorted(key for key in keys if key > after) if len(keys) < _FEW else None

    def _read(self, store: Store, columns: str, more: str = "", *more_values: object) -> Iterator[Any]:
        for condition, values in self._runs():
            query = f"SELECT {columns} FROM audit WHERE {condition} AND time >= ? AND time < ? {more}"
            yield from store.rows(query, *values, self.since or "0", self.before or "9999", *more_values)

    def _order(self, way: str) -> str:
        """Of a run's index."""
        return f"gate {way}, " * bool(self.gates and self.subject is None) + f"time {way}, key {way}"

    @property
    def _categories(self) -> list[str]:
        return [each for kind in self.kinds for each in (("action", "alarm") if kind == "admin" else (kind,))]

    def _runs(self) -> list[tuple[str, list[str]]]:
        """A condition for each stretch of an index that is in order of time, so that a rare filter reads no more."""
        if self.subject is not None:  # One person has few enough to sort.
            return [replace(self, since=None, before=None)._condition()]
        categories = self._categories or CATEGORIES
        if self.gates:
            # Given `gate = ?`, either database may take a category's index, and read every gate's entries. With a
            # list, only the index on gates has the order that is asked for.
            one_gate = "gate IN (?, ?) AND category = ?"
            return [(one_gate, [gate, gate, each]) for gate in self.gates for each in categories]
        return [("category = ?", [each]) for each in categories]

    def _condition(self) -> tuple[str, list[str]]:
        tests = {"subject = ?": self.subject, "time >= ?": self.since, "time < ?": self.before}
        chosen = {test: [value] for test, value in tests.items() if value is not None}
        for column, allowed in ("category", self._categories), ("gate", list(self.gates)):
            if allowed:  # The || keeps the database off that column's index, which is not in the order of keys.
                chosen[f"{column} || '' IN ({', '.join('?' * len(allowed))})"] = allowed
        return " AND ".join(chosen) or "true", [value for values in chosen.values() for value in values]


def _place(row: Sequence[Any]) -> tuple[str, int]:
    return str(row[1]), row[0]
