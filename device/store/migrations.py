"""The store's schema. A migration is known by its function's name: never rename or edit one that has shipped."""

from sqlite_utils import Database, Migrations

migrations = Migrations("facegate")


@migrations()
def create_people_enrolments_and_decisions(db: Database) -> None:
    # AUTOINCREMENT, so that a key is never used again: a running gate may still hold an erased person's.
    db.execute(
        """CREATE TABLE people (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            person TEXT NOT NULL UNIQUE,
            name TEXT,
            card INTEGER UNIQUE,
            consent TEXT NOT NULL,
            consent_time TEXT NOT NULL,
            suspended INTEGER NOT NULL DEFAULT 0
        )"""
    )
    # The crop, packed with its camera, is the enrolment; a template is only derived from it.
    db.execute(
        """CREATE TABLE crops (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            person_key INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            pixels_sha256 TEXT NOT NULL,
            crop BLOB NOT NULL,
            UNIQUE (person_key, pixels_sha256)
        )"""
    )
    # No layout or embeddings: these models find no usable face in the crop.
    db.execute(
        """CREATE TABLE templates (
            crop_key INTEGER PRIMARY KEY REFERENCES crops ON DELETE CASCADE,
            model_hash TEXT NOT NULL,
            layout TEXT,
            embeddings BLOB
        )"""
    )
    db.table("templates").create_index(["model_hash"])
    # Whose templates changed, so that a running gate reads only those. A row outlives its person, as a bare number.
    db.execute("CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, person_key INTEGER NOT NULL UNIQUE)")
    db.execute(
        """CREATE TABLE decisions (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            time TEXT NOT NULL,
            mode TEXT NOT NULL,
            decision TEXT NOT NULL,
            reason TEXT NOT NULL,
            person_key INTEGER REFERENCES people ON DELETE SET NULL,
            score REAL,
            channel_scores TEXT NOT NULL
        )"""
    )
    db.table("decisions").create_index(["person_key"])


@migrations()
def note_the_sensor_of_each_crop(db: Database) -> None:
    # Apart from the crops, so that asking about everyone does not read their pixels.
    db.execute(
        """CREATE TABLE crop_sensors (
            crop_key INTEGER PRIMARY KEY REFERENCES crops ON DELETE CASCADE,
            portrait TEXT NOT NULL,
            focal_px REAL NOT NULL
        )"""
    )


@migrations()
def seal_and_audit(db: Database) -> None:
    """What the old tables hold is sealed into the new, and they are dropped, in this same transaction."""
    for table in "people", "crops", "templates", "changes", "decisions", "crop_sensors":
        db.execute(f"ALTER TABLE {table} RENAME TO plain_{table}")
    for statement in (
        "CREATE TABLE state (name TEXT PRIMARY KEY, sealed BLOB NOT NULL)",
        # Only the sealed record is believed. The other columns serve to find it.
        """CREATE TABLE people (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            uid TEXT NOT NULL UNIQUE,
            log_key TEXT NOT NULL UNIQUE,
            person_digest TEXT NOT NULL UNIQUE,
            card_digest TEXT UNIQUE,
            waiting INTEGER NOT NULL,
            seen_s REAL NOT NULL,
            warned_s REAL,
            sealed BLOB NOT NULL
        )""",
        # When SQLite moves a row it may leave a copy that secure_delete never sees. These rows never move: they are
        # only appended, or overwritten at the same length. Overwriting a salt makes any such copy unreadable.
        "CREATE TABLE salts (person_key INTEGER PRIMARY KEY, salt BLOB NOT NULL)",
        "CREATE INDEX people_waiting ON people (key) WHERE waiting",
        "CREATE INDEX people_unseen ON people (warned_s, seen_s)",
        """CREATE TABLE crops (
            key INTEGER PRIMARY KEY,
            person_key INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            portrait TEXT NOT NULL,
            focal_px REAL NOT NULL,
            sealed BLOB NOT NULL
        )""",
        "CREATE INDEX crops_of_person ON crops (person_key, portrait, focal_px)",
        "CREATE INDEX crops_of_sensor ON crops (portrait, focal_px, person_key)",
        # A gate loads only `pooled`, which is NULL where these models find no usable face in any crop.
        """CREATE TABLE templates (
            person_key INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
            model_hash TEXT NOT NULL,
            pooled BLOB,
            singles BLOB NOT NULL
        )""",
        "CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, person_key INTEGER NOT NULL UNIQUE)",
        "CREATE TABLE erasures (uid TEXT PRIMARY KEY, cause TEXT NOT NULL, person_digest TEXT)",
        "CREATE INDEX erasures_by_person ON erasures (person_digest)",
        """CREATE TABLE audit (
            key INTEGER PRIMARY KEY,
            time TEXT NOT NULL,
            kind TEXT NOT NULL,
            number INTEGER NOT NULL,
            event TEXT NOT NULL,
            subject TEXT,
            details TEXT NOT NULL,
            previous TEXT NOT NULL,
            hash TEXT NOT NULL,
            note BLOB
        )""",
        "CREATE INDEX audit_chains ON audit (kind, number)",
        "CREATE INDEX audit_subjects ON audit (subject) WHERE subject IS NOT NULL",
        "CREATE INDEX audit_notes ON audit (key) WHERE note IS NOT NULL",
        # The manual has named this table, so reports may read it.
        """CREATE VIEW decisions AS SELECT
            audit.key, time, json_extract(details, '$.mode') AS mode, kind AS decision, event AS reason,
            people.key AS person_key, json_extract(details, '$.score') AS score,
            json_extract(details, '$.channel_scores') AS channel_scores
        FROM audit LEFT JOIN people ON log_key = subject WHERE kind != 'admin'""",
    ):
        db.execute(statement)


