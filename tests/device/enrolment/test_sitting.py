import itertools
import shutil
from dataclasses import replace

import pytest

from device.admin.enrolment_session import take_sitting
from device.demo.tour import SAMPLES
from device.sensors.spool import Spool
from device.site.settings import Settings
from pipeline.captures.files import files_of
from pipeline.errors import BadInput


def sit(site, setup, captures):
    shutil.copy(SAMPLES / "camera.yaml", site.spool_folder)
    for capture in captures:
        for file in files_of(SAMPLES / "sample-a" / capture):
            shutil.copy(file, site.spool_folder)
    guidance = []
    clock = itertools.count(step=4).__next__
    return take_sitting(Spool(site.spool_folder), setup, guidance.append, lambda *_: None, clock), guidance


def test_a_scanners_one_capture_is_enough(site, bundled):
    sightings, guidance = sit(site, bundled, ["00"])
    assert len(sightings) == 1
    assert "Good capture 1" in guidance[-1]


def test_sitting_gives_up_on_a_silent_sensor(site, bundled):
    with pytest.raises(BadInput, match="60 s: the sensor gave no frames"):
        sit(site, bundled, [])


def test_sitting_says_why_no_capture_was_good(site, bundled):
    narrow = replace(bundled, settings=Settings(zone={"near_mm": 100, "far_mm": 150}))
    with pytest.raises(BadInput, match="come closer"):
        sit(site, narrow, ["00", "01"])
