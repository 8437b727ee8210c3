"""A folder into which scanner software writes captures."""

import logging
import math
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from device.sensors.frame import Frame
from pipeline.captures.files import read_capture, stem_of
from pipeline.errors import BadInput, Fault

log = logging.getLogger(__name__)

LONGEST_WAIT_S = 10.0
# A capture that still cannot be read this long after its last write is probably damaged, not half-written.
SUSPECT_S = 1.0


@dataclass(kw_only=True)
class _Waiting:
    """A capture, whole or not."""

    first_s: float
    last_s: float
    files: dict[Path, tuple[int, int]]  # each with its size and the time of its last change
    retry_s: float = -math.inf
    trouble: str | None = None
    reported: bool = False


class Spool:
    """Gives each capture once, oldest first. One that cannot be read yet never holds up the others."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: dict[Path, _Waiting] = {}
        self._scanned_s = -math.inf

    def take(self, now_s: float) -> Frame | None:
        self._scan(now_s)
        for stem, waiting in sorted(self._waiting.items(), key=lambda item: (item[1].first_s, item[0])):
            if now_s - waiting.first_s > LONGEST_WAIT_S:
                why = "it never became readable" if waiting.trouble else f"it waited over {LONGEST_WAIT_S:.0f} s"
                log.warning("dropped %s from the spool: %s.", stem.name, why)
                self._clear(stem)
            elif now_s >= waiting.retry_s and (frame := self._read(stem, waiting, now_s)):
                self._clear(stem)  # First, so that no capture can ever be judged twice.
                return frame
        return None

    def discard_all(self, now_s: float) -> None:
        self._scan(now_s)
        for stem in list(self._waiting):
            self._clear(stem)

    def _read(self, stem: Path, waiting: _Waiting, now_s: float) -> Frame | None:
        try:
            return Frame(capture=read_capture(stem), arrived_s=waiting.last_s)
        except BadInput as error:
            waiting.trouble = str(error)
        except Exception as error:  # No file, however strange, may stop the gate.
            waiting.trouble = f"{stem} cannot be read: {error!r}"
        waiting.retry_s = now_s + SUSPECT_S
        if not waiting.reported and now_s - waiting.last_s >= SUSPECT_S:
            log.warning("%s", waiting.trouble)
            waiting.reported = True
        return None

    def _scan(self, now_s: float) -> None:
        before, self._waiting = self._waiting, {}
        epoch_s = time.time() - now_s
        for stem, files in self._list().items():
            waiting = before.get(stem)
            if waiting is None or waiting.files != files:
                arrivals_s = [self._arrival_s(changed_ns / 1e9 - epoch_s, now_s) for _, changed_ns in files.values()]
                first_s = waiting.first_s if waiting else min(arrivals_s)
                waiting = _Waiting(first_s=first_s, last_s=max(arrivals_s), files=files)
            self._waiting[stem] = waiting
        self._scanned_s = now_s

    def _arrival_s(self, changed_s: float, now_s: float) -> float:
        """A file's ctime moves when it is written or renamed into place and, unlike its date, cannot be set.

        It follows the time of day, which can jump; but what the last scan did not see has come since that scan.
        Before any scan, a ctime in the future leaves the age unknown, and so too great.
        """
        if changed_s > now_s + SUSPECT_S:
            return self._scanned_s
        return min(max(changed_s, self._scanned_s), now_s)

    def _list(self) -> dict[Path, dict[Path, tuple[int, int]]]:
        captures: dict[Path, dict[Path, tuple[int, int]]] = defaultdict(dict)
        for path in self._folder.iterdir():
            if not path.name.startswith(".") and (stem := stem_of(path)) and path.is_file():
                with suppress(FileNotFoundError):  # Its writer has just renamed it.
                    status = path.lstat()
                    captures[stem][path] = status.st_size, status.st_ctime_ns
        return captures

    def _clear(self, stem: Path) -> None:
        for path in self._waiting.pop(stem).files:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise Fault(f"{path} cannot be deleted: {error.strerror}. The gate must own its spool.") from None
