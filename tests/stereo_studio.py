"""What two imperfect cameras would see. Each is drawn from its own place, through its own lens, with its own noise."""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

from pipeline.captures.camera import Pinhole
from pipeline.raster import draw_triangles
from pipeline.simulation.atlas import SIDE, TILE, Tile
from pipeline.simulation.mesh import sheet
from pipeline.stereo import board
from pipeline.stereo.rig import Lens, Rig

cv2.setNumThreads(1)  # Tests run side by side, and a pool of threads would fight them for the cores.

SIZE = 1280, 720
# Two webcams of 70 degrees across, 60 mm apart, mounted about a degree out of true.
RIG = Rig(
    left=Lens(np.array([[912.0, 0, 646], [0, 912, 354], [0, 0, 1]]), np.array([-0.16, 0.06, 0.001, -0.0007, 0])),
    right=Lens(np.array([[903.0, 0, 631], [0, 903, 367], [0, 0, 1]]), np.array([-0.14, 0.05, -0.0008, 0.001, 0])),
    rotation=Rotation.from_euler("xyz", [0.5, -0.9, 0.4], degrees=True).as_matrix(),
    offset_mm=np.array([-59.99, 0.7, -0.8]),
    size=SIZE,
)
GAINS = 1.0, 0.92  # The two expose differently.
NOISE_LEVELS = 2.0  # of 255, in each colour
BLUR_PX = 0.7
# A projector between the cameras adds this share to the room's light, in random cells 1.3 mm wide at 0.6 m.
PATTERN_LIGHT = 0.4
_PROJECTOR, _PROJECTOR_AT_MM = Pinhole(fx=450, fy=450, cx=512, cy=512), np.array([30, 0, 0], np.float32)
_PATTERN = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 2, (1024, 1024)).astype(np.float32), (0, 0), 0.5)
# The pinhole picture that a lens then bends. It is wider than the frame, as a barrel lens sees more.
_CANVAS, _CANVAS_SIZE = Pinhole(fx=910, fy=910, cx=740, cy=430), (1480, 860)


@dataclass(frozen=True, eq=False)
class Thing:
    """In the left camera's axes."""

    vertices_mm: np.ndarray
    triangles: np.ndarray
    uv: np.ndarray  # from the texture's top left corner
    texture: np.ndarray  # linear RGB
    shaded: bool = False  # A photograph has its shading in it already.

    def placed(self, at_mm=(30, 0, 600), turn_degrees=(0, 0, 0)):
        turn = Rotation.from_euler("xyz", turn_degrees, degrees=True).as_matrix()
        return replace(self, vertices_mm=self.vertices_mm @ turn.T + at_mm)


def linear(image):
    return (np.atleast_3d(image) / np.float32(255)) ** np.float32(2.2) * np.ones(3, np.float32)


def scan(folder):
    """A real head, with its nose tip at the origin."""
    data = np.load(folder / "scan.npz")
    vertices_mm = data["vertices"] * [1, -1, -1]
    texture = linear(cv2.imread(str(folder / str(data["texture_file"])), cv2.IMREAD_COLOR_RGB))
    nose_mm = vertices_mm[vertices_mm[:, 2].argmin()]
    return Thing(vertices_mm - nose_mm, data["triangles"], data["uv"] * [1, -1] + [0, 1], texture)


def figure(dressed):
    """A simulated person, from the simulation's wardrobe."""
    starts = np.cumsum([0] + [len(mesh.vertices_mm) for mesh in dressed.meshes])
    return Thing(
        np.concatenate([mesh.vertices_mm for mesh in dressed.meshes]),
        np.concatenate([mesh.triangles + start for mesh, start in zip(dressed.meshes, starts, strict=False)]),
        (np.concatenate([mesh.atlas_px for mesh in dressed.meshes]) + 0.5) / [SIDE, SIDE + TILE],
        dressed.atlas,
        shaded=True,
    )


def flat(texture, width_mm, height_mm):
    uv = np.mgrid[0:1:9j, 0:1:9j][::-1].transpose(1, 2, 0)
    grid = sheet(np.dstack([(uv - 0.5) * [width_mm, height_mm], np.zeros((9, 9))]), Tile.ROOM)
    return Thing(grid.vertices_mm, grid.triangles, uv.reshape(-1, 2), texture)


def wall(z_mm=1600):
    """Plain paint."""
    return flat(np.full((2, 2, 3), 0.3, np.float32), 2.2 * z_mm, 1.4 * z_mm).placed((0, 0, z_mm), (3, 5, 0))


