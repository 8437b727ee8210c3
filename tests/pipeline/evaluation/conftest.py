import numpy as np
import pytest

from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture

CAMERA = Pinhole(fx=400, fy=400, cx=79.5, cy=79.5)


@pytest.fixture
def ball():
    """A ball of 80 mm radius with its centre 880 mm away, so about 2 mm a pixel. Its portrait is a ramp."""
    x, y = np.meshgrid(np.arange(160), np.arange(160))
    rays = CAMERA.unproject(x, y, np.ones(x.shape))
    length = (rays**2).sum(axis=-1)
    reach = 880**2 - length * (880**2 - 80**2)
    range_mm = np.where(reach > 0, (880 - np.sqrt(np.abs(reach))) / length, 0).astype(np.float32)
    portrait = np.tile(1000 + 10 * np.arange(320, dtype=np.uint16), (320, 1))
    return Capture(name="ball", range_mm=range_mm, portrait=portrait, camera=CAMERA)
