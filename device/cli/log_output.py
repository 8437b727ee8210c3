"""The audit log's entries as text, CSV or JSON. They are printed as they are read, so memory stays flat."""

import csv
import json
import sys
from collections.abc import Iterable
from datetime import tzinfo

from device.admin.log import Row
from device.cli.output import local_time, printable, spreadsheet_cell

COLUMNS = "entry", "time", "kind", "event", "person", "subject", "mode", "score", "user", "note", "intact", "hash"
_ONLY_IN_EXPORTS = "channel_scores", "gate_entry", "gate_hash", "received"


def print_text(zone: tzinfo | None, rows: Iterable[Row], live: bool) -> None:
    for row in rows:
        if not row["intact"]:
            print(f"Entry {row['entry']} was altered. Run `facegate log --verify`.", flush=live)
            continue
        words = [
            local_time(row["time"], zone),
            f"{row['kind']:6}",
            f"{row['event']:15}",
            row["person"] or ("(erased)" if row["subject"] else "-"),
            row.get("mode"),
            row.get("score") is not None and f"score {row['score']:.1f}",
            row.get("user") and f"by {row['user']}",
            *(f"{name}={json.dumps(value)}" for name, value in _others(row).items() if _is_shown(name, value)),
            row["note"] and json.dumps(row["note"], ensure_ascii=False),
        ]
        print(printable("  ".join(word for word in words if word)), flush=live)


def print_csv(rows: Iterable[Row], live: bool) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow([*COLUMNS, "details"])
    for row in rows:
        writer.writerow([*(spreadsheet_cell(row.get(column)) for column in COLUMNS), json.dumps(_others(row))])
        if live:
            sys.stdout.flush()


def print_json(rows: Iterable[Row], live: bool) -> None:
    """An array; or, as a followed log has no end, an object a line."""
    if live:
        for row in rows:
            print(json.dumps(row), flush=True)
        return
    print("[", end="")
    for number, row in enumerate(rows):
        print(",\n" if number else "", json.dumps(row), sep="", end="")
    print("]")


def _others(row: Row) -> Row:
    return {name: value for name, value in row.items() if name not in COLUMNS}


def _is_shown(name: str, value: object) -> bool:
    return name not in _ONLY_IN_EXPORTS and value not in (None, [])
