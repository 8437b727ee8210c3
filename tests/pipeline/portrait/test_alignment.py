import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.portrait.alignment import aligned_face

ARCFACE = np.array([[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]])


def pattern(x, y):
    return 0.5 + 0.15 * np.sin(x / 7) + 0.15 * np.cos(y / 5)


def photographed(scale, degrees=0.0):
    """The pattern, seen at another size and tilt, and where the five points then lie."""
    size = round(200 * scale)
    placing = cv2.getRotationMatrix2D((56, 56), degrees, scale)
    placing[:, 2] += size / 2 - 56
    rows, columns = np.indices((size, size))
    x, y = np.tensordot(cv2.invertAffineTransform(placing), [columns, rows, np.ones_like(rows)], 1)
    return pattern(x, y), ARCFACE @ placing[:, :2].T + placing[:, 2]


def eight_bits(image):
    return np.rint(image * 255).astype(np.uint8)


def upright():
    return aligned_face(eight_bits(pattern(*np.indices((112, 112))[::-1])), ARCFACE)


@given(st.floats(0.4, 6), st.floats(-40, 40))
def test_face_comes_out_the_same_at_any_size_and_tilt(scale, degrees):
    image, points = photographed(scale, degrees)
    assert np.abs(aligned_face(eight_bits(image), points) - upright()).mean() < 1


@pytest.mark.parametrize("white", [1000, 65535])
def test_linear_sixteen_bits_at_any_exposure_look_like_the_photograph(white):
    image, points = photographed(1)
    assert np.abs(aligned_face(np.rint(image**2.2 * white).astype(np.uint16), points) - upright()).mean() < 1


def test_dim_face_is_brightened_whatever_the_background_and_keeps_its_hue():
    image, points = photographed(1)
    portrait = np.full((200, 200, 3), 255, np.uint8)
    portrait[70:150, 70:130] = eight_bits(image[70:150, 70:130, None] * [0.4, 0.2, 0.1])
    red, green, blue = aligned_face(portrait, points)[40:100, 32:80].mean(axis=(0, 1))
    assert 100 < red < 140
    assert (red / green, green / blue) == pytest.approx((2, 2), rel=0.02)


def test_fine_stripes_on_a_large_face_do_not_alias():
    image, points = photographed(5.5)
    image[:, ::2] += 0.2
    image[:, 1::2] -= 0.2
    assert np.abs(aligned_face(eight_bits(image), points) - upright()).mean() < 5  # The stripes are 40 levels strong.


@given(st.lists(st.floats(-1e6, 1e6) | st.floats(0, 60) | st.just(np.nan), min_size=10, max_size=10))
def test_any_points_give_a_valid_picture_or_none(coordinates):
    face = aligned_face(eight_bits(photographed(0.3)[0]), np.reshape(coordinates, (5, 2)))
    assert face is None or (face.shape == (112, 112, 3) and face.min() >= 0 and face.max() <= 255)
