"""Every decision of the running gate, with the scores that never go on the wire."""

import json
from typing import Any

from sqlite_utils import Database

from device.clock import rfc3339, utc_now
from device.decision import Decision
from device.store.database import writing
from device.store.people import Member

# Three months at a door passed 1,000 times a day, in about 30 MB.
KEPT_DECISIONS = 100_000


class DecisionLog:
    def __init__(self, db: Database, kept: int = KEPT_DECISIONS) -> None:
        self._db = db
        self._kept = kept

    def record(self, decision: Decision) -> None:
        with writing(self._db):
            added = self._db.execute(
                """INSERT INTO decisions (time, mode, decision, reason, person_key, score, channel_scores)
                VALUES (?, ?, ?, ?, (SELECT key FROM people WHERE key = ?), ?, ?)""",
                [
                    rfc3339(utc_now()),
                    decision.mode,
                    decision.word,
                    decision.reason,
                    decision.subject and decision.subject.key,
                    decision.score,
                    json.dumps(decision.channel_scores),
                ],
            )
            self._db.execute("DELETE FROM decisions WHERE key <= ? - ?", [added.lastrowid, self._kept])

    def latest_about(self, member: Member, count: int) -> list[dict[str, Any]]:
        rows = self._db.table("decisions").rows_where(
            "person_key = ?",
            [member.key],
            select="time, mode, decision, reason, score",
            order_by="key DESC",
            limit=count,
        )
        return list(rows)