@migrations()
def stamp_each_field(db: Database) -> None:
    """The records are stamped, and `erasures` is turned into tombstones and dropped, in this same transaction."""
    for statement in (
        # For those who are gone, or have never been here. A keyed hash of the name keeps them out of a staff list.
        "CREATE TABLE tombstones (uid TEXT PRIMARY KEY, revision INTEGER NOT NULL, person_digest TEXT, sealed BLOB)",
        "CREATE INDEX tombstones_by_revision ON tombstones (revision)",
        "CREATE INDEX tombstones_by_person ON tombstones (person_digest)",
        """CREATE TABLE former_cards (
            card_digest TEXT NOT NULL,
            person_key INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            PRIMARY KEY (card_digest, person_key)
        )""",
        "CREATE INDEX former_cards_of_person ON former_cards (person_key)",
    ):
        db.execute(statement)


@migrations()
def add_groups_and_gates(db: Database) -> None:
    """postgres.py has the tables of a hub too."""
    for statement in (
        "ALTER TABLE people ADD COLUMN access TEXT",  # their groups, with commas between; NULL for `everyone`
        "CREATE TABLE gates (name TEXT PRIMARY KEY, public_key TEXT UNIQUE, token_digest TEXT UNIQUE, sealed BLOB)",
        "CREATE TABLE uploads (gate TEXT, kind TEXT, number INTEGER, sealed BLOB, PRIMARY KEY (gate, kind, number))",
        # At a joined gate: what the hub has signed, to be handed back should the hub forget it.
        "CREATE TABLE signed (kind TEXT, uid TEXT, sealed BLOB, PRIMARY KEY (kind, uid))",
        # Each revision at which the directory has stood. A gate that has seen another knows what its hub has forgotten.
        "CREATE TABLE commits (revision INTEGER PRIMARY KEY)",
        "CREATE INDEX audit_times ON audit (time)",
    ):
        db.execute(statement)


@migrations()
def add_the_console(db: Database) -> None:
    """postgres_schema.py has its twin."""
    for statement in (
        "CREATE TABLE documents (kind TEXT, name TEXT, expires_s REAL, sealed BLOB NOT NULL, PRIMARY KEY (kind, name))",
        "CREATE INDEX documents_by_expiry ON documents (expires_s) WHERE expires_s IS NOT NULL",
        """CREATE TABLE visitors (
            person_key INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
            until TEXT NOT NULL
        )""",
        "CREATE TABLE pictures (entry_hash TEXT PRIMARY KEY, taken_s INTEGER NOT NULL, sealed BLOB NOT NULL)",
        "CREATE INDEX pictures_by_time ON pictures (taken_s)",
        "CREATE TABLE picture_salts (day INTEGER PRIMARY KEY, salt BLOB NOT NULL)",
        # These two only serve to find an entry.
        "ALTER TABLE audit ADD COLUMN category TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE audit ADD COLUMN gate TEXT NOT NULL DEFAULT ''",
        """UPDATE audit SET
            category = CASE WHEN kind != 'admin' THEN kind
                WHEN event IN ('forced_open', 'held_open', 'controller_silent') THEN 'alarm' ELSE 'action' END,
            gate = coalesce(CASE WHEN json_valid(details) THEN json_extract(details, '$.gate') END, '')""",
        "CREATE INDEX audit_categories ON audit (category, time)",
        "CREATE INDEX audit_gates ON audit (gate, category, time)",
    ):
        db.execute(statement)
