"""From an image of object ids to a mask, boxes, areas and outlines."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats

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

    def cut_by_border(self) -> NDArray[np.bool_]:
        low, high = self.boxes[:, :2], self.boxes[:, :2] + self.boxes[:, 2:]
        return np.any((low == 0) | (high == self.mask.shape[::-1]), axis=1)

    def outlines(self) -> list[list[NDArray[np.int16]]]:
        """For each instance, a polygon (x, y, x, y, ...) along the pixel edges of each of its parts."""
        # Contours run through pixel centres. At double size, those round to the original pixels' corners.
        doubled = cv2.resize(self.mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        found = []
        for index, (x, y, w, h) in enumerate((2 * self.boxes).tolist(), 1):
            own = (doubled[y : y + h, x : x + w] == index).view(np.uint8)
            contours, tree = cv2.findContours(own, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=(x + 1, y + 1))
            rings = [_without_repeats(contour[:, 0] >> 1) for contour in contours]
            parents = tree[0, :, 3].tolist()
            for hole, parent in enumerate(parents):
                if parent >= 0:
                    rings[parent] = _with_hole(rings[parent], rings[hole])
            found.append([ring.astype(np.int16).ravel() for ring, up in zip(rings, parents, strict=True) if up < 0])
        return found


def _without_repeats(ring: NDArray[np.int32]) -> NDArray[np.int32]:
    code = ring[:, 0] << 16 | ring[:, 1]
    return ring[code != np.concatenate((code[-1:], code[:-1]))]


def _with_hole(ring: NDArray[np.int32], hole: NDArray[np.int32]) -> NDArray[np.int32]:
    """A COCO polygon has no holes, so cut a slit of no width to the hole, go round it and come back."""
    near = int(np.abs(ring - hole[0]).sum(axis=1).argmin())
    bend = [[ring[near, 0], hole[0, 1]]]
    return np.concatenate([ring[: near + 1], bend, hole, hole[:1], bend, ring[near:]])
