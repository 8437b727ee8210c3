from dataclasses import replace

import cv2
import numpy as np

from device.recognition.faces import template_of
from pipeline.captures.files import read_capture
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, decide
from pipeline.matching.enrolment import flaw

PEOPLE = "p01", "p02", "p11", "p14", "p16"


def dotted(capture):
    hit = np.random.default_rng(0).random(capture.portrait.shape) < 0.04
    dots = cv2.GaussianBlur(hit.astype(np.float32), (0, 0), 0.6) / 0.44
    return replace(capture, portrait=(capture.portrait * (0.5 + dots)).clip(0, 65535).astype(np.uint16))


def test_dots_are_removed_so_that_most_members_get_in_and_nobody_as_another(recognizer, test_data):
    def capture(person, expression):
        return read_capture(test_data / "kinect-faces" / person / f"pose4-expr{expression}")

    gallery = recognizer.gallery()
    for person in PEOPLE:
        gallery.enrol(person, [recognizer.examine(capture(person, 0)).template])
    seen = {person: recognizer.examine(dotted(capture(person, 1))) for person in PEOPLE}
    verdicts = {person: decide(gallery, [seen[person]], DEFAULT_FALSE_ACCEPT_RATE) for person in PEOPLE}
    admitted = {person: verdict.person for person, verdict in verdicts.items() if verdict.accepted}
    assert len(admitted) >= 3 and all(person == taken_for for person, taken_for in admitted.items())


def test_portrait_with_dots_is_not_enrolled_from_even_if_it_is_stored(recognizer, test_data):
    seen = recognizer.examine(dotted(read_capture(test_data / "kinect-faces" / "p02" / "pose4-expr0")))
    assert seen.problem is None and "dots" in flaw(seen)
    assert template_of(recognizer, seen.crop) is None
