"""From an image of object ids to a mask, boxes and areas."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from reefsynth_library.errors import ReefsynthError
from reefsynth_library.kinds import STATES
from reefsynth_library.objects import Floats, Objects
from reefsynth_library.scene import Scene

MAX_IN_FRAME = 2**16 - 1


@dataclass(frozen=True)
class Instances:
    mask: NDArray[np.uint16]  # 0 for background, else 1 + the index into the columns below
    object_ids: NDArray[np.int32]
    boxes: NDArray[np.int32]  # x, y, width, height

    @classmethod
    def of(cls, ids: NDArray[np.int32]) -> "Instances":
        flat = ids.ravel()
        starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]  # runs are far fewer than pixels
        object_ids, values = np.unique(np.r_[0, flat[starts]], return_inverse=True)
        if len(object_ids) - 1 > MAX_IN_FRAME:
            raise ReefsynthError(f"one frame shows over {MAX_IN_FRAME:,} objects; fly lower or tilt the camera down")
        mask = np.repeat(values[1:].astype(np.uint16), np.diff(starts, append=flat.size)).reshape(ids.shape)
        boxes = [(x.start, y.start, x.stop - x.start, y.stop - y.start) for y, x in find_objects(mask)]
        return cls(mask, object_ids[1:].astype(np.int32), np.array(boxes, np.int32).reshape(-1, 4))

    def sums(self, weights: Floats | None = None) -> Floats:
        """For each instance, the sum of an image over its pixels, or their number."""
        return np.bincount(self.mask.ravel(), None if weights is None else weights.ravel())[1:]

    def objects(self, scene: Scene) -> Objects:
        return scene.objects[np.searchsorted(scene.objects["id"], self.object_ids)]

    def columns(self, scene: Scene) -> dict[str, Any]:
        """What a camera's labels and a sonar's both have."""
        objects = self.objects(scene)
        return {
            "object_id": self.object_ids,
            "mask_value": np.arange(1, len(objects) + 1),
            "category": np.array(list(scene.kinds))[objects["kind"]],
            "state": np.array(STATES)[objects["state"]],
            **dict(zip("xywh", self.boxes.T, strict=True)),
            "area": self.sums(),
        }

    def cut_by_border(self) -> NDArray[np.bool_]:
        low, high = self.boxes[:, :2], self.boxes[:, :2] + self.boxes[:, 2:]
        return np.any((low == 0) | (high == self.mask.shape[::-1]), axis=1)
