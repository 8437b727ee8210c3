from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pipeline.arrays import unit
from pipeline.channels.topographic.edges import edges
from pipeline.channels.topographic.point_sets import BADDELEY, compared_part, for_hausdorff
from pipeline.channels.topographic.salient import salient_points
from pipeline.channels.topographic.schemes import TOPOGRAPHIC, sketch_map, sketch_points
from pipeline.channels.topographic.sketch import Landform, sketch
from pipeline.frontal import INNER_FACE, PIXEL_MM, X_MM, Y_MM
from pipeline.matching.gallery import Gallery
from pipeline.matching.refit import measure
from pipeline.template import Template, pool
from tests.pipeline.matching.faces import LIMITS

RADIUS_MM = np.hypot(X_MM, Y_MM)
# Range grows away from the viewer, so this is a ball of radius 120 mm seen from outside.
BALL = -np.sqrt(120**2 - RADIUS_MM**2)
WHERE_MM = np.column_stack([compared_part(X_MM), compared_part(Y_MM)])


def turned(degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return X_MM * cosine + Y_MM * sine, Y_MM * cosine - X_MM * sine


@given(across=st.integers(-10, 10), down=st.integers(-10, 10))
def test_plane_has_no_features_however_it_is_tilted(across, down):
    plane = across / 10 * X_MM + down / 10 * Y_MM
    for detect in edges, salient_points, sketch:
        assert not detect(plane)[RADIUS_MM < 40].any()


@pytest.mark.parametrize(("surface", "form"), [(BALL, Landform.PEAK), (-BALL, Landform.PIT)])
def test_sphere_has_one_summit_and_is_slope_elsewhere(surface, form):
    forms = sketch(surface)
    assert set(forms[RADIUS_MM < 4]) == {form}
    assert set(forms[(RADIUS_MM > 7) & INNER_FACE]) == {Landform.FLAT}


@given(degrees=st.integers(0, 179), sign=st.sampled_from([1, -1]))
def test_cylinder_has_a_ridge_or_ravine_along_its_axis(degrees, sign):
    off_axis, _ = turned(degrees)
    forms = sketch(-sign * np.sqrt(120**2 - off_axis**2))
    assert set(forms[(abs(off_axis) < 4) & INNER_FACE]) == {Landform.RIDGE if sign > 0 else Landform.RAVINE}
    assert set(forms[(abs(off_axis) > 5) & INNER_FACE]) == {Landform.FLAT}


@given(degrees=st.integers(0, 179))
def test_saddle_is_a_saddle_at_its_centre_and_a_ridge_where_it_bends_most(degrees):
    u, v = turned(degrees)
    forms = sketch(u**2 / 60 - v**2 / 120)
    assert set(forms[RADIUS_MM < 4]) == {Landform.SADDLE}
    assert set(forms[(abs(u) < 4) & (abs(v) > 5) & INNER_FACE]) == {Landform.RIDGE}


def test_edge_of_a_gaussian_hill_is_the_circle_of_its_spread():
    """Smoothing by 4.5 mm makes a spread of 20 mm one of 20.5, and a Gaussian is steepest at its spread."""
    found = RADIUS_MM[edges(-30 * np.exp(-(RADIUS_MM**2) / 2 / 20**2))]
    assert abs(found - 20.5).max() < PIXEL_MM
    assert len(found) > 0.85 * 2 * np.pi * 20.5 / PIXEL_MM


def test_salient_points_lie_round_a_bump_and_move_with_it():
    bump = -5 * np.exp(-(RADIUS_MM**2) / 2 / 4**2)
    found = salient_points(bump)
    assert found.any()
    assert RADIUS_MM[found].max() < 25
    assert (salient_points(np.roll(bump, (7, -4), (0, 1))) == np.roll(found, (7, -4), (0, 1))).all()


def scattered(seed):
    return (np.random.default_rng(seed).random(INNER_FACE.shape) < 0.02) & INNER_FACE


def distances_mm(points):
    return np.minimum(cdist(WHERE_MM, np.column_stack([X_MM[points], Y_MM[points]])).min(axis=1), 6)


@given(seeds=st.tuples(st.integers(0, 5), st.integers(0, 5)))
def test_baddeleys_distance_is_that_of_its_formula(seeds):
    first, second = map(scattered, seeds)
    expected_mm = np.mean((distances_mm(first) - distances_mm(second)) ** 6) ** (1 / 6)
    likeness = BADDELEY.likeness(unit(for_hausdorff(first))[None], unit(for_hausdorff(second)))
    assert 6 * (1 - likeness) == pytest.approx([expected_mm], abs=1e-4)


def test_pooled_point_sets_have_their_mean_distance_map_and_a_worthless_one_is_like_nothing():
    def pooled(quality):
        maps = (unit(for_hausdorff(scattered(seed))) for seed in (1, 2))
        return pool([Template(embeddings={"set": each}, quality={"set": quality}) for each in maps]).embeddings["set"]

    mean = np.append((distances_mm(scattered(1)) + distances_mm(scattered(2))) / 2, 6)
    assert BADDELEY.likeness(np.stack([pooled(1), pooled(0)]), unit(mean)) == pytest.approx([1, 0], abs=0.02)
    assert not BADDELEY.likeness(np.stack([pooled(1), pooled(0)]), pooled(0)).any()


def hills(person, noise_seed=0):
    phases = np.random.default_rng(person).uniform(0, 7, (12, 2))
    waves = sum(np.sin(turned(15 * n)[0] / (5 + a) + b) for n, (a, b) in enumerate(phases))
    return waves + np.random.default_rng(noise_seed).normal(0, 0.3, X_MM.shape)


def test_cosines_of_sketches_are_pearsons_correlation_and_the_share_of_points_that_agree():
    first, second = (compared_part(sketch(hills(person))) for person in (1, 2))
    assert unit(sketch_map(hills(1))) @ unit(sketch_map(hills(2))) == pytest.approx(
        np.corrcoef(first, second)[0, 1], abs=1e-5
    )
    agreeing = np.count_nonzero((first == second) & (first > 0))
    assert unit(1.0 * sketch_points(hills(1))) @ unit(1.0 * sketch_points(hills(2))) == pytest.approx(
        agreeing / np.sqrt(np.count_nonzero(first) * np.count_nonzero(second))
    )


@pytest.mark.parametrize("channel", TOPOGRAPHIC, ids=lambda channel: channel.name)
def test_channel_is_calibrated_enrolled_and_matched_like_any_other(channel):
    def template(person, capture):
        frontal = SimpleNamespace(range_mm=hills(person, 10 * person + capture), measured=np.ones_like(X_MM))
        features, quality = channel.extractor(None)(SimpleNamespace(frontal=frontal))
        return Template(embeddings={channel.name: channel.embedder(None)(features)}, quality={channel.name: quality})

    people = {str(person): [template(person, capture) for capture in range(3)] for person in range(6)}
    gallery = Gallery([channel.name], measure([people]), LIMITS)
    for person, templates in people.items():
        gallery.enrol(person, templates[:2])
    assert [gallery.compare(template(person, 5)).fused.argmax() for person in range(6)] == list(range(6))
    assert gallery.between(template(0, 5), template(0, 6)) > gallery.between(template(0, 5), template(1, 6))
