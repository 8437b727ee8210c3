"""A folder into which scanner software writes captures."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from device.sensors.sensor import Frame, Trouble
from device.sensors.spool_folder import Files, delete, is_kept, list_files
from device.sensors.untrusted_path import UntrustedPath
from pipeline.captures.capture import Capture
from pipeline.captures.files import files_of, read_capture
from pipeline.captures.obj_file import is_obj, read_obj
from pipeline.errors import BadInput

log = logging.getLogger(__name__)

LONGEST_WAIT_S = 10.0
# A capture that still cannot be read this long after its last write is probably damaged, not half-written.
SUSPECT_S = 1.0
# Half an OBJ is a valid OBJ, so one is read only when it has stopped growing.
MESH_QUIET_S = 0.5
# A file of another name may be a draft, or a mesh's texture. Unchanged for this long, it has been abandoned.
LONGEST_STRAY_S = 30.0


@dataclass(kw_only=True)
class _Waiting:
    """A capture, whole or not."""

    first_s: float
    last_s: float
    files: Files
    retry_s: float = -math.inf
    trouble: str | None = None
    reported: bool = False


class Spool:
    """Gives each capture once, oldest first. One that cannot be read yet never holds up the others."""

    def __init__(self, folder: Path) -> None:
        self.trouble: Trouble | None = None
        self._folder = folder
        self._waiting: dict[Path, _Waiting] = {}
        self._others: Files = {}
        self._others_since_s: dict[Path, float] = {}
        self._scanned_s = -math.inf

    def take(self, now_s: float) -> Frame[Capture] | None:
        with self._minding_the_folder():
            self._scan(now_s)
            for stem, waiting in sorted(self._waiting.items(), key=lambda item: (item[1].first_s, item[0])):
                if now_s - waiting.first_s > LONGEST_WAIT_S:
                    why = "it never became readable" if waiting.trouble else f"it waited over {LONGEST_WAIT_S:.0f} s"
                    log.warning("dropped %s from the spool: %s.", stem.name, why)
                    delete(self._waiting.pop(stem).files)
                elif now_s >= waiting.retry_s and (frame := self._read(stem, waiting, now_s)):
                    return frame
        return None

    def discard_all(self, now_s: float) -> None:
        with self._minding_the_folder():
            self._scan(now_s)
            if self._waiting:
                log.info("dropped what had come into the spool meanwhile. Captures: %d.", len(self._waiting))
            for stem in list(self._waiting):
                delete(self._waiting.pop(stem).files)

    def close(self) -> None:
        """Nothing is held open."""

    @contextmanager
    def _minding_the_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.trouble = Trouble("sensor_fault", f"{error.filename}: {error.strerror}. The gate must own its spool.")
        else:
            self.trouble = None

    def _read(self, stem: Path, waiting: _Waiting, now_s: float) -> Frame[Capture] | None:
        is_mesh = stem in waiting.files
        if is_mesh and now_s - waiting.last_s < MESH_QUIET_S:
            return None
        try:
            capture, companions = read_obj(UntrustedPath(stem)) if is_mesh else (read_capture(UntrustedPath(stem)), [])
        except Exception as error:  # No file, however strange, may stop the gate.
            waiting.trouble = str(error) if isinstance(error, BadInput) else f"{stem} cannot be read: {error!r}"
            waiting.retry_s = now_s + SUSPECT_S
            if not waiting.reported and now_s - waiting.last_s >= SUSPECT_S:
                log.warning("%s", waiting.trouble)
                waiting.reported = True
            if waiting.reported and is_mesh:
                waiting.retry_s = math.inf  # Each try is slow, so the next waits until a file changes.
            return None
        # First, so that no capture can ever be judged twice. Some of its files may have come since the scan.
        delete([*self._waiting.pop(stem).files, *files_of(stem)])
        delete(path for path in companions if path in self._others_since_s)
        return Frame(content=capture, arrived_s=waiting.last_s)

    def _scan(self, now_s: float) -> None:
        captures, others = list_files(self._folder)
        before, self._waiting = self._waiting, {}
        epoch_s = time.time() - now_s
        for stem, files in captures.items():
            waiting = before.get(stem)
            if waiting is None or waiting.files != files:
                arrivals_s = [self._arrival_s(stamp.changed_ns / 1e9 - epoch_s, now_s) for stamp in files.values()]
                first_s = waiting.first_s if waiting else min(arrivals_s)
                waiting = _Waiting(first_s=first_s, last_s=max(arrivals_s), files=files)
            elif others != self._others and is_obj(stem):
                waiting.retry_s = -math.inf  # Its texture may have come.
            self._waiting[stem] = waiting
        self._clear_strays(others, now_s)
        self._scanned_s = now_s

    def _clear_strays(self, others: Files, now_s: float) -> None:
        self._others_since_s = {
            path: self._others_since_s[path] if self._others.get(path) == stamp else now_s
            for path, stamp in others.items()
            if not is_kept(path)
        }
        self._others = others
        for path, since_s in self._others_since_s.items():
            if now_s - since_s > LONGEST_STRAY_S:
                path.unlink(missing_ok=True)
                log.warning("dropped %s from the spool: it is no part of a capture.", path.name)

    def _arrival_s(self, changed_s: float, now_s: float) -> float:
        """A file's ctime moves when it is written or renamed into place and, unlike its date, cannot be set.

        It follows the time of day, which can jump; but what the last scan did not see has come since that scan.
        Before any scan, a ctime in the future leaves the age unknown, and so too great.
        """
        if changed_s > now_s + SUSPECT_S:
            return self._scanned_s
        return min(max(changed_s, self._scanned_s), now_s)
