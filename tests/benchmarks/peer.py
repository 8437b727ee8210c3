"""OpenCV's YuNet and SFace, used as its tutorial has them, with float weights: their faster form."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx

from pipeline.arrays import unit
from pipeline.portrait.sface import fold_constants
from pipeline.resampling import grey_portrait

# OpenCV's tutorial has 0.363, but real strangers in infrared have a mean of 0.29.
LEAST_COSINE = 0.55


def write_float_form(source, target):
    model = onnx.load(source)
    del model.graph.input[1:]
    fold_constants(model)
    onnx.save(model, target)
    return str(target)


def as_bgr(frame):
    """As a camera would hand it over, so this is not timed."""
    if frame.portrait.ndim == 3:
        return cv2.cvtColor(frame.portrait, cv2.COLOR_RGB2BGR)
    grey = grey_portrait(frame.portrait)
    return cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=255 / np.quantile(grey, 0.999)), cv2.COLOR_GRAY2BGR)


class Peer:
    def __init__(self, yunet, sface):
        with tempfile.TemporaryDirectory() as folder:
            yunet, sface = (write_float_form(each, Path(folder, each.name)) for each in (yunet, sface))
            self._detector = cv2.FaceDetectorYN.create(yunet, "", (640, 480), 0.6)
            self._recognizer = cv2.FaceRecognizerSF.create(sface, "")

    def enrol(self, members):
        """Pairs of a person and a frame, of the size that the probes will have."""
        self._detector.setInputSize(members[0][1].portrait.shape[1::-1])
        found = {person: each for person, frame in members if (each := self.embed(as_bgr(frame))) is not None}
        self._people, self._gallery = list(found), np.array(list(found.values()))

    def embed(self, bgr):
        """Of the largest face, if there is one."""
        faces = self._detector.detect(bgr)[1]
        if faces is None:
            return None
        largest = faces[np.argmax(faces[:, 2])]
        return unit(self._recognizer.feature(self._recognizer.alignCrop(bgr, largest)).ravel())

    def scores(self, bgr):
        embedding = self.embed(bgr)
        return None if embedding is None else self._gallery @ embedding

    def admitted(self, scores):
        return self._people[scores.argmax()] if scores is not None and scores.max() >= LEAST_COSINE else None
