"""Which objects a pose can see. Scene sync costs by the instance, so only those are sent to Blender."""

import numpy as np

from reefsynth.imaging.camera import Camera
from reefsynth_library.objects import Floats, Objects
from reefsynth_library.poses import Pose

SHADOW_REACH_M = 0.15  # objects this far outside the view, plus their own size, can still shade it
TILE_M = 1.0


def _reach(objects: Objects) -> Floats:
    return 2 * objects["radius"] + SHADOW_REACH_M


def in_view(objects: Objects, camera: Camera, pose: Pose, far_m: float) -> Objects:
    """It depends on the pose alone, never on the shard."""
    return objects[camera.may_see(pose.into(objects["position"]), _reach(objects), far_m)]


class Tiles:
    """Objects by square of seabed, so that a frame's cost does not grow with the part of the reef that it misses."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        tile = np.floor(objects["position"][:, :2] / TILE_M).astype(np.int64) @ (1 << 24, 1)
        self._order = np.argsort(tile, kind="stable")
        starts = np.unique(tile[self._order], return_index=True)[1]
        self._bounds = np.r_[starts, len(objects)]
        low, high = (each.reduceat(objects["position"][self._order], starts) for each in (np.minimum, np.maximum))
        self._centres = (low + high) / 2
        self._radii = np.linalg.norm(high - low, axis=1) / 2 + np.maximum.reduceat(_reach(objects)[self._order], starts)

    def in_view(self, camera: Camera, pose: Pose, far_m: float) -> Objects:
        tiles = np.flatnonzero(camera.may_see(pose.into(self._centres), self._radii + 1e-3, far_m))
        near = np.concatenate([self._order[:0], *(self._order[self._bounds[i] : self._bounds[i + 1]] for i in tiles)])
        return in_view(self.objects[np.sort(near)], camera, pose, far_m)
