import numpy as np
import pytest

from pipeline.captures.camera import Pinhole
from pipeline.evaluation.landmark_error import Placed, landmark_error


def found_at_the_origin():
    """At 2 mm a pixel."""
    return Placed(np.zeros((11, 2)), np.full((11, 3), 800), Pinhole(fx=400, fy=400, cx=0, cy=0))


def error_of(labels):
    return landmark_error(labels, {name: found_at_the_origin() for name in labels})


def test_offset_that_all_labels_share_is_taken_off_the_mean_but_not_the_nose():
    error = error_of({f"{person}/01": {"nose_tip": (6, 8)} for person in "abc"})
    assert (error.mean.raw_mm, error.mean.less_offset_mm) == (20, 0)
    assert (error.noses_within_15_mm, error.labelled_noses) == (0, 3)


def test_nobodys_own_error_goes_into_their_offset():
    error = error_of({"a/01": {"nasion": (1, 0)}, "b/01": {"nasion": (-1, 0)}})
    assert (error.mean.raw_mm, error.mean.less_offset_mm) == (2, 4)
    assert list(error.by_landmark) == ["nasion"]
    assert error_of({"a/01": {"nasion": (1, 0)}}).mean.less_offset_mm is None


def test_face_not_found_is_a_missed_nose():
    labels = {"a/01": {"nose_tip": (0, 1)}, "a/02": {"nose_tip": (0, 1)}}
    error = landmark_error(labels, {"a/01": found_at_the_origin(), "a/02": None})
    assert (error.noses_within_15_mm, error.labelled_noses) == (1, 2)
    assert error.mean.raw_mm == pytest.approx(2)
