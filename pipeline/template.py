"""What the gate keeps of a face in order to compare it."""

from dataclasses import dataclass

from pipeline.arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Template:
    embeddings: dict[str, Array]  # by channel; float32, of unit length
    quality: dict[str, float]  # by channel; from 0, worthless, to 1
