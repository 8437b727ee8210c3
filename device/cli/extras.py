"""The libraries that only some commands need."""

import atexit
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from device.site import BadInput


@contextmanager
def needs_extra(extra: str, asker: str) -> Iterator[None]:
    """The advice names the extra's libraries. facegate is not on PyPI, so anyone could publish one by that name."""
    try:
        yield
    except ImportError as error:
        from importlib.metadata import requires

        listed = (line.partition("; ") for line in requires("facegate") or [])
        libraries = [library for library, _, marker in listed if marker == f"extra == '{extra}'"]
        advice = shlex.join([sys.executable, "-m", "pip", "install", *libraries])
        raise BadInput(f"{asker} needs the extra '{extra}' ({error}). Add it: {advice}") from None


def check_report_extra(asker: str) -> None:
    # Or matplotlib leaves its settings and a list of the machine's fonts in the user's home.
    os.environ["MPLCONFIGDIR"] = scratch = tempfile.mkdtemp(prefix="facegate-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    with needs_extra("report", asker):
        import matplotlib  # noqa: F401
