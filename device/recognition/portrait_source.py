"""Where a portrait model comes from: a file, or SFace's publisher. A running gate has no use for either."""

import hashlib
import os
import tempfile
import time
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from device.site import BadInput, write_private
from pipeline.portrait.network import SFACE_FLOAT_SHA256
from pipeline.portrait.prepare import prepare

HUB = "https://huggingface.co"
REVISION = "3d7082438a6e4551e840c9b2bb60b71e8da4b524"
FILE = f"opencv/face_recognition_sface/resolve/{REVISION}/face_recognition_sface_2021dec.onnx"
# The file has 39 MB, which takes five minutes at a megabit a second.
MAX_MEGABYTES = 50
MAX_DURATION_S = 600.0
MAX_SILENCE_S = 20.0


def obtain(choice: str | None) -> bytes | None:
    """The model in the form that the gate runs. The choice is a file, "none", or None to download SFace."""
    if choice and choice.lower() == "none":
        return None
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch) / "sface.onnx", Path(scratch) / "prepared.onnx"
        if choice is None:
            download(source)
        prepare(source if choice is None else Path(choice), target)
        return target.read_bytes()


def download(target: Path) -> None:
    """Save the published file, unprepared, if it has the pinned hash. HF_ENDPOINT names a mirror of the hub."""
    url = f"{(os.environ.get('HF_ENDPOINT') or HUB).rstrip('/')}/{FILE}"
    try:
        data = _fetch(url)
    except (OSError, HTTPException, ValueError) as error:
        raise BadInput(f"SFace could not be downloaded from {url}: {error}.") from error
    write_private(target, data)


def _fetch(url: str) -> bytes:
    deadline = time.monotonic() + MAX_DURATION_S
    data = bytearray()
    with urlopen(url, timeout=MAX_SILENCE_S) as response:
        # Unlike read, read1 returns what has arrived, so a trickle cannot outlast the deadline.
        while chunk := response.read1(1 << 16):
            data += chunk
            if len(data) > MAX_MEGABYTES * 10**6:
                raise ValueError(f"the server sent more than {MAX_MEGABYTES} MB")
            if time.monotonic() > deadline:
                raise TimeoutError(f"it took more than {MAX_DURATION_S:g} s")
    if hashlib.sha256(data).hexdigest() != SFACE_FLOAT_SHA256:
        raise ValueError(f"the {len(data):,} bytes received are not the published file: the SHA-256 differs")
    return bytes(data)
