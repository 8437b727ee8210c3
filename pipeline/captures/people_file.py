"""people.csv: the groups that a dataset's people belong to."""

import math
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pipeline.captures.tables import read_rows, read_table
from pipeline.errors import BadInput

NOT_GIVEN = "not given"
_BLANKS = {"", NOT_GIVEN, "na", "nan", "n/a", "#n/a", "null", "-", "?"}
# A column with more values than this holds names or notes, unless they are numbers, such as ages.
_MOST_GROUPS = 20
_MOST_NUMBERS = 6

Groups = dict[str, dict[str, list[str]]]  # by column, then value: the people


def read_groups(path: Path, people: Collection[str]) -> Groups:
    """Every column but `person` divides the people. Rows of people who are not in the dataset are passed over."""
    columns = [heading for heading in read_rows(path, ("person",))[0] if heading not in ("", "person")]
    spelled = {_folded(person): person for person in people}
    rows: dict[str, list[str]] = {}
    for place, (written, *cells) in read_table(path, ("person", *columns)):
        person = written if written in people else spelled.get(_folded(written))
        if person and rows.setdefault(person, cells) != cells:
            raise BadInput(f"{place} describes {person} a second time. Keep one of the lines.")
    if not rows:
        raise BadInput(f"{path} names nobody in the dataset. Under person, give folders' names, such as {min(people)}.")
    divided = {
        column: _divide({person: rows[person][index] if person in rows else "" for person in people})
        for index, column in enumerate(columns)
    }
    return {column: groups for column, groups in divided.items() if 1 < len(groups) <= _MOST_GROUPS}


def _folded(text: str) -> str | float:
    """A spreadsheet writes 007 as 7 or 7,0, and people are careless of case and spaces."""
    text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    return text


def _divide(cells: Mapping[str, str]) -> dict[str, list[str]]:
    values = {person: _folded(cell) for person, cell in cells.items()}
    by_decade = len({value for value in values.values() if isinstance(value, float)}) > _MOST_NUMBERS
    groups: dict[tuple[float, bool, str], list[str]] = {}  # by what sorts numbers first and blanks last, then the name
    for person, value in values.items():
        if isinstance(value, str):
            key = math.inf, value in _BLANKS, NOT_GIVEN if value in _BLANKS else value
        else:
            first = value // 10 * 10 if by_decade else value
            key = first, False, f"{first:g} to {first + 9:g}" if by_decade else f"{first:g}"
        groups.setdefault(key, []).append(person)
    return {key[-1]: groups[key] for key in sorted(groups)}
