"""A dataset's lists and CSV files, as people and spreadsheets save them."""

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import BadInput

# Eleven landmarks for each of 200,000 captures.
MAX_MEGABYTES = 100

Labels = dict[str, dict[str, tuple[float, float]]]  # by capture, then landmark: (x, y) in range pixels


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise BadInput(f"{path} is over the limit of {MAX_MEGABYTES} MB. Split the dataset.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_table(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Each row's place, for messages, and its cells in the order of `columns`. The header may follow a title."""
    text = read_text(path)
    try:
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            headings = ([cell.strip().lower() for cell in row] for row in reader)
            if header := next((row for row in headings if set(columns) <= set(row)), None):
                break
        else:
            raise BadInput(f"{path} lacks its header. Begin it with the line: {','.join(columns)}")
        if repeated := [column for column in columns if header.count(column) > 1]:
            raise BadInput(f"{path} has two columns named {repeated[0]}. Keep one.")
        for row in reader:
            place = f"{path}, line {reader.line_num}"
            cells = [cell.strip() for cell in row] + [""] * (len(header) - len(row))
            if any(cells[len(header) :]):
                raise BadInput(f"{place} has more cells than the header. Quote a value that holds {separator!r}.")
            if any(cells) and [cell.lower() for cell in cells] != header:
                yield place, [cells[header.index(column)] for column in columns]
    except csv.Error as error:
        raise BadInput(f"{path} is not a CSV file: {error}. Look for an unclosed quote.") from None


def pixel_position(cell: str, place: str) -> float:
    """A comma can only be a decimal mark here: nobody groups the thousands of a pixel position."""
    try:
        if math.isfinite(value := float(cell.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise BadInput(f"{place}: {cell[:60]!r} is not a position. Give x and y in pixels of the range image.")
