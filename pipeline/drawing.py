"""A picture of what the gate saw in a frame."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.resampling import DISPLAY_GAMMA
from pipeline.sighting import Landmarks, Sighting

PANEL_HEIGHT_PX = 288
MAX_PANEL_WIDTH_PX = 512
CAPTION_HEIGHT_PX = 34
GAP_PX = 6
# From the nose tip to the ears.
FACE_DEPTH_MM = 100.0

BACKGROUND, WHITE, GREEN, RED = (24, 24, 24), (235, 235, 235), (60, 230, 110), (255, 110, 90)


def draw_sighting(capture: Capture, sighting: Sighting | None) -> Array:
    """RGB, a byte a value: the portrait with its landmarks, the range, and the registered face if there is one."""
    if sighting is None:
        return draw_capture(capture, "no face found", good=False)
    portrait = _fitted(_exposed(capture.portrait))
    near_mm = sighting.landmarks.points_mm[:, 2].min()
    depth = _fitted(_coloured(capture.range_mm, capture.range_mm > 0, near_mm, near_mm + 2 * FACE_DEPTH_MM))
    for panel in portrait, depth:
        _mark(panel, sighting.landmarks, np.divide(panel.shape[1::-1], capture.range_mm.shape[::-1]))
    panels = {
        "portrait": portrait,
        "range": depth,
        "frontal portrait": _fitted(_exposed(sighting.frontal_portrait)),
        "frontal range": _fitted(_relief(sighting.frontal_range_mm)),
    }
    return _sheet(panels, describe(sighting), RED if sighting.problem else WHITE)


def draw_capture(capture: Capture, caption: str, *, good: bool) -> Array:
    measured = capture.range_mm[capture.range_mm > 0]
    near_mm, far_mm = np.percentile(measured, [1, 90]) if measured.size else (0, 1)
    depth = _fitted(_coloured(capture.range_mm, capture.range_mm > 0, near_mm, far_mm))
    return _sheet({"portrait": _fitted(_exposed(capture.portrait)), "range": depth}, caption, WHITE if good else RED)


def describe(sighting: Sighting) -> str:
    distance = "" if sighting.distance_mm is None else f" at {sighting.distance_mm:.0f} mm"
    face = "a face" if sighting.faces_in_view == 1 else f"the nearest of {sighting.faces_in_view} faces"
    problem = f": {sighting.problem.explanation}" if sighting.problem else ""
    return f"{face}{distance}, turned {sighting.turn_degrees:.0f} degrees{problem}"


def _exposed(image: Array) -> Array:
    """Stretched to be seen, however dark it was. Sixteen bits are taken as linear, and given a display's gamma."""
    brightness = np.clip(image.astype(np.float32) / max(float(np.percentile(image, 99.5)), 1e-6), 0, 1)
    shown = (255 * brightness ** (1 / DISPLAY_GAMMA if image.dtype == np.uint16 else 1)).astype(np.uint8)
    return shown if shown.ndim == 3 else np.dstack([shown] * 3)


def _coloured(z_mm: Array, measured: Array, near_mm: float, far_mm: float) -> Array:
    nearness = np.clip((far_mm - z_mm) / max(far_mm - near_mm, 1), 0, 1)
    return cv2.applyColorMap((255 * nearness).astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1] * measured[..., None]


def _relief(z_mm: Array) -> Array:
    """Coloured by depth and lit from the upper left, since shading shows small shapes that colour cannot."""
    z_mm = np.nan_to_num(z_mm)
    colours = _coloured(z_mm, np.ones(z_mm.shape, bool), z_mm.min(), z_mm.min() + FACE_DEPTH_MM)
    down, across = np.gradient(z_mm)
    return (colours * (0.7 - 0.3 * np.tanh((down + across) / 2))[..., None]).astype(np.uint8)


def _fitted(image: Array) -> Array:
    scale = min(PANEL_HEIGHT_PX / image.shape[0], MAX_PANEL_WIDTH_PX / image.shape[1])
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _mark(panel: Array, landmarks: Landmarks, scale: Array) -> None:
    """A hidden landmark is red."""
    centres = np.rint((landmarks.pixels + 0.5) * scale - 0.5).astype(int)
    radius = int(np.clip(np.ptp(centres[:, 0]) / 30, 1, 3))
    for centre, visible in zip(centres.tolist(), landmarks.visible, strict=True):
        cv2.circle(panel, centre, radius + 1, BACKGROUND, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(panel, centre, radius, GREEN if visible else RED, cv2.FILLED, cv2.LINE_AA)


def _sheet(panels: dict[str, Array], caption: str, colour: tuple[int, int, int]) -> Array:
    width = sum(panel.shape[1] + GAP_PX for panel in panels.values()) + GAP_PX
    sheet = np.full((PANEL_HEIGHT_PX + 2 * CAPTION_HEIGHT_PX, width, 3), BACKGROUND, np.uint8)
    left = GAP_PX
    for title, panel in panels.items():
        _write(sheet, title, left, 0, WHITE)
        sheet[CAPTION_HEIGHT_PX : CAPTION_HEIGHT_PX + panel.shape[0], left : left + panel.shape[1]] = panel
        left += panel.shape[1] + GAP_PX
    _write(sheet, caption, GAP_PX, CAPTION_HEIGHT_PX + PANEL_HEIGHT_PX, colour)
    return sheet


def _write(sheet: Array, text: str, left: int, top: int, colour: tuple[int, int, int]) -> None:
    cv2.putText(sheet, text, (left, top + 23), cv2.FONT_HERSHEY_SIMPLEX, 0.65, colour, 1, cv2.LINE_AA)
