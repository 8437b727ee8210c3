import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.surface.barycentric import COEFFICIENTS, decompose, vertices

# The dissertation's Table 3.11: the centre, and then the ring in order.
PRINTED = [
    [1 / 4, 1 / 8, 1 / 8, 1 / 8, 1 / 8, 1 / 8, 1 / 8],
    [0, 1 / 8, 1 / 8, 1 / 8, -1 / 8, -1 / 8, -1 / 8],
    [0, -1 / 8, -1 / 8, 1 / 8, 1 / 8, 1 / 8, -1 / 8],
    [0, 1 / 8, -1 / 8, -1 / 8, -1 / 8, 1 / 8, 1 / 8],
    [1 / 4, -1 / 8, -1 / 8, 1 / 8, -1 / 8, -1 / 8, 1 / 8],
    [1 / 4, 1 / 8, -1 / 8, -1 / 8, 1 / 8, -1 / 8, -1 / 8],
    [1 / 4, -1 / 8, 1 / 8, -1 / 8, -1 / 8, 1 / 8, -1 / 8],
    [0, 1 / 8, -1 / 8, 1 / 8, -1 / 8, 1 / 8, -1 / 8],
]
# With a side of 32, the finest edges are 1 long.
X, Y = vertices(32).astype(float).transpose(2, 0, 1)
IN_HEXAGON = np.max([X * np.sin(turn) + Y * np.cos(turn) for turn in np.radians(range(0, 360, 60))], axis=0) < 27.72


def at_centre(level):
    return level[:, level.shape[1] // 2]


def test_mesh_and_levels_have_the_printed_counts():
    assert np.count_nonzero(IN_HEXAGON) == 3169
    assert [level.shape for level in decompose(X)] == [(8, 721), (8, 169), (8, 37), (8, 7), (8, 1)]
    assert list(COEFFICIENTS) == [8 * 721, 8 * 169, 8 * 37, 8 * 7, 8]


def test_a_spike_at_each_vertex_of_a_ring_gives_the_printed_filters():
    spots = [0, *np.exp(1j * np.radians(range(0, 360, 60)))]
    responses = [at_centre(decompose(1.0 * (np.abs(X + 1j * Y - spot) < 0.01))[0]) for spot in spots]
    assert np.transpose(responses).tolist() == PRINTED


def test_nothing_outside_the_hexagon_counts():
    assert all(np.isfinite(level).all() for level in decompose(np.where(IN_HEXAGON, X, np.nan)))


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(-50, 50))
def test_a_plane_has_a_slope_that_doubles_with_each_level_and_no_bend(across, down, height):
    # Three neighbours on one side, less the three opposite: 4 / 8 of the slope towards the middle one.
    slopes = [(across * np.cos(turn) + down * np.sin(turn)) / 2 for turn in np.radians([60, 180, 300])]
    for number, level in enumerate(decompose(across * X + down * Y + height)):
        assert at_centre(level)[0] == pytest.approx(height, abs=1e-3)
        assert np.abs(level[1:4].T - np.multiply(slopes, 2**number)).max() < 1e-3
        assert np.abs(level[4:]).max() < 1e-3


def test_a_bowl_bends_alike_in_three_directions_and_a_saddle_does_not():
    for number, (bowl, saddle) in enumerate(zip(decompose(X**2 + Y**2), decompose(X**2 - Y**2), strict=True)):
        assert np.abs(bowl[4:7].T / 4**number - [-1 / 4, -1 / 4, -1 / 4]).max() < 1e-3
        assert np.abs(saddle[4:7].T / 4**number - [-1 / 4, 1 / 2, -1 / 4]).max() < 1e-3
