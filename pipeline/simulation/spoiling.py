"""What befalls a portrait. A fault has a strength: up to 1 the face stays sound, and from RUINOUS it does not."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.sighting import Problem
from pipeline.simulation.fields import blur, log_uniform, noise, ramp

# On real faces, strangers begin to look alike at about this strength.
RUINOUS = 1.7
_STRONGEST = 5.0
# Patches of a face: x, y, width and height in millimetres, and the most by which each is lighter.
_CEILING_LIGHT = [(0, -65, 40, 18, 0.6), (0, -10, 8, 14, 0.7), (0, 14, 20, 6, -0.6), (0, 47, 18, 5, -0.5)]
_CEILING_LIGHT += [(side * 34, y_mm, 17, 8, gain) for side in (-1, 1) for y_mm, gain in ((-12, 0.5), (-36, -0.4))]


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene:
    """Where the face lies in a portrait. Places are in millimetres from the nose tip."""

    rng: Generator
    x_mm: Array
    y_mm: Array
    eyes_mm: Array
    px: float  # pixels to a millimetre

    def noise(self, grain_mm: float, stretch: float = 1) -> Array:
        return noise(self.rng, self.x_mm.shape, grain_mm * self.px, stretch)

    def blur(self, grey: Array, sigma_mm: float) -> Array:
        return blur(grey, sigma_mm * self.px)

    def along_a_line(self) -> Array:
        """Each pixel's distance from a line through the nose tip, which is most often level or upright."""
        angle = self.rng.integers(4) * np.pi / 2 if self.rng.random() < 0.7 else self.rng.uniform(0, 2 * np.pi)
        return self.x_mm * float(np.cos(angle)) + self.y_mm * float(np.sin(angle))

    def spot(self, centre_mm: Array, width_mm: float, height_mm: float) -> Array:
        """Below 1 inside an ellipse."""
        return np.hypot((self.x_mm - float(centre_mm[0])) / width_mm, (self.y_mm - float(centre_mm[1])) / height_mm)

    def warp(self, grey: Array, right_mm: Array | float, down_mm: Array | float) -> Array:
        rows, columns = np.indices(grey.shape, np.float32)
        x, y = (np.asarray(each, np.float32) for each in (columns + right_mm * self.px, rows + down_mm * self.px))
        border = cv2.BORDER_REPLICATE if self.rng.random() < 0.7 else cv2.BORDER_CONSTANT
        return cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=border)

    def either_way(self) -> int:
        return int(self.rng.choice([-1, 1]))


# Takes a grey picture in which the skin is about 1.
Change = Callable[[Array, Scene, float], Array]


def _shifted(grey: Array, scene: Scene, strength: float) -> Array:
    """Sideways matters less: it is what two lenses side by side give, and recognition bears it better."""
    angle = scene.rng.uniform(0, 2 * np.pi)
    return scene.warp(grey, 13 * strength * np.cos(angle), 11 * strength * np.sin(angle))


def _strained(grey: Array, scene: Scene, strength: float) -> Array:
    """Turned, scaled, stretched or sheared about the face's middle."""
    kinds = np.array([[[0, -1], [1, 0]], [[1, 0], [0, 1]], [[1.5, 0], [0, 0]], [[0, 0], [0, 1.5]], [[0, 1.6], [0, 0]]])
    step = np.eye(2) + scene.rng.choice(kinds) * scene.either_way() * 0.14 * strength / 16
    return _mapped(grey, scene, np.linalg.matrix_power(step, 16))


def _overturned(grey: Array, scene: Scene, _: float) -> Array:
    turn = cv2.getRotationMatrix2D((0, 0), 90 * int(scene.rng.integers(1, 4)), 1)[:, :2]
    return _shifted(_mapped(grey, scene, turn * [scene.either_way(), 1]), scene, scene.rng.uniform(0, 2))


def _mapped(grey: Array, scene: Scene, matrix: Array) -> Array:
    (a, b), (c, d) = (matrix - np.eye(2)).tolist()
    return scene.warp(grey, a * scene.x_mm + b * scene.y_mm, c * scene.x_mm + d * scene.y_mm)


