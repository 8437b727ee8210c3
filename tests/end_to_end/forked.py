"""A command in a process of its own, forked from one that has loaded the recogniser, and so spared a second."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from device import cli

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["device.cli.check", "device.cli.doctor", "device.cli.enroll", "device.store.upgrade"])
_STREAMS = "stdin", "stdout", "stderr"


def run(arguments, folder, environment, typed, patience_s):
    """Its exit status, output and errors."""
    with tempfile.TemporaryDirectory() as streams:
        files = [Path(streams, name) for name in _STREAMS]
        files[0].write_text(typed)
        process = _CONTEXT.Process(target=_main, args=([*map(str, arguments)], folder, environment, files))
        process.start()
        process.join(patience_s)
        status = process.exitcode
        process.kill(), process.join(), process.close()
        assert status is not None, f"{arguments} took over {patience_s} s"
        return status, files[1].read_text(), files[2].read_text()


def _main(arguments, folder, environment, files):
    for number, (name, file, mode) in enumerate(zip(_STREAMS, files, "rww", strict=True)):
        with file.open(mode) as opened:
            os.dup2(opened.fileno(), number)
        setattr(sys, name, open(number, mode, closefd=False))  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["facegate", *arguments]
    cli.main()
