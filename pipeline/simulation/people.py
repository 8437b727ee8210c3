"""Simulated people: what stays the same from one capture to the next, and the faces that they pull."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.frontal import PIXEL_MM, X_MM, Y_MM, sample, to_pixels
from pipeline.simulation.fields import blur, ramp
from pipeline.simulation.head_model import HeadModel, load_head_model
from pipeline.simulation.mean_face import mean_face
from pipeline.simulation.skin import load_skins, paint_skin

# Each expression's modes at full strength, by the start of their names, so that both sides move.
_EXPRESSIONS: dict[str, dict[str, float]] = {
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.4, "eyeSquint": 0.3, "cheekRaiser": 0.3},
    "laugh": {"mouthSmile": 0.9, "jawOpen": 0.25, "mouthUpperUp": 0.4, "mouthLowerDown": 0.4, "cheekRaiser": 0.5},
    "talk": {"jawOpen": 0.35, "mouthFunnel": 0.3, "mouthLowerDown": 0.3},
    "shout": {"jawOpen": 0.8, "mouthUpperUp": 0.5, "mouthLowerDown": 0.4, "noseSneer": 0.3, "eyeSquint": 0.3},
    "smirk-left": {"mouthLeft": 0.7, "jawLeft": 0.3, "mouthPress": 0.3},
    "smirk-right": {"mouthRight": 0.7, "jawRight": 0.3, "mouthPress": 0.3},
    "gape": {"jawOpen": 1.0, "mouthFunnel": 0.25, "browInnerUp": 0.5, "browOuterUp": 0.5, "eyeWide": 0.4},
    "frown": {"browDown": 0.8, "mouthFrown": 0.6, "mouthShrugLower": 0.5, "noseSneer": 0.3, "eyeSquint": 0.4},
    "pout": {"mouthPucker": 0.6, "cheekPuff": 0.25, "mouthPress": 0.3},
    "blink": {"eyeBlink": 1.0, "browDown": 0.2},
}
_AT_REST = {"eyeBlink": 0.15, "eyeSquint": 0.2, "eyeWide": 0.15, "mouthFrown": 0.12, "mouthRollLower": 0.1}


@dataclass(frozen=True, kw_only=True, eq=False)
class Person:
    shape_mm: Array
    skin: Array  # log reflectance on the face atlas, relative to `tone`
    tone: Array  # linear RGB
    iris: Array
    hair: Array
    wears_glasses: bool


class Population:
    def __init__(self, head_model: Path, skin_textures: Path) -> None:
        self.head = load_head_model(head_model)
        self._skins = load_skins(skin_textures, self.head)
        self._flattening_mm = _flattening(self.head)
        self._summed_modes: dict[str, Array] = {}

    def kin(self, rng: Generator) -> Array:
        """What a group of people have in common. The faces at one site are often more alike than the world's."""
        return rng.standard_normal(len(self.head.identities) + 5)

    def person(self, rng: Generator, kin: Array | None = None) -> Person:
        traits = self.kin(rng) if kin is None else 0.75 * self.kin(rng) + 0.7 * kin
        *weights, flatness, breadth, size, brow_height, eyelids = traits.tolist()
        shape_mm = self.head.mean_mm + np.tensordot(np.array(weights, np.float32), self.head.identities, 1)
        shape_mm[:, 2] += self._flattening_mm * (0.25 + 0.25 * flatness)
        shape_mm *= 1 + np.array([0.025, 0, -0.05], np.float32) * np.float32(0.6 + breadth)
        shape_mm += self._modes("eyeBlink") * np.float32(0.1 + 0.1 * eyelids)
        for prefix, spread in _AT_REST.items():
            shape_mm += self._modes(prefix) * np.float32(rng.normal(0, spread))
        shape_mm += self._swelling(rng, grain_mm=40, height_mm=0.9)
        shape_mm += self._swelling(rng, grain_mm=20, height_mm=0.4)
        darkness = rng.uniform(0, 2.2)
        return Person(
            shape_mm=shape_mm * (1 + 0.025 * size),
            skin=paint_skin(rng, self._skins, self.head, brow_y_mm=-54 - 3.2 * brow_height),
            tone=np.array([0.62, 0.42, 0.33]) * np.exp(-darkness * np.array([0.85, 1, 1.1])),
            iris=np.array([0.09, 0.06, rng.uniform(0.03, 0.1)]) * rng.uniform(0.3, 2),
            hair=np.array([0.05, 0.035, 0.025]) * np.exp(rng.uniform(-1, 1.8) - darkness * 0.7),
            wears_glasses=rng.random() < 0.2,
        )

    def expression(self, rng: Generator, person: Person, strength: float, name: str | None = None) -> Array:
        """Their vertices in this expression, or in any. No two are alike, or training would cancel them too well."""
        shape_mm = person.shape_mm.copy()
        for chosen in [name] if name else rng.choice(list(_EXPRESSIONS), 1 + int(rng.random() < 0.25), replace=False):
            for prefix, weight in _EXPRESSIONS[chosen].items():
                shape_mm += self._modes(prefix) * np.float32(min(weight * strength * rng.uniform(0.6, 1.3), 1))
        modes = list(self.head.expressions.values())
        for index in rng.choice(len(modes), 3):
            shape_mm += modes[index] * np.float32(rng.uniform(0, 0.05 + 0.2 * strength))
        movement_mm = np.abs(shape_mm - person.shape_mm).sum(axis=1, keepdims=True)
        return shape_mm + self._swelling(rng, grain_mm=50, height_mm=1) * np.minimum(0.1 + 0.15 * movement_mm, 1.2)

    def _modes(self, prefix: str) -> Array:
        if prefix not in self._summed_modes:
            modes = (mode for name, mode in self.head.expressions.items() if name.startswith(prefix))
            self._summed_modes[prefix] = sum(modes, np.zeros((1, 3), np.float32))
        return self._summed_modes[prefix]

    def _swelling(self, rng: Generator, grain_mm: float, height_mm: float) -> Array:
        """A smooth random displacement of the front of the head, which the model's own modes cannot make."""
        waves = 8
        frequencies = rng.normal(0, np.pi / grain_mm, (3, waves)).astype(np.float32)
        phases = self.head.mean_mm @ frequencies + rng.uniform(0, 2 * np.pi, waves).astype(np.float32)
        amplitudes = rng.normal(0, height_mm * np.sqrt(2 / waves), (waves, 3)).astype(np.float32)
        return np.sin(phases) @ amplitudes * ramp(100 - self.head.mean_mm[:, 2:], 40)


def _flattening(head: HeadModel) -> Array:
    """How far back each vertex goes to smooth the middle of the face. The model has few faces of low relief."""
    range_mm = mean_face(head).range_mm
    features_mm = range_mm - X_MM**2 / 105  # less the curve of the head itself
    change_mm = blur(blur(features_mm, 16 / PIXEL_MM) - features_mm, 2.5 / PIXEL_MM)
    change_mm *= ramp(1 - np.hypot(X_MM / 58, (Y_MM + 14) / 56), 0.4)
    return sample(change_mm, to_pixels(head.mean_mm)) * ramp(95 - head.mean_mm[:, 2], 30)
