"""Whether a note that somebody typed names a person."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from device.directory.fields import normal_form
from device.directory.record import Record

_SHORTEST_NAME = 3  # Initials and particles would match notes on other things.
# In Thai, Lao, Japanese, Chinese and Korean, no space need follow a name.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_IN_WORD, _LETTER = rf"[^\W_{_UNSPACED}]", rf"[^\W\d_{_UNSPACED}]"
# A hyphen between letters joins them into another name, as in Ann-Marie.
_BEGINS, _ENDS = rf"(?<!{_IN_WORD})(?<!{_LETTER}-)", rf"(?!{_IN_WORD})(?!-{_LETTER})"
# Words that have a capital beside a name, and are no part of it. A note on an Alfred Lee is the price of the verbs.
_TITLES = "mrs?|m[sx]|miss|dr|prof|sir|visitor|guest|courier|contractor|driver|herr|frau|mme|sra?"
_OPENERS = r"\w{3,}(?:ed|ing)|let|admit|allow|escort|open|met|saw|sent|told|for|to|with|and|by|from|per|re|\w+day"
_NOT_NAMES = re.compile(f"{_TITLES}|{_OPENERS}", re.IGNORECASE)


def mentions(note: str, person: Record, namesakes: Callable[[], Mapping[str, str]]) -> bool:
    """By their card, their short name or a word of their name, unless that is part of someone else's name.

    A surname alone may be anyone's, and counts. `namesakes` is called only if it could matter.
    """
    note = normal_form(note)
    if person.given_card is not None and re.search(rf"(?<!{_IN_WORD})0*{person.given_card}(?!{_IN_WORD})", note):
        return True
    found = [span for span in _spans(note, *_called(person)) if not _extends(note, *span, _words(person))]
    if not found:
        return False
    folded = note.casefold()
    theirs = list(_spans(note, *(name for key, name in namesakes().items() if key in folded)))
    return any(not any(a <= start and end <= b and b - a > end - start for a, b in theirs) for start, end in found)


def namesakes_of(person: Record, others: Iterable[Record]) -> dict[str, str]:
    """The names of others that hold one of theirs, each by its lower case."""
    own = [normal_form(name).casefold() for name in _called(person)]
    names = ((normal_form(name).casefold(), name) for other in others for name in (other.person, other.name) if name)
    return {folded: name for folded, name in names if any(each in folded for each in own)}


def _words(person: Record) -> list[str]:
    return normal_form(person.name or "").replace(",", " ").split()


def _called(person: Record) -> list[str]:
    words = _words(person)
    whole = person.person, person.name, "-".join(words)
    return [*filter(None, whole), *(word for word in words if len(word) >= _SHORTEST_NAME)]


def _spans(note: str, *names: str) -> Iterator[tuple[int, int]]:
    for name in names:
        yield from (each.span() for each in re.finditer(_BEGINS + re.escape(normal_form(name)) + _ENDS, note, re.I))


def _extends(note: str, start: int, end: int, own_words: list[str]) -> bool:
    """Whether one word of their name stands with another's: for Ann Lee, in Ann Smith or Bob Lee."""
    if note[start:end] in own_words[:1]:
        beside = re.match(r" (\w+)", note[end:])
    else:
        beside = re.search(r"(\w+) $", note[:start]) if note[start:end] in own_words else None
    word = beside[1] if beside else ""
    if note.istitle() and len(note.split()) > 2:  # Where Every Word Has A Capital, one says nothing.
        return False
    return len(word) > 1 and word.istitle() and word not in own_words and not _NOT_NAMES.fullmatch(word)
