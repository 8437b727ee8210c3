import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest

from device.admin.enrolment_session import prompt_for, take_views
from device.demo.cast import SAMPLES
from device.sensors.sensor import Frame
from device.sensors.spool import Spool
from device.site.settings import Settings, Zone
from pipeline.captures.files import files_of, read_capture
from pipeline.errors import BadInput
from pipeline.sighting import Problem
from pipeline.simulation.sensor import CHEAP_DEPTH
from pipeline.simulation.studio import Sitting, Studio
from pipeline.template import View

# Nod and turn. A turn to the person's own left moves their nose to the image's right.
POSES = {"enrol_left": (0, -20), "enrol_right": (0, 20), "enrol_up": (-25, 0), "enrol_down": (20, 0)}


class Camera:
    """Gives two frames a second of whatever the person does about the screen's prompt."""

    trouble = None

    def __init__(self, pose_for):
        self.now_s, self.prompts, self._pose_for = 0.0, ["enrol_start"], pose_for

    def take(self, now_s):
        self.now_s += 0.5
        return Frame(content=self._pose_for(self.prompts[-1]), arrived_s=now_s)

    def show(self, _, prompt, progress):
        self.progress = progress
        if prompt != self.prompts[-1]:
            self.prompts.append(prompt)

    def session(self, setup):
        return take_views(self, setup, lambda _: None, self.show, lambda: self.now_s)


def scan(site, setup, captures):
    shutil.copy(SAMPLES / "camera.yaml", site.spool_folder)
    for capture in captures:
        for file in files_of(SAMPLES / "sample-a" / capture):
            shutil.copy(file, site.spool_folder)
    guidance = []
    clock = itertools.count(step=2).__next__
    return take_views(Spool(site.spool_folder), setup, guidance.append, lambda *_: None, clock), guidance


def test_person_who_follows_the_prompts_gives_each_view_in_turn_and_is_done(bundled, test_data):
    studio = Studio(test_data / "head-model" / "ict_facekit_light.npz", test_data / "skin-textures")
    rng = np.random.default_rng(0)
    person = replace(studio.population.person(rng), wears_glasses=False)

    def pose_for(prompt):
        return studio.shoot(rng, person, CHEAP_DEPTH, Sitting(turn_degrees=(*POSES.get(prompt, (0, 0)), 0))).capture

    camera = Camera(pose_for)
    sightings = camera.session(bundled)
    assert camera.prompts == ["enrol_start", *POSES] and camera.progress == (5, 5)
    assert {each.template.conditions.view for each in sightings} == set(View) and camera.now_s < 5
    # From the eyes' corners to the nose's tip, in the image.
    front, left, right, up, down = (
        each.landmarks.pixels[5] - each.landmarks.pixels[[0, 3]].mean(0) for each in sightings
    )
    assert left[0] > front[0] > right[0] and up[1] < front[1] < down[1]


def test_person_who_cannot_turn_their_head_is_enrolled_from_the_front(bundled, face, monkeypatch):
    still, capture = face("a"), read_capture(SAMPLES / "sample-a" / "00")
    monkeypatch.setattr(bundled.recognizer, "examine", lambda _: replace(still))
    camera = Camera(lambda _: capture)
    assert len(camera.session(bundled)) == 6
    assert camera.prompts == ["enrol_start", *POSES] and camera.now_s < 35


@pytest.mark.parametrize("captures", [["00"], ["03"], ["00", "01", "02", "03", "04"]])
def test_a_scanners_few_captures_are_enough_whichever_way_they_face(site, bundled, monkeypatch, captures):
    monkeypatch.setattr("device.sensors.spool.LONGEST_WAIT_S", 60)
    sightings, guidance = scan(site, bundled, captures)
    assert len(sightings) == len(captures) and "Not every view came" in guidance[-1]


def test_session_gives_up_on_a_silent_sensor(site, bundled):
    with pytest.raises(BadInput, match="60 s: the sensor gave no frames"):
        scan(site, bundled, [])


def test_session_says_why_no_capture_was_good(site, bundled):
    narrow = replace(bundled, settings=Settings(zone={"near_mm": 100, "far_mm": 150}))
    with pytest.raises(BadInput, match="come closer"):
        scan(site, narrow, ["00", "01"])


def test_screen_tells_the_person_what_stands_in_the_way(face):
    good = face("a", 0)
    sightings = {
        "enrol_start": None,
        "enrol_hold": good,
        "enrol_alone": replace(good, faces_in_view=2),
        "closer": replace(good, distance_mm=2000),
        "too_dark": replace(good, problem=Problem.TOO_DARK),
        "face_the_camera": face("c", 3),
    }
    assert [prompt_for(Zone(), sighting, View.FRONT) for sighting in sightings.values()] == list(sightings)
