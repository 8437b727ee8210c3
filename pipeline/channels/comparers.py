"""How alike two embeddings are: 1 for the same one, and exactly 0 where either is all zeros and so shows nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Comparer:
    likeness: Callable[[Array, Array], Array]  # of each row of a matrix, to one embedding
    overlaps: Callable[[Array], Array]  # for each row of a matrix, the sum of its likeness to every row


COSINE = Comparer(likeness=np.matmul, overlaps=lambda matrix: matrix @ (np.ones(len(matrix), matrix.dtype) @ matrix))
