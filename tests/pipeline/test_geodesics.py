import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygeodesic.geodesic import PyGeodesicAlgorithmExact

from pipeline.geodesics import geodesic_distances

SIZE = 96
PIXEL_MM = 1.5
PAIRS = np.triu_indices(11, 1)
ROWS, COLUMNS = np.indices((SIZE, SIZE))


def simulated_face(model, seed):
    """A height map of a random person with a mild expression, and the pixels of the 11 landmarks."""
    random = np.random.default_rng(seed)
    expression = random.uniform(0, 0.5, 55) * (random.random(55) < 0.1)
    vertices = model["mean"] + np.tensordot(random.normal(size=100), model["identity_basis"], 1)
    vertices += np.tensordot(expression, model["expression_basis"], 1)
    vertices -= vertices[model["landmarks11"]].mean(axis=0)
    pixels = vertices[:, :2] * [1, -1] / PIXEL_MM + SIZE / 2
    depth = 100 - vertices[:, 2]
    range_mm = np.full((SIZE, SIZE), 160, np.float32)
    for corners in model["triangles"][np.argsort(-depth[model["triangles"]].mean(axis=1))]:
        if depth[corners[0]] < 160:
            cv2.fillConvexPoly(range_mm, np.rint(pixels[corners]).astype(np.int32), float(depth[corners].mean()))
    return cv2.GaussianBlur(range_mm, (0, 0), 1), np.rint(pixels[model["landmarks11"]]).astype(int)


def exact_distances(range_mm, points):
    vertices = np.column_stack([COLUMNS.ravel() * PIXEL_MM, ROWS.ravel() * PIXEL_MM, range_mm.ravel()])
    corner = (ROWS * SIZE + COLUMNS)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([corner + np.array([0, 1, SIZE]), corner + np.array([1, SIZE + 1, SIZE])])
    oracle = PyGeodesicAlgorithmExact(vertices, triangles)
    indexes = points[:, 1] * SIZE + points[:, 0]
    return np.array([oracle.geodesicDistances(np.array([index]), indexes)[0] for index in indexes])


def test_geodesics_on_faces_agree_with_the_exact_algorithm(test_data):
    model = dict(np.load(test_data / "head-model" / "ict_facekit_light.npz"))
    for seed in range(2):
        range_mm, points = simulated_face(model, seed)
        ratios = geodesic_distances(range_mm, PIXEL_MM, points)[PAIRS] / exact_distances(range_mm, points)[PAIRS]
        assert np.abs(ratios - 1).mean() < 0.01
        assert np.abs(ratios - 1).max() < 0.025


@pytest.mark.parametrize("radius_mm", [50, 70, 120])
def test_geodesic_on_a_sphere_follows_the_great_circle(radius_mm):
    def bulge_mm(x_mm, y_mm):
        return np.sqrt(np.maximum(radius_mm**2 - x_mm**2 - y_mm**2, 0))

    range_mm = 500 - bulge_mm((COLUMNS - 48) * PIXEL_MM, (ROWS - 48) * PIXEL_MM)
    points_mm = np.random.default_rng(0).uniform(-1, 1, (11, 2)) * min(0.62 * radius_mm, 68)
    normals = np.column_stack([points_mm, bulge_mm(*points_mm.T)]) / radius_mm
    great_circles_mm = radius_mm * np.arccos((normals @ normals.T)[PAIRS])
    measured = geodesic_distances(range_mm, PIXEL_MM, points_mm / PIXEL_MM + 48)
    assert measured[PAIRS] == pytest.approx(great_circles_mm, rel=0.005)


def test_geodesic_goes_round_a_peak_that_stands_in_its_way():
    range_mm = 500 - 60 * np.exp(-((COLUMNS - 48) ** 2 + (ROWS - 47) ** 2) / 72)
    points = np.array([[15, 48], [80, 48]])
    assert geodesic_distances(range_mm, PIXEL_MM, points) == pytest.approx(exact_distances(range_mm, points), rel=0.01)


coordinates = st.sampled_from([0.0, SIZE - 1.0]) | st.floats(0, SIZE - 1)
point_lists = st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=6)


@given(point_lists, st.floats(-1, 1), st.floats(-1, 1))
def test_geodesic_on_a_tilted_plane_is_the_straight_line(points, slope_x, slope_y):
    points = np.array([*points, points[0]])
    in_space_mm = np.column_stack([points, points @ [slope_x, slope_y]]) * PIXEL_MM
    measured = geodesic_distances((COLUMNS * slope_x + ROWS * slope_y) * PIXEL_MM, PIXEL_MM, points)
    assert measured == pytest.approx(np.linalg.norm(in_space_mm[:, None] - in_space_mm, axis=2), rel=0.005, abs=1e-6)


@given(point_lists, st.integers(0, 1000), st.sampled_from([1, 30, 1000]))
def test_distances_on_rough_ground_are_finite_symmetric_and_no_shorter_than_the_plan(points, seed, roughness_mm):
    points = np.array(points)
    range_mm = np.random.default_rng(seed).normal(500, roughness_mm, (SIZE, SIZE)).astype(np.float32)
    measured = geodesic_distances(range_mm, PIXEL_MM, points)
    assert np.isfinite(measured).all()
    assert (measured == measured.T).all()
    assert (measured >= np.linalg.norm(points[:, None] - points, axis=2) * PIXEL_MM - 1e-6).all()
