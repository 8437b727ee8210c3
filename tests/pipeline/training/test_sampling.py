import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline.training.train import MOST_DATASET_CAPTURES, MOST_DATASET_PEOPLE, sample_people


def dataset(counts):
    return [f"p{person}/{number}" for person, count in enumerate(counts) for number in range(count)]


@given(st.lists(st.integers(1, 40), max_size=30))
def test_small_dataset_is_used_whole_but_for_people_with_one_capture(counts):
    sample = sample_people(dataset(counts), np.random.default_rng(0))
    assert sorted(map(len, sample)) == sorted(count for count in counts if count > 1)


def test_many_people_are_sampled_within_the_limits():
    sample = sample_people(dataset([8] * 5000), np.random.default_rng(0))
    assert len(sample) == MOST_DATASET_PEOPLE
    assert len({name for names in sample for name in names}) == MOST_DATASET_CAPTURES


def test_person_with_endless_captures_crowds_nobody_out():
    sample = sample_people(dataset([50_000, *[3] * 100]), np.random.default_rng(0))
    assert sorted(map(len, sample)) == [*[3] * 100, MOST_DATASET_CAPTURES - 300]
