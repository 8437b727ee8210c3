"""Real captures as whole frames: the heads of kinect-faces and london-portraits are set in a real room."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from pipeline.captures.dataset import Dataset, person_of
from pipeline.captures.files import read_capture
from pipeline.progress import no_progress
from pipeline.resampling import DISPLAY_GAMMA, grey_portrait
from pipeline.simulation.photo_dataset import write_photo_dataset

VGA, HD = (640, 480), (1280, 720)
YUNET, SFACE = (
    "networks/face_detection_yunet_2023mar_int8bq.onnx",
    "networks/face_recognition_sface_2021dec_int8bq.onnx",
)
# Of the man in the room, whose head each capture hides.
HEAD_X, HEAD_Y = 350, 215
EVERY_LONDONER = 9  # Fitting a head to a person's photographs takes a second or two.


@dataclass(frozen=True, kw_only=True)
class Cast:
    """Pairs of a person and a frame. Those who arrive and are no members are strangers."""

    title: str
    members: list
    arrivals: list

    def set_in(self, room, size, every=1):
        members, arrivals = (
            [(person, set_in(room, size, frame)) for person, frame in each]
            for each in (self.members, self.arrivals[::every])
        )
        return replace(self, members=members, arrivals=arrivals)


def room(data):
    return read_capture(min((data / "structured-light-faces/p02").glob("*.range.png")))


def set_in(room, size, capture):
    """Pixel for pixel, with the camera moved to suit. The room is mirrored outwards to fill a larger frame."""
    across, down = (np.subtract(size, VGA) // 2).tolist()
    range_mm, portrait = (
        cv2.copyMakeBorder(each, down, down, across, across, cv2.BORDER_REFLECT)
        for each in (room.range_mm, room.portrait)
    )
    if capture.portrait.dtype == np.uint16:
        portrait = (grey_portrait(portrait) ** DISPLAY_GAMMA * np.median(capture.portrait)).astype(np.uint16)
    height, width = capture.range_mm.shape
    left, top = HEAD_X + across - width // 2, HEAD_Y + down - height // 2
    area = np.s_[top : top + height, left : left + width]
    range_mm[area], portrait[area] = capture.range_mm, capture.portrait
    return replace(capture, range_mm=range_mm, portrait=portrait, camera=capture.camera.cropped(-left, -top))


def structured_light(data):
    """The nearer man is the member."""
    captures = Dataset.open(data / "structured-light-faces").captures
    first, *others = [(person_of(name), read_capture(stem)) for name, stem in captures.items()]
    return Cast(title="structured-light-faces", members=[first], arrivals=others)


def kinect(data):
    return _cast("kinect-faces", Dataset.open(data / "kinect-faces"), "pose4-expr0", every=11)


def london(data, folder):
    """Real portraits, simulated range."""
    (portraits := folder / "portraits").mkdir()
    for person in sorted((data / "london-portraits").glob("*/"))[::EVERY_LONDONER]:
        (portraits / person.name).symlink_to(person)
    write_photo_dataset(
        folder / "london",
        portraits=portraits,
        yunet=data / YUNET,
        head_model=data / "head-model/ict_facekit_light.npz",
        skin_textures=data / "skin-textures",
        seed=0,
        on_progress=no_progress,
    )
    return _cast("london-portraits", Dataset.open(folder / "london"), "neutral-front", every=1)


def _cast(title, dataset, enrolled, every):
    """Two people in three are members, each from one capture."""
    gallery = [name for name in dataset.captures if name.endswith(enrolled)]
    probes = [name for name in dataset.captures if name not in dataset.gallery][::every]
    del gallery[2::3]
    members, arrivals = (
        [(person_of(name), read_capture(dataset.captures[name])) for name in names] for names in (gallery, probes)
    )
    return Cast(title=title, members=members, arrivals=arrivals)
