"""What an admin may say about a person."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any, TypedDict

from device.directory.dates import parse_date
from device.directory.hours import parse_hours, shifts_in
from device.directory.record import Record
from device.site import BadInput, Conflict

LONGEST_PERSON = 64
LONGEST_TEXT = 200
LARGEST_CARD = 2**63 - 1  # The largest integer that most controllers' JSON libraries hold.


class PersonFields(TypedDict, total=False):
    """A field that is left out stays as it is, and one that is None is cleared."""

    name: str | None
    consent: str
    card: int | None
    starts: str | None  # the first day of access, as 2027-03-04
    until: str | None  # the last
    hours: str | None
    card_only: bool  # their card opens the door, with no face
    access: list[str]  # their groups
    visitor: bool
    host: str | None  # a uid


def normal_form(text: str) -> str:
    """Keyboards and files differ in whether an accent is a character of its own."""
    return unicodedata.normalize("NFC", text)


def parse_field(name: str, text: str, today: date | None = None) -> Any:
    """The value of a field as people type it. With `today`, a date may be a word such as tomorrow."""
    if name in ("starts", "until"):
        return parse_date(text, today)
    if name == "access":
        return parse_names(text)
    return parse_card(text) if name == "card" else parse_hours(text) if name == "hours" else normal_form(text)


def parse_names(text: str) -> list[str]:
    """Of groups or gates, with commas, semicolons or bars between, or `none`."""
    if not (names := {name.strip() for name in re.split(r"[,;|\n]", text)} - {""}):
        raise BadInput("a list of groups or gates is empty. Name them with commas between, or write none.")
    return [] if text.strip().lower() == "none" else sorted(names)


def parse_card(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,32}", text.strip()):
        raise BadInput(f"the card '{text[:LONGEST_PERSON]}' must be a whole number, in digits alone.")
    check_fields({"card": int(text)})
    return int(text)


def check_person(person: str) -> None:
    _check_text("PERSON", person, LONGEST_PERSON)


def check_fields(fields: Mapping[str, Any]) -> None:
    """Each by itself."""
    for name, value in fields.items():
        if name == "consent":
            _check_text("the consent reference", value or "", LONGEST_TEXT)
        elif value is None:
            continue
        elif name == "name":
            _check_text("the name", value, LONGEST_TEXT)
        elif name == "card" and not 0 <= value <= LARGEST_CARD:
            raise BadInput(f"a card must be a whole number from 0 to {LARGEST_CARD}.")
        elif name in ("starts", "until"):
            _check_day(value)
        elif name == "hours":
            shifts_in(value)


def check_together(record: Record, fields: Mapping[str, Any]) -> None:
    """Only those that are given: two sites' edits can merge into a record that lets nobody in, and it must stay open
    to other changes."""
    starts, until = fields.get("starts", record.starts), fields.get("until", record.until)
    if starts and until and until < starts and fields.keys() & {"starts", "until"}:
        raise Conflict(f"access would end on {until}, before it starts on {starts}.")
    if fields.get("visitor", record.visitor) and not until:
        raise Conflict("a visitor needs a last day. To lift it, make them a member of staff.")
    if record.visitor and not fields.get("visitor", True) and record.current_faces and "consent" not in fields:
        raise Conflict("their face was enrolled for a visit. To keep it, say where their new consent is on record.")
    is_cardless = fields.get("card_only", record.card_only) and fields.get("card", record.card) is None
    if is_cardless and fields.keys() & {"card", "card_only"}:
        raise Conflict(f"'{record.person}' cannot be card-only without a card. Give them one.")


def _check_text(what: str, text: str, longest: int) -> None:
    if not (0 < len(text) <= longest and text.isprintable() and text == text.strip()):
        raise BadInput(f"{what} must be 1 to {longest} printable characters, with no space at either end.")


@lru_cache
def _check_day(day: str) -> None:
    """Days are compared as text, so only one spelling will do."""
    try:
        if date.fromisoformat(day).isoformat() != day:
            raise ValueError
    except ValueError:
        raise BadInput("a date must be written as YYYY-MM-DD.") from None
