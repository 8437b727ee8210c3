"""A prepared portrait network, as the gate runs it."""

import hashlib
from pathlib import Path

import numpy as np

from pipeline.arrays import Array, unit
from pipeline.errors import Fault
from pipeline.inference import open_session
from pipeline.portrait.alignment import SIDE_PX, aligned_face

# face_recognition_sface_2021dec.onnx, and its _int8bq twin with weights of 8 bits.
SFACE_FLOAT_SHA256 = "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
SFACE_SHA256 = {SFACE_FLOAT_SHA256, "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee"}

# Keys of a prepared file's metadata.
SOURCE_KEY = "facegate.source_sha256"
PIXELS_KEY = "facegate.pixels"  # "raw": the graph takes 0-255. "centred": it takes -1 to 1.
CHECKSUM_KEY = "facegate.checksum"
# The checksum is the file's last entry, so the file ends in its digits. It covers every byte before them.
CHECKSUM_DIGITS = 64


def checksum(prepared: bytes) -> bytes:
    return hashlib.sha256(memoryview(prepared)[:-CHECKSUM_DIGITS]).hexdigest().encode()


def is_prepared(model: bytes) -> bool:
    return model.endswith(checksum(model))


def as_batch(face: Array, pixels: str) -> Array:
    """An aligned face in the layout and range that a network takes."""
    batch = np.ascontiguousarray(face.transpose(2, 0, 1)[None], np.float32)
    return batch if pixels == "raw" else batch / 127.5 - 1


class PortraitNetwork:
    def __init__(self, path: Path) -> None:
        way_out = "Put it back with `facegate portrait-model FILE`."
        try:
            model = path.read_bytes()
        except OSError as error:
            raise Fault(f"the portrait network {path} cannot be read: {error.strerror}. {way_out}") from error
        if not is_prepared(model):
            raise Fault(f"the portrait network {path} is damaged, or was not put there by facegate. {way_out}")
        try:
            self._session = open_session(model)
        except Exception as error:  # onnxruntime's errors have no narrower base.
            raise Fault(f"the portrait network {path} does not load: {error}. {way_out}") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._pixels = metadata[PIXELS_KEY]
        self._input = self._session.get_inputs()[0].name
        self.identity: str = metadata[SOURCE_KEY]
        self.is_sface = self.identity in SFACE_SHA256

    def embed(self, portrait: Array, five_points_px: Array) -> Array:
        """A unit vector for the face at these eye centres, nose tip and mouth corners, the image's left first.

        Where there is nothing to see it is all zeros, or else every blank portrait would match every other.
        """
        face = aligned_face(portrait, five_points_px)
        shown = np.zeros((SIDE_PX, SIDE_PX, 3)) if face is None else face
        embedding = self._session.run(None, {self._input: as_batch(shown, self._pixels)})[0].ravel()
        if face is None or not np.isfinite(embedding).all():
            return np.zeros(len(embedding), np.float32)
        return unit(embedding.astype(np.float32))
