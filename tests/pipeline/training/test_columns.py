import tracemalloc

import numpy as np

from pipeline.training.columns import joined_on_disk


def test_columns_come_back_whole_and_in_order_past_empty_batches():
    planes, people = np.arange(60, dtype=np.uint8).reshape(5, 3, 4), np.arange(5)
    joined = joined_on_disk([[], [planes[:2, 1:], people[:2]], [], [planes[2:, 1:], people[2:]]])
    assert [column.tolist() for column in joined] == [planes[:, 1:].tolist(), people.tolist()]
    assert joined_on_disk([[], []]) == []


def test_memory_does_not_grow_with_the_number_of_batches():
    tracemalloc.start()
    (column,) = joined_on_disk([np.ones((1, 100_000), np.uint8)] for _ in range(100))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < column.nbytes / 10
