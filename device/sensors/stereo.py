"""The drivers of a stereo pair, through OpenCV: V4L2 cameras, or video files."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from device.sensors.camera import Exposure
from device.sensors.sensor import fingerprint
from device.site import BadInput, Fault
from pipeline.arrays import Array
from pipeline.bundle import Bundle
from pipeline.captures.capture import Capture
from pipeline.locator import Locator
from pipeline.stereo.matcher import Matcher
from pipeline.stereo.rectifier import Pair, Rectifier, size_of
from pipeline.stereo.rig import read_rig

# Less than the silence for which a driver is killed, so that the cause is told.
LONGEST_UNSYNCHRONISED_S = 1.5
MOST_CORRUPT_FRAMES = 10


@dataclass(frozen=True, kw_only=True)
class Cameras:
    paths: tuple[Path, ...]  # left and right, or one that gives both side by side
    size: tuple[int, int]  # asked of each eye
    max_skew_ms: float

    @property
    def are_files(self) -> bool:
        return all(path.is_file() for path in self.paths)


class _Video:
    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self._path = path
        self._corrupt = 0  # frames in a row
        self._is_file = path.is_file()
        if not (self._is_file or path.is_char_device()):
            raise Fault(f"there is no camera or video file at {path}. Check the cable, and the sensor in gate.yaml.")
        self._video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG if self._is_file else cv2.CAP_V4L2)
        if not self._video.isOpened():
            raise Fault(f"{path} cannot be opened as video. Is it in use, or is this user not in the group video?")
        if not self._is_file:
            # Two uncompressed streams do not fit through one USB 2 port.
            self._video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._video.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            self._video.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])

    def grab(self) -> float:
        """When the next frame was exposed, in seconds: by the kernel's clock, or from the file's start."""
        if self._video.grab():
            return self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        raise EOFError if self._is_file else Fault(f"{self._path} has stopped giving frames. Check its cable.")

    def image(self) -> Array | None:
        """None for a corrupt frame, which a webcam gives now and then."""
        with suppress(cv2.error):
            decoded, image = self._video.retrieve()
            if decoded:
                self._corrupt = 0
                return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        self._corrupt += 1
        if self._corrupt > MOST_CORRUPT_FRAMES:
            raise Fault(f"{self._path} gives frames that cannot be decoded. Check its cable, or use a smaller size.")
        return None


def pairs(cameras: Cameras) -> Iterator[tuple[float, Pair]]:
    """Each with the time of its exposure. Files are read as fast as they are asked for."""
    width, height = cameras.size
    videos = [_Video(path, (width * 2 // len(cameras.paths), height)) for path in cameras.paths]
    try:
        while True:
            exposed_s = _grab_together(videos, cameras.max_skew_ms / 1000)
            images = [image for video in videos if (image := video.image()) is not None]
            if len(images) == len(videos):
                yield exposed_s, _pair(images)
    except EOFError:
        return


def _grab_together(videos: list[_Video], max_skew_s: float) -> float:
    """Drops the older frame until the two are of one moment. A head that moves between them gets a false range."""
    times_s = [video.grab() for video in videos]
    dropped = 0
    first_s = max(times_s)  # One camera may have started seconds before the other.
    while (skew_s := max(times_s) - min(times_s)) > max_skew_s:
        older = int(np.argmin(times_s))
        times_s[older], dropped = videos[older].grab(), dropped + 1
        if times_s[older] - first_s > LONGEST_UNSYNCHRONISED_S:
            raise Fault(
                f"the cameras are not synchronised: {dropped} frames were dropped, the last {skew_s * 1000:.0f} ms "
                "from its partner. Use cameras that share a trigger, or raise sensor.max_skew_ms."
            )
    return max(times_s)


def _pair(images: list[Array]) -> Pair:
    left, right = images if len(images) == 2 else np.array_split(images[0], 2, axis=1)
    if left.shape != right.shape:
        raise BadInput("the left and right images differ in size. Use two cameras of one kind.")
    return left, right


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
