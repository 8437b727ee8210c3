"""The tables in PostgreSQL, as migrations.py leaves them in SQLite, column for column. Never edit what has shipped."""

from collections.abc import Mapping

_OF_PERSON = "person_key bigint NOT NULL REFERENCES people ON DELETE CASCADE"
_FIRST_TABLES = {
    "_sqlite_migrations": "id bigint, migration_set text, name text, applied_at text",
    "state": "name text PRIMARY KEY, sealed bytea NOT NULL",
    "people": """key bigint PRIMARY KEY, uid text NOT NULL UNIQUE, log_key text NOT NULL UNIQUE,
        person_digest text NOT NULL UNIQUE, card_digest text UNIQUE, waiting boolean NOT NULL, seen_s float8 NOT NULL,
        warned_s float8, sealed bytea NOT NULL, access text""",
    "salts": "person_key bigint PRIMARY KEY, salt bytea NOT NULL",
    "crops": f"key bigint PRIMARY KEY, {_OF_PERSON}, portrait text, focal_px float8, sealed bytea NOT NULL",
    "templates": f"{_OF_PERSON} PRIMARY KEY, model_hash text NOT NULL, pooled bytea, singles bytea NOT NULL",
    "changes": "revision bigint PRIMARY KEY, person_key bigint NOT NULL UNIQUE",
    "commits": "revision bigint PRIMARY KEY",
    "tombstones": "uid text PRIMARY KEY, revision bigint NOT NULL, person_digest text, sealed bytea",
    "former_cards": f"card_digest text NOT NULL, {_OF_PERSON}, PRIMARY KEY (card_digest, person_key)",
    "audit": """key bigint PRIMARY KEY, time text NOT NULL, kind text NOT NULL, number bigint NOT NULL,
        event text NOT NULL, subject text, details text NOT NULL, previous text NOT NULL, hash text NOT NULL,
        note bytea""",
    "gates": "name text PRIMARY KEY, public_key text UNIQUE, token_digest text UNIQUE, sealed bytea NOT NULL",
    "uploads": "gate text, kind text, number bigint, sealed bytea NOT NULL, PRIMARY KEY (gate, kind, number)",
}
_CONSOLE_TABLES = {
    "documents": "kind text, name text, expires_s float8, sealed bytea NOT NULL, PRIMARY KEY (kind, name)",
    "visitors": f"{_OF_PERSON} PRIMARY KEY, until text NOT NULL",
    "pictures": "entry_hash text PRIMARY KEY, taken_s bigint NOT NULL, sealed bytea NOT NULL",
    "picture_salts": "day bigint PRIMARY KEY, salt bytea NOT NULL",
}
# The few entries of the log that have a note lie apart, since blanking one has its table locked and written afresh.
NOTED_ENTRIES = "audit_noted"
# In an order in which they can be filled.
TABLES = (*_FIRST_TABLES, *_CONSOLE_TABLES)


def _create(tables: Mapping[str, str], *indexes: str) -> list[str]:
    created = [f"CREATE TABLE {table} ({columns})" for table, columns in tables.items()]
    return created + [f"CREATE INDEX ON {index}" for index in indexes]


# No directory in PostgreSQL is older than the fifth migration.
FIRST_SCHEMA = [
    # Writers take turns by locking its one row, so revisions appear in the order of their numbers.
    "CREATE TABLE head AS SELECT true AS is_head",
    *_create(
        _FIRST_TABLES,
        *("people (key) WHERE waiting", "people (warned_s, seen_s)", "crops (person_key)", "former_cards (person_key)"),
        *("tombstones (revision)", "tombstones (person_digest)", "audit (kind, number)", "audit (time)"),
        *("audit (subject) WHERE subject IS NOT NULL", "audit (key) WHERE note IS NOT NULL"),
    ),
    "ALTER TABLE salts ALTER salt SET STATISTICS 0",  # or pg_statistic would keep samples
]
LATER_MIGRATIONS = {
    "add_the_console": [
        "ALTER TABLE audit RENAME TO old_audit",
        # With no default, so that a hub of the release before cannot add an entry that no page would find.
        """CREATE TABLE audit (LIKE old_audit, category text NOT NULL, gate text NOT NULL)
            PARTITION BY LIST ((note IS NULL))""",
        "CREATE TABLE audit_plain PARTITION OF audit FOR VALUES IN (true)",
        f"CREATE TABLE {NOTED_ENTRIES} PARTITION OF audit FOR VALUES IN (false)",
        """INSERT INTO audit SELECT *,
                CASE WHEN kind != 'admin' THEN kind
                    WHEN event IN ('forced_open', 'held_open', 'controller_silent') THEN 'alarm' ELSE 'action' END,
                coalesce(substring(details FROM '"gate": ("[^"]*"), "gate_entry"')::json #>> '{}', '')
            FROM old_audit""",
        "DROP TABLE old_audit",
        *(f"ALTER TABLE {part} ADD PRIMARY KEY (key)" for part in ("audit_plain", NOTED_ENTRIES)),
        *(f"ALTER TABLE {part} ALTER note SET STATISTICS 0" for part in ("audit", NOTED_ENTRIES)),
        *_create(
            _CONSOLE_TABLES,
            *("documents (expires_s) WHERE expires_s IS NOT NULL", "pictures (taken_s)"),
            *("audit (kind, number)", "audit (time)", "audit (subject) WHERE subject IS NOT NULL"),
            *("audit (key) WHERE note IS NOT NULL", "audit (category, time, key)", "audit (gate, category, time, key)"),
        ),
        "ALTER TABLE picture_salts ALTER salt SET STATISTICS 0",
        "ANALYZE audit",
    ],
}
