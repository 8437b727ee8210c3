"""The rows of an Excel workbook's one sheet, as text that means what each cell holds."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from pipeline.errors import BadInput

# A list of the most rows that are read takes about 200 MB unpacked.
MAX_UNPACKED_MEGABYTES = 300
MOST_COLUMNS = 500
# Excel keeps no more of a number.
_MOST_DIGITS = 15


def sheet_rows(path: Path, content: bytes | None = None) -> Iterator[list[str]]:
    """Each row from the first, the empty ones too. A formula reads as the value that was last saved."""
    try:
        with ZipFile(_source(path, content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 1_000_000:
                raise BadInput(f"{path} is over the limit of {MAX_UNPACKED_MEGABYTES} MB once unpacked. Split it.")
        with (
            warnings.catch_warnings(action="ignore"),
            closing(_open(_source(path, content), True)) as values,
            closing(_open(_source(path, content), False)) as formulas,
        ):
            sheets = [
                each.title for each in values.worksheets if each.sheet_state == "visible" and any(map(any, _rows(each)))
            ]
            if len(sheets) > 1:
                raise BadInput(f"{path} has several sheets ({', '.join(sheets)[:200]}). Save the list's by itself.")
            for title in sheets:
                for row, written in zip(_rows(values[title]), _rows(formulas[title]), strict=True):
                    # An empty cell means no limit, so one that was never worked out must not pass for empty.
                    yield [
                        _text("#VALUE!" if cell is None and formula else cell)
                        for cell, formula in zip(row, written, strict=True)
                    ]
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror or error}.") from None
    except Exception:  # On damaged bytes, zipfile and openpyxl raise a dozen unrelated kinds.
        raise BadInput(
            f"{path} is damaged, protected by a password, or not an Excel workbook. Save it again."
        ) from None


def _source(path: Path, content: bytes | None) -> Path | BytesIO:
    return path if content is None else BytesIO(content)


def _open(source: Path | BytesIO, as_values: bool) -> openpyxl.Workbook:
    return openpyxl.load_workbook(source, read_only=True, data_only=as_values, keep_links=False)


def _rows(sheet: Any) -> Iterator[tuple[object, ...]]:
    sheet.reset_dimensions()  # Some programs state them wrongly, which would cut the list short.
    return (row[:MOST_COLUMNS] for row in sheet.iter_rows(values_only=True))


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) >= 10**_MOST_DIGITS:
            return f"{value:.{_MOST_DIGITS - 1}E}"  # as Excel shows one whose last digits it has lost
        return str(int(value)) if value == int(value) else str(value)
    return "" if value is None else str(value).strip()
