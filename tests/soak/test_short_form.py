import subprocess
import sys
from pathlib import Path

import pytest

SHORT_SIZES = {"kills": 14, "outages": 2, "endurance": 400, "mutations": 60, "oversize": 7, "spellings": 3}
SHORT_SIZES |= {"hub": 6, "hub-postgres": 3}


@pytest.mark.parametrize(("trial", "size"), SHORT_SIZES.items())
def test_trial_finds_no_breach(trial, size):
    """In a process of its own, since it forks."""
    command = [sys.executable, "-m", "tests.soak", trial, str(size)]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    if "not tried" in ended.stdout:
        pytest.skip(ended.stdout)
