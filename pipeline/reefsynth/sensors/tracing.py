"""Rays against a height field, and against many placed copies of a few meshes.

Embree's Python wrappers have no instancing, and a reef written out whole would be a billion triangles.
"""

import math

import numba
import numpy as np

from reefsynth_library.objects import Floats
from reefsynth_library.vectors import Vector, cross, dot, minus

DEEPEST = 64


def tree(low: Floats, high: Floats, per_leaf: int) -> tuple[Floats, np.ndarray]:
    """A balanced tree of boxes, with node n's children at 2n and 2n + 1, and the items in the order of its leaves."""
    levels = max(math.ceil(math.log2(len(low) / per_leaf)), 0)
    order = np.arange(per_leaf << levels) * len(low) // (per_leaf << levels)  # some items fill two places
    centres = np.ascontiguousarray((low + high).T, np.float32)
    for level in range(levels):
        own = centres[:, order].reshape(3, 1 << level, -1)
        along = own[np.ptp(own, axis=2).argmax(axis=0), np.arange(1 << level)]
        halves = along.argpartition(along.shape[1] // 2, axis=1)
        order = np.take_along_axis(order.reshape(along.shape), halves, axis=1).ravel()
    boxes = [np.c_[low, -high][order].reshape(-1, per_leaf, 6).min(axis=1)]
    for _ in range(levels + 1):
        boxes.append(np.minimum(boxes[-1][::2], boxes[-1][1::2]) if len(boxes[-1]) > 1 else boxes[-1])
    return np.concatenate(boxes[::-1]) * (1, 1, 1, -1, -1, -1), order


@numba.njit(cache=True, nogil=True, error_model="numpy")
def trace_copies(rays: tuple, copies: tuple, meshes: tuple) -> None:
    """Shorten each range to the nearest hit, with the cosine of its incidence and the label of what it struck.

    `inverses` take the world to each copy's own frame. `starts` has each form's first box and first triangle.
    """
    origins, ways, ranges, cosines, struck = rays
    (top, inverses, forms, labels), (boxes, triangles, starts) = copies, meshes
    outer, inner = np.empty((DEEPEST, 2)), np.empty((DEEPEST, 2))
    for ray in range(len(origins)):
        origin, way = _row(origins, ray), _row(ways, ray)
        outer[0, 0], outer[0, 1], waiting = 1, _entry(top, 1, origin, _reciprocal(way)), 1
        while waiting and outer[0, 1] < np.inf:
            copy, waiting = _next_leaf(top, 0, len(top) // 2, outer, waiting, origin, way, ranges[ray])
            if copy < 0:
                break
            m, form = inverses[copy], forms[copy]
            leaves = (starts[form + 1, 0] - starts[form, 0]) // 2
            per_leaf = (starts[form + 1, 1] - starts[form, 1]) // leaves
            start, along = _moved(m, origin, 1), _moved(m, way, 0)
            inner[0, 0], inner[0, 1], left = 1, 0, 1
            while left:
                leaf, left = _next_leaf(boxes, starts[form, 0], leaves, inner, left, start, along, ranges[ray])
                first = 3 * (starts[form, 1] + leaf * per_leaf)
                for k in range(first, first + 3 * per_leaf * (leaf >= 0), 3):
                    a, b, c = _row(triangles, k), _row(triangles, k + 1), _row(triangles, k + 2)
                    reach, normal = _hit(start, along, a, b, c)
                    if reach < ranges[ray]:
                        upright = dot(normal, _column(m, 0)), dot(normal, _column(m, 1)), dot(normal, _column(m, 2))
                        ranges[ray], cosines[ray], struck[ray] = reach, _incidence(upright, way), labels[copy]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def trace_ground(
    origins: np.ndarray, ways: np.ndarray, ranges: np.ndarray, cosines: np.ndarray,
    heights: np.ndarray, highest: float, cell: tuple[float, float], repeats: bool,
) -> None:  # fmt: skip
    """The same for a Grid whose first node is at the origin, by walking from cell to cell."""
    for ray in range(len(origins)):
        origin, way = _row(origins, ray), _row(ways, ray)
        if origin[2] > highest and way[2] >= 0:
            continue
        t = max((highest - origin[2]) / way[2] - 1e-6, 0.0) if origin[2] > highest else 0.0
        i, j = math.floor((origin[0] + t * way[0]) / cell[0]), math.floor((origin[1] + t * way[1]) / cell[1])
        while t < ranges[ray]:
            across = ((i + (way[0] > 0)) * cell[0] - origin[0]) / way[0] if way[0] else np.inf
            up = ((j + (way[1] > 0)) * cell[1] - origin[1]) / way[1] if way[1] else np.inf
            near, far = _node(heights, i, j, cell, repeats), _node(heights, i + 1, j + 1, cell, repeats)
            for side in (_node(heights, i + 1, j, cell, repeats), _node(heights, i, j + 1, cell, repeats)):
                if origin[2] + way[2] * (min(across, up) if way[2] < 0 else t) <= max(near[2], far[2], side[2]) + 1e-9:
                    reach, normal = _hit(origin, way, near, side, far)
                    if reach < ranges[ray]:
                        ranges[ray], cosines[ray] = reach, _incidence(normal, way)
            t = min(across, up)
            i, j = (i + (1 if way[0] > 0 else -1), j) if across < up else (i, j + (1 if way[1] > 0 else -1))


@numba.njit(cache=True)
def _node(heights: np.ndarray, i: int, j: int, cell: tuple[float, float], repeats: bool) -> Vector:
    wide, long = heights.shape
    z = heights[i % wide, j % long] if repeats else heights[min(max(i, 0), wide - 1), min(max(j, 0), long - 1)]
    return i * cell[0], j * cell[1], z + 0.0


@numba.njit(cache=True, error_model="numpy")
def _next_leaf(
    boxes: np.ndarray, first: int, leaves: int, stack: np.ndarray, waiting: int, origin: Vector, way: Vector, far: float
) -> tuple[int, int]:
    """The next leaf that a ray enters, nearer ones first, or -1. `stack` has the waiting nodes and their ranges."""
    slopes = _reciprocal(way)
    while waiting:
        waiting -= 1
        node = int(stack[waiting, 0])
        if stack[waiting, 1] >= far:
            continue
        if node >= leaves:
            return node - leaves, waiting
        a, b = _entry(boxes, first + 2 * node, origin, slopes), _entry(boxes, first + 2 * node + 1, origin, slopes)
        for child, entry in ((2 * node + (a <= b), max(a, b)), (2 * node + (a > b), min(a, b))):
            if entry < far:
                stack[waiting, 0], stack[waiting, 1] = child, entry
                waiting += 1
    return -1, 0


@numba.njit(cache=True)
def _entry(boxes: np.ndarray, node: int, origin: Vector, slopes: Vector) -> float:
    """The range at which a ray enters a box, or infinity."""
    near, far = 0.0, np.inf
    for axis in range(3):
        a, b = (boxes[node, axis] - origin[axis]) * slopes[axis], (boxes[node, axis + 3] - origin[axis]) * slopes[axis]
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near if near <= far + 1e-9 else np.inf


@numba.njit(cache=True, error_model="numpy")
def _hit(origin: Vector, way: Vector, a: Vector, b: Vector, c: Vector) -> tuple[float, Vector]:
    """The range to either face of a triangle, or infinity, and its normal."""
    ab, ac, away = minus(b, a), minus(c, a), minus(origin, a)
    normal, lever = cross(ab, ac), cross(away, way)
    scale = -1 / dot(way, normal)
    u, v, reach = dot(ac, lever) * scale, -dot(ab, lever) * scale, dot(away, normal) * scale
    return (reach if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 and reach > 0 else np.inf), normal


@numba.njit(cache=True, error_model="numpy")
def _reciprocal(way: Vector) -> Vector:
    return 1 / (way[0] or 1e-30), 1 / (way[1] or 1e-30), 1 / (way[2] or 1e-30)


@numba.njit(cache=True, error_model="numpy")
def _incidence(normal: Vector, way: Vector) -> float:
    return abs(dot(normal, way)) / math.sqrt(dot(normal, normal))


@numba.njit(cache=True)
def _moved(m: np.ndarray, v: Vector, shift: int) -> Vector:
    x, y, z = dot(_row(m, 0), v), dot(_row(m, 1), v), dot(_row(m, 2), v)
    return x + shift * m[0, 3], y + shift * m[1, 3], z + shift * m[2, 3]


@numba.njit(cache=True)
def _row(rows: np.ndarray, i: int) -> Vector:
    return rows[i, 0], rows[i, 1], rows[i, 2]


@numba.njit(cache=True)
def _column(m: np.ndarray, i: int) -> Vector:
    return m[0, i], m[1, i], m[2, i]
