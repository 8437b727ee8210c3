"""The drivers of a stereo pair."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from device.sensors.driver import Exposure
from device.sensors.freezing import fingerprint
from device.sensors.video import Cameras, pairs
from pipeline.bundle import Bundle
from pipeline.captures.capture import Capture
from pipeline.errors import BadInput
from pipeline.locator import Locator
from pipeline.stereo.matcher import Matcher
from pipeline.stereo.rectifier import Pair, Rectifier, size_of
from pipeline.stereo.rig import read_rig


def raw_pairs(cameras: Cameras) -> Iterator[Exposure[Pair]]:
    """A thread keeps the cameras drained, or the kernel would queue old frames while a pair is being matched."""
    newest: queue.Queue[tuple[Pair, float] | Exception | None] = queue.Queue(maxsize=1)

    def drain() -> None:
        began_s, paced = time.monotonic(), cameras.are_files
        try:
            for exposed_s, pair in pairs(cameras):
                if paced:
                    time.sleep(max(began_s + exposed_s - time.monotonic(), 0))
                with suppress(queue.Empty):
                    newest.get_nowait()
                newest.put((pair, time.monotonic()))
            newest.put(None)
        except Exception as error:
            newest.put(error)

    threading.Thread(target=drain, daemon=True).start()
    while taken := newest.get():
        if isinstance(taken, Exception):
            raise taken
        yield Exposure(content=taken[0], taken_s=taken[1], fingerprint=fingerprint(taken[0]))


def captures(cameras: Cameras, rig_file: Path, bundle_folder: Path) -> Iterator[Exposure[Capture]]:
    if not rig_file.exists():
        raise BadInput(
            f"the stereo cameras are not calibrated: there is no {rig_file}. Run `facegate sensor calibrate`."
        )
    rig = read_rig([rig_file])
    locator = Locator(Bundle.load(bundle_folder)["locator.onnx"])
    matcher = None
    for raw in raw_pairs(cameras):
        matcher = matcher or Matcher(Rectifier(rig, size_of(raw.content)), locator)
        yield Exposure(content=matcher.capture(raw.content), taken_s=raw.taken_s, fingerprint=raw.fingerprint)
