import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.camera import Orthographic, Pinhole
from pipeline.captures.capture import Capture
from pipeline.frontal import INNER_FACE, PIXEL_MM, X_MM, Y_MM, FrontalFace
from pipeline.gabor import ORIENTATIONS, WAVELENGTHS_MM, JetField
from pipeline.registration import Pose, register
from pipeline.resampling import despike, fill_holes, resample_range
from pipeline.simulation.atlas import Tile
from pipeline.simulation.fields import noise
from pipeline.simulation.mesh import rasterise, sheet

CAMERA = Pinhole(fx=400, fy=380, cx=70, cy=90)


@given(x=st.floats(0, 200), y=st.floats(0, 200), zoom=st.floats(0.2, 4), scanner=st.booleans())
def test_resampled_camera_sees_a_point_where_the_resized_image_has_it(x, y, zoom, scanner):
    camera = Orthographic(pixel_mm=0.5, cx=10, cy=20) if scanner else CAMERA
    point_mm = camera.unproject(np.array(x), np.array(y), np.array(600.0))
    assert camera.resampled(zoom, zoom).project(point_mm) == pytest.approx((np.array([x, y]) + 0.5) * zoom - 0.5)


def test_registration_recovers_a_known_pose_despite_spikes_and_holes():
    rng, mean = np.random.default_rng(0), Bundle.load(shipped.MODELS).mean_face
    true = Pose(cv2.Rodrigues(np.radians([8.0, -20, 5]))[0], np.array([15.0, -10, 600]))
    surface = sheet(true.to_camera(np.dstack([X_MM, Y_MM, mean.range_mm])), Tile.ROOM)
    range_mm = rasterise([surface], CAMERA, 170, 180)[0]
    chance = rng.random(range_mm.shape)
    range_mm = np.select([chance < 0.03, chance < 0.05], [0, range_mm + 40], range_mm)
    capture = Capture(name="mean", range_mm=range_mm, portrait=np.zeros(range_mm.shape, np.uint8), camera=CAMERA)
    rough = Pose(true.rotation @ cv2.Rodrigues(np.radians([6.0, 6, -5]))[0], true.origin_mm + np.array([5, -5, 5]))
    pose, face = register(capture, rough, mean)
    assert np.degrees(np.linalg.norm(cv2.Rodrigues(pose.rotation.T @ true.rotation)[0])) < 1
    assert pose.origin_mm == pytest.approx(true.origin_mm, abs=0.7)
    assert np.abs(face.relief_mm[INNER_FACE]).mean() < 0.4


def test_flat_face_seen_from_one_side_is_not_taken_to_be_turned_further():
    mean = Bundle.load(shipped.MODELS).mean_face
    true = Pose(cv2.Rodrigues(np.radians([0.0, 45, 0]))[0], np.array([0.0, 0, 600]))
    surface = sheet(true.to_camera(np.dstack([X_MM, Y_MM, 0.8 * mean.range_mm]))[:, 40:], Tile.ROOM)
    range_mm = rasterise([surface], CAMERA, 170, 180)[0]
    capture = Capture(name="flat", range_mm=range_mm, portrait=np.zeros(range_mm.shape, np.uint8), camera=CAMERA)
    pose, _ = register(capture, true, mean)
    assert np.degrees(abs(cv2.Rodrigues(pose.rotation.T @ true.rotation)[0][1, 0])) < 2


def test_networks_see_the_same_portrait_under_a_side_light_and_another_gamma():
    def seen(portrait):
        flat = np.zeros_like(X_MM)
        face = FrontalFace(range_mm=flat, relief_mm=flat, measured=flat + 1, portrait=portrait, light=1, noise_mm=0)
        return face.planes[2][INNER_FACE].astype(float)

    skin = np.exp(0.2 * noise(np.random.default_rng(0), X_MM.shape, 4))
    assert np.abs(seen(skin**2 * np.exp(X_MM / 120)) - seen(skin)).mean() < 0.2 * seen(skin).std()


def test_spike_is_removed_and_a_slope_is_kept():
    slope_mm = (500 + 3 * np.mgrid[:9, :9][1]).astype(np.float32)
    spiked_mm = slope_mm.copy()
    spiked_mm[4, 4] -= 50
    slope_mm[4, 4] = 0
    assert np.array_equal(despike(spiked_mm)[0], slope_mm)


@pytest.mark.parametrize("zoom", [0.3, 1.7])
def test_hole_does_not_bend_the_wall_around_it(zoom):
    wall_mm = np.full((40, 40), 800, np.float32)
    wall_mm[11:22, 13:19] = 0
    assert set(resample_range(wall_mm, zoom, zoom).round(1).ravel()) == {0, 800}
    assert fill_holes(wall_mm, np.float32(wall_mm > 0)) == pytest.approx(np.full((40, 40), 800), abs=0.1)


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (2, 3), (4, 6)])
def test_wave_excites_its_own_kernel_at_half_its_amplitude(scale, orientation):
    y_mm, x_mm = np.mgrid[-30:31, -30:31] * PIXEL_MM
    angle = orientation * np.pi / 8
    wave = 7 + np.cos(2 * np.pi * (x_mm * np.cos(angle) + y_mm * np.sin(angle)) / WAVELENGTHS_MM[scale])
    jet = JetField(wave).at(np.array([30, 30]))
    assert np.abs(jet).argmax() == scale * ORIENTATIONS + orientation
    assert jet[scale * ORIENTATIONS + orientation] == pytest.approx(0.5, abs=0.01)
