"""The trained models: a folder of files, and a manifest of their hashes."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from pipeline import shipped
from pipeline.arrays import Array
from pipeline.errors import Fault
from pipeline.frontal import MeanFace
from pipeline.limits import LIMITS_FILE, Limits

MANIFEST = "manifest.json"


class _Manifest(BaseModel):
    format: Literal[1]
    origin: str
    sha256: dict[str, str]


@dataclass(frozen=True, eq=False)
class Bundle:
    files: dict[str, bytes]
    origin: str = ""  # how it was trained

    @classmethod
    def load(cls, folder: Path) -> Self:
        way_out = "Install facegate again, or put back the models that `facegate train` wrote."
        try:
            manifest = _Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            files = {name: (folder / name).read_bytes() for name in manifest.sha256}
        except OSError as error:
            raise Fault(f"the model file {error.filename} cannot be read: {error.strerror}. {way_out}") from error
        except ValidationError as error:
            raise Fault(f"{folder / MANIFEST} is damaged, or is from another release. {way_out}") from error
        bundle = cls(files, manifest.origin)
        for name, found in bundle.hashes.items():
            if found != manifest.sha256[name]:
                raise Fault(f"the model file {folder / name} does not match its hash in {MANIFEST}. {way_out}")
        return bundle

    def save(self, folder: Path) -> None:
        """The manifest goes last, so a folder that is cut short fails its check."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        manifest = _Manifest(format=1, origin=self.origin, sha256=self.hashes)
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n")

    @property
    def hashes(self) -> dict[str, str]:
        return {name: hashlib.sha256(self.files[name]).hexdigest() for name in sorted(self.files)}

    def __getitem__(self, name: str) -> bytes:
        if name not in self.files:
            raise Fault(f"the model bundle has no {name}. Train it again with this release's `facegate train`.")
        return self.files[name]

    def array(self, name: str) -> Array:
        return np.load(io.BytesIO(self[name]))

    def put_array(self, name: str, array: Array) -> None:
        file = io.BytesIO()
        np.save(file, array)
        self.files[name] = file.getvalue()

    def own_or_shipped(self, name: str) -> bytes:
        """For a file that suits any bundle, and that a bundle may have been trained without."""
        return self.files.get(name) or (shipped.MODELS / name).read_bytes()

    @cached_property
    def limits(self) -> Limits:
        return Limits.parse(self.own_or_shipped(LIMITS_FILE))

    @property
    def mean_face(self) -> MeanFace:
        return MeanFace(range_mm=self.array("mean-range.npy"), landmarks_mm=self.array("mean-landmarks.npy"))
