"""A scene as sound meets it: the very triangles that the cameras see, with no Blender."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from reefsynth.assets import dressing
from reefsynth.assets.catalogue import prototype
from reefsynth.sensors.tracing import trace_copies, trace_ground, tree
from reefsynth_library.objects import Floats, Objects, rotation_matrices
from reefsynth_library.scene import Scene

TRIANGLES_A_LEAF = 4


@dataclass(frozen=True)
class Echoes:
    range_m: Floats  # NaN where nothing is within reach
    cosine: Floats  # of the angle of incidence
    object_id: np.ndarray  # 0 for the seabed and its dressing


class Solids:
    def __init__(self, scene: Scene) -> None:
        self.seabed, self._highest = (bed := scene.seabed), float(bed.grid.heights.max())
        self._surface_m = scene.sea.depth_m
        drawn = np.concatenate([scene.objects, dressing.growth(scene.objects, bed)])
        self._meshes = _packed(np.union1d(drawn["form"], dressing.LITTER_FORMS))
        self._objects = _copies(drawn)
        self._litter = lru_cache(1024)(lambda square: _copies(dressing.square_metre(bed, *square)))

    def cast(self, origins: Floats, ways: Floats, reach_m: float, vehicle_xy: Floats) -> Echoes:
        """Unit `ways` are (pings, beams, 3). Each ping has its origin, and the seabed's litter round its vehicle."""
        shape, grid = ways.shape[:2], self.seabed.grid
        origins, ways = np.repeat(origins, shape[1], axis=0), np.ascontiguousarray(ways.reshape(-1, 3), float)
        ranges, cosines, struck = np.full(len(ways), float(reach_m)), np.zeros(len(ways)), np.zeros(len(ways), np.int32)
        local = origins - (*grid.corner_m, 0)
        trace_ground(local, ways, ranges, cosines, grid.heights, self._highest, grid.cell_m, grid.repeats)
        if self._objects:
            trace_copies((origins, ways, ranges, cosines, struck), self._objects, self._meshes)
        squares = np.floor(vehicle_xy + 1e-9)
        for first, last in pairwise(np.flatnonzero(np.r_[True, np.diff(squares, axis=0).any(axis=1), True])):
            rays = tuple(each[first * shape[1] : last * shape[1]] for each in (origins, ways, ranges, cosines, struck))
            for litter in filter(None, map(self._litter, dressing.squares_near(squares[first]))):
                trace_copies(rays, litter, self._meshes)
        ranges[(ranges >= reach_m) | (origins[:, 2] + ranges * ways[:, 2] > self._surface_m)] = np.nan
        return Echoes(ranges.reshape(shape), cosines.reshape(shape), struck.reshape(shape))


@cache
def _mesh(form: int) -> tuple[Floats, Floats]:
    """Its tree, and its triangles' corners in the order of the leaves."""
    mesh = prototype(form)
    corners = mesh.vertices[mesh.triangles].astype(float)
    boxes, order = tree(corners.min(axis=1), corners.max(axis=1), TRIANGLES_A_LEAF)
    return boxes, corners[order]


def _packed(forms: np.ndarray) -> tuple[Floats, Floats, np.ndarray]:
    boxes, corners = zip(*map(_mesh, forms.tolist()), strict=True)
    sizes = np.zeros((forms.max() + 2, 2), np.int64)
    sizes[forms + 1] = np.c_[list(map(len, boxes)), list(map(len, corners))]
    return np.concatenate(boxes), np.concatenate(corners).reshape(-1, 3), np.cumsum(sizes, axis=0)


def _copies(objects: Objects) -> tuple[np.ndarray, ...]:
    if not len(objects):
        return ()
    forms, which = np.unique(objects["form"], return_inverse=True)
    half_sides = np.array([_mesh(form)[0][1, 3:] for form in forms.tolist()])[which] * objects["scale"]
    rotation, position = rotation_matrices(objects["attitude"]), objects["position"]
    reach = np.einsum("nij,nj->ni", np.abs(rotation), half_sides)
    top, order = tree(position - reach, position + reach, 1)
    back = rotation.swapaxes(1, 2) / objects["scale"][..., None]
    inverses = np.dstack([back, -np.einsum("nij,nj->ni", back, position)])
    return top, np.ascontiguousarray(inverses[order]), objects["form"][order].astype(np.int64), objects["id"][order]