def draw(things, camera, size, rotation=None, offset_mm=(0, 0, 0)):
    """The true range, and the light, that a pinhole at this pose gets."""
    range_mm, light = np.zeros(size[::-1], np.float32), np.zeros((*size[::-1], 3), np.float32)
    for thing in things:
        points_mm = (thing.vertices_mm @ (np.eye(3) if rotation is None else rotation).T + offset_mm).astype(np.float32)
        values = np.column_stack([np.clip(thing.uv, 0, 1), _shade(thing)]).astype(np.float32)
        z_mm, drawn = draw_triangles(points_mm, thing.triangles.astype(np.int32), values, camera, *size)
        where = drawn[..., :2] * np.float32(thing.texture.shape[1::-1]) - 0.5
        colour = cv2.remap(thing.texture, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        nearest = ((z_mm > 0) & ((range_mm == 0) | (z_mm < range_mm))).view(np.uint8)
        cv2.copyTo(z_mm, nearest, range_mm)
        cv2.copyTo(colour * drawn[..., 2:], nearest, light)
    return range_mm, light


def _shade(thing):
    if not thing.shaded:
        return np.ones(len(thing.vertices_mm))
    a, b, c = thing.vertices_mm[thing.triangles].transpose(1, 0, 2)
    normals = np.zeros_like(thing.vertices_mm)
    np.add.at(normals, thing.triangles, np.cross(b - a, c - a)[:, None])
    return 0.3 + 0.7 * np.abs(normals @ [0.1, 0.3, 0.95]) / (np.linalg.norm(normals, axis=1) + 1e-9)


@functools.cache
def _bending(eye):
    lens = (RIG.left, RIG.right)[eye]
    canvas = np.array([[_CANVAS.fx, 0, _CANVAS.cx], [0, _CANVAS.fy, _CANVAS.cy], [0, 0, 1]])
    return cv2.initInverseRectificationMap(lens.matrix, lens.distortion, np.eye(3), canvas, SIZE, cv2.CV_32FC1)


@threadpool_limits.wrap(limits=1)
def light_of(things, *, projector):
    """The pair before noise. `expose` makes any number of frames of it."""
    pair = []
    for eye, (rotation, offset_mm) in enumerate([(np.eye(3), np.zeros(3)), (RIG.rotation, RIG.offset_mm)]):
        range_mm, light = draw(things, _CANVAS, _CANVAS_SIZE, rotation, offset_mm)
        if projector:
            y, x = np.indices(range_mm.shape, np.float32)
            points_mm = (_CANVAS.unproject(x, y, range_mm) - np.float32(offset_mm)) @ np.float32(rotation)
            pattern = cv2.remap(_PATTERN, _PROJECTOR.project(points_mm - _PROJECTOR_AT_MM), None, cv2.INTER_LINEAR)
            light *= ((1 + PATTERN_LIGHT * pattern) / (1 + PATTERN_LIGHT / 2))[..., None]
        light = cv2.GaussianBlur(cv2.remap(light, *_bending(eye), cv2.INTER_LINEAR), (0, 0), BLUR_PX)
        pair.append(255 * cv2.pow(light * GAINS[eye], 1 / 2.2))
    return pair


def expose(rng, lights):
    noisy = (light + rng.standard_normal(light.shape, np.float32) * NOISE_LEVELS + 0.5 for light in lights)
    return tuple(np.clip(image, 0, 255).astype(np.uint8) for image in noisy)


def board_pairs(rng, count=24):
    """The printed page as an installer might hold it: about the view, near and far, and tilted."""
    page = cv2.resize(board.page(), None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    paper = flat(0.03 + 0.75 * linear(page), *(side / board.PX_PER_MM for side in board.page().shape[::-1]))
    for number in range(count):
        z_mm = rng.uniform(380, 560)
        across, down = number % 3 - 1, number // 3 % 3 - 1
        at_mm = 30 + across * (0.6 * z_mm - 140), down * (0.36 * z_mm - 80), z_mm
        yield expose(rng, light_of([paper.placed(at_mm, rng.uniform(-30, 30, 3) * [1, 1, 0.5])], projector=False))


def write_video(path, images, rate_hz):
    """Motion JPEG, as USB cameras send."""
    writer = None
    for image in images:
        codec = cv2.VideoWriter.fourcc(*"MJPG")
        writer = writer or cv2.VideoWriter(str(path), cv2.CAP_OPENCV_MJPEG, codec, rate_hz, image.shape[1::-1])
        writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    writer.release()