def _negative(grey: Array, scene: Scene, _: float) -> Array:
    if scene.rng.random() < 0.6:
        return scene.rng.uniform(1.3, 2.2) - grey
    return np.interp(grey, np.linspace(0, 1.5, 7), scene.rng.uniform(0.5, 1.5, 7) * [2, 1.7, 1.3, 1, 1, 1, 1])


def _something_else(grey: Array, scene: Scene, _: float) -> Array:
    blobs = scene.noise(log_uniform(scene.rng, 8, 80), log_uniform(scene.rng, 0.4, 2.5))
    return np.exp(scene.rng.uniform(0.1, 0.6) * (np.round(blobs) if scene.rng.random() < 0.5 else blobs))


def _defocused(grey: Array, scene: Scene, strength: float) -> Array:
    return scene.blur(grey, 3.3 * strength)


def _smeared(grey: Array, scene: Scene, strength: float) -> Array:
    """By motion; or doubled, as through thick glass."""
    reach_mm = 6 * strength * np.exp(1j * scene.rng.uniform(0, np.pi))
    shares = np.linspace(-1, 1, 9) if scene.rng.random() < 0.65 else (-0.8, 0.8)
    return np.mean([scene.warp(grey, (reach_mm * each).real, (reach_mm * each).imag) for each in shares], axis=0)


def _coarse(grey: Array, scene: Scene, strength: float) -> Array:
    shrink = min(1 / (4.2 * strength * scene.px + 1e-6), 1)
    small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, grey.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _washed_out(grey: Array, scene: Scene, strength: float) -> Array:
    """Fog on the lens, or flare."""
    return 1 + (grey - 1) * 0.48**strength**1.3


def _featureless(grey: Array, scene: Scene, _: float) -> Array:
    """A dome's shading, such as a picture of the range has."""
    dome = 1.2 - scene.rng.uniform(0.05, 0.5) * scene.spot(np.zeros(2), 60, 85) ** scene.rng.uniform(1, 3)
    return dome * (1 + (scene.blur(grey, 5) - 1) * scene.rng.uniform(0, 0.3))


