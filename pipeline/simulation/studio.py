"""Taking a simulated capture, with the truth about it."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from pipeline.arrays import Array
from pipeline.captures.camera import Camera, Orthographic, Pinhole
from pipeline.captures.capture import Capture
from pipeline.registration import rotation_towards
from pipeline.simulation.atlas import Tile
from pipeline.simulation.light import illuminate
from pipeline.simulation.mesh import Mesh, ellipsoid, rasterise
from pipeline.simulation.outfit import Cover, Wardrobe, hand
from pipeline.simulation.people import Person, Population
from pipeline.simulation.sensor import Sensor, expose_portrait, measure_range

# Portraits are drawn at least this finely and then averaged down, as a lens would.
_FINEST_NEEDED_MM = 1.9


@dataclass(frozen=True, kw_only=True)
class Sitting:
    """What happens before the sensor."""

    turn_degrees: tuple[float, float, float] = (0, 0, 0)  # nod, turn and tilt, from facing the sensor
    expression: float = 0.0  # 0 at rest, 1 in full
    cover: Cover | None = None
    frame_mm: tuple[float, float] = (230, 250)
    off_centre_mm: tuple[float, float] = (0, 0)
    clutter: int = 0  # things about the room
    absent: bool = False  # only the room and the shoulders


@dataclass(frozen=True, kw_only=True, eq=False)
class Shot:
    capture: Capture
    landmarks_px: Array
    landmarks_mm: Array  # in the axes of the capture's camera
    visible: Array
    rotation: Array  # from the face's axes to those of its line of sight


def random_sitting(rng: Generator, spread_degrees: float = 16) -> Sitting:
    nod, turn, tilt = np.clip(rng.normal(0, [0.75, 1.1, 0.4]), -2.6, 2.6) * spread_degrees
    return Sitting(
        turn_degrees=(nod, turn, tilt),
        expression=rng.uniform(0, 0.2) if rng.random() < 0.3 else rng.uniform(0.3, 1.1),
    )


def any_sitting(rng: Generator) -> Sitting:
    """To learn from: half are turned aside by anything up to a little more than the gate accepts."""
    sitting = random_sitting(rng, spread_degrees=14)
    nod, turn, tilt = sitting.turn_degrees
    return replace(sitting, turn_degrees=(nod, rng.uniform(-55, 55) if rng.random() < 0.5 else turn, tilt))


class Studio:
    def __init__(self, head_model: Path, skin_textures: Path) -> None:
        self.population = Population(head_model, skin_textures)
        self.wardrobe = Wardrobe(self.population.head)

    def shoot(self, rng: Generator, person: Person, sensor: Sensor, sitting: Sitting) -> Shot:
        shape_mm = self.population.expression(rng, person, sitting.expression)
        figure = self.wardrobe.dress(rng, person, shape_mm, infrared=sensor.infrared, cover=sitting.cover)
        place_mm = np.array([*rng.normal(0, sensor.off_axis, 2) * [1, 0.7], 1]) * sensor.distance_mm
        width, height = (round(side_mm / sensor.pixel_mm) for side_mm in sitting.frame_mm)
        camera = _aim(sensor, place_mm - [*sitting.off_centre_mm, 0], width, height)

        turn = Rotation.from_euler("xyz", sitting.turn_degrees, degrees=True).as_matrix()
        rotation = rotation_towards(camera.line_of_sight(place_mm)) @ turn
        meshes = [mesh.moved(rotation, place_mm) for mesh in figure.meshes[int(sitting.absent) :]]
        meshes += _room(rng, sitting, place_mm)
        true_mm, radiance, cover = _photograph(rng, sensor, meshes, figure.atlas, camera, width, height)

        grey = cv2.resize(radiance if sensor.infrared else radiance[..., 1], (width, height))
        landmarks_mm = figure.landmarks_mm @ rotation.T + place_mm
        landmarks_px = camera.project(landmarks_mm)
        x, y = np.clip(np.rint(landmarks_px), 0, [width - 1, height - 1]).astype(int).T
        face_level = float(np.quantile(grey[y, x], 0.7)) + 1e-3
        if isinstance(camera, Pinhole) and not sensor.knows_centre:
            camera = replace(camera, cx=(width - 1) / 2, cy=(height - 1) / 2)
        capture = Capture(
            name="simulated",
            range_mm=measure_range(rng, sensor, true_mm, grey / face_level),
            portrait=expose_portrait(rng, sensor, radiance / face_level),
            camera=camera,
        )
        return Shot(
            capture=capture,
            landmarks_px=landmarks_px,
            landmarks_mm=camera.unproject(landmarks_px[:, 0], landmarks_px[:, 1], landmarks_mm[:, 2]),
            visible=~cover[y, x],
            rotation=turn,
        )


def _aim(sensor: Sensor, centre_mm: Array, width: int, height: int) -> Camera:
    """A camera whose frame is centred on this point."""
    focal = sensor.distance_mm / sensor.pixel_mm
    camera: Camera = Pinhole(fx=focal, fy=focal, cx=0, cy=0)
    if sensor.orthographic:
        camera = Orthographic(pixel_mm=sensor.pixel_mm, cx=0, cy=0)
    cx, cy = ((np.array([width, height]) - 1) / 2 - camera.project(centre_mm)).tolist()
    return replace(camera, cx=cx, cy=cy)


def _room(rng: Generator, sitting: Sitting, place_mm: Array) -> list[Mesh]:
    meshes = []
    if sitting.clutter and rng.random() < 0.6:
        wall = ellipsoid([1500, 1500, 10], Tile.ROOM, squareness=0.3)
        slant = Rotation.from_rotvec(rng.normal(0, 0.15, 3)).as_matrix()
        meshes.append(wall.moved(slant, place_mm * (1 + rng.uniform(300, 900) / place_mm[2])))
    for _ in range(sitting.clutter):
        offset_mm = rng.uniform([-0.5, -0.5, -80], [0.5, 0.5, 250]) * [*sitting.frame_mm, 1]
        if not sitting.absent and np.hypot(*offset_mm[:2]) < 170:
            offset_mm[2] = rng.uniform(220, 400)
        if rng.random() < 0.35:
            meshes += hand(rng, place_mm + offset_mm)
        else:
            thing = ellipsoid(rng.uniform(15, 110, 3), Tile.ROOM, squareness=rng.uniform(0.3, 1.3))
            meshes.append(thing.moved(Rotation.random(rng=rng).as_matrix(), place_mm + offset_mm))
    return meshes


def _photograph(
    rng: Generator, sensor: Sensor, meshes: list[Mesh], atlas: Array, camera: Camera, width: int, height: int
) -> tuple[Array, Array, Array]:
    """The faultless range, the light that reaches the portrait's pixels, and where the face is covered."""
    fine = max(sensor.portrait_scale, int(np.ceil(sensor.pixel_mm / _FINEST_NEEDED_MM)))
    range_mm, atlas_px, cover = rasterise(meshes, camera.resampled(fine, fine), width * fine, height * fine)
    reflectance = cv2.remap(atlas, atlas_px[..., 0], atlas_px[..., 1], cv2.INTER_LINEAR)
    empty = range_mm == 0
    far_mm = np.where(empty, np.float32(sensor.distance_mm + 400), range_mm)
    radiance = illuminate(rng, sensor, far_mm, sensor.pixel_mm / fine, reflectance)
    radiance[empty] = rng.uniform(0, 0.03 if sensor.infrared else 0.4)
    size = (width * sensor.portrait_scale, height * sensor.portrait_scale)
    coarse_mm = cv2.resize(range_mm, (width, height), interpolation=cv2.INTER_AREA)
    nearest_mm = range_mm[::fine, ::fine]
    return (
        np.where(np.abs(coarse_mm - nearest_mm) < 8, coarse_mm, nearest_mm),
        cv2.resize(radiance, size, interpolation=cv2.INTER_AREA),
        cover[::fine, ::fine],
    )
