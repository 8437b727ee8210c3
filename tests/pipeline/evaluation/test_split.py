from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.captures.dataset import Dataset, by_person
from pipeline.errors import BadInput
from pipeline.evaluation.reproduction import published
from pipeline.evaluation.reproduction.split import Split
from pipeline.methods import METHODS


def split_of(counts, expressions=None, unlisted=()):
    captures = {f"{person:03}/{n:02}": Path() for person, count in enumerate(counts) for n in range(count)}
    gallery = [names[0] for person, names in by_person(captures).items() if person not in unlisted]
    return Split.of(
        Dataset(captures=captures, gallery=gallery, attempts=[], landmarks={}, expressions=expressions or {})
    )


def test_large_set_trains_on_18_people_with_15_captures_and_keeps_its_fullest_for_probes():
    split = split_of([1] * 13 + [5] * 84 + [20] * 18 + [80])
    assert [len(names) for names in by_person(split.training).values()] == [15] * 18
    assert (len(split.gallery), split.strangers, len(split.probes)) == (85, 13, 13 + 4 * 84 + 79)
    assert {"097/00", "097/19"} <= set(split.training)


@given(counts=st.lists(st.integers(2, 30), min_size=8, max_size=50), singles=st.integers(0, 3))
def test_nobody_is_both_trained_on_and_tested_and_no_probe_is_enrolled(counts, singles):
    split = split_of(counts + [1] * singles)
    assert not by_person(split.training).keys() & by_person(split.gallery + split.probes).keys()
    assert not set(split.gallery) & set(split.probes)
    assert len(set(split.training)) == len(split.training)
    assert len(by_person(split.training + split.gallery)) == len(counts)
    assert split.strangers == singles


def test_neutral_capture_is_enrolled_and_someone_left_out_of_the_gallery_stays_a_stranger():
    split = split_of([3] * 8, {"004/00": "smile", "004/01": "neutral"}, unlisted=["007"])
    assert (split.gallery, split.strangers) == (["004/01", "005/00", "006/00"], 1)


def test_too_few_people_are_refused():
    with pytest.raises(BadInput, match=r"needs 8 people .* has 7"):
        split_of([5] * 7 + [1] * 9)


def test_every_published_figure_belongs_to_a_method():
    assert published.METHODS.keys() - METHODS.keys() == set()
