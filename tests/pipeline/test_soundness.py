"""Real faces, which the network never saw, spoiled by other code than it learned from."""

import numpy as np
import pytest

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.files import read_capture
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, decide
from pipeline.matching.enrolment import flaw
from pipeline.recognizer import Recognizer
from pipeline.sighting import Problem
from pipeline.soundness import SOUNDNESS_FILE
from tests.spoiling import FAULTS, HARDSHIPS, in_dark_glasses, masked

CAUSES = {
    Problem.OUT_OF_REGISTER: ["upside down", "30 mm right", "30 mm up", "negative"],
    Problem.TOO_BRIGHT: ["exposed 1.2 times white", "exposed 2 times white", "glare"],
    Problem.BLURRED: ["blurred by 7 mm", "fogged"],
    Problem.NOISY: ["bands of 8 mm", "JPEG at 2", "two levels", "only noise"],
}


@pytest.fixture(scope="module")
def faces(test_data):
    """For each of five people, a capture to enrol and one from another side."""
    folders = [test_data / "kinect-faces" / f"p{number:02}" for number in (2, 3, 11, 14, 16)]
    return [[read_capture(folder / f"pose{pose}-expr0") for pose in (4, 3)] for folder in folders]


@pytest.mark.parametrize(("fault", "cause"), [(fault, cause) for cause in CAUSES for fault in CAUSES[cause]])
def test_spoiled_portrait_is_refused_with_its_cause(recognizer, faces, fault, cause):
    assert {recognizer.examine(FAULTS[fault](front)).problem for front, _ in faces[::2]} == {cause}


@pytest.mark.parametrize("fault", ["on its side", "mesh", "torn rows", "four copies"])
def test_portrait_that_fits_no_one_cause_is_refused_too(recognizer, faces, fault):
    assert all(recognizer.examine(FAULTS[fault](front)).problem for front, _ in faces[::2])


@pytest.mark.parametrize("fault", ["vignetted", "a Bayer mosaic", "denoised to wax", "blurred by 4.5 mm"])
def test_doubtful_portrait_is_not_enrolled_from(recognizer, faces, fault):
    assert all(flaw(recognizer.examine(FAULTS[fault](front))) for front, _ in faces[::2])


@pytest.mark.parametrize("hardship", HARDSHIPS)
def test_poor_light_and_cheap_cameras_are_borne(recognizer, faces, hardship):
    assert {recognizer.examine(HARDSHIPS[hardship](turned)).problem for _, turned in faces} == {None}


def test_close_mask_is_a_covering(recognizer, faces):
    seen = [recognizer.examine(masked(front, recognizer.examine(front).landmarks.pixels)) for front, _ in faces]
    assert {each.problem for each in seen} == {Problem.COVERED}


def test_dark_glasses_are_a_covering_or_borne_and_never_enrolled_from(recognizer, faces):
    worn = [in_dark_glasses(front, recognizer.examine(front).landmarks.pixels) for front, _ in faces]
    seen = [*filter(None, map(recognizer.examine, worn))]
    assert {each.problem for each in seen} - {None} == {Problem.COVERED}
    assert all("covered" in flaw(each) for each in seen)


@pytest.mark.parametrize("fault", ["focal length times 0.8", "focal length times 1.2", "range times 1.25"])
def test_wrong_scale_is_taken_out_so_that_members_get_in_and_strangers_do_not(recognizer, faces, fault):
    def span_mm(capture):
        return np.linalg.norm(recognizer.examine(capture).landmarks.points_mm[:, :2].std(axis=0))

    assert np.mean([span_mm(FAULTS[fault](front)) / span_mm(front) for front, _ in faces]) == pytest.approx(1, abs=0.1)
    seen = [[recognizer.examine(FAULTS[fault](capture)) for capture in person] for person in faces]
    admitted = []
    for front, _ in seen:
        gallery = recognizer.gallery()
        gallery.enrol("member", [front.template])
        admitted.append([decide(gallery, visit[::-1], DEFAULT_FALSE_ACCEPT_RATE).accepted for visit in seen])
    assert np.array_equal(admitted, np.eye(len(faces)))


def test_crop_keeps_the_camera_as_it_was_given(recognizer, faces):
    capture = FAULTS["focal length times 1.3"](faces[0][0])
    assert recognizer.examine(capture).crop.camera.fx == capture.camera.fx


def test_bundle_trained_without_the_network_borrows_the_shipped_one(faces):
    files = {name: file for name, file in Bundle.load(shipped.MODELS).files.items() if name != SOUNDNESS_FILE}
    seen = Recognizer(Bundle(files)).examine(FAULTS["upside down"](faces[0][0]))
    assert flaw(seen) == "the portrait shows no face where the range image has one"
