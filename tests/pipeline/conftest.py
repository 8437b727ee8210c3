import pytest

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.recognizer import Recognizer
from pipeline.simulation.studio import Studio


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer(Bundle.load(shipped.MODELS))


@pytest.fixture(scope="session")
def studio(test_data):
    return Studio(test_data / "head-model" / "ict_facekit_light.npz", test_data / "skin-textures")
