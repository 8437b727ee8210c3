"""A hub's directory in PostgreSQL. The store's SQL is what both databases speak; all that differs is here."""

import itertools
import logging
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import psycopg

from device.site.errors import Conflict, DiskFull, StoreFault
from device.store.postgres_schema import FIRST_SCHEMA, LATER_MIGRATIONS, NOTED_ENTRIES, TABLES
from device.store.store import AMONG, NEVER_COPIED, ONE_OF

log = logging.getLogger(__name__)

_WAIT_S = 10
_ROWS_A_STATEMENT = 100


class Postgres:
    """As much of sqlite3.Connection as the store uses."""

    def __init__(self, url: str) -> None:
        # Without the keepalives, a server that has vanished would hang a hub for a quarter of an hour.
        patience: dict[str, Any] = {"connect_timeout": _WAIT_S, "keepalives_idle": 5, "tcp_user_timeout": 15_000}
        with _explained():
            self._db = psycopg.connect(url, autocommit=True, **patience)
            self._db.execute(f"SET lock_timeout = '{_WAIT_S}s'; SET synchronous_commit = on")

    @property
    def in_transaction(self) -> bool:
        return self._db.info.transaction_status.name in ("INTRANS", "INERROR")

    def execute(self, sql: str, values: Sequence[object] = ()) -> Any:
        with _explained():
            return self._db.execute(_translated(sql), values or None)

    def executemany(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """For an INSERT. Many rows go in one statement, which halves their cost."""
        rows = iter(rows)
        with _explained(), psycopg.RawCursor(self._db) as cursor:
            while some := list(itertools.islice(rows, _ROWS_A_STATEMENT)):
                cursor.execute(_for_rows(sql, len(some)), [value for row in some for value in row])

    def rollback(self) -> None:
        if self.in_transaction:
            self.execute("ROLLBACK")

    def close(self) -> None:
        self._db.close()

    def create_tables(self) -> None:
        """Within a transaction."""
        if self.execute("SELECT to_regclass('head')").fetchone()[0]:
            raise Conflict("that database holds a directory already. Name an empty one, or copy that site's folder.")
        for statement in itertools.chain(FIRST_SCHEMA, *LATER_MIGRATIONS.values()):
            self.execute(statement)

    @contextmanager
    def waiting_for_locks(self) -> Iterator[None]:
        """For as long as it takes, as while another process upgrades a long log."""
        self.execute("SET lock_timeout = 0")
        try:
            yield
        finally:
            self.execute(f"SET lock_timeout = '{_WAIT_S}s'")

    def migrate(self, name: str) -> None:
        """Within a transaction that holds the head."""
        for statement in LATER_MIGRATIONS[name]:
            self.execute(statement)
        noted = "INSERT INTO _sqlite_migrations SELECT max(id) + 1, 'facegate', ?, now() FROM _sqlite_migrations"
        self.execute(noted, [name])

    def fill_from(self, source: sqlite3.Connection) -> None:
        """In place of all that it holds. Within a transaction."""
        with _explained(), self._db.cursor() as cursor:
            cursor.execute(f"TRUNCATE {', '.join(TABLES)}")
            for table in TABLES:
                with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in source.execute(f"SELECT * FROM {table}"):
                        copy.write_row(row)

    def copy_to(self, target: sqlite3.Connection) -> None:
        """As it is at one moment, in place of all that the target holds."""
        with _explained(), self._db.cursor() as cursor:
            if is_own := not self.in_transaction:  # Otherwise the caller holds the head, and nothing changes.
                cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            for table in (each for each in TABLES if each not in NEVER_COPIED):
                target.execute(f"DELETE FROM {table}")
                marks = ", ".join("?" * len(target.execute(f"PRAGMA table_info({table})").fetchall()))
                rows = cursor.stream(f"SELECT * FROM {table}", binary=True)
                target.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            if is_own:
                cursor.execute("COMMIT")

    def scrub(self, tables: Iterable[str]) -> None:
        """PostgreSQL keeps what was overwritten in the table's file and in its write-ahead log."""
        try:
            self.execute(f"VACUUM FULL {', '.join(NOTED_ENTRIES if table == 'audit' else table for table in tables)}")
            for _ in range(2):
                self.execute("SELECT pg_logical_emit_message(false, 'facegate', ''), pg_switch_wal()")
                self.execute("CHECKPOINT")
            if self.execute("SHOW wal_recycle").fetchone()[0] != "off":
                raise StoreFault("wal_recycle is on.")
        except StoreFault as failure:
            log.warning("PostgreSQL's files may still hold the key to what was erased: %s See docs/hub.md.", failure)


@cache
def _translated(sql: str) -> Any:
    if sql.startswith("PRAGMA"):  # Those that tune do nothing, and those that check find nothing wrong.
        return "SELECT 'ok'"
    if sql in ("BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"):
        return "BEGIN; SELECT FROM head FOR UPDATE"
    sql = sql.replace(AMONG, "IN (SELECT json_array_elements_text(?::json)) IS TRUE")
    return sql.replace(ONE_OF, "= ANY(ARRAY(SELECT json_array_elements_text(?::json)))").replace("?", "%s")


@cache
def _for_rows(insert: str, count: int) -> Any:
    numbers = itertools.count(1)
    repeated = re.sub(r"(?<=VALUES )\(.*?\)", lambda row: ", ".join([row[0]] * count), insert, count=1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", repeated)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.DiskFull:
        raise DiskFull("the disk of the PostgreSQL server is full. Free some space.") from None
    except psycopg.Error as error:
        raise StoreFault(f"PostgreSQL failed: {str(error).splitlines()[0].rstrip('.')}.") from None
