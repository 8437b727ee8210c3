"""A folder into which scanner software writes captures."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from inotify_simple import INotify, flags

from device.sensors.sensor import Frame, Sensor, Trouble
from device.sensors.spool_folder import Files, Stamp, UntrustedPath, bound_subfolders, delete, is_kept, list_files
from device.site import BadInput
from pipeline.captures.capture import Capture
from pipeline.captures.files import read_listed
from pipeline.captures.obj_file import read_obj

log = logging.getLogger(__name__)

LONGEST_WAIT_S = 10.0
# A capture that still cannot be read this long after its last write is probably damaged, not half-written.
SUSPECT_S = 1.0
# Half an OBJ is a valid OBJ, so one is read only when it has stopped growing.
MESH_QUIET_S = 0.5
# A file of another name may be a draft, or a mesh's texture. Unchanged for this long, it has been abandoned.
LONGEST_STRAY_S = 30.0
# A gate that leaves a capture unread for this long is behind. It keeps enough of the newest for one attempt.
BEHIND_S = 1.0
NEWEST_KEPT = 6


@dataclass(kw_only=True)
class _Waiting:
    """A capture, whole or not."""

    first_s: float
    last_s: float
    files: Files
    read_s: float  # when it is next worth reading
    trouble: str | None = None
    reported: bool = False


class Spool(Sensor):
    """Gives each capture once, oldest first. One that cannot be read yet never holds up the others.

    With `longest_delay_s`, it gives none that is older than that, and a reader who is behind gets only the newest.
    """

    def __init__(self, folder: Path, longest_delay_s: float | None = None) -> None:
        self.trouble: Trouble | None = None
        self._folder = folder
        self._longest_delay_s = longest_delay_s
        self._waiting: dict[str, _Waiting] = {}
        self._others: dict[tuple[str, Stamp], float] = {}  # files of no capture, and since when each is unchanged
        self._scanned_s = self._walked_s = -math.inf
        self._inotify: INotify | None = None

    def take(self, now_s: float) -> Frame[Capture] | None:
        with self._minding_the_folder():
            self._scan(now_s)
            overdue = [stem for stem, each in self._waiting.items() if now_s - each.first_s > LONGEST_WAIT_S]
            self._drop(overdue, f"what had been there for over {LONGEST_WAIT_S:.0f} s")
            self._drop(self._left_behind(now_s), "what the gate was too far behind to judge")
            for stem, waiting in self._waiting.items():
                if now_s >= waiting.read_s and (frame := self._read(stem, waiting, now_s)):
                    return frame
            if now_s - self._walked_s >= LONGEST_STRAY_S:  # Only while nobody waits.
                self._walked_s = now_s
                bound_subfolders(self._folder)
        return None

    def discard_all(self, now_s: float) -> None:
        with self._minding_the_folder():
            self._scan(now_s)
            self._drop(list(self._waiting), "what had come meanwhile")

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = self.descriptor = None

    def _left_behind(self, now_s: float) -> list[str]:
        # A lone file is a mesh, or else half a capture, which takes no whole one's place among the newest.
        unread = [
            (each.last_s, stem)
            for stem, each in self._waiting.items()
            if not each.trouble and (len(each.files) > 1 or stem in each.files)
        ]
        if self._longest_delay_s is None or not unread or now_s - min(unread)[0] < BEHIND_S:
            return []
        newest = {each for each in sorted(unread)[-NEWEST_KEPT:] if now_s - each[0] < self._longest_delay_s}
        return [stem for last_s, stem in unread if (last_s, stem) not in newest]

    def _drop(self, stems: list[str], what: str) -> None:
        if stems:
            log.warning("dropped from the spool %s. Captures: %d, from %s on.", what, len(stems), stems[0])
        for stem in stems:
            delete(self._folder, self._waiting.pop(stem).files)

    def _read(self, stem: str, waiting: _Waiting, now_s: float) -> Frame[Capture] | None:
        path = UntrustedPath(self._folder, stem)
        try:
            files: list[Path] = [path.with_name(name) for name in sorted(waiting.files)]
            capture, companions = read_obj(path) if stem in waiting.files else (read_listed(path, files), [])
        except Exception as error:  # No file, however strange, may stop the gate.
            waiting.trouble = str(error) if isinstance(error, BadInput) else f"{path} cannot be read: {error!r}"
            waiting.read_s = waiting.last_s + SUSPECT_S
            if now_s >= waiting.read_s:
                if not waiting.reported:
                    log.warning("%s", waiting.trouble)
                waiting.read_s, waiting.reported = math.inf, True  # until a file changes
            return None
        # First, so that no capture can ever be judged twice.
        delete(self._folder, self._waiting.pop(stem).files)
        strays = {name for name, _ in self._others if not is_kept(name)}
        delete(self._folder, strays.intersection(each.name for each in companions))
        return Frame(content=capture, arrived_s=waiting.last_s)

    @contextmanager
    def _minding_the_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.trouble = Trouble("sensor_fault", f"{error.filename}: {error.strerror}. The gate must own its spool.")
        else:
            self.trouble = None

    def _listen(self) -> None:
        """Before the listing, so that whatever that misses wakes the gate. A spool that cannot be watched works too."""
        with suppress(OSError):
            self._inotify = self._inotify or INotify()
            self.descriptor = self._inotify.fileno()
            self._inotify.read(timeout=0)
            # Each time, since the folder may have been replaced.
            self._inotify.add_watch(self._folder, flags.CREATE | flags.CLOSE_WRITE | flags.MOVED_TO)

    def _scan(self, now_s: float) -> None:
        """The one listing of the folder that a call makes."""
        self._listen()
        captures, others = list_files(self._folder)
        arrived = [name for name, _ in others.items() - self._others.keys()]
        epoch_s = time.time() - now_s
        found = []
        for stem, files in captures.items():
            waiting = self._waiting.get(stem)
            if waiting is None or waiting.files != files:
                arrivals_s = [self._arrival_s(stamp.changed_ns / 1e9 - epoch_s, now_s) for stamp in files.values()]
                first_s, last_s = waiting.first_s if waiting else min(arrivals_s), max(arrivals_s)
                read_s = last_s + MESH_QUIET_S if stem in files else -math.inf
                waiting = _Waiting(first_s=first_s, last_s=last_s, files=files, read_s=read_s)
            elif waiting.trouble and arrived and (stem in files or any(map(is_kept, arrived))):
                waiting.read_s = -math.inf  # The texture or the camera.yaml that it lacked may have come.
            found.append((waiting.first_s, stem, waiting))
        self._waiting = {stem: waiting for _, stem, waiting in sorted(found)}
        self._scanned_s = now_s
        self._others = {file: self._others.get(file, now_s) for file in others.items()}
        for (name, _), since_s in self._others.items():
            if now_s - since_s > LONGEST_STRAY_S and not is_kept(name):
                delete(self._folder, [name])
                log.warning("dropped %s from the spool: it is no part of a capture.", name)

    def _arrival_s(self, changed_s: float, now_s: float) -> float:
        """A file's ctime moves when it is written or renamed into place and, unlike its date, cannot be set.

        It follows the time of day, which can jump; but what the last scan did not see has come since that scan.
        Before any scan, a ctime in the future leaves the age unknown, and so too great.
        """
        if changed_s > now_s + SUSPECT_S:
            return self._scanned_s
        return min(max(changed_s, self._scanned_s), now_s)
