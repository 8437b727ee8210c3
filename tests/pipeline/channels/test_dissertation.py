from dataclasses import replace

import numpy as np
import pytest

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.files import read_capture
from pipeline.channels import CHANNELS
from pipeline.channels.channel import extract_all
from pipeline.channels.contours import contours_mm
from pipeline.face import FaceFinder
from pipeline.frontal import X_MM, to_pixels
from pipeline.sighting import LANDMARK_NAMES
from tests.end_to_end.rig import sample

BUNDLE = Bundle.load(shipped.MODELS)


@pytest.fixture(scope="module")
def face():
    return FaceFinder(BUNDLE).nearest(read_capture(*sample("a", [0])))


def features_of(face, name):
    return CHANNELS[name].extractor(BUNDLE)(face)[0]


def offered(stage):
    return list(stage.among) if isinstance(stage.among, range) else [i for each in stage.among for i in offered(each)]


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("range-gabor", 440),
        ("portrait-gabor", 440),
        ("distances", 165),
        ("wavelets", 3 * 8 * (721 + 169 + 37 + 7 + 1)),
        ("contours", 3 * 3 * (5 * 60 + 6)),
    ],
)
def test_a_face_gives_the_printed_number_of_features(face, name, printed):
    assert np.isfinite(features_of(face, name)).tolist() == [True] * printed


@pytest.mark.parametrize("name", ["wavelets", "contours"])
@pytest.mark.parametrize(
    ("region", "landmark"), [("nose", "nose_tip"), ("left-eye", "left_eye_inner"), ("right-eye", "right_eye_inner")]
)
def test_a_covered_landmark_hides_its_own_region_and_no_other(face, name, region, landmark):
    covered = replace(face, landmarks=replace(face.landmarks, visible=np.array(LANDMARK_NAMES) != landmark))
    features = features_of(covered, name)
    assert list(np.flatnonzero(np.isnan(features))) == offered(CHANNELS[f"{name}-{region}"].selection)
    assert offered(CHANNELS[name].selection) == list(range(len(features)))


def test_landmarks_that_all_coincide_in_a_corner_still_give_finite_features(face):
    collapsed = replace(face, landmarks=replace(face.landmarks, pixels=np.zeros((11, 2), np.float32)))
    features, _ = extract_all({name: channel.extractor(BUNDLE) for name, channel in CHANNELS.items()}, collapsed)
    assert [name for name, values in features.items() if not np.isfinite(values).all()] == []


def test_contours_on_a_flat_face_lie_at_thirds_of_the_way_to_the_outer_eye_corners():
    points_mm = np.array([[-45, -28], [-15, -28], [18, -28], [45, -28], [0, -30], [0, 0]])
    radii_mm = np.linalg.norm(contours_mm(0 * X_MM, to_pixels(points_mm)), axis=-1)
    assert np.abs(radii_mm - np.outer([53, 28.5, 28.5], [1 / 3, 2 / 3, 1])[..., None]).max() < 0.02
