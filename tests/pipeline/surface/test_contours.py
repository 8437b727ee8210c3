import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import procrustes as library_procrustes
from scipy.spatial.transform import Rotation

from pipeline.surface.curves import curvature, ellipse, procrustes, profile_curvature
from pipeline.surface.isogeodesics import Fan
from tests.pipeline.test_geodesics import COLUMNS, PIXEL_MM, ROWS, exact_distances, simulated_face

CENTRE_PX = np.array([47.3, 48.6])
X_MM, Y_MM = (COLUMNS - CENTRE_PX[0]) * PIXEL_MM, (ROWS - CENTRE_PX[1]) * PIXEL_MM
DISTANCES_MM = np.array([15.0, 30.0, 45.0])


def contours_on(range_mm):
    return Fan(range_mm, PIXEL_MM, CENTRE_PX, 60).contours_mm(DISTANCES_MM, 60)


@given(st.floats(-0.8, 0.8), st.floats(-0.8, 0.8))
def test_contours_on_a_tilted_plane_are_evenly_sampled_circles(across, down):
    curves = contours_on(across * X_MM + down * Y_MM)
    assert np.linalg.norm(curves, axis=2) / DISTANCES_MM[:, None] == pytest.approx(1, abs=0.005)
    assert curvature(curves) * DISTANCES_MM[:, None] == pytest.approx(1, abs=0.06)
    assert procrustes(ellipse(1, 1, 60), curves).residual.max() < 1e-5


def test_contours_start_at_the_top_and_run_anticlockwise():
    assert contours_on(0 * X_MM)[0, [0, 15]] == pytest.approx(np.array([[0, -15, 0], [-15, 0, 0]]), abs=0.01)


@pytest.mark.parametrize("radius_mm", [50, 80])
def test_contours_on_a_sphere_are_circles_of_latitude(radius_mm):
    curves = contours_on(-np.sqrt(np.maximum(radius_mm**2 - X_MM**2 - Y_MM**2, 0)))
    angles = DISTANCES_MM / radius_mm
    assert np.linalg.norm(curves, axis=2).T / (2 * radius_mm * np.sin(angles / 2)) == pytest.approx(1, abs=0.002)
    assert curvature(curves).T * radius_mm * np.sin(angles) == pytest.approx(1, abs=0.03)
    assert procrustes(ellipse(1, 1, 60), curves).scale == pytest.approx(radius_mm * np.sin(angles), rel=0.002)


def test_contours_on_a_cylinder_unroll_into_circles():
    x_mm, y_mm, _ = contours_on(-np.sqrt(np.maximum(40**2 - X_MM**2, 0))).transpose(2, 0, 1)
    assert np.hypot(40 * np.arcsin(x_mm / 40), y_mm) / DISTANCES_MM[:, None] == pytest.approx(1, abs=0.01)


def assert_distances_are_exact(range_mm, points_px, reach_mm, within):
    fan = Fan(range_mm, PIXEL_MM, points_px[0], reach_mm)
    found_mm = [fan.distance_mm(point) for point in points_px[1:]]
    assert found_mm == pytest.approx(exact_distances(range_mm, points_px)[0, 1:], rel=within)


def test_distances_on_a_saddle_agree_with_the_exact_algorithm():
    assert_distances_are_exact((X_MM**2 - Y_MM**2) / 70, np.array([[42, 45], [70, 55], [40, 15], [20, 66]]), 60, 0.01)


def test_distances_from_a_nose_agree_with_the_exact_algorithm(test_data):
    range_mm, points_px = simulated_face(np.load(test_data / "head-model" / "ict_facekit_light.npz"), 0)
    assert_distances_are_exact(range_mm, points_px[[5, 0, 1, 9]], 84, 0.025)


def test_a_contour_of_no_size_or_beyond_the_reach_is_still_finite():
    curves = Fan(0 * X_MM, PIXEL_MM, CENTRE_PX, 20).contours_mm(np.array([0.0, 500.0]), 60)
    assert np.linalg.norm(curves, axis=2).max(axis=1) == pytest.approx([0, 20], abs=0.01)
    assert all(np.isfinite(part).all() for part in (curvature(curves), *procrustes(ellipse(1, 1, 60), curves)))


@given(st.integers(0, 10_000), st.sampled_from([(1, 1), (1, 0.5), (0.5, 1)]))
def test_procrustes_fit_is_that_of_scipy(seed, axes):
    random, figure = np.random.default_rng(seed), ellipse(*axes, 60)
    bent = np.column_stack([ellipse(20, 14, 60), np.zeros(60)]) + random.normal(0, 2, (60, 3))
    curve = Rotation.random(rng=random).apply(bent) + random.normal(0, 50, 3)
    standard, fitted, disparity = library_procrustes(curve, np.column_stack([figure, np.zeros(60)]))
    size = np.linalg.norm(curve - curve.mean(axis=0))
    fit = procrustes(figure, curve)
    assert fit.residual == pytest.approx(disparity)
    assert fit.gaps == pytest.approx(np.linalg.norm(standard - fitted, axis=1) * size)
    assert fit.scale == pytest.approx(np.linalg.norm(fitted) * size / np.linalg.norm(figure))


def test_profile_of_a_round_hollow_has_its_curvature_and_a_slope_has_none():
    along = np.linspace(-20, 25, 10)
    assert profile_curvature(-np.sqrt(40**2 - along**2), 5) == pytest.approx(1 / 40, rel=0.01)
    assert profile_curvature(2 * along, 5) == pytest.approx(0)
