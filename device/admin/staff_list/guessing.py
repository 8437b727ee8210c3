"""A first guess at which heading of an uploaded list is which column, for an admin to check against a few values."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from device.admin.staff_list.columns import COLUMNS, SIGNS_OF_A_LIMIT
from device.site import BadInput
from pipeline.captures.tables import possible_headers, read_rows

MOST_HEADINGS = 200
_SAMPLES, _ROWS_SAMPLED, _LONGEST_SAMPLE = 3, 200, 60
_ID = r"(id|no|nr|num|number|code|#)"
# In this order, each column takes the first heading that fits and is still free.
_SIGNS = [
    ("consent", r".*consent.*"),
    ("card", rf"(access |rfid )?(card|badge|fob|token|credential) ?{_ID}?"),
    *((column, f".*{sign.pattern}.*") for column, sign in SIGNS_OF_A_LIMIT.items()),
    ("person", rf"(employee|emp|staff|personnel|person|payroll|worker|student|user)? ?{_ID}"),
    ("person", r"user ?(principal ?)?name|log[io]n|upn"),
    ("person", r"(work )?e ?mail( address)?"),
    ("name", r"(full|display|employee|staff) ?name"),
]
_PARTS_OF_A_NAME = r"(first|given|fore) ?name", r"(last|family|sur) ?name"


class Guess(NamedTuple):
    samples: dict[str, list[str]]  # by heading
    headings: dict[str, list[str]]  # by column


def guess_columns(name: Path, content: bytes) -> Guess:
    if not (likeliest := max(possible_headers(name, content), key=_likeness_to_a_header, default=[])):
        raise BadInput(f"{name} is empty. Choose a list with a row of headings, and a row for each person.")
    header, rows = read_rows(name, tuple(likeliest), content)
    if len(header) > MOST_HEADINGS:
        raise BadInput(f"{name} has more than the limit of {MOST_HEADINGS} columns. Delete those that are not needed.")
    first = [row.cells for row in islice(rows, _ROWS_SAMPLED)]
    samples = {
        heading: list(dict.fromkeys(cells[at][:_LONGEST_SAMPLE] for cells in first if any(cells[at : at + 1])))[
            :_SAMPLES
        ]
        for at, heading in enumerate(header)
        if heading
    }
    return Guess(samples, _guess(list(samples)))


def _likeness_to_a_header(cells: list[str]) -> tuple[int, int]:
    """One word in a title or a row may be known by chance. Headings in another language are none of them known."""
    known = sum(map(len, _guess(cells).values()))
    return known if known > 1 else 0, len(cells)


def _guess(header: list[str]) -> dict[str, list[str]]:
    guess = {column: [column] if column in header else [] for column in COLUMNS}
    free = {
        each: re.sub(r"[\s_.-]+", " ", each[:100]).strip() for each in header[:MOST_HEADINGS] if each not in COLUMNS
    }

    def take(sign: str) -> list[str]:
        fitting = [heading for heading, words in free.items() if re.fullmatch(sign, words)][:1]
        for heading in fitting:
            del free[heading]
        return fitting

    for column, sign in _SIGNS:
        guess[column] = guess[column] or take(sign)
    guess["name"] = guess["name"] or [heading for sign in _PARTS_OF_A_NAME for heading in take(sign)]
    return guess
