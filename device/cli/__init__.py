"""The command line. Start at `app`. A module imports late only what its quick commands do not need."""

import atexit
import gc
import logging
import sqlite3
import sys

from device.cli import app
from device.cli.output import print_logs
from device.site import BadInput, Fault, explained

_log = logging.getLogger(__name__)

REJECTED = 1
BAD_INPUT = 2
FAULT = 3


def main() -> None:
    atexit.register(gc.freeze)  # Or a quick command spends a tenth of its time collecting garbage as it exits.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print_logs()
    try:
        app.app(prog_name="facegate")
    except BadInput as error:
        _log.error("%s", error)
        sys.exit(BAD_INPUT)
    except (Fault, OSError, sqlite3.Error) as error:
        _log.error("%s", error if isinstance(error, Fault) else explained(error))
        sys.exit(FAULT)
    except Exception:  # Python's own exit status, 1, would read as a reject.
        _log.exception("facegate has a bug. Please report it with these lines.")
        sys.exit(FAULT)
