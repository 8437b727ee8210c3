"""Nothing leaves the device, or lands where nobody asked for it: seen from the system calls of every process."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.end_to_end.rig import FACEGATE, SAMPLES, sample

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on PATH")

WRITING = re.compile(r"^(?:\d+ +)?(?:open\w*\(.*O_(?:WRONLY|RDWR|CREAT)|creat|mkdir|mknod|rename|link|symlink|bind)")
# Python's own: its compiled modules, and the locks of a pool of processes.
HARMLESS = re.compile(r".*/__pycache__(/.*)?|/dev/(null|tty|shm/sem\..*)")


class Watched:
    def __init__(self, rig):
        self._rig = rig
        self._trace = rig.folder / "trace"
        self.scratch = rig.folder / "tmp"
        self.scratch.mkdir()
        rig.environment["TMPDIR"] = str(self.scratch)
        calls = "/^(open|openat|creat|mkdir|mknod|rename|link|symlink).*,socket,bind"
        self.program = ("strace", "-f", "--seccomp-bpf", "-qq", "-A", "-o", self._trace, "-e", calls, FACEGATE)

    def run(self, *arguments, **options):
        self._rig.run(*arguments, program=self.program, **options)

    def written(self):
        """What was written in the end, or tried: by its first folder in the rig's, or else by its whole path."""
        lines = filter(WRITING.match, self._trace.read_text().splitlines())
        named = {name for line in lines for name in re.findall(r'"(.*?)"', line) if not HARMLESS.fullmatch(name)}
        folder = self._rig.folder
        paths = (folder / name for name in named)
        return {path.relative_to(folder).parts[0] if folder in path.parents else str(path) for path in paths}

    def network_sockets(self):
        return re.findall(r"socket\(AF_(?:INET|PACKET).*", self._trace.read_text())


def test_commands_and_their_workers_write_only_where_asked_and_open_no_network_socket(bare):
    watched = Watched(bare)
    (out := bare.folder / "out").mkdir()
    (out / "phrase").write_text("correct horse battery staple")
    watched.run("init", "--portrait-model", "none")
    watched.run("enroll", "ada", "--consent", "form 1", "--from", *sample("a"))
    watched.run("inspect", *sample("a", [3]), "--out", out / "seen.png")
    watched.run("evaluate", SAMPLES, "--report", out / "report.html", "--scores", out / "scores.csv")
    watched.run("backup", out / "site.backup", "--passphrase-file", out / "phrase")

    assert watched.written() == {"site", "out", "tmp"}
    assert list(watched.scratch.iterdir()) == []
    assert watched.network_sockets() == []


def test_running_gate_and_its_driver_write_only_in_the_site_and_open_no_network_socket(rig):
    watched = Watched(rig)
    (rig.site / "gate.yaml").write_text(f"sensor:\n  kind: replay\n  folder: {SAMPLES / 'sample-a'}\n")
    tracer = rig.start(watched.program)
    rig.hear("status", reason="sensor_ended")
    os.kill(int(Path(f"/proc/{tracer.pid}/task/{tracer.pid}/children").read_text()), signal.SIGTERM)
    tracer.wait()

    assert "site" in watched.written() <= {"site", "tmp"}
    assert list(watched.scratch.iterdir()) == []
    assert watched.network_sockets() == []
