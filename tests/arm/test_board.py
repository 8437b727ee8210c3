"""The wheel on an emulated ARM board, beside this x86 machine."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.arm.board import Board
from tests.end_to_end.rig import SAMPLES, Rig, sample

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    board = Board(tmp_path_factory.mktemp("board"))
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", board.folder, CHECKOUT], check=True)
    shutil.copy(CHECKOUT / "constraints.txt", board.folder)
    board.run("""
        test -e /opt/facegate/bin/pip || /opt/python/bin/python3.14 -m venv /opt/facegate
        pip uninstall --yes facegate
        pip install --no-compile --constraint constraints.txt facegate-*.whl
    """)
    return board


def compare(board, source, portrait_model, members, visits):
    """Enrols here, judges the visits on both processors, and returns who was let in."""
    folder = board.folder / source.name
    folder.mkdir()
    shutil.copytree(source, folder / "captures")
    with closing(Rig(folder)) as rig:
        rig.run("init", "--portrait-model", portrait_model)
        for person, stems in members.items():
            rig.enrol(person, stems)
        visits = json.dumps([[f"captures/{stem.relative_to(source)}" for stem in visit] for visit in visits])
        arguments = [Path(shutil.copy(Path(__file__).with_name("decisions.py"), folder)).name, "site", visits]
        on_arm = json.loads(board.run(f"cd {folder.name}; python {shlex.join(arguments)}"))
        on_x86 = json.loads(rig.run(*arguments, program=[sys.executable]).stdout)
    for arm, x86 in zip(on_arm, on_x86, strict=True):
        print(f"{x86['reason']:16} {x86['person'] or '':6} x86 {x86.pop('score')}  ARM {arm.pop('score')}")
    assert on_arm == on_x86
    return {decision["person"] for decision in on_arm}


def test_the_demo_decides_rightly(board):
    assert board.run("python -c 'import platform; print(platform.machine())'") == "aarch64\n"
    shutil.copy(Path(__file__).with_name("sitecustomize.py"), board.folder)
    print(board.run("PYTHONPATH=/mnt facegate demo"))


def test_a_site_made_on_x86_decides_alike_on_the_demos_samples(board):
    members = {letter: sample(letter) for letter in "abc"}
    visits = [sample(letter, (3, 4, 5)) for letter in "abcde"]
    assert compare(board, SAMPLES, "none", members, visits) == {*members, None}


def test_a_site_made_on_x86_decides_alike_on_real_captures_with_sface(board, test_data):
    source, sface = test_data / "kinect-faces", test_data / "networks" / "face_recognition_sface_2021dec_int8bq.onnx"
    people = [f"p{number:02}" for number in range(1, 9)]
    members = {person: [source / person / f"pose4-expr{n}" for n in range(3)] for person in people[:5]}
    visits = [[source / person / f"pose3-expr{n}" for n in range(3)] for person in people]
    assert compare(board, source, sface, members, visits) == {*members, None}
