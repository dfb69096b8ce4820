"""A scene's objects, as the columns of one structured array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reefsynth_library.kinds import KINDS

# The stubs of NumPy and OpenCV lose track of dtypes, so these two names are for the reader.
Floats = NDArray[Any]
Objects = NDArray[Any]

MAX_OBJECTS = 5_000_000  # ids travel through Blender as float32, which is exact to 16 million

OBJECT = np.dtype(
    [
        ("id", "i4"),  # from 1, in order of placement; a deletion renumbers nothing
        ("call", "i2"),  # the call that placed it
        ("kind", "u1"),  # the number of its Kind
        ("state", "u1"),  # index into STATES
        ("position", "f8", 3),  # of the centre; z is height above the seabed until the scene has settled
        ("attitude", "f4", 3),  # yaw, pitch, roll
        ("size", "f4"),  # longest side
        ("seed", "u4"),  # chooses the form and the colours
        ("burial", "f4"),  # share of its height that lies below the seabed
        ("cemented", "?"),  # stands on its hinge in a clump
        ("posed", "?"),  # the user gave its tilt or height, so it does not tumble
        ("form", "i2"),  # this column and those below are filled in by settling
        ("scale", "f4", 3),
        ("radius", "f4"),  # of a sphere about `position` that holds it
        ("half_extent", "f4", 3),  # of its box in its own frame
    ]
)


def of_kind(objects: Objects, *names: str) -> NDArray[np.bool_]:
    return np.isin(objects["kind"], [KINDS[name].number for name in names])


def rotation_matrices(attitude_deg: ArrayLike) -> Floats:
    """World-from-body rotations (..., 3, 3) for yaw, pitch (nose up) and roll (starboard down)."""
    angles = np.moveaxis(np.radians(np.asarray(attitude_deg, float)), -1, 0)
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    rows = [
        [cy * cp, -cy * sp * sr - sy * cr, -cy * sp * cr + sy * sr],
        [sy * cp, -sy * sp * sr + cy * cr, -sy * sp * cr - cy * sr],
        [sp, cp * sr, cp * cr],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def attitudes(rotation: Floats) -> Floats:
    """The inverse of `rotation_matrices`."""
    yaw = np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])
    pitch = np.arcsin(np.clip(rotation[..., 2, 0], -1, 1))
    roll = np.arctan2(rotation[..., 2, 1], rotation[..., 2, 2])
    upright = np.hypot(rotation[..., 0, 0], rotation[..., 1, 0]) < 1e-7  # where yaw and roll are one turn
    yaw, roll = np.where(upright, np.arctan2(-rotation[..., 0, 1], rotation[..., 1, 1]), yaw), roll * ~upright
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))


def half_heights(objects: Objects) -> Floats:
    """How far each settled object reaches above its centre, at most."""
    upward = np.abs(rotation_matrices(objects["attitude"])[:, 2])
    return np.minimum((upward * objects["half_extent"]).sum(axis=1), objects["radius"])
