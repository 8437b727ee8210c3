"""The rows of a staff list. An empty cell means no limit, so whatever could hide a limit is refused, never skipped."""

import difflib
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar, cast

from device.directory import PersonFields, check_fields, check_person, normal_form
from device.directory.dates import parse_date
from device.directory.fields import LONGEST_PERSON, parse_card, parse_names
from device.directory.hours import parse_hours
from device.site import BadInput
from pipeline.captures.tables import Row, read_rows

log = logging.getLogger(__name__)

COLUMNS = ("person", "name", "card", "consent", "from", "until", "hours", "captures", "access")
CARD_ONLY = "card-only"
# Ten times the largest site.
MOST_ROWS = 500_000

# '004711 and ="004711" are how a spreadsheet is told to keep the zeros. Three decimals could be a group of thousands.
_CARD = re.compile(r"""'?(?:="(?P<quoted>\d+)"|(?P<bare>\d+)(?:[.,]00?)?)""", re.ASCII)
_SCIENTIFIC = re.compile(r"(?P<first>\d)[.,]?(?P<decimals>\d*)[Ee]\+(?P<power>\d\d?)", re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|NAME\?|NULL!|NUM!|DIV/0!|##+)")
_NO_CONSENT = {"no", "n", "false", "0", "none", "null", "nan", "n/a", "na", "-", "pending", "refused", "withdrawn"}

Value = TypeVar("Value")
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


def read_staff_list(path: Path) -> tuple[list[Listed], list[BadRow]]:
    header, rows = read_rows(path, ("person",))
    _check_header(path, header)
    listed, bad = [], []
    first_lines: dict[tuple[str, object], int] = {}
    for count, row in enumerate(rows, start=1):
        if count > MOST_ROWS:
            raise BadInput(f"{path} has more than the limit of {MOST_ROWS:,} rows. Split it.")
        cells = dict.fromkeys(COLUMNS, "") | dict(zip(header, map(_spaced, row.cells), strict=False))
        cells |= {column: normal_form(cells[column]) for column in ("person", "name")}
        try:
            _refuse_repeat(first_lines, "person", cells["person"] or None, row.line)
            _check_shape(header, row, cells)
            fields = _fields(cells)
            _refuse_repeat(first_lines, "card", fields.get("card"), row.line)
            captures = _captures(cells, path.parent)
            listed.append(Listed(line=row.line, person=cells["person"], fields=fields, captures=captures))
        except BadInput as cause:
            bad.append(BadRow(line=row.line, person=cells["person"][:LONGEST_PERSON], cause=str(cause)))
    return listed, bad


def _check_header(path: Path, header: list[str]) -> None:
    others = [heading for heading in header if heading and heading not in COLUMNS]
    missing = [column for column in COLUMNS if column not in header]
    # A site with one door has no use for the column of groups, so its absence is in doubt only beside a near miss.
    if "access" in missing and not any(difflib.get_close_matches(each[:7], ["access"], cutoff=0.8) for each in others):
        missing.remove("access")
    if others and missing:
        meant = next((near[0] for each in others if (near := difflib.get_close_matches(each, missing))), None)
        raise BadInput(
            f"{path} has columns that are not known ({', '.join(others)[:200]}) and lacks {', '.join(missing)}. "
            + (f"Is one meant to be '{meant}'? " if meant else "")
            + "Rename or delete the former, or add the latter."
        )
    if "consent" in missing:
        raise BadInput(f"{path} has no column 'consent'. Add one that says where each person's consent is on record.")
    if others:
        log.warning("these columns are not read: %s.", ", ".join(others)[:200])


def _check_shape(header: list[str], row: Row, cells: dict[str, str]) -> None:
    if any(cell and not heading for heading, cell in zip_longest(header, row.cells)):
        raise BadInput("a cell has no heading. Name its column, or quote a value that holds the separator.")
    if len(row.cells) < len(header) and cells["from"] and not cells["until"] and any(header[len(row.cells) :]):
        raise BadInput("the row is short of cells, so its one date may be meant for until. Write every separator.")
    for column in COLUMNS:
        if _SPREADSHEET_ERROR.fullmatch(cells[column]):
            raise BadInput(f"{column}: {cells[column][:20]} is a spreadsheet's error. Mend it there, and save again.")


def _fields(cells: dict[str, str]) -> PersonFields:
    if not cells["person"]:
        raise BadInput("person is empty. Give the short name that the door is to hear.")
    if not cells["consent"] or cells["consent"].lower() in _NO_CONSENT:
        raise BadInput(f"consent is {cells['consent'] or 'empty'}. Say where their consent is on record.")
    check_person(cells["person"])
    fields = {
        "consent": cells["consent"],
        "name": cells["name"] or None,
        "card": _parsed(cells, "card", _card),
        "starts": _parsed(cells, "from", _date),
        "until": _parsed(cells, "until", _date),
        "hours": _parsed(cells, "hours", _hours),
        "access": _parsed(cells, "access", parse_names),
        "card_only": cells["captures"].lower() == CARD_ONLY or None,
    }
    check_fields(fields)
    return cast(PersonFields, {name: value for name, value in fields.items() if value is not None})


def _parsed(cells: dict[str, str], column: str, parse: Callable[[str], Value]) -> Value | None:
    try:
        return parse(cells[column]) if cells[column] else None
    except BadInput as cause:
        raise BadInput(f"{column}: {cause}") from None


def _card(cell: str) -> int:
    if scientific := _SCIENTIFIC.fullmatch(cell):
        if len(scientific["decimals"]) != int(scientific["power"]):
            raise BadInput(f"a spreadsheet has rounded it to {cell[:30]}. Format the column as text, and retype it.")
        return parse_card(scientific["first"] + scientific["decimals"])
    written = _CARD.fullmatch(cell)
    return parse_card((written["quoted"] or written["bare"]) if written else cell)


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