def _compressed(grey: Array, scene: Scene, strength: float) -> Array:
    quality, level = int(np.interp(strength, [0, 1, RUINOUS, 3], [95, 25, 5, 1])), scene.rng.uniform(90, 170)
    shrink = min(scene.rng.uniform(0.35, 0.55) / scene.px, 1)
    small = cv2.resize(grey * level, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    _, data = cv2.imencode(".jpg", np.clip(small, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.resize(np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE), np.float32) / level, grey.shape[::-1])


def _posterised(grey: Array, scene: Scene, strength: float) -> Array:
    step, zero = 0.09 * strength**1.5 + 1e-3, scene.rng.random()
    return (np.round(grey / step + zero) - zero) * step


def _grainy(grey: Array, scene: Scene, strength: float) -> Array:
    grain_mm = log_uniform(scene.rng, 2, 6)
    return grey + scene.noise(grain_mm) * 0.16 * strength**1.2 / grain_mm**0.5


def _dotted(grey: Array, scene: Scene, strength: float) -> Array:
    dots = ramp(scene.noise(log_uniform(scene.rng, 2, 6)) - scene.rng.uniform(0.9, 1.7), 0.6)
    return grey * np.exp(dots * 0.14 * strength**1.5 * (1 if scene.rng.random() < 0.7 else -1))


def _striped(grey: Array, scene: Scene, strength: float) -> Array:
    """Flicker, interference, a grille, or a projector's fringes."""
    period_mm, duty, edge = log_uniform(scene.rng, 5, 80), scene.rng.uniform(-0.8, 0.8), log_uniform(scene.rng, 0.3, 3)
    depth = 0.05 * (period_mm / 10) ** 0.3 * strength**1.7
    for _ in range(1 + (scene.rng.random() < 0.3)):
        waves = ramp(np.sin(scene.along_a_line() * 2 * np.pi / period_mm + scene.rng.uniform(0, 7)) - duty, edge)
        grey = grey * np.exp(depth * (waves - waves.mean()) / (waves.std() + 0.1) * 0.8)
    return grey


def _stained(grey: Array, scene: Scene, strength: float) -> Array:
    blots = scene.noise(log_uniform(scene.rng, 8, 25))
    return grey * np.exp(0.065 * strength**1.6 * (blots if scene.rng.random() < 0.5 else -2.5 * ramp(blots - 0.5, 0.3)))


def _torn(grey: Array, scene: Scene, strength: float) -> Array:
    if scene.rng.random() < 0.5:
        grain_mm = log_uniform(scene.rng, 10, 30)
        return scene.warp(grey, *(scene.noise(grain_mm) * 1.5 * strength**1.5 for _ in "xy"))
    bands = (scene.y_mm // log_uniform(scene.rng, 3, 20)).astype(int)
    return scene.warp(grey, scene.rng.normal(0, 1.5 * strength**2, 64)[bands % 64], 0)


def _ringing(grey: Array, scene: Scene, strength: float) -> Array:
    """Sharpened, at worst until only the edges are left."""
    detail = grey - scene.blur(grey, scene.rng.uniform(1.5, 4))
    return grey + 1.8 * strength**2 * detail


def _embossed(grey: Array, scene: Scene, strength: float) -> Array:
    """An echo, as on a long analogue cable."""
    reach_mm = scene.rng.uniform(2, 5) * np.exp(1j * scene.rng.uniform(0, 2 * np.pi))
    relief = grey - scene.warp(grey, reach_mm.real, reach_mm.imag)
    return 1 + (grey - 1) * max(1 - 0.15 * strength**3, 0) + relief * 0.35 * strength**2


def _equalised(grey: Array, scene: Scene, strength: float) -> Array:
    """Each patch stretched to full contrast, as a camera's wide dynamic range may do."""
    reach_mm = scene.rng.uniform(6, 16)
    detail = grey - scene.blur(grey, reach_mm)
    stretched = 1 + scene.rng.uniform(0.4, 0.6) * np.tanh(detail / (np.sqrt(scene.blur(detail**2, reach_mm)) + 0.02))
    return grey + (stretched - grey) * min(0.25 * strength**2, 1)


def _waxen(grey: Array, scene: Scene, strength: float) -> Array:
    """Small features are lost or swollen, by a camera's smoothing or by blooming."""
    side = 1 + round(3.8 * strength * scene.px)
    kind = int(scene.rng.choice([cv2.MORPH_ERODE, cv2.MORPH_DILATE, cv2.MORPH_CLOSE]))
    return cv2.morphologyEx(grey, kind, np.ones((side + (kind == cv2.MORPH_CLOSE) * side // 2,) * 2, np.uint8))


def _spotlit(grey: Array, scene: Scene, strength: float) -> Array:
    return grey * np.exp(-0.3 * strength**2.2 * (scene.spot(scene.rng.normal([0, -8], 14), 50, 50) ** 2 - 0.4))


def _burnt(grey: Array, scene: Scene, strength: float) -> Array:
    """In colour, the red of skin reaches white first and the blue last."""
    white = float(np.interp(strength, [0, 1, RUINOUS, _STRONGEST], [1.5, 1.04, 0.83, 0.4]))
    tints = np.exp(np.array([0.22, -0.08, -0.25]) * scene.rng.choice([0, 0.6, 1]))
    return np.minimum(grey[..., None] * tints, white) @ [0.3, 0.59, 0.11]


def _glaring(grey: Array, scene: Scene, strength: float) -> Array:
    width_mm = scene.rng.uniform(12, 20) * strength + 1
    glare = np.exp(-(scene.spot(scene.rng.normal([0, -15], 16), width_mm, width_mm) ** 2))
    return np.minimum(grey + glare * 0.5 * strength**2, scene.rng.uniform(1.2, 1.7))


def _eclipsed(grey: Array, scene: Scene, _: float) -> Array:
    """Something before the lens, or a part of the picture that never came."""
    across_mm = scene.along_a_line() if scene.rng.random() < 0.6 else scene.y_mm + 32
    lost = across_mm > scene.rng.uniform(-25, 0) if scene.rng.random() < 0.7 else np.abs(across_mm) < 18
    filling = scene.rng.choice([0.01, 0.01, 0.8, 1.6]) + scene.noise(5) * scene.rng.choice([0, 0, 0.4])
    return np.where(lost, filling, grey)


def _masked(grey: Array, scene: Scene, _: float) -> Array:
    """Cloth from the bridge of the nose down."""
    top_mm = scene.eyes_mm[:, 1].mean() * scene.rng.uniform(0.35, 0.75) + scene.x_mm**2 * scene.rng.uniform(0, 0.004)
    pleats = 1 + scene.rng.uniform(0, 0.08) * np.sin(scene.y_mm / scene.rng.uniform(1.5, 4))
    return np.where(scene.y_mm > top_mm, log_uniform(scene.rng, 0.3, 1.7) * pleats, grey)


_BY_DEGREES: dict[Problem, list[Change]] = {
    Problem.OUT_OF_REGISTER: [_shifted, _shifted, _shifted, _strained, _strained],
    Problem.TOO_BRIGHT: [_burnt, _burnt, _glaring, _spotlit],
    Problem.BLURRED: [_defocused, _smeared, _smeared, _washed_out, _waxen],
    Problem.NOISY: [
        _coarse,
        _compressed,
        _posterised,
        _grainy,
        _dotted,
        _striped,
        _striped,
        _stained,
        _torn,
        _ringing,
        _embossed,
        _equalised,
    ],
}
_OUTRIGHT: dict[Problem, list[Change]] = {
    Problem.OUT_OF_REGISTER: [_overturned, _negative, _something_else],
    Problem.BLURRED: [_featureless],
    Problem.COVERED: [_eclipsed, _masked, _masked],
}
_BEARABLE = list(dict.fromkeys(change for changes in _BY_DEGREES.values() for change in changes))
# What cheap cameras do to every picture, spoiled or not, and how often.
_COMMON: dict[Change, float] = {_grainy: 0.25, _equalised: 0.15, _ringing: 0.4, _compressed: 0.25}
_RUINS = [(why, change) for table in (_BY_DEGREES, _OUTRIGHT) for why, changes in table.items() for change in changes]


def sound(grey: Array, scene: Scene) -> Array:
    """With what faces wear and lamps do, and a few faults too slight to matter."""
    grey = _lit(_adorned(grey, scene), scene)
    slight = {_BEARABLE[index] for index in scene.rng.integers(len(_BEARABLE), size=scene.rng.integers(3))}
    return _slightly(grey, scene, {_shifted: 0.7} | dict.fromkeys(slight - _COMMON.keys(), 1.0) | _COMMON)


def ruined(grey: Array, scene: Scene) -> tuple[Array, Problem]:
    why, change = _RUINS[scene.rng.integers(len(_RUINS))]
    grey = _slightly(
        _lit(_adorned(grey, scene), scene), scene, {} if why is Problem.OUT_OF_REGISTER else {_shifted: 0.5}
    )
    strength = RUINOUS * (_STRONGEST / RUINOUS) ** scene.rng.random() ** 1.5
    grey = change(grey, scene, strength).astype(np.float32)
    return _slightly(grey, scene, {each: chance / 2 for each, chance in _COMMON.items()}), why


def _slightly(grey: Array, scene: Scene, chances: dict[Change, float]) -> Array:
    for change in _BEARABLE:
        if scene.rng.random() < chances.get(change, 0):
            grey = change(grey, scene, scene.rng.random() ** 0.7).astype(np.float32)
    return grey


def _adorned(grey: Array, scene: Scene) -> Array:
    """More than the simulated heads have, since whatever the network has not seen it may take for a fault."""
    rng, cover = scene.rng, np.zeros_like(grey)
    if rng.random() < 0.25:
        beard = ramp(scene.y_mm - rng.uniform(10, 22) + scene.x_mm**2 / rng.uniform(90, 400), rng.uniform(4, 15))
        cover += beard * ramp(scene.spot(np.array([0, 33]), 22, rng.uniform(2, 7)) - 1, 0.5) * rng.uniform(0.4, 1)
    if rng.random() < 0.25:
        edge_mm = rng.uniform(-65, -42) + scene.x_mm * rng.normal(0, 0.25) + scene.noise(3, 10) * rng.uniform(0, 6)
        cover += ramp(edge_mm - scene.y_mm, 5)
    if rng.random() < 0.25:
        cover += ramp(np.abs(scene.x_mm + rng.normal(0, 6)) - rng.uniform(45, 60) + 3 * scene.noise(4, 8), 6)
    hair = log_uniform(rng, 0.12, 1.0) * np.exp(rng.uniform(0.03, 0.2) * scene.noise(2.5, 3))
    grey = grey + np.minimum(cover, 1) * (hair - grey)
    if rng.random() < 0.3:
        width_mm, height_mm, rim, tint, frame = rng.uniform([23, 13, 0.04, 0.55, 0.1], [30, 23, 0.16, 1.15, 0.8])
        for eye_mm in scene.eyes_mm + rng.normal(0, 2, 2):
            lens = scene.spot(eye_mm, width_mm, height_mm)
            glint = np.exp(-(scene.spot(eye_mm + rng.normal(0, 8, 2), *rng.uniform(2, 8, 2)) ** 2)) * rng.normal()
            grey = grey * np.where(lens < 1, tint, 1) + np.maximum(glint, 0)
            grey = grey + ramp(rim - np.abs(lens - 1), 0.1) * (frame - grey)
    elif rng.random() < 0.3:
        shadow, size_mm = rng.uniform(0.1, 0.55), rng.uniform([14, 6], [22, 13])
        for eye_mm in scene.eyes_mm:
            grey = grey * (1 - shadow * np.exp(-(scene.spot(eye_mm, *size_mm) ** 4)))
    if rng.random() < 0.3:  # Lipstick, or teeth.
        mouth = np.exp(-(scene.spot(rng.normal([0, 33], 2), rng.uniform(18, 30), rng.uniform(3, 9)) ** 4))
        grey = grey + mouth * (log_uniform(rng, 0.35, 1.8) - grey)
    return grey.astype(np.float32)


def _lit(grey: Array, scene: Scene) -> Array:
    rng = scene.rng
    if rng.random() < 0.25:  # On dark skin, the sheen is much of the picture.
        grey = grey + np.maximum(grey - scene.blur(grey, rng.uniform(5, 15)), 0) * rng.uniform(0.3, 1.8)
    if rng.random() < 0.3:  # Ceiling lamps catch the brow, the nose and the cheekbones, and leave shadows below.
        for x_mm, y_mm, *size_mm, gain in _CEILING_LIGHT:
            patch = scene.spot(rng.normal([x_mm, y_mm], 3), *(rng.uniform(0.6, 1.4, 2) * size_mm).tolist())
            grey = grey * (1 + gain * rng.random() * np.exp(-(patch**3)))
    if rng.random() < 0.35:
        ragged_mm = rng.uniform(0, 14) * scene.noise(rng.uniform(10, 25))
        shade = ramp(scene.along_a_line() + rng.normal(0, 15) + ragged_mm, log_uniform(rng, 20, 120))
        grey = grey * (1 - shade * rng.uniform(0.2, 0.75))
    # Eight bits are not always encoded with a display's gamma.
    grey = np.maximum(grey, 0) ** (2.2 if rng.random() < 0.08 else log_uniform(rng, 0.8, 1.3))
    return (grey / (np.median(grey[scene.spot(np.array([0, -8]), 48, 40) < 1]) + 1e-3)).astype(np.float32)
