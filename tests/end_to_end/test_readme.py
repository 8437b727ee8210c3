"""The README's commands, typed into a shell as they stand."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.device.waiting import until

CHECKOUT = Path(__file__).parents[2]
COMMANDS = re.findall(r"(?m)^    (\S.*)", (CHECKOUT / "README.md").read_text())


@pytest.fixture
def shell(tmp_path):
    """It stops at the first failure, and works in a checkout made of links, so that the real one gains no file."""
    for name in ".venv", ".python-version", "Makefile", "pyproject.toml", "constraints.txt", "device":
        (tmp_path / name).symlink_to(CHECKOUT / name)
    with (tmp_path / "screen").open("w") as screen:
        process = subprocess.Popen(
            ["bash", "-e"],
            stdin=subprocess.PIPE,
            stdout=screen,
            stderr=screen,
            cwd=tmp_path,
            env={"HOME": str(tmp_path), "PATH": os.defpath},
            text=True,
            bufsize=1,
            process_group=0,
        )
    with process:
        # Tests may be running in .venv, so it is not installed again.
        print('make() { command make --old-file .venv/installed "$@"; }', file=process.stdin)
        yield process
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def test_each_command_works_and_prints_what_its_comment_quotes(shell, tmp_path):
    screen = tmp_path / "screen"
    for command in COMMANDS:
        if command != "make test":  # which is running this
            print(command, file=shell.stdin)
        for words in re.findall(r'# .*"(.*)"', command):
            until(lambda words=words: words in screen.read_text() or shell.poll() is not None)
    shell.communicate("wait\n", timeout=60)
    assert shell.returncode == 0, screen.read_text()
    assert "main ada  match 3" in screen.read_text()
    assert (tmp_path / "facegate-demo.png").exists()
