"""The rows of a staff list. An empty cell means no limit, so whatever could hide a limit is refused, never skipped."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import cast

from device.admin.staff_list.columns import COLUMNS, Layout, find_columns, quoted, read_card
from device.directory import PersonFields, check_fields, check_person, normal_form
from device.directory.dates import parse_date
from device.directory.fields import LONGEST_PERSON, parse_names
from device.directory.hours import parse_hours
from device.site import BadInput
from pipeline.captures.tables import NoHeader, Row, read_rows

CARD_ONLY = "card-only"
# Ten times the largest site.
MOST_ROWS = 500_000

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|NULL!|NUM!|DIV/0!|##+)")
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)
_NO_CONSENT = {"no", "n", "false", "0", "none", "null", "nan", "n/a", "na", "-", "pending", "refused", "withdrawn"}

# A list has few dates and patterns of hours, and many people on each.
_date, _hours = lru_cache(parse_date), lru_cache(parse_hours)


@dataclass(frozen=True, kw_only=True)
class Listed:
    line: int
    person: str
    fields: PersonFields  # only those that are filled in
    captures: tuple[Path, ...]


@dataclass(frozen=True, kw_only=True, order=True)
class BadRow:
    line: int
    person: str
    cause: str


def read_staff_list(
    path: Path, layout: Layout | None = None, content: bytes | None = None
) -> tuple[list[Listed], list[BadRow]]:
    """An upload's `content` is given, and its path is then only a name."""
    layout = layout or Layout()
    try:
        header, rows = read_rows(path, tuple(layout.headings_of("person")) or ("person",), content)
    except NoHeader as missing:
        wanted, found = "+".join(layout.headings.get("person", ["person"])), quoted(missing.found) or "none"
        raise BadInput(
            f"{path} has no heading '{wanted}'. It has: {found}. Say which is which, as in --map person='Employee ID' "
            f"--map name='First name+Last name' --map until='End date'. The columns are: {', '.join(COLUMNS)}."
        ) from None
    places = find_columns(path, header, layout)
    blank = dict.fromkeys(COLUMNS, "") | {"consent": layout.consent or ""}
    listed, bad = [], []
    first_lines: dict[tuple[str, object], int] = {}
    for count, row in enumerate(rows, start=1):
        if count > MOST_ROWS:
            raise BadInput(f"{path} has more than the limit of {MOST_ROWS:,} rows. Split it.")
        written = [*map(_spaced, row.cells), *[""] * len(header)]
        cells = blank | {
            column: " ".join([written[at] for at in each]).strip() for column, each in places.items() if each
        }
        cells |= {column: normal_form(cells[column]) for column in ("person", "name")}
        try:
            _refuse_repeat(first_lines, "person", cells["person"] or None, row.line)
            _check_shape(header, row, cells)
            fields = _fields(cells, layout)
            _refuse_repeat(first_lines, "card", fields.get("card"), row.line)
            captures = _captures(cells, path.parent)
            if captures and content is not None:
                raise BadInput("captures: an upload cannot name files. Leave that column out, or use the command line.")
            if captures and "consent" not in fields:
                raise BadInput("captures need consent. Say where theirs is on record.")
            listed.append(Listed(line=row.line, person=cells["person"], fields=fields, captures=captures))
        except BadInput as cause:
            bad.append(BadRow(line=row.line, person=cells["person"][:LONGEST_PERSON], cause=str(cause)))
    return listed, bad


def _check_shape(header: list[str], row: Row, cells: dict[str, str]) -> None:
    if any(cell and not heading for heading, cell in zip_longest(header, row.cells)):
        raise BadInput("a cell has no heading. Name its column, or quote a value that holds the separator.")
    if len(row.cells) < len(header) and cells["from"] and not cells["until"] and any(header[len(row.cells) :]):
        raise BadInput("the row is short of cells, so its one date may be meant for until. Write every separator.")
    if cells["person"] and sum(map(bool, row.cells)) == 1 < sum(map(bool, header)):
        raise BadInput("only one cell is filled, as in a total or a title. Delete the row, or give a name or a card.")
    if _TOTAL.fullmatch(cells["person"]) and not cells["name"]:
        raise BadInput("this looks like a total. Delete the row, or give a name.")
    for column in COLUMNS:
        if "#" in cells[column] and _SPREADSHEET_ERROR.search(cells[column]):
            raise BadInput(f"{column}: {cells[column][:20]} is a spreadsheet's error. Mend it there, and save again.")


def _fields(cells: dict[str, str], layout: Layout) -> PersonFields:
    if not cells["person"]:
        raise BadInput("person is empty. Give the short name that the door is to hear.")
    if not layout.defers_consent and (not cells["consent"] or cells["consent"].lower() in _NO_CONSENT):
        raise BadInput(f"consent is {cells['consent'] or 'empty'}. Say where their consent is on record.")
    check_person(cells["person"])
    fields = {
        "consent": cells["consent"] or None,
        "name": cells["name"] or None,
        "card": _parsed(cells, "card", lambda cell: read_card(cell, layout.cards)),
        "starts": _parsed(cells, "from", _date),
        "until": _parsed(cells, "until", _date),
        "hours": _parsed(cells, "hours", _hours),
        "access": _parsed(cells, "access", parse_names),
        "card_only": cells["captures"].lower() == CARD_ONLY or None,
    }
    filled = {name: value for name, value in fields.items() if value is not None}
    check_fields(filled)
    return cast(PersonFields, filled)


def _parsed[Value](cells: dict[str, str], column: str, parse: Callable[[str], Value]) -> Value | None:
    try:
        return parse(cells[column]) if cells[column] else None
    except BadInput as cause:
        raise BadInput(f"{column}: {cause}") from None


def _captures(cells: dict[str, str], folder: Path) -> tuple[Path, ...]:
    if cells["captures"].lower() in ("", CARD_ONLY):
        return ()
    names = (name.strip() for name in re.split(r"[;|\n]", cells["captures"].replace("\\", "/")))
    return tuple(folder / name for name in names if name)


def _refuse_repeat(first_lines: dict[tuple[str, object], int], column: str, value: object, line: int) -> None:
    if value is not None and (first := first_lines.setdefault((column, value), line)) != line:
        raise BadInput(f"this {column} is on line {first} already. Keep one of the two.")


def _spaced(cell: str) -> str:
    """Text that is pasted from a page or a word processor brings spaces that only look ordinary."""
    return cell.replace("\u00a0", " ").replace("\u202f", " ").strip("\ufeff\u200b ")
