"""The results of the commands that measure: as files, and on the terminal."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from device.cli import output
from device.site import BadInput
from pipeline.captures.files import stem_of
from pipeline.evaluation.summary import Table

_DATASET_FILES = (
    "gallery.txt",
    "probes.txt",
    "attempts.txt",
    "landmarks.csv",
    "expressions.csv",
    "people.csv",
    "camera.yaml",
)
# Enough to show what is wrong with a dataset, without burying its figures.
_MAX_WARNINGS = 10


def check_destination(path: Path) -> None:
    """Called before the work, so that a slip costs neither the wait nor an input."""
    if stem_of(path) or path.name in _DATASET_FILES:
        raise BadInput(f"{path} is named like a part of a capture or dataset. Choose another name for the result.")
    if os.access(path, os.F_OK) and path.is_dir():
        raise BadInput(f"{path} is a folder. Name a file in it.")
    if not os.access(path if os.access(path, os.F_OK) else path.parent, os.W_OK):
        raise BadInput(f"{path} cannot be written. Check that its folder exists, and that you may write there.")


@contextmanager
def result_file(path: Path) -> Iterator[TextIO]:
    """For its owner alone, since results show faces and name people."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None


def warn_of(gaps: Sequence[str]) -> None:
    for gap in gaps[:_MAX_WARNINGS]:
        output.warn(gap)
    if len(gaps) > _MAX_WARNINGS:
        output.warn(f"and {len(gaps) - _MAX_WARNINGS} more, which --json lists.")


def in_columns(facts: Sequence[Sequence[str]], tables: Iterable[Table]) -> str:
    blocks = (f"{each.title}\n{output.table(each.headings, each.rows)}\n{each.note}" for each in tables)
    return "\n\n".join([output.table(facts[0], facts[1:]), *blocks])
