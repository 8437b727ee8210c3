"""A gate seen from outside: its command line, its spool, and a subscriber that knows only ZeroMQ."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import zmq

from tests.end_to_end import forked

FACEGATE = Path(sys.executable).with_name("facegate")
SAMPLES = Path(__file__).parents[2] / "device" / "demo" / "samples"
# Only a failing test waits this long.
PATIENCE_S = 60


def sample(letter, numbers=(0, 1, 2)):
    return [SAMPLES / f"sample-{letter}" / f"0{number}" for number in numbers]


def put(file, target):
    """By a rename: a gate may take a file that is written in place before the copy has set its date."""
    Path(shutil.copy2(file, target.with_name(".draft"))).replace(target)


def drop(stem, spool, name):
    put(stem.parents[1] / "camera.yaml", spool / "camera.yaml")
    for file in sorted(stem.parent.glob(f"{stem.name}.*")):
        put(file, spool / f"{name}{file.name.removeprefix(stem.name)}")


class Rig:
    def __init__(self, folder, forks=False):
        """With `forks`, `run` skips Python's start-up, until a test changes the environment, which that may read."""
        self.folder = folder
        self.site = folder / "site"
        self.spool = self.site / "spool"
        self.log = folder / "gate.log"
        self.home = folder / "home"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
        self.environment = inherited | {"FACEGATE_SITE": str(self.site), "HOME": str(self.home)}
        self.heard = []
        self._forks_in = dict(self.environment) if forks else None
        self._processes = []
        self._numbers = itertools.count()
        self._door = zmq.Context.instance().socket(zmq.SUB)
        self._door.subscribe(b"")

    def spawn(self, *arguments, program=(FACEGATE,), **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [*program, *map(str, arguments)]
        self._processes.append(subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **streams))
        return self._processes[-1]

    def run(self, *arguments, status=0, typed="", program=(FACEGATE,)):
        if program == (FACEGATE,) and self.environment == self._forks_in:
            code, output, errors = forked.run(arguments, self.folder, self.environment, typed, PATIENCE_S)
        else:
            process = self.spawn(*arguments, program=program)
            (output, errors), code = process.communicate(typed, timeout=PATIENCE_S), process.returncode
        assert code == status or (status is None and code in (0, 1)), output + errors
        assert "Traceback" not in errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def enrol(self, person, captures, *options, status=0):
        return self.run("enroll", person, "--consent", "form 1", "--from", *captures, *options, status=status)

    def start(self, program=(FACEGATE,)):
        with self.log.open("w") as log:
            gate = self.spawn("run", program=program, stderr=log)
        self._door.connect(f"ipc://{self.site}/run/door.sock")
        self.hear("status")
        return gate

    @staticmethod
    def driver_of(gate):
        """The number of the process that runs its camera."""
        return int(Path(f"/proc/{gate.pid}/task/{gate.pid}/children").read_text())

    def drop(self, stems):
        for stem in stems:
            drop(stem, self.spool, f"{next(self._numbers):04}")

    def hear(self, topic, **fields):
        deadline = time.monotonic() + PATIENCE_S
        while self._door.poll(max(0, deadline - time.monotonic()) * 1000):
            name, body = self._door.recv_multipart()
            message = {"topic": name.decode()} | json.loads(body)
            self.heard.append(message)
            if message["topic"].startswith(f"{topic}/") and fields.items() <= message.items():
                return message
        raise AssertionError(f"nothing on {topic} with {fields}. Heard {self.heard}\n{self.log.read_text()}")

    def visit(self, stems):
        self.drop(stems)
        return self.hear("decision")

    def wait_for_empty_spool(self, stems="*"):
        deadline = time.monotonic() + PATIENCE_S
        while any(self.spool.glob(f"{stems}.range.png")):
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def wait_for_empty_zone(self):
        """Until the gate has said all that it will about the frames so far."""
        self.wait_for_empty_spool()
        time.sleep(2)
        self.catch_up()

    def catch_up(self):
        """Hears all that the gate has said so far, and returns the heartbeat after it."""
        now = datetime.now(UTC)
        while True:
            self._door.subscribe(b"")  # A subscription is answered with a heartbeat.
            if datetime.fromisoformat((beat := self.hear("status", status="heartbeat"))["time"]) >= now:
                return beat

    @property
    def outcomes(self):
        """Who each decision let in: None for a reject."""
        return [message["person"] for message in self.heard if "decision" in message]

    @property
    def admitted(self):
        return list(filter(None, self.outcomes))

    def close(self):
        self._door.close(linger=0)
        for process in self._processes:
            with process:
                process.kill()
        assert not self.home.exists(), f"a command wrote in the user's home: {list(self.home.rglob('*'))}"
