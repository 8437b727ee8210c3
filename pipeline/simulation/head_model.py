"""ICT-FaceKit's statistical head, in the face's own axes: those of a camera that it faces, from the mean nose tip."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.sighting import NOSE_TIP

# Upstream's vertex numbers. The parts left out (irises behind the cornea, lashes, tear film) never show.
SKIN = range(11248)
MOUTH = (range(11248, 13294), range(14062, 17039))
EYE_SOCKETS = range(13294, 14062)
TEETH = range(17039, 21451)
EYEBALLS = (range(21451, 22221), range(23021, 23791))
_VERTICES = 24591
# In the order of LANDMARK_NAMES. The nasion, nose tip and nose wings are model-labelled; the rest are upstream's.
LANDMARK_VERTICES = np.array([1507, 1528, 3742, 3721, 1358, 4841, 4749, 5214, 1147, 5708, 6213])
# Inside the mouth and eyes, vertices this close are merged, which halves the time to draw a head.
_COARSE_MM = 4.0


@dataclass(frozen=True, kw_only=True, eq=False)
class HeadModel:
    mean_mm: Array
    triangles: Array
    identities: Array  # mode, vertex, axis; weights are standard normal
    expressions: dict[str, Array]  # weights run from 0 to 1
    upstream_vertex: Array  # the skin keeps upstream's numbers, and the rest are renumbered

    def part(self, *parts: range) -> Array:
        """Which vertices belong to these parts."""
        return np.isin(self.upstream_vertex, np.concatenate(parts))


def load_head_model(path: Path) -> HeadModel:
    """From upstream's FaceXModel folder of OBJ files, or from the same model packed as .npz."""
    try:
        mean, triangles, identities, expressions = _read_folder(path) if path.is_dir() else _read_packed(path)
        kept, triangles = _simplify(mean, triangles, expressions["jawOpen"])
    except (OSError, KeyError, ValueError) as error:
        raise BadInput(
            f"{path} is not the ICT-FaceKit head model ({error}). Give its FaceXModel folder, or a packed .npz."
        ) from error
    turn = np.array([1, -1, -1], np.float32)
    return HeadModel(
        mean_mm=(mean[kept] - mean[LANDMARK_VERTICES[NOSE_TIP]]) * turn,
        triangles=triangles,
        identities=np.ascontiguousarray(identities[:, kept] * turn),
        expressions={name: mode[kept] * turn for name, mode in expressions.items()},
        upstream_vertex=kept,
    )


def _read_packed(path: Path) -> tuple[Array, Array, Array, dict[str, Array]]:
    with np.load(path) as packed:
        expressions = dict(zip(packed["expression_names"].tolist(), packed["expression_basis"], strict=True))
        return packed["mean"], packed["triangles"], packed["identity_basis"], expressions


def _read_folder(folder: Path) -> tuple[Array, Array, Array, dict[str, Array]]:
    neutral = folder / "generic_neutral_mesh.obj"
    mean = _vertices_mm(neutral)
    polygons = [[int(corner.split("/")[0]) - 1 for corner in row] for row in _rows(neutral, "f ")]
    triangles = np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)])
    modes = {path.stem: _vertices_mm(path) - mean for path in sorted(folder.glob("*.obj")) if path != neutral}
    identities = np.stack([modes.pop(name) for name in list(modes) if name.startswith("identity")])
    return mean, triangles[(triangles < _VERTICES).all(axis=1)], identities, modes


def _rows(obj: Path, prefix: str) -> list[list[str]]:
    return [line.split()[1:] for line in obj.read_text().splitlines() if line.startswith(prefix)]


def _vertices_mm(obj: Path) -> Array:
    return np.array(_rows(obj, "v ")[:_VERTICES], np.float32) * 10  # Upstream works in centimetres.


def _simplify(mean: Array, triangles: Array, jaw_open: Array) -> tuple[Array, Array]:
    """The vertices to keep, and the triangles renumbered to them."""
    stand_in = np.full(_VERTICES, -1)
    for part in (SKIN, *EYEBALLS):
        stand_in[part] = part
    for part in (*MOUTH, EYE_SOCKETS, TEETH):
        # The open jaw is part of the key, so that upper and lower teeth are never welded together.
        cells = np.floor(np.hstack([mean[part], jaw_open[part] / 2]) / _COARSE_MM)
        _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        stand_in[part] = part.start + first[cell]
    corners = np.sort(stand_in[triangles], axis=1)
    corners = np.unique(corners[(corners[:, 0] >= 0) & (np.diff(corners) > 0).all(axis=1)], axis=0)
    kept = np.unique(stand_in[stand_in >= 0])
    return kept, np.searchsorted(kept, corners).astype(np.int32)
