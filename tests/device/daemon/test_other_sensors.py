"""A member who comes to another kind of sensor is recognised, or the gate says that it needs recalibrating."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.captures.camera import Orthographic
from tests.device.daemon.rehearsal import Rehearsal

CHANGES = {
    "infrared": lambda crop: replace(crop, portrait=crop.portrait[..., 0].astype(np.uint16)),
    "another lens": lambda crop: replace(crop, camera=crop.camera.resampled(1.3, 1.3)),
    "a scanner": lambda crop: replace(crop, camera=Orthographic(pixel_mm=1, cx=0, cy=0)),
}


def seen_by(sensor, sighting):
    return replace(sighting, crop=CHANGES[sensor](sighting.crop))


def alarms_after(enrolled, *sightings, claim=None):
    gate = Rehearsal(enrolled)
    for sighting in sightings:
        if claim:
            gate.claim(claim)
        gate.show(sighting)
        gate.wait()
    return gate.alarms


@pytest.mark.parametrize("sensor", CHANGES)
def test_mismatch_on_a_sensor_that_members_were_not_enrolled_on_is_told_once(enrolled, face, sensor, caplog):
    assert alarms_after(enrolled, *[seen_by(sensor, face("d"))] * 2) == ["needs_recalibrating"]
    assert "another kind: 2" in caplog.text


def test_nothing_is_told_of_an_accept_or_of_a_stranger_on_the_usual_sensor(enrolled, face):
    assert alarms_after(enrolled, seen_by("another lens", face("a")), face("d")) == []


def test_adding_a_capture_from_the_new_sensor_ends_the_doubt_for_that_person(enrolled, face):
    enrolled.enrol("ada", [seen_by("infrared", face("a"))])
    stranger = seen_by("infrared", face("d"))
    assert alarms_after(enrolled, stranger, claim="ada") == []
    assert alarms_after(enrolled, stranger, claim="ben") == ["needs_recalibrating"]
