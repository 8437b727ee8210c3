"""Sensors, from a scanner to the cheapest depth camera, and the faults that they add to a perfect picture."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array
from pipeline.resampling import DISPLAY_GAMMA
from pipeline.simulation.fields import blur, log_uniform, noise

# A step in range this large between neighbours is an object's edge, not a slope.
_EDGE_MM = 25.0


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """The defaults describe a perfect one."""

    pixel_mm: float  # at the face
    orthographic: bool = False
    distance_mm: float = 700.0
    off_axis: float = 0.0  # spread of the face's direction, in radians
    knows_centre: bool = True  # False: frames are crops, and the principal point is lost
    noise_mm: float = 0.0
    noise_grain_px: float = 1.0
    noise_stretch: float = 1.0  # its grains are this many times as tall as wide
    blur_mm: float = 0.0
    fattening_px: int = 0  # a window that is matched across an edge takes the nearer surface's range
    relief_gain: float = 1.0  # a focal length that is a little wrong makes faces deeper or flatter
    warp_mm: float = 0.0  # slow bends of the whole surface
    shade_bias_mm: float = 0.0  # time of flight reads dark and bright surfaces at different ranges
    echo: float = 0.0  # 0 to 1: light that has bounced flattens features, and sets the chin back towards the chest
    step_mm: float = 0.0
    holes: float = 0.0  # share of the frame
    rough_edges: bool = False
    infrared: bool = False
    portrait_scale: int = 1
    portrait_blur_mm: float = 0.0
    portrait_noise: float = 0.0
    exposure: tuple[float, float] = (0.25, 0.4)  # the range of the skin's share of white, in linear light
    misregistration_mm: float = 0.0
    side_light: float = 0.3  # spread of the lamp's direction, in radians


SCANNER = Sensor(pixel_mm=0.32, orthographic=True, noise_mm=0.1, portrait_noise=0.005, side_light=0.15)
CHEAP_DEPTH = Sensor(
    pixel_mm=2.0,
    off_axis=0.1,
    noise_mm=1.2,
    blur_mm=1.2,
    warp_mm=0.4,
    step_mm=1,
    holes=0.01,
    rough_edges=True,
    portrait_scale=2,
    portrait_blur_mm=0.5,
    portrait_noise=0.02,
    misregistration_mm=0.7,
)
# Structured light of the first generation, at a little over a metre.
STEPPED_DEPTH = Sensor(
    pixel_mm=2.3,
    noise_mm=1.4,
    noise_grain_px=3.5,
    noise_stretch=1.5,
    blur_mm=2.8,
    fattening_px=1,
    warp_mm=0.7,
    step_mm=4,
    holes=0.02,
    rough_edges=True,
    misregistration_mm=2.5,
)


def random_sensor(rng: Generator) -> Sensor:
    """Scanners are drawn at 1 mm a pixel at best: the recogniser works no finer, and pixels cost time."""
    kind = rng.random()
    if kind < 0.08:
        return Sensor(
            pixel_mm=rng.uniform(1, 1.4),
            orthographic=rng.random() < 0.6,
            noise_mm=rng.uniform(0.02, 0.3),
            portrait_noise=0.005,
            side_light=rng.uniform(0.1, 0.6),
        )
    return _structured_light(rng) if kind < 0.45 else _depth_camera(rng, infrared=rng.random() < 0.7)


def _depth_camera(rng: Generator, *, infrared: bool) -> Sensor:
    pixel_mm = rng.uniform(1.3, 3.2) if rng.random() < 0.85 else rng.uniform(3.2, 5)
    own_lamp = infrared and rng.random() < 0.8
    registered = own_lamp or rng.random() < 0.3
    knows_centre = rng.random() < 0.5
    return Sensor(
        pixel_mm=pixel_mm,
        distance_mm=rng.uniform(250, 1200),
        off_axis=0.22 if knows_centre else 0.08,
        knows_centre=knows_centre,
        noise_mm=log_uniform(rng, 0.5, 3),
        noise_grain_px=1 if rng.random() < 0.6 else rng.uniform(1.5, 4),
        blur_mm=min(pixel_mm, 3) * rng.uniform(0.2, 1.1),
        relief_gain=rng.normal(1, 0.02),
        warp_mm=rng.uniform(0, 1),
        shade_bias_mm=rng.normal(0, 2) if infrared else 0,
        echo=rng.random() if own_lamp else 0,
        step_mm=rng.uniform(2, 8) if rng.random() < 0.25 else 1,
        holes=rng.uniform(0, 0.08) if rng.random() < 0.3 else 0,
        rough_edges=True,
        infrared=infrared,
        portrait_scale=1 if own_lamp or rng.random() < 0.6 else 2,
        portrait_blur_mm=pixel_mm * rng.uniform(0.1, 0.6),
        portrait_noise=log_uniform(rng, 0.004, 0.04 if own_lamp else 0.08),
        exposure=(0.04, 0.6),
        misregistration_mm=0 if registered else rng.uniform(0, 4),
        side_light=0.06 if own_lamp else rng.uniform(0.2, 0.9),
    )


def _structured_light(rng: Generator) -> Sensor:
    """It matches windows of several pixels, to an eighth of a pixel: so its range is smooth, blotchy and stepped."""
    pixel_mm = rng.uniform(1.7, 3.2)
    return replace(
        _depth_camera(rng, infrared=False),
        pixel_mm=pixel_mm,
        distance_mm=pixel_mm * rng.uniform(400, 580),
        noise_mm=rng.uniform(0.3, 0.8) * pixel_mm,
        noise_grain_px=rng.uniform(2, 6),
        noise_stretch=rng.uniform(1, 2),
        blur_mm=pixel_mm * rng.uniform(0.6, 1.7),
        fattening_px=int(rng.integers(3)),
        step_mm=rng.uniform(0.5, 1) * pixel_mm**2,
        portrait_blur_mm=pixel_mm * rng.uniform(0.1, 0.6),
    )


def measure_range(rng: Generator, sensor: Sensor, true_mm: Array, brightness: Array) -> Array:
    """Brightness is the portrait's, on the range's pixels, with the face at about 1."""
    if sensor.fattening_px:
        true_mm = _fattened(rng, true_mm, sensor.fattening_px)
    shape, present = true_mm.shape, true_mm > 0
    steps_mm = cv2.morphologyEx(true_mm, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = steps_mm > _EDGE_MM
    # The blur is limited, so that a wall does not drag the cheek before it away.
    softening_mm = blur(true_mm, sensor.blur_mm / sensor.pixel_mm) - true_mm
    range_mm = true_mm + softening_mm * (np.abs(softening_mm) < 8)
    range_mm += (sensor.relief_gain - 1) * (true_mm - sensor.distance_mm)
    if sensor.echo:
        range_mm += sensor.echo * _echo(rng, true_mm, sensor)
    range_mm += sensor.warp_mm * noise(rng, shape, 55 / sensor.pixel_mm)
    range_mm += sensor.shade_bias_mm * (1 - np.minimum(brightness, 1.3))
    weak_echo = np.clip(1 / np.sqrt(brightness + 0.02), 0.8, 4) if sensor.infrared else 1
    range_mm += noise(rng, shape, sensor.noise_grain_px, sensor.noise_stretch) * (sensor.noise_mm * weak_echo)
    if sensor.rough_edges:
        chance = rng.random(shape, np.float32)
        stray = edges & (chance < rng.uniform(0, 0.4))
        range_mm[stray] += rng.uniform(-0.1, 0.7, stray.sum()) * np.minimum(steps_mm[stray], 300)
        present &= ~(edges & (chance > rng.uniform(0, 1)))
        present &= brightness > chance * rng.uniform(-0.1, 0.2)
        if rng.random() < 0.3:
            present &= ~_shadow(true_mm, int(rng.choice([-1, 1]) * rng.uniform(5, 20) / sensor.pixel_mm))
    if sensor.holes:
        patches = noise(rng, shape, rng.uniform(2, 14) / sensor.pixel_mm)
        present &= patches > np.quantile(patches[::3, ::3], sensor.holes)
    if sensor.step_mm:
        range_mm = np.rint(range_mm / sensor.step_mm) * sensor.step_mm
    return np.where(present, range_mm, 0).astype(np.float32)


def _fattened(rng: Generator, true_mm: Array, reach_px: int) -> Array:
    """Near surfaces spread raggedly over what lies just beyond their edges."""
    far_mm = np.where(true_mm > 0, true_mm, true_mm.max() + 300)
    nearest_mm = cv2.erode(far_mm, np.ones((2 * reach_px + 1,) * 2, np.uint8))
    spreads = (far_mm > nearest_mm + _EDGE_MM * (1 + reach_px) / 2) & (noise(rng, true_mm.shape, 3) > -0.5)
    return np.where(spreads, nearest_mm, true_mm)


def _echo(rng: Generator, true_mm: Array, sensor: Sensor) -> Array:
    head = (np.abs(true_mm - sensor.distance_mm - 20) < 60).astype(np.float32)
    reach_px = rng.uniform(5, 14) / sensor.pixel_mm
    surround_mm = blur(true_mm * head, reach_px) / (blur(head, reach_px) + 1e-4)
    down_mm = (np.arange(len(true_mm))[:, None] - len(true_mm) / 2) * sensor.pixel_mm
    chest_mm = np.clip((down_mm + 20) / 90, 0, 1.5) ** 2 * rng.uniform(0, 12)
    return (surround_mm - true_mm) * head * rng.uniform(0.2, 0.6) + chest_mm


def _shadow(true_mm: Array, reach_px: int) -> Array:
    """What a triangulating sensor's second eye cannot see, beside each near object."""
    beside_mm = np.roll(true_mm, reach_px, axis=1)
    return (beside_mm > 0) & (true_mm - beside_mm > 2 * _EDGE_MM)


