"""A sensor that is turned, in another unit, speckled, or too near."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from device.demo.cast import SAMPLES
from device.sensors.blind_zone import BlindZone
from device.sensors.choice import open_sensor
from device.sensors.lease import watch
from device.site.settings import SensorSettings
from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.files import read_capture, write_capture
from pipeline.mounting import mounting_fault
from pipeline.wall import measure_wall

ADA = read_capture(SAMPLES / "sample-a" / "00")
WALL = Capture(
    name="",
    range_mm=np.full((240, 320), 800, np.float32),
    portrait=np.random.default_rng(0).normal(100, 10, (240, 320)).astype(np.uint8),
    camera=Pinhole(fx=365, fy=365, cx=160, cy=120),
)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_picture_is_told_and_that_rotate_mends_it(site, bundled, degrees):
    mounted = ADA.turned(-degrees)
    assert f"`rotate: {degrees}`" in mounting_fault(bundled.recognizer, mounted)
    with closing(open_sensor(site, SensorSettings(rotate=degrees))) as sensor:
        write_capture(site.spool_folder / "a", mounted)
        np.testing.assert_array_equal(next(watch(sensor, 1)).content.portrait, ADA.portrait)
    write_capture(site.root / "b", mounted)
    with (site.root / "b.camera.yaml").open("a") as camera:
        camera.write(f"rotate: {degrees}\n")
    np.testing.assert_array_equal(read_capture(site.root / "b").portrait, ADA.portrait)


@pytest.mark.parametrize("unit_mm", [0.25, 0.1, 10])
def test_a_wrong_unit_is_named_with_the_one_that_gives_a_face(bundled, unit_mm):
    told = mounting_fault(bundled.recognizer, replace(ADA, range_mm=ADA.range_mm / np.float32(unit_mm)))
    assert "range_unit_mm" in told and f"with {unit_mm:g} times" in told


def test_an_empty_room_is_no_fault_of_the_sensor(bundled):
    assert mounting_fault(bundled.recognizer, WALL) is None


def test_a_projectors_dots_are_told_from_noise():
    dots = np.random.default_rng(1).random(WALL.portrait.shape) < 0.05
    dotted = replace(WALL, portrait=np.where(dots, 200, WALL.portrait).astype(np.uint8))
    assert measure_wall(WALL).speckled < 0.01 < measure_wall(dotted).speckled


def test_someone_who_blanks_the_view_is_in_the_blind_zone_and_a_view_that_was_always_blank_is_not():
    zone, blank = BlindZone(), replace(WALL, range_mm=np.zeros_like(WALL.range_mm))
    seen = [zone.is_entered(capture, now_s) for now_s, capture in [(0, blank), (1, WALL), (2, blank), (60, blank)]]
    assert seen == [False, False, True, False]
