"""Names and notes come from users, and must stay text wherever they are shown."""

import csv
import io
from collections.abc import Iterable


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)


def spreadsheet_cell(value: object) -> object:
    """A spreadsheet takes a cell that begins with one of these signs for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def csv_line(cells: Iterable[object]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(spreadsheet_cell, cells))
    return line.getvalue()
