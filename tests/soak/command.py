"""The real command line in a process of its own. It is forked, and so spared Python's second of start-up."""

import json
import os
import signal
import sys
import tempfile
from dataclasses import dataclass

from device import cli
from device.admin.archives import importing, restore, sealing  # noqa: F401 (loaded now, so that no fork has to)
from device.admin.staff_list import loading  # noqa: F401
from device.store import upgrade  # noqa: F401
from tests.end_to_end.rig import PATIENCE_S

for path in cli.app.COMMANDS:
    cli.app.build(path)
sealing.MEMORY_MIB = 1  # A key's cost is written in the archive, so a cheap one is read by the same code.


@dataclass(frozen=True)
class Ended:
    status: int  # negative: the signal that ended it
    out: str
    err: str

    def expect(self, *statuses):
        assert self.status != -signal.SIGALRM, f"it hung for {PATIENCE_S} s"
        assert self.status in statuses and "has a bug" not in self.err and "Traceback" not in self.err, self
        return self

    def json(self):
        return json.loads(self.out)


class Command:
    def __init__(self, site, *arguments, first=lambda command: None):
        """`first` is called in the new process."""
        self.out, self._err = (tempfile.NamedTemporaryFile("w+", errors="replace") for _ in range(2))  # noqa: SIM115
        self.pid = os.fork()
        if self.pid:
            return
        try:
            for number, stream in enumerate([os.open(os.devnull, os.O_RDONLY), self.out.fileno(), self._err.fileno()]):
                os.dup2(stream, number)
            os.environ["FACEGATE_SITE"] = str(site)
            sys.argv = ["facegate", *map(str, arguments)]
            signal.alarm(PATIENCE_S)
            first(self)
            cli.main()
        except SystemExit as ending:
            sys.stdout.flush()
            os._exit(ending.code or 0)
        finally:
            os._exit(os.EX_SOFTWARE)  # Never back into the trial.

    def wait(self, options=0):
        """None if the options of waitpid let it return before the end."""
        pid, status = os.waitpid(self.pid, options)
        if not pid or os.WIFSTOPPED(status):
            return None
        with self.out as out, self._err as err:
            out.seek(0)
            err.seek(0)
            return Ended(os.waitstatus_to_exitcode(status), out.read(), err.read())


def facegate(site, *arguments, status=(0,)):
    return Command(site, *arguments).wait().expect(*status)
