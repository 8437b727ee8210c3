"""The scenes on which stereo's targets are measured, for the tests and the benchmark alike."""

from dataclasses import replace

import numpy as np

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.camera import Pinhole
from pipeline.locator import Locator
from pipeline.simulation.outfit import Wardrobe
from pipeline.simulation.studio import Studio
from pipeline.stereo.board import SQUARE_MM, find_board
from pipeline.stereo.matcher import Matcher
from pipeline.stereo.rectifier import Rectifier
from pipeline.stereo.survey import Survey
from tests.stereo_studio import RIG, SIZE, draw, expose, figure, flat, light_of, wall, write_video

SCANS = "james", "lee", "fran"
NOSE_MM = 30, 0, 600
VIDEO_HZ = 5


def matcher_of(rig=RIG):
    return Matcher(Rectifier(rig, SIZE), Locator(Bundle.load(shipped.MODELS)["locator.onnx"]))


def face_errors_mm(capture, head, nose_mm=NOSE_MM, rig=RIG):
    """For each pixel from brow to chin and cheek to cheek. A hole's error is infinite."""
    rotation = Rectifier(rig, SIZE).rotation
    true_mm, _ = draw([head], capture.camera, capture.range_mm.shape[::-1], rotation)
    y, x = np.indices(true_mm.shape)
    from_nose_mm = capture.camera.unproject(x, y, true_mm) - rotation @ nose_mm
    face = (true_mm > 0) & (np.hypot(from_nose_mm[..., 0] / 60, from_nose_mm[..., 1] / 75) < 1)
    return np.where(capture.range_mm > 0, np.abs(capture.range_mm - true_mm), np.inf)[face]


def survey_of(pairs):
    survey = Survey(SIZE)
    for view in filter(None, map(find_board, pairs)):
        survey.add(view)
    return survey


def calibration_errors(rig):
    """As shares of the truth."""
    return {
        "left focal length": abs(rig.left.matrix[0, 0] / RIG.left.matrix[0, 0] - 1),
        "right focal length": abs(rig.right.matrix[0, 0] / RIG.right.matrix[0, 0] - 1),
        "baseline": abs(rig.baseline_mm / RIG.baseline_mm - 1),
    }


def calibrated(pairs):
    return survey_of(pairs).fit(SQUARE_MM)


class Cast:
    """Simulated people, who wear other hair and stand another way at each visit."""

    def __init__(self, data, seed=0):
        self.rng = np.random.default_rng([seed, 5])
        self.studio = Studio(data / "head-model" / "ict_facekit_light.npz", data / "skin-textures")
        self._wardrobe = Wardrobe(self.studio.population.head)

    def person(self):
        return replace(self.studio.population.person(self.rng), wears_glasses=False)

    def _figure(self, person):
        shape_mm = self.studio.population.expression(self.rng, person, 0.2)
        return figure(self._wardrobe.dress(self.rng, person, shape_mm, infrared=False, cover=None))

    def visit(self, person, projector=True):
        placed = self._figure(person).placed(self.rng.normal(NOSE_MM, 30), self.rng.normal(0, [4, 6, 2]))
        return light_of([placed, wall()], projector=projector)

    def print_of(self, person):
        """A life-size photograph of them, held where a face would be."""
        camera = Pinhole(fx=1200, fy=1200, cx=210, cy=297)
        _, photograph = draw([self._figure(person).placed((0, 0, 600))], camera, (420, 594))
        return light_of([flat(photograph + 0.01, 210, 297).placed(NOSE_MM), wall()], projector=True)


def film(rng, paths, scenes):
    """Scenes are (light, seconds). One path gets both images side by side; two get one each."""
    pairs = [expose(rng, light) for light, seconds in scenes for _ in range(round(seconds * VIDEO_HZ))]
    reels = [map(np.hstack, pairs)] if len(paths) == 1 else zip(*pairs, strict=True)
    for path, images in zip(paths, reels, strict=True):
        write_video(path, images, VIDEO_HZ)
