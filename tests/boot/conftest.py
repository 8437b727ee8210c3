import os
import shutil
import subprocess

import pytest

from tests.boot import debian
from tests.boot.kiosk import Kiosk
from tests.boot.manual import CHECKOUT
from tests.conftest import TEST_DATA
from tests.end_to_end.rig import SAMPLES, sample

LAST_RELEASE = "d44bcd1"


@pytest.fixture(scope="session")
def visitors(tmp_path_factory):
    """A folder of captures for each time that someone stands at the gate, and the portrait model if there is one."""
    folder = tmp_path_factory.mktemp("visitors")
    source = TEST_DATA / "kinect-faces"
    if source.is_dir():
        poses = {"ada-enrols": ("p01", 4), "ada": ("p01", 3), "stranger": ("p02", 3), "ben-enrols": ("p05", 4)}
        stems = {name: [source / who / f"pose{pose}-expr{n}" for n in range(6)] for name, (who, pose) in poses.items()}
        shutil.copy(TEST_DATA / "networks" / "face_recognition_sface_2021dec_int8bq.onnx", folder / "sface.onnx")
    else:
        source, later = SAMPLES, (3, 4, 5)
        stems = {"ada-enrols": sample("a"), "ada": sample("a", later), "stranger": sample("d", later)}
        stems["ben-enrols"] = sample("b")
    shutil.copy(source / "camera.yaml", folder)
    for name, each in stems.items():
        (folder / name).mkdir()
        for file in (file for stem in each for file in stem.parent.glob(f"{stem.name}.*")):
            shutil.copy(file, folder / name)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def checkouts(tmp_path_factory):
    release = tmp_path_factory.mktemp("release")
    archive = subprocess.check_output(["git", "archive", LAST_RELEASE], cwd=CHECKOUT)
    subprocess.run(["tar", "--extract"], input=archive, cwd=release, check=True)
    return {"checkout": CHECKOUT, "release": release}


@pytest.fixture(scope="session")
def boot(checkouts, visitors):
    if not (os.geteuid() == 0 and all(map(shutil.which, ["systemd-nspawn", "mmdebstrap", "micromamba"]))):
        pytest.fail("booting needs root, micromamba, and the packages systemd-container and mmdebstrap", pytrace=False)
    with debian.locked_cache():
        root = debian.system()
        wheels = debian.wheels(root, checkouts, {"checkout": debian.PYTHON, "release": "/usr/bin/python3"})
        yield lambda: debian.booted(root, checkouts | {"wheels": wheels, "visitors": visitors})


@pytest.fixture(scope="module")
def kiosk(boot, checkouts):
    """Each file of tests is one machine's story, told in order."""
    with boot() as system:
        yield Kiosk(system, checkouts)


@pytest.fixture(autouse=True)
def journal(kiosk):
    """Shown if the test fails."""
    yield
    print(kiosk.run("journalctl --cursor-file /run/told --no-hostname | grep -v sudo | tail -80"))
