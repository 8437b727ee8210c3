"""A camera's intrinsics as other programs write them: ROS's camera_info, Open3D and the RealSense SDK."""

from typing import Any

import numpy as np

from pipeline.arrays import Array

# Keys that are facegate's own, and may be added to such a file.
_OWN_KEYS = "range_unit_mm", "rotate"


def in_own_keys(written: dict[str, Any]) -> dict[str, Any]:
    """The same, if it is no other program's. Its values are text, or lists and sections of text."""
    lens = written.get("intrinsic", written)  # Open3D's camera parameters
    size = (
        {side: lens.get(side) or lens.get(f"image_{side}") for side in ("width", "height")}
        if isinstance(lens, dict)
        else {}
    )
    own = {key: written[key] for key in _OWN_KEYS if key in written}
    if not size:
        return written
    if "ppx" in lens:
        found = {"fx": lens.get("fx"), "fy": lens.get("fy"), "cx": lens["ppx"], "cy": lens.get("ppy")}
    elif name := next((each for each in ("camera_matrix", "K", "k", "intrinsic_matrix") if each in lens), None):
        matrix = matrix_in(lens, name, (3, 3))
        matrix = matrix.T if name == "intrinsic_matrix" else matrix  # Open3D lists it by columns.
        if not is_camera_matrix(matrix):
            raise ValueError(f"{name} is not of the form [fx, 0, cx; 0, fy, cy; 0, 0, 1]. Is it transposed?")
        found = {"fx": matrix[0, 0], "fy": matrix[1, 1], "cx": matrix[0, 2], "cy": matrix[1, 2]}
    else:
        return written
    if "depth_scale" in lens and "range_unit_mm" not in own:
        # Open3D gives the steps to a metre, and the RealSense SDK the metres to a step.
        scale = float(matrix_in(lens, "depth_scale", ()))
        own["range_unit_mm"] = 1000 / scale if scale >= 1 else 1000 * scale
    return found | size | own


def matrix_in(written: dict[str, Any], name: str, shape: tuple[int, ...]) -> Array:
    """From a list, a list of rows, or ROS's section with `data`."""
    values = written.get(name)
    try:
        matrix = np.array(values["data"] if isinstance(values, dict) else values, float).reshape(shape)
        if np.isfinite(matrix).all():
            return matrix
    except KeyError, TypeError, ValueError:
        pass
    raise ValueError(
        f"{name} is missing, or does not hold {' x '.join(map(str, shape)) or 1} numbers".replace("-1", "any")
    )


def is_camera_matrix(matrix: Array) -> bool:
    """With a little skew, as some calibrations fit."""
    fx, fy = matrix[0, 0], matrix[1, 1]
    return bool(
        min(fx, fy) > 10 and np.allclose([*matrix[2], matrix[1, 0]], [0, 0, 1, 0]) and abs(matrix[0, 1]) < fx / 50
    )
