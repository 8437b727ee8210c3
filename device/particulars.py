"""What an admin says about a person, checked."""

from dataclasses import dataclass

from pipeline.errors import BadInput

LONGEST_PERSON = 64
LONGEST_TEXT = 200
LARGEST_CARD = 2**63 - 1  # SQLite's largest integer


@dataclass(frozen=True, kw_only=True)
class Particulars:
    person: str
    consent: str
    name: str | None = None
    card: int | None = None

    def __post_init__(self) -> None:
        check_person(self.person)
        check_card(self.card)
        _check_text("--consent", self.consent, LONGEST_TEXT)
        if self.name is not None:
            _check_text("--name", self.name, LONGEST_TEXT)


def check_person(person: str) -> None:
    _check_text("PERSON", person, LONGEST_PERSON)


def check_card(card: int | None) -> None:
    if card is not None and not 0 <= card <= LARGEST_CARD:
        raise BadInput(f"--card must be a whole number from 0 to {LARGEST_CARD}.")


def _check_text(what: str, text: str, longest: int) -> None:
    if not (0 < len(text) <= longest and text.isprintable() and text == text.strip()):
        raise BadInput(f"{what} must be 1 to {longest} printable characters, with no space at either end.")
