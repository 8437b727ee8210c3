import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.end_to_end.rig import Rig, sample


@contextmanager
def new_rig(forks=False):
    # pytest's own temporary folders are too deep for a socket's path.
    with tempfile.TemporaryDirectory() as folder, closing(Rig(Path(folder), forks)) as made:
        yield made


@pytest.fixture
def bare():
    """No site yet."""
    with new_rig(forks=True) as made:
        yield made


@pytest.fixture(scope="session")
def enrolled_site():
    with new_rig(forks=True) as made:
        made.run("init", "--portrait-model", "none")
        made.enrol("ada", sample("a"), "--card", 4711, "--name", "Ada [bold]O'Lace")
        made.enrol("ben", sample("b"))
        yield made.site


@pytest.fixture
def rig(bare, enrolled_site):
    """ada (sample-a, card 4711) and ben (sample-b) are enrolled."""
    shutil.copytree(enrolled_site, bare.site)
    return bare


@pytest.fixture
def sface(test_data):
    return test_data / "networks" / "face_recognition_sface_2021dec_int8bq.onnx"
