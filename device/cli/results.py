"""Files of results that a command is asked to write."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pipeline.captures.files import stem_of
from pipeline.errors import BadInput

_DATASET_FILES = ("gallery.txt", "probes.txt", "landmarks.csv", "expressions.csv", "camera.yaml")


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
