"""Which of a list's headings is which column, and how its cards are written."""

import difflib
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from device.directory.fields import parse_card
from device.site import BadInput

log = logging.getLogger(__name__)

COLUMNS = ("person", "name", "card", "consent", "from", "until", "hours", "captures", "access")
# What other systems call the columns whose absence would lift a limit.
SIGNS_OF_A_LIMIT = {
    "from": re.compile(r"\b(from|start|begin|activ|hire|join)"),
    "until": re.compile(r"\b(to\b|un?til|end|expir|leav|termin|last day)"),
    "hours": re.compile(r"\b(hours|schedule|shift)"),
    "access": re.compile(r"\b(ac+es+|groups?\b)"),
}
# '004711 and ="004711" are how a spreadsheet is told to keep the zeros. Three decimals could be a group of thousands.
_CARD = re.compile(r"""'?(?:="(?P<quoted>\d+)"|(?P<bare>\d+)(?:[.,]00?)?)""", re.ASCII)
_SCIENTIFIC = re.compile(r"(?P<first>\d)[.,]?(?P<decimals>\d*)[Ee]\+(?P<power>\d\d?)", re.ASCII)
_HEX = re.compile(r"'?(?:0x)?((?:[0-9a-f]{1,2}[ :-]){1,7}[0-9a-f]{1,2}|[0-9a-f]{1,16})", re.ASCII | re.IGNORECASE)
_FACILITY_AND_NUMBER = re.compile(r"'?(\d{1,5}) ?[ :,/-] ?(\d{1,6})", re.ASCII)


class CardFormat(StrEnum):
    DECIMAL = "decimal"
    HEX = "hex"
    FACILITY = "facility"  # and a number of 16 bits, as in the Wiegand formats of 26 and 34
    FACILITY_37 = "facility-37"  # and one of 19


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What an admin says of a list that is not as facegate would write it."""

    headings: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column: one, several to join, or none
    consent: str | None = None  # for a list that has no such column
    cards: CardFormat = CardFormat.DECIMAL

    def __post_init__(self) -> None:
        if unknown := self.headings.keys() - set(COLUMNS):
            raise BadInput(f"'{min(unknown)[:64]}' is not a column. They are: {', '.join(COLUMNS)}.")

    @property
    def defers_consent(self) -> bool:
        """Whether the admin has said that the list has none, so that each person's is recorded as they enrol."""
        return not (self.consent or self.headings_of("consent"))

    def headings_of(self, column: str) -> list[str]:
        return [each.strip().lower() for each in self.headings.get(column, [column]) if each.strip()]


def find_columns(path: Path, header: Sequence[str], layout: Layout) -> dict[str, list[int]]:
    """Where each column's cells are. No heading that may be a limit's is passed over."""
    for column in layout.headings:
        if lacking := [each for each in layout.headings_of(column) if each not in header]:
            raise BadInput(f"{path} has no heading '{lacking[0]}'. It has: {quoted(header)}.")
    wanted = {column: layout.headings_of(column) for column in COLUMNS}
    places = {column: list(map(header.index, each)) for column, each in wanted.items() if set(each) <= set(header)}
    used = {index for each in places.values() for index in each}
    others = [heading for index, heading in enumerate(header) if heading and index not in used]
    missing = [column for column in COLUMNS if column not in places and not (column == "consent" and layout.consent)]
    for column in missing:
        sign = SIGNS_OF_A_LIMIT.get(column)
        alike = [each for each in others if sign and sign.search(each.replace("_", " "))]
        if alike := alike or difflib.get_close_matches(column, others, cutoff=0.75):
            raise BadInput(
                f"{path} lacks the column '{column}'. Is it '{alike[0]}'? "
                f"Add --map {column}='{alike[0]}' if so, and --map {column}= if not."
            )
    # Without a word from the admin, any of them may be a misspelt limit.
    if others and not layout.headings and (lacking := [each for each in missing if each not in ("access", "captures")]):
        raise BadInput(
            f"{path} has headings that are not known ({quoted(others)}) and lacks {', '.join(lacking)}. "
            f"Rename or delete the former, or say which is which, as in --map {lacking[0]}='{others[0][:64]}'."
        )
    if "consent" in missing:
        raise BadInput(
            f"{path} has no column 'consent'. Add one, or say with --consent where everyone's is on record. "
            "To record each person's as they enrol, add --map consent=."
        )
    if others:
        log.warning("these columns are not read: %s.", quoted(others))
    return places


def read_card(cell: str, form: CardFormat) -> int:
    if form is CardFormat.DECIMAL:
        return _decimal_card(cell)
    if form is CardFormat.HEX:
        if not (written := _HEX.fullmatch(cell)):
            raise BadInput(
                f"'{cell[:30]}' is not hexadecimal. If a spreadsheet has changed it, format the column as text."
            )
        return parse_card(str(int("".join(each.zfill(2) for each in re.split("[ :-]", written[1])), 16)))
    number_bits = 16 if form is CardFormat.FACILITY else 19
    parts = _FACILITY_AND_NUMBER.fullmatch(cell)
    if not parts or int(parts[1]) >> 16 or int(parts[2]) >> number_bits:
        raise BadInput(f"'{cell[:30]}' is not a facility code and a number below {2**number_bits:,}, as in 123:4567.")
    return int(parts[1]) << number_bits | int(parts[2])


def quoted(headings: Sequence[str]) -> str:
    return ", ".join(f"'{each}'" for each in headings if each)[:400]


def _decimal_card(cell: str) -> int:
    if scientific := _SCIENTIFIC.fullmatch(cell):
        if len(scientific["decimals"]) != int(scientific["power"]):
            raise BadInput(f"a spreadsheet has rounded it to {cell[:30]}. Format the column as text, and retype it.")
        return parse_card(scientific["first"] + scientific["decimals"])
    if written := _CARD.fullmatch(cell):
        return parse_card(written["quoted"] or written["bare"])
    raise BadInput(f"'{cell[:30]}' must be a whole number, in digits alone. For other forms, see --cards.")
