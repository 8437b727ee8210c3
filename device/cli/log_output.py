"""The audit log's entries as text, CSV or JSON. They are printed as they are read, so memory stays flat."""

import json
from collections.abc import Iterable
from datetime import tzinfo

from device.admin.log import Row, csv_lines, other_fields
from device.cli.output import local_time
from device.site.text import printable

_ONLY_IN_EXPORTS = "channel_scores", "threshold", "gate_entry", "gate_hash", "received"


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
            row.get("threshold") is not None and f"needed {row['threshold']:.1f}",
            row.get("user") and f"by {row['user']}",
            *(f"{name}={json.dumps(value)}" for name, value in other_fields(row).items() if _is_shown(name, value)),
            row["note"] and json.dumps(row["note"], ensure_ascii=False),
        ]
        print(printable("  ".join(word for word in words if word)), flush=live)


def print_csv(rows: Iterable[Row], live: bool) -> None:
    for line in csv_lines(rows):
        print(line, end="", flush=live)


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


def _is_shown(name: str, value: object) -> bool:
    return name not in _ONLY_IN_EXPORTS and value not in (None, [])
