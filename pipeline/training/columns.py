"""Training examples, kept in temporary files: a face takes 32 kB, and ten times the usual effort makes 320,000."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import chain

import numpy as np

from pipeline.arrays import Array


def joined_on_disk(batches: Iterable[Sequence[Array]]) -> list[Array]:
    """Each column, through all the batches. Empty batches are passed over; if all are empty, there are no columns."""
    batches = filter(None, batches)
    first = next(batches, ())
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in first]
        for batch in chain([first], batches):
            for file, part in zip(files, batch, strict=True):
                file.write(part.tobytes())
        # A mapping outlives its file, and the disk is freed with it.
        return [
            np.memmap(file, part.dtype).reshape(-1, *part.shape[1:]) for file, part in zip(files, first, strict=True)
        ]
