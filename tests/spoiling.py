"""Faults that spoil every capture of a sensor alike, and hardships that a gate must bear."""

import zlib
from dataclasses import replace

import cv2
import numpy as np

from pipeline.sighting import NOSE_TIP


def as_photograph(capture):
    """Eight bits, as a camera would expose them."""
    if capture.portrait.dtype == np.uint8:
        return capture
    levels = capture.portrait / np.percentile(capture.portrait, 99)
    return replace(capture, portrait=np.clip(levels ** (1 / 2.2) * 220, 0, 255).astype(np.uint8))


def of_portrait(change):
    """`change` takes the pixels as floats, the pixels to a millimetre at the face, and a generator."""

    def spoil(capture):
        capture = as_photograph(capture)
        near_mm = float(np.percentile(capture.range_mm[capture.range_mm > 0], 10))
        px = float(capture.portrait_scale[0]) / capture.camera.pixel_mm_at(near_mm)[0]
        rng = np.random.default_rng(zlib.crc32(capture.range_mm.tobytes()))
        pixels = change(np.atleast_3d(capture.portrait).astype(np.float32), px, rng)
        return replace(capture, portrait=np.squeeze(np.clip(np.rint(pixels), 0, 255).astype(np.uint8)).copy())

    return spoil


def moved(right_mm=0, down_mm=0, degrees=0, across=1, down=1):
    def change(pixels, px, _):
        centre = (np.array(pixels.shape[1::-1]) - 1) / 2
        linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * [across, down]
        move = np.column_stack([linear, centre - linear @ centre + np.array([right_mm, down_mm]) * px])
        return cv2.warpAffine(pixels, move, pixels.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    return of_portrait(change)


def blurred(across_mm, down_mm):
    return of_portrait(lambda p, px, _: cv2.GaussianBlur(p, (0, 0), across_mm * px, sigmaY=down_mm * px))


def coarse(pixel_mm, interpolation):
    def change(pixels, px, _):
        small = cv2.resize(pixels, None, fx=1 / px / pixel_mm, fy=1 / px / pixel_mm, interpolation=cv2.INTER_AREA)
        return cv2.resize(small, pixels.shape[1::-1], interpolation=interpolation)

    return of_portrait(change)


def jpeg(quality):
    def change(pixels, px, _):
        small = cv2.resize(pixels, None, fx=min(0.45 / px, 1), fy=min(0.45 / px, 1), interpolation=cv2.INTER_AREA)
        data = cv2.imencode(".jpg", small.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return cv2.resize(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), pixels.shape[1::-1])

    return of_portrait(change)


def by_place(change):
    """`change` takes the pixels, and each one's x and y in millimetres from the picture's centre."""

    def placed(pixels, px, _):
        y, x = ((np.indices(pixels.shape[:2]).T - np.array(pixels.shape[:2]) / 2).T / px)[..., None]
        return change(pixels, x, y)

    return of_portrait(placed)


def fixed_noise(x, y, grain_mm):
    """The same at the same place in every picture."""
    return np.random.default_rng(0).normal(size=(256, 256))[
        (y // grain_mm).astype(int) % 256, (x // grain_mm).astype(int) % 256
    ]


def exposed(times):
    """With the skin at `times` white."""
    return of_portrait(lambda p, *_: p * times * 255 / np.median(_middle(p)))


def _middle(pixels):
    height, width = pixels.shape[:2]
    return pixels[height * 2 // 5 : height * 3 // 5, width * 2 // 5 : width * 3 // 5].mean(axis=2)


def lens(across, down):
    return lambda c: replace(c, camera=replace(c.camera, fx=c.camera.fx * across, fy=c.camera.fy * down))


def of_range(change):
    return lambda c: replace(c, range_mm=np.where(c.range_mm > 0, change(c.range_mm), 0).astype(np.float32))


def _deepened(range_mm, times):
    near_mm = np.percentile(range_mm[range_mm > 0], 10)
    return near_mm + (range_mm - near_mm) * times


def _edges(pixels, px, _):
    return 6 * np.abs(cv2.Laplacian(cv2.GaussianBlur(pixels, (0, 0), 1.5 * px), -1, scale=6 * px**2))


def masked(capture, landmarks_px):
    """A close cloth mask from the bridge of the nose down, in both images."""
    (x, y), eyes_y = landmarks_px[NOSE_TIP], landmarks_px[:4, 1].mean()
    tip_mm = capture.range_mm[round(y), round(x)]
    down_mm, across_mm = (
        (np.indices(capture.range_mm.shape) - np.array([y, x])[:, None, None]) * tip_mm / capture.camera.fx
    )
    cloth = (down_mm > 0.6 * (eyes_y - y) * tip_mm / capture.camera.fx) & (capture.range_mm < tip_mm + 85)
    drape_mm = tip_mm - 4 + across_mm**2 / 70 + down_mm**2 / np.where(down_mm < 0, 30, 400)
    return replace(
        capture,
        range_mm=np.where(cloth, np.minimum(capture.range_mm, drape_mm), capture.range_mm).astype(np.float32),
        portrait=np.where(cloth, capture.portrait[cloth].mean() * 1.3, capture.portrait).astype(capture.portrait.dtype),
    )


def in_dark_glasses(capture, landmarks_px):
    lenses = np.zeros(capture.range_mm.shape, np.uint8)
    for centre in landmarks_px[:4].reshape(2, 2, 2).mean(axis=1):
        cv2.ellipse(lenses, tuple(map(int, centre)), (11, 8), 0, 0, 360, 1, cv2.FILLED)
    return replace(
        capture,
        range_mm=np.where(lenses, np.median(capture.range_mm[lenses > 0]) - 15, capture.range_mm),
        portrait=np.where(lenses, capture.portrait // 20, capture.portrait),
    )


FAULTS = {
    "upside down": moved(degrees=180),
    "on its side": moved(degrees=90),
    "tilted 20 degrees": moved(degrees=20),
    "mirrored": of_portrait(lambda p, *_: p[:, ::-1]),
    "flipped": of_portrait(lambda p, *_: p[::-1]),
    **{f"{mm} mm right": moved(right_mm=mm) for mm in (12, 18, 30, 62)},
    **{f"{mm} mm down": moved(down_mm=mm) for mm in (12, 18, 30)},
    **{f"{mm} mm up": moved(down_mm=-mm) for mm in (12, 18, 30)},
    **{f"scaled by {times}": moved(across=times, down=times) for times in (0.6, 0.8, 1.25, 1.6)},
    "stretched across": moved(across=4 / 3),
    "squashed": moved(down=3 / 4),
    **{f"blurred by {mm} mm": blurred(mm, mm) for mm in (3, 4.5, 7, 12)},
    "smeared across": blurred(10, 0.1),
    "smeared down": blurred(0.1, 8),
    "blocks of 10 mm": coarse(10, cv2.INTER_NEAREST),
    **{f"JPEG at {quality}": jpeg(quality) for quality in (2, 6, 12)},
    **{f"exposed {times} times white": exposed(times) for times in (1.05, 1.2, 1.5, 2)},
    "wrapped round": of_portrait(lambda p, *_: p * 400 / np.median(_middle(p)) % 256),
    "negative": of_portrait(lambda p, *_: 255 - p),
    "solarised": of_portrait(lambda p, *_: 220 - 2 * np.abs(p - 0.9 * np.median(_middle(p)))),
    "two levels": of_portrait(lambda p, *_: 30 + 180.0 * (p > 0.85 * np.median(_middle(p)))),
    "four levels": of_portrait(lambda p, *_: p // 64 * 64 + 32),
    "crushed shadows": of_portrait(lambda p, *_: 150 * (p / np.median(_middle(p))) ** 4),
    "fogged": of_portrait(lambda p, *_: 170 + p * 0.15),
    "edges only": of_portrait(_edges),
    "oversharpened": of_portrait(lambda p, px, _: p + 6 * (p - np.atleast_3d(cv2.GaussianBlur(p, (0, 0), 4 * px)))),
    "double image": of_portrait(lambda p, px, _: (p + np.roll(p, round(16 * px), axis=0)) / 2),
    "red and blue swapped": of_portrait(lambda p, *_: p[..., ::-1]),
    "green cast": of_portrait(lambda p, *_: p * [0.3, 1, 0.3]),
    "only noise": of_portrait(lambda p, _, rng: rng.uniform(0, 255, p.shape)),
    "heavy noise": of_portrait(lambda p, px, rng: p + rng.normal(0, 70 * px, p.shape)),
    "fixed noise": by_place(lambda p, x, y: p + 25 * fixed_noise(x, y, 4)),
    "dirty lens": by_place(lambda p, x, y: p * np.where(fixed_noise(x, y, 14) > 0.8, 0.4, 1)),
    "projector's dots": by_place(lambda p, x, y: p * np.where(fixed_noise(x, y, 2.5) > 1.5, 1.4, 0.8)),
    **{
        f"bands of {mm} mm": by_place(lambda p, x, y, mm=mm: p * (0.8 + 0.3 * np.sin(y * 6.3 / mm)))
        for mm in (8, 25, 60)
    },
    "stripes": by_place(lambda p, x, y: p * (0.8 + 0.3 * np.sign(np.sin(x / 2.5)))),
    "mesh": by_place(lambda p, x, y: p * np.where((x % 18 < 4) | (y % 18 < 4), 0.3, 1)),
    "chessboard": by_place(lambda p, x, y: 0 * p + 60 + 140 * ((x // 20 + y // 20) % 2)),
    "torn rows": by_place(lambda p, x, y: np.where(y // 9 % 2, np.roll(p, p.shape[1] // 10, axis=1), p)),
    "left half black": by_place(lambda p, x, y: p * (x > 0)),
    "top half black": by_place(lambda p, x, y: p * (y > 0)),
    "bottom half grey": by_place(lambda p, x, y: np.where(y > 0, 128, p)),
    "caption over the eyes": by_place(lambda p, x, y: np.where(abs(y + 25) < 14, 255 * (fixed_noise(x, y, 5) > 0), p)),
    "glare": by_place(lambda p, x, y: p + 300 * np.exp(-((x - 10) ** 2 + (y + 15) ** 2) / 45**2)),
    "the range as the portrait": lambda c: replace(
        c,
        portrait=np.clip(240 - 2 * (c.range_mm - np.percentile(c.range_mm[c.range_mm > 0], 1)), 0, 255).astype(
            np.uint8
        ),
    ),
    "interlaced with black": of_portrait(lambda p, *_: p * (np.arange(len(p)) % 2)[:, None, None]),
    "a Bayer mosaic": of_portrait(
        lambda p, *_: p * np.tile([[1, 0.6], [0.6, 0.3]], p.shape[:2])[: len(p), : p.shape[1], None]
    ),
    "dithered": of_portrait(
        lambda p, *_: 255.0 * (p > np.tile([[32, 160], [224, 96]], p.shape[:2])[: len(p), : p.shape[1], None])
    ),
    "a stuck bit": of_portrait(lambda p, *_: p.astype(np.uint8) & 0b11011111),
    "salt and pepper": of_portrait(
        lambda p, _, rng: np.where(rng.random(p.shape) < 0.12, 255 * rng.integers(2, size=p.shape), p)
    ),
    "equalised": of_portrait(lambda p, *_: np.searchsorted(np.sort(p, axis=None), p) * 255 / p.size),
    "equalised locally": of_portrait(lambda p, *_: cv2.createCLAHE(20, (8, 8)).apply(p.mean(axis=2).astype(np.uint8))),
    "embossed": of_portrait(lambda p, px, _: 128 + 2 * (p - np.roll(p, round(3 * px), axis=(0, 1)))),
    "denoised to wax": of_portrait(lambda p, px, _: cv2.medianBlur(p.astype(np.uint8), 2 * round(8 * px) + 1)),
    "eroded": of_portrait(lambda p, px, _: cv2.erode(p, np.ones((round(9 * px),) * 2))),
    "dilated": of_portrait(lambda p, px, _: cv2.dilate(p, np.ones((round(9 * px),) * 2))),
    "false colour": of_portrait(lambda p, *_: cv2.applyColorMap(p.astype(np.uint8), cv2.COLORMAP_JET)),
    "colours out of register": of_portrait(
        lambda p, px, _: np.dstack([np.roll(p[..., -1], round(mm * px), 1) for mm in (-14, 0, 14)])
    ),
    "coloured stripes": by_place(lambda p, x, y: p + np.sin(y / 3) * [60, -30, 0]),
    "the wrong stride": of_portrait(
        lambda p, *_: np.stack([np.roll(row, (n - len(p) // 2) * 2 // 3, 0) for n, row in enumerate(p)])
    ),
    "four copies": of_portrait(lambda p, *_: np.tile(p[::2, ::2], (2, 2, 1))[: len(p), : p.shape[1]]),
    "rings": by_place(lambda p, x, y: p * (0.85 + 0.2 * np.cos(np.hypot(x, y) / 2.5))),
    "vignetted": by_place(lambda p, x, y: p * np.exp(-(x**2 + y**2) / 45**2)),
    "a cross-hair": by_place(lambda p, x, y: np.where(np.minimum(abs(x), abs(y + 10)) < 3, 255, p)),
    "a room's reflection": by_place(lambda p, x, y: p / 2 + 60 + 25 * fixed_noise(x + 300, y / 3 + 300, 20)),
    **{f"focal length times {times}": lens(times, times) for times in (0.7, 0.8, 0.9, 1.1, 1.2, 1.3)},
    "fx alone times 1.2": lens(1.2, 1),
    "fy alone times 0.8": lens(1, 0.8),
    **{f"range times {times}": of_range(lambda z, times=times: z * times) for times in (0.8, 0.9, 1.1, 1.25)},
    **{f"relief times {times}": of_range(lambda z, times=times: _deepened(z, times)) for times in (0.7, 1.4)},
}

HARDSHIPS = {
    "none": lambda capture: capture,
    "8 bits": as_photograph,
    "dim": of_portrait(lambda p, px, rng: p * 22 / np.median(_middle(p)) + rng.normal(0, 1.2, p.shape)),
    "bright": exposed(0.88),
    "side-lit": by_place(lambda p, x, y: p * (0.65 + 0.35 * np.tanh(x / 15))),
    "40 pixels across": coarse(3.5, cv2.INTER_LINEAR),
    "JPEG at 50": jpeg(50),
    "5 mm right": moved(right_mm=5),
    "8 mm right": moved(right_mm=8),
    "5 mm down": moved(down_mm=5),
    "8 mm up": moved(down_mm=-8),
}