def misregister(rng: Generator, sensor: Sensor, portrait: Array) -> Array:
    if not sensor.misregistration_mm:
        return portrait
    shift_px = rng.normal(0, sensor.misregistration_mm * sensor.portrait_scale / sensor.pixel_mm, 2)
    move = np.column_stack([np.eye(2), shift_px])
    return cv2.warpAffine(portrait, move, portrait.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def expose_portrait(rng: Generator, sensor: Sensor, radiance: Array) -> Array:
    """Infrared comes as 16 linear bits, and colour as 8 bits with a display's gamma."""
    pixel_mm = sensor.pixel_mm / sensor.portrait_scale
    radiance = blur(misregister(rng, sensor, radiance), sensor.portrait_blur_mm / pixel_mm)
    grain = noise(rng, radiance.shape, 1) * sensor.portrait_noise
    radiance = np.maximum(radiance + (grain if radiance.ndim == 2 else grain[..., None]) * np.sqrt(radiance), 0)
    if sensor.infrared:
        return np.minimum(radiance * rng.uniform(3000, 15000), 65535).astype(np.uint16)
    exposure = log_uniform(rng, *sensor.exposure)
    return (np.minimum(radiance * exposure, 1) ** (1 / DISPLAY_GAMMA) * 255).astype(np.uint8)
