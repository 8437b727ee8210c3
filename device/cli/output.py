"""Results go to standard output; warnings, guidance and progress to standard error.

Names and paths come from users, so they are printed as text: never as markup, never as terminal escapes.
"""

import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from device.site.text import printable
from pipeline.progress import OnProgress

if TYPE_CHECKING:
    from rich.progress import Progress

_REDRAW_S = 0.05


def local_time(time: str, zone: tzinfo | None) -> str:
    """For people to read. Programs get UTC."""
    return datetime.fromisoformat(time).astimezone(zone).isoformat(" ", "seconds")


def say(text: str) -> None:
    end_bars()
    print(printable(text), flush=True)


def tell(text: str) -> None:
    """Words for whoever is at the terminal, which are no part of the result."""
    print(printable(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    tell(f"warning: {text}")


def say_json(result: object) -> None:
    print(json.dumps(result), flush=True)


def report(result: object, text: str, as_json: bool) -> None:
    if as_json:
        say_json(result)
    else:
        say(text)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, never wrapped or cut, so that a line can be grepped."""
    cells = [list(headings), *(["-" if cell is None else printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells)


@contextmanager
def progress_bars() -> Iterator[OnProgress]:
    """A bar for each task that is reported. Nothing is drawn, or loaded, before the first."""
    one_thread, shown_s = Lock(), 0.0

    def show(task: str, done: int, total: int) -> None:
        nonlocal shown_s
        if done in (0, total) or time.monotonic() - shown_s > _REDRAW_S:
            with one_thread:
                shown_s, bars = time.monotonic(), _bars()
                found = (each.id for each in bars.tasks if each.description == task)
                bar = next(found, None)
                bars.update(bars.add_task(task) if bar is None else bar, completed=done, total=total)

    try:
        yield show
    finally:
        end_bars()


def end_bars() -> None:
    """Before a question, which they would draw over."""
    if _bars.cache_info().currsize:
        _bars().stop()
        _bars.cache_clear()


@cache
def _bars() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    bars.start()
    return bars


class _LogFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return printable(level + super().format(record))


def print_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormat())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("device").setLevel(logging.INFO)
