"""What changes from day to day: hair, glasses, clothes, and things held before the face. All in the face's axes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from pipeline.arrays import Array, unit
from pipeline.simulation.atlas import SIDE, TILE, X_MM, Y_MM, Tile, on_face
from pipeline.simulation.fields import log_uniform, noise, ramp
from pipeline.simulation.head_model import EYE_SOCKETS, EYEBALLS, LANDMARK_VERTICES, MOUTH, SKIN, TEETH, HeadModel
from pipeline.simulation.mesh import Mesh, ellipsoid, sheet
from pipeline.simulation.paper import behind_paper
from pipeline.simulation.people import Person

Cover = Literal["hand", "mask", "paper"]

_HEAD_CENTRE_MM = np.array([0, -30, 115], np.float32)
_UPRIGHT = np.eye(3)


@dataclass(frozen=True, eq=False)
class Figure:
    meshes: list[Mesh]
    atlas: Array  # linear reflectance: RGB, or one band of infrared
    landmarks_mm: Array


class Wardrobe:
    def __init__(self, head: HeadModel) -> None:
        self._head = head
        self._skin = head.part(SKIN)
        self._outward = unit(head.mean_mm - _HEAD_CENTRE_MM) * self._skin[:, None]
        self._atlas_px = on_face(head.mean_mm)
        self._under = tuple(self._atlas_px.astype(int).T[::-1])
        self._atlas_px[head.part(*MOUTH, EYE_SOCKETS)] = Tile.MOUTH.at(np.zeros(2))
        self._atlas_px[head.part(TEETH)] = Tile.TEETH.at(np.zeros(2))
        for part in EYEBALLS:
            eye_mm = head.mean_mm[head.part(part), :2]
            self._atlas_px[head.part(part)] = Tile.EYE.at(eye_mm - eye_mm.mean(axis=0))

    def dress(self, rng: Generator, person: Person, shape_mm: Array, *, infrared: bool, cover: Cover | None) -> Figure:
        atlas = _bare_atlas(rng, person, infrared)
        hair = _hair_cover(rng)
        _paint(atlas, hair, atlas[Tile.HAIR.area].mean(axis=(0, 1)), np.exp(0.3 * noise(rng, X_MM.shape, 2, 6)))
        behind = ramp(self._head.mean_mm[:, 2] - 135, 20) * ramp(40 - self._head.mean_mm[:, 1], 30)
        thickness_mm = log_uniform(rng, 3, 22) * (1 + 0.2 * noise(rng, X_MM.shape, 10, 2))
        lift_mm = np.maximum(hair[self._under], behind) * thickness_mm[self._under]
        vertices_mm = shape_mm + self._outward * lift_mm[:, None]

        landmarks_mm = shape_mm[LANDMARK_VERTICES]
        meshes = [_torso(rng)]
        if rng.random() < 0.3:
            meshes.append(_long_hair(rng))
        if person.wears_glasses and rng.random() < 0.7:
            meshes += _glasses(rng, landmarks_mm)
        if cover == "hand":
            meshes += hand(rng, _before_face(rng))
        elif cover == "mask":
            meshes.append(_mask(rng, landmarks_mm))
        elif cover == "paper":
            vertices_mm, paper = behind_paper(rng, vertices_mm, landmarks_mm)
            meshes = [meshes[0], paper]
        return Figure([Mesh(vertices_mm, self._head.triangles, self._atlas_px), *meshes], atlas, landmarks_mm)


def _bare_atlas(rng: Generator, person: Person, infrared: bool) -> Array:
    def seen(rgb: Array, in_infrared: float) -> Array:
        return np.array([in_infrared]) if infrared else rgb

    # Infrared passes through pigment: every skin is pale, and its marks are fainter.
    tone = seen(person.tone, 0.55)
    skin = person.skin[..., :1] * rng.uniform(0.5, 0.9) if infrared else person.skin * rng.uniform(0.8, 1.15)
    atlas = np.empty((SIDE + TILE, SIDE, len(tone)), np.float32)
    atlas[:SIDE] = np.exp(skin) * tone.astype(np.float32)
    for tile, colour, grain in (
        (Tile.MOUTH, seen(np.array([0.2, 0.05, 0.05]), 0.6) * rng.uniform(0.2, 1), 0.0),
        (Tile.TEETH, seen(np.array([0.6, 0.55, 0.45]), rng.uniform(0.2, 0.5)), 0.0),
        (Tile.HAIR, seen(person.hair, rng.uniform(0.03, 0.25)), 0.3),
        (Tile.CLOTH, seen(rng.uniform(0.5, 1, 3) * log_uniform(rng, 0.03, 0.8), rng.uniform(0.1, 0.8)), 0.15),
        (Tile.FRAME, np.array([log_uniform(rng, 0.01, 0.5)]), 0.0),
        (Tile.HAND, tone, 0.05),
        (Tile.ROOM, np.array([log_uniform(rng, 0.05, 0.7)]), 0.3),
    ):
        atlas[tile.area] = np.exp(grain * noise(rng, (TILE, TILE), 2, 3))[..., None] * colour

    gaze_mm = rng.normal(0, [2.2, 1.2])
    y_mm, x_mm = np.mgrid[:TILE, :TILE] - (TILE - 1) / 2
    from_pupil_mm = np.hypot(x_mm - gaze_mm[0], y_mm - gaze_mm[1])[..., None]
    iris = seen(person.iris, rng.uniform(0.06, 0.25))
    white = seen(np.full(3, np.sqrt(person.tone[1]) * rng.uniform(0.4, 0.8)), rng.uniform(0.2, 0.45))
    eye = iris + (white - iris) * ramp(from_pupil_mm - 6, 1)
    atlas[Tile.EYE.area] = eye * (0.1 + 0.9 * ramp(from_pupil_mm - rng.uniform(1.5, 3.2), 1))
    return atlas


def _paint(atlas: Array, cover: Array, colour: Array, grain: Array) -> None:
    atlas[:SIDE] += cover[..., None] * (grain[..., None] * colour - atlas[:SIDE])


def _hair_cover(rng: Generator) -> Array:
    if rng.random() < 0.06:
        return np.zeros_like(X_MM)
    line_mm = rng.uniform(-85, -48) if rng.random() < 0.4 else rng.uniform(-118, -90)
    ragged_mm = noise(rng, X_MM[:1].shape, 4) * rng.uniform(0.5, 5)
    top = ramp(line_mm + ragged_mm + X_MM[:1] * rng.normal(0, 0.15) + (X_MM[:1] / 22) ** 2 - Y_MM, 6)
    sides = ramp(np.abs(X_MM) - rng.uniform(60, 74), 6) * ramp(rng.uniform(-45, -10) - Y_MM, 10)
    return np.maximum(top, sides).astype(np.float32)


def _long_hair(rng: Generator) -> Mesh:
    y_mm, angle = np.mgrid[-110 : rng.uniform(40, 200) : 12j, rng.uniform(0.6, 1.2) : rng.uniform(5.1, 5.7) : 24j]
    swell = np.interp(y_mm, [-110, -60, 0, 200], [0.75, 1, 1, 1.1]) * (1 + 0.03 * noise(rng, y_mm.shape, 1.01, 4))
    x_mm = np.sin(angle) * rng.uniform(82, 98) * swell
    return sheet(np.stack([x_mm, y_mm, 120 - np.cos(angle) * rng.uniform(90, 115) * swell], -1), Tile.HAIR)


def _torso(rng: Generator) -> Mesh:
    radii_mm = rng.uniform([180, 200, 90], [250, 260, 130])
    slouch = Rotation.from_rotvec(rng.normal(0, [0.15, 0.3, 0.08])).as_matrix()
    centre_mm = np.array([0, radii_mm[1] + rng.uniform(95, 140), rng.uniform(120, 170)])
    return ellipsoid(radii_mm, Tile.CLOTH, squareness=0.75).moved(slouch, centre_mm)


def _glasses(rng: Generator, landmarks_mm: Array) -> list[Mesh]:
    eyes_mm, nasion_mm = landmarks_mm[:4].reshape(2, 2, 3).mean(axis=1), landmarks_mm[4]
    half_mm, rim_mm, squareness = rng.uniform([24, 14], [29, 22]), rng.uniform(1, 4.5), rng.uniform(0.5, 1)
    edge, angle = np.mgrid[0:1:2j, 0 : 2 * np.pi : 25j]
    ring = np.stack([np.cos(angle), np.sin(angle)], -1)
    ring_mm = np.sign(ring) * np.abs(ring) ** squareness * (half_mm + rim_mm * edge[..., None])
    front_mm = nasion_mm[2] - rng.uniform(3, 8)
    bridge = ellipsoid([9, rim_mm / 2 + 0.5, 1.5], Tile.FRAME)
    meshes = [bridge.moved(_UPRIGHT, np.array([nasion_mm[0], nasion_mm[1] + 3, front_mm]))]
    for eye_mm in eyes_mm:
        rim = ring_mm + eye_mm[:2] * [1.05, 0.95]
        meshes.append(sheet(np.dstack([rim, front_mm + (rim[..., 0] / 22) ** 2]), Tile.FRAME))
    return meshes


def _mask(rng: Generator, landmarks_mm: Array) -> Mesh:
    """A mask over the nose, or a scarf up to it."""
    top_mm = rng.uniform(-24, -12) if rng.random() < 0.5 else rng.uniform(6, 26)
    y_mm, angle = np.mgrid[top_mm:105:10j, -1.5:1.5:15j]
    front_mm = np.interp(y_mm, [-30, -5, 10, 45, 105], [14, -5, -3, 2, 30]) + landmarks_mm[5, 2] - rng.uniform(1, 6)
    front_mm += noise(rng, y_mm.shape, 2) * rng.uniform(0.3, 2)
    z_mm = front_mm + (115 - front_mm) * (1 - np.cos(angle) ** rng.uniform(0.6, 1))
    return sheet(np.stack([np.sin(angle) * 82, y_mm + 8 * np.abs(np.sin(angle)), z_mm], -1), Tile.CLOTH, covers=1)


def _before_face(rng: Generator) -> Array:
    return (
        rng.uniform([-70, 70, -30], [70, 120, 0]) if rng.random() < 0.7 else rng.uniform([-90, -40, -30], [90, 50, -10])
    )


def hand(rng: Generator, palm_mm: Array) -> list[Mesh]:
    meshes = [ellipsoid([43, 50, 14], Tile.HAND, covers=1, squareness=0.7)]
    spread = rng.uniform(1, 1.3)
    for x_mm in (-30, -10, 10, 30):
        finger = ellipsoid([10, rng.uniform(35, 48), 9], Tile.HAND, covers=1, squareness=0.7)
        meshes.append(finger.moved(_UPRIGHT, np.array([x_mm * spread, -70, rng.normal(0, 3)])))
    turn = Rotation.from_rotvec(rng.normal(0, [0.2, 0.2, 1.1])).as_matrix()
    return [mesh.moved(turn, palm_mm) for mesh in meshes]
