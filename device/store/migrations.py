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
