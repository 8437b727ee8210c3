"""A capture as bytes, without loss, for the store."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict

import numpy as np

from pipeline.captures.camera import Orthographic, Pinhole
from pipeline.captures.capture import Capture
from pipeline.errors import Fault


def pack(capture: Capture) -> bytes:
    header = {"name": capture.name, "camera": {key: float(value) for key, value in asdict(capture.camera).items()}}
    packed = io.BytesIO()
    np.savez_compressed(
        packed, header=np.array(json.dumps(header).encode()), range_mm=capture.range_mm, portrait=capture.portrait
    )
    return packed.getvalue()


def unpack(data: bytes) -> Capture:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].item())
            camera = (Orthographic if "pixel_mm" in header["camera"] else Pinhole)(**header["camera"])
            return Capture(name=header["name"], range_mm=arrays["range_mm"], portrait=arrays["portrait"], camera=camera)
    except (EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise Fault("A stored capture is damaged. Restore the store from a backup, or enrol again.") from error
