import numpy as np
import pytest

from pipeline.errors import BadInput
from pipeline.sighting import NOSE_TIP
from pipeline.simulation.head_model import load_head_model
from pipeline.simulation.sensor import Sensor, random_sensor
from pipeline.simulation.studio import Sitting, random_sitting


def test_same_seed_gives_the_same_capture(studio):
    def capture(seed):
        rng = np.random.default_rng(seed)
        return studio.shoot(rng, studio.population.person(rng), random_sensor(rng), random_sitting(rng)).capture

    assert np.array_equal(capture(1).range_mm, capture(1).range_mm)
    assert np.array_equal(capture(1).portrait, capture(1).portrait)
    assert not np.array_equal(capture(1).portrait, capture(2).portrait)


@pytest.mark.parametrize("orthographic", [False, True])
def test_perfect_sensor_measures_the_nose_where_it_is(studio, orthographic):
    rng = np.random.default_rng(0)
    sensor = Sensor(pixel_mm=1, orthographic=orthographic, off_axis=0.2)
    shot = studio.shoot(rng, studio.population.person(rng), sensor, Sitting(turn_degrees=(5, 10, 0)))
    x, y = np.rint(shot.landmarks_px[NOSE_TIP]).astype(int)
    assert shot.capture.range_mm[y, x] == pytest.approx(shot.landmarks_mm[NOSE_TIP, 2], abs=0.6)


def test_upstream_folder_gives_the_same_head_as_the_packed_model(studio, test_data):
    packed, upstream = studio.population.head, load_head_model(test_data / "head-model" / "upstream-sample")
    face = slice(9409)  # upstream's vertices of the face
    assert np.allclose(upstream.mean_mm[face], packed.mean_mm[face], atol=0.01)
    assert np.allclose(upstream.identities[0, face], packed.identities[0, face], atol=0.02)
    assert np.allclose(upstream.expressions["jawOpen"][face], packed.expressions["jawOpen"][face], atol=0.05)


def test_folder_that_is_no_head_model_is_named(tmp_path):
    with pytest.raises(BadInput, match="not the ICT-FaceKit head model"):
        load_head_model(tmp_path)
