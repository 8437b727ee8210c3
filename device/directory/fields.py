"""What an admin says about a person, checked."""

import re
from dataclasses import dataclass
from datetime import date

from device.directory.hours import shifts_in
from pipeline.errors import BadInput

LONGEST_PERSON = 64
LONGEST_TEXT = 200
LARGEST_CARD = 2**63 - 1  # The largest integer that most controllers' JSON libraries hold.


@dataclass(frozen=True, kw_only=True)
class PersonFields:
    person: str
    consent: str
    name: str | None = None
    card: int | None = None
    starts: str | None = None  # the first day of access, as 2027-03-04
    until: str | None = None  # the last
    hours: str | None = None
    card_only: bool = False  # their card opens the door, with no face

    def __post_init__(self) -> None:
        check_person(self.person)
        check_card(self.card)
        _check_text("the consent reference", self.consent, LONGEST_TEXT)
        if self.name is not None:
            _check_text("the name", self.name, LONGEST_TEXT)
        for day in self.starts, self.until:
            if day is not None:
                _check_day(day)
        if self.starts and self.until and self.until < self.starts:
            raise BadInput(f"access would end on {self.until}, before it starts on {self.starts}.")
        if self.hours is not None:
            shifts_in(self.hours)

    @property
    def is_scheduled(self) -> bool:
        return bool(self.starts or self.until or self.hours)


def check_person(person: str) -> None:
    _check_text("PERSON", person, LONGEST_PERSON)


def check_card(card: int | None) -> None:
    if card is not None and not 0 <= card <= LARGEST_CARD:
        raise BadInput(f"a card must be a whole number from 0 to {LARGEST_CARD}.")


def parse_card(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,32}", text.strip()):
        raise BadInput(f"the card '{text[:LONGEST_PERSON]}' must be a whole number, in digits alone.")
    check_card(int(text))
    return int(text)


def _check_text(what: str, text: str, longest: int) -> None:
    if not (0 < len(text) <= longest and text.isprintable() and text == text.strip()):
        raise BadInput(f"{what} must be 1 to {longest} printable characters, with no space at either end.")


def _check_day(day: str) -> None:
    """Days are compared as text, so only one spelling will do."""
    try:
        if date.fromisoformat(day).isoformat() != day:
            raise ValueError
    except ValueError:
        raise BadInput("a date must be written as YYYY-MM-DD.") from None


def differences(first: PersonFields, second: PersonFields) -> list[str]:
    """The names of the particulars in which they differ."""
    return [name for name in PersonFields.__annotations__ if getattr(first, name) != getattr(second, name)]
