"""Lists and CSV files, as people and spreadsheets save them."""

import csv
import io
import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import BadInput

# Eleven landmarks for each of 200,000 captures.
MAX_MEGABYTES = 100
MAX_TITLE_LINES = 100
MAX_LINE_CHARACTERS = 100_000
_END = "\ud800"  # No text that was decoded holds it.

Labels = dict[str, dict[str, tuple[float, float]]]  # by capture, then landmark: (x, y) in range pixels


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]  # as many as were written


def read_text(path: Path, content: bytes | None = None) -> str:
    try:
        with path.open("rb") if content is None else io.BytesIO(content) as file:
            data = file.read(MAX_MEGABYTES * 1_000_000 + 1)
        if len(data) > MAX_MEGABYTES * 1_000_000:
            raise BadInput(f"{path} is over the limit of {MAX_MEGABYTES} MB. Split it.")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f'{path} is not UTF-8 text. Save it as UTF-8, which Excel calls "CSV UTF-8".') from None


class NoHeader(BadInput):
    def __init__(self, message: str, found: list[str]) -> None:
        super().__init__(message)
        self.found = found  # the cells of the row that looks most like a header


def read_rows(path: Path, needed: tuple[str, ...], content: bytes | None = None) -> tuple[list[str], Iterator[Row]]:
    """The header, in lower case, and the rows under it that hold something. The header may follow a title.

    An upload's `content` is given, and its path is then only a name.
    """
    if numbered := _workbook_rows(path, content):
        _, _, header = _find_header(path, ((line, "", cells) for line, cells in numbered), needed)
        rows: Iterator[Row] = (Row(line, cells + [""] * (len(header) - len(cells))) for line, cells in numbered)
    else:
        lines = _lines(path, content)
        line, separator, header = _find_header(path, _split_every_way(lines), needed)
        rows = _rows(path, lines, separator, line)
    named = [heading for heading in header if heading]
    if len(set(named)) < len(named):
        raise BadInput(f"{path} has two columns named {Counter(named).most_common(1)[0][0]}. Keep one.")
    return header, (row for row in rows if any(row.cells) and _headings(row.cells) != header)


def possible_headers(path: Path, content: bytes | None = None) -> Iterator[list[str]]:
    """The filled cells of each of the first rows, in lower case, and split by each separator in turn."""
    for number, *_, cells in _workbook_rows(path, content) or _split_every_way(_lines(path, content)):
        if number > MAX_TITLE_LINES:
            return
        yield list(filter(None, _headings(cells)))


def read_table(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Each row's place, for messages, and its cells in the order of `columns`."""
    header, rows = read_rows(path, columns)
    for row in rows:
        place = f"{path}, line {row.line}"
        if any(row.cells[len(header) :]):
            raise BadInput(f"{place} has more cells than the header. Quote a value that holds the separator.")
        cells = dict(zip(header, row.cells, strict=False))
        yield place, [cells.get(column, "") for column in columns]


def pixel_position(cell: str, place: str) -> float:
    """A comma can only be a decimal mark here: nobody groups the thousands of a pixel position."""
    try:
        if math.isfinite(value := float(cell.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise BadInput(f"{place}: {cell[:60]!r} is not a position. Give x and y in pixels of the range image.")


def _workbook_rows(path: Path, content: bytes | None) -> Iterator[tuple[int, list[str]]] | None:
    """None, if it is no workbook."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return None
    from pipeline.captures.workbook import sheet_rows  # openpyxl is slow to load, and seldom wanted.

    return enumerate(sheet_rows(path, content), start=1)


def _lines(path: Path, content: bytes | None) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(read_text(path, content), newline=None), start=1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise BadInput(f"{path}, line {number} is over {MAX_LINE_CHARACTERS:,} characters. Is it the right file?")
        yield line


def _split_every_way(lines: Iterator[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines, start=1):
        for separator in ",;\t|":
            yield number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _find_header(
    path: Path, candidates: Iterator[tuple[int, str, list[str]]], needed: tuple[str, ...]
) -> tuple[int, str, list[str]]:
    """Its line, its separator and its headings."""
    widest: list[str] = []
    for number, separator, cells in itertools.takewhile(lambda each: each[0] <= MAX_TITLE_LINES, candidates):
        if set(needed) <= set(header := _headings(cells)):
            return number, separator, header
        widest = max(widest, list(filter(None, cells)), key=len)
    words = f"{path} lacks its header. Begin it with a CSV line that names its columns, with {','.join(needed)}."
    raise NoHeader(words, widest)


def _rows(path: Path, lines: Iterator[str], separator: str, header_line: int) -> Iterator[Row]:
    # Only a quote that is never closed can swallow the line that is added.
    reader = csv.reader(itertools.chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = header_line + 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("a quote is never closed")
            yield Row(line, [cell.strip() for cell in cells])
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}, line {line} is not CSV: {error}. Look for a stray quote there.") from None


def _headings(cells: list[str]) -> list[str]:
    """Two files joined into one leave a byte-order mark before the second header."""
    return [cell.strip("\ufeff").strip().lower() for cell in cells]
