import numpy as np
import pytest

from pipeline.frontal import COLUMNS, ROWS
from pipeline.inference import Network
from pipeline.progress import no_progress

torch = pytest.importorskip("torch", reason="needs the train extra")


def test_network_learns_its_lesson_and_the_same_way_each_time():
    from pipeline.training import objectives
    from pipeline.training.descent import teach
    from pipeline.training.networks import to_onnx

    live = np.arange(64) % 2 == 0
    planes = np.random.default_rng(0).integers(120, 136, (64, 2, ROWS, COLUMNS), np.uint8)
    planes[live, 0, 30:60, 20:76] -= 60

    def trained():
        torch.manual_seed(0)
        lesson = objectives.liveness(planes, live)
        teach({lesson: 3000}, no_progress)
        return to_onnx(lesson.network, planes=2)

    model = trained()
    assert [Network(model)(each)[0] > 0 for each in planes[:8]] == live[:8].tolist()
    assert model == trained()
