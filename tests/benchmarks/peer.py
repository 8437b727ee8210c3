"""OpenCV's YuNet and SFace, used as its tutorial has them, with float weights: their faster form."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx

from pipeline.portrait.sface import fold_constants


def write_float_form(source, target):
    model = onnx.load(source)
    del model.graph.input[1:]
    fold_constants(model)
    onnx.save(model, target)
    return str(target)


class Peer:
    def __init__(self, yunet, sface, size):
        with tempfile.TemporaryDirectory() as folder:
            self._detector = cv2.FaceDetectorYN.create(
                write_float_form(yunet, Path(folder, "yunet.onnx")), "", size, 0.6
            )
            self._recognizer = cv2.FaceRecognizerSF.create(write_float_form(sface, Path(folder, "sface.onnx")), "")

    def embed(self, bgr):
        """Of the largest face, if there is one."""
        faces = self._detector.detect(bgr)[1]
        if faces is None:
            return None
        largest = faces[np.argmax(faces[:, 2])]
        return self._recognizer.feature(self._recognizer.alignCrop(bgr, largest)).ravel()

    def scores(self, gallery, bgr):
        embedding = self.embed(bgr)
        return None if embedding is None else gallery @ embedding / np.linalg.norm(embedding)
