"""Resting objects on the seabed and on each other.

Loose objects fall, in the order that they were placed, onto a height map of what lies there already, and rock
until their centre is as low as it will go. The map covers one block of seabed at a time, so memory is level.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from reefsynth.assets.catalogue import chance, packed_proxies, proxy, shape
from reefsynth_library.kinds import KINDS, Kinds
from reefsynth_library.objects import Floats, Objects, attitudes, half_heights, of_kind, rotation_matrices
from reefsynth_library.seabed import Seabed

CELL_M, BLOCK_M, MARGIN_M = 0.006, 1.5, 0.3
CELLS = int((BLOCK_M + 2 * MARGIN_M) / CELL_M)
STANDS, DROPS, TUMBLES, CEMENTED = range(4)
ROW = 1 << 20  # packs a block's two indices into one key


def settle(placed: Objects, seabed: Seabed, kinds: Kinds, *, rough: bool = False) -> Objects:
    """Objects with their forms and their poses in the world. `rough` skips the piling, which only moves shells."""
    objects = placed.copy()
    shape(objects, seabed.fouling, kinds)
    loose = np.array([kind.loose for kind in kinds.values()])[objects["kind"]]
    hovering = objects["position"][:, 2] > 0
    free = loose & ~objects["posed"] & ~objects["cemented"] & (objects["kind"] < len(KINDS))  # imports stay upright
    objects["attitude"][free & (chance(objects, 5) < np.where(of_kind(objects, "oyster"), 0.4, 0.5)), 2] = 180
    rotation = rotation_matrices(objects["attitude"])
    z = objects["position"][:, 2] + half_heights(objects) * (1 - 2 * objects["burial"])
    for i in np.flatnonzero(~loose & objects["attitude"][:, 1:].any(axis=1)):  # a tilted box overstates the reach
        reach = (proxy(int(objects["form"][i])).mesh.vertices * objects["scale"][i]) @ rotation[i, 2]
        z[i] = objects["position"][i, 2] - reach.min() - objects["burial"][i] * np.ptp(reach)

    solid = np.flatnonzero((loose | of_kind(objects, "rock")) & ~hovering & (not rough))
    if len(solid):
        mode = np.select([objects["cemented"], free, loose], [CEMENTED, TUMBLES, DROPS], STANDS)
        z[solid], rotation[solid] = _pile(objects[solid], mode[solid], z[solid], rotation[solid])

    # The pile was built on a level floor: lay it onto the slope.
    xy = objects["position"][:, :2]
    if (lying := ~objects["posed"] & ~of_kind(objects, "grass", "coral", "shipwreck", "turbine")).any():
        dz_dx, dz_dy = np.arctan(seabed.slope(xy[lying])).T
        tilt = Rotation.from_rotvec(np.c_[dz_dy, -dz_dx, np.zeros_like(dz_dx)]).as_matrix()
        objects["attitude"][lying] = attitudes(tilt @ rotation[lying])
    objects["position"][:, 2] = z + seabed.height(xy)
    return objects


def _pile(objects: Objects, mode: NDArray[np.integer], z: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    xy = objects["position"][:, :2]
    block = (np.floor(xy / BLOCK_M).astype(np.int64) + ROW // 2) @ (ROW, 1)
    # Call by call, so that a later call moves nothing. Clumps come last and stand on their call's loose shell.
    wave = 2 * objects["call"].astype(np.int64) + (mode == CEMENTED)
    by_block = np.argsort(block, kind="stable")
    vertices, _, offsets = packed_proxies(objects["form"])
    pose = np.concatenate([rotation, np.c_[xy, z][..., None]], axis=2)
    spans = np.c_[offsets[objects["form"], 0], offsets[objects["form"] + 1, 0]]
    sink = 2.0 * objects["burial"] * objects["half_extent"][:, 2]
    order, scale, seeds = np.lexsort((block, wave)), objects["scale"].astype(float), objects["seed"].astype(np.int64)
    _drop_all(order, wave, block, by_block, block[by_block], mode, pose, scale, sink, seeds, vertices, spans)
    return pose[:, 2, 3], pose[:, :, :3]


@numba.njit(cache=True, nogil=True)
def _drop_all(
    order: np.ndarray, wave: np.ndarray, block: np.ndarray, by_block: np.ndarray, sorted_blocks: np.ndarray,
    mode: np.ndarray, pose: np.ndarray, scale: np.ndarray, sink: np.ndarray, seeds: np.ndarray,
    vertices: np.ndarray, spans: np.ndarray,
) -> None:  # fmt: skip
    tops = np.empty((CELLS, CELLS), np.float32)
    landed = np.zeros(len(order), np.bool_)
    previous, x0, y0 = -1, 0.0, 0.0
    for i in order:
        if previous < 0 or block[i] != block[previous] or wave[i] != wave[previous]:
            x0 = (block[i] // ROW - ROW // 2) * BLOCK_M - MARGIN_M
            y0 = (block[i] % ROW - ROW // 2) * BLOCK_M - MARGIN_M
            tops[:] = -1e3
            for row in (block[i] - ROW, block[i], block[i] + ROW):
                for j in by_block[np.searchsorted(sorted_blocks, row - 1) : np.searchsorted(sorted_blocks, row + 2)]:
                    reach = (BLOCK_M + scale[j, 0]) / 2 + MARGIN_M
                    middle = MARGIN_M + BLOCK_M / 2
                    if landed[j] and max(abs(pose[j, 0, 3] - x0 - middle), abs(pose[j, 1, 3] - y0 - middle)) < reach:
                        _stamp(tops, x0, y0, vertices[spans[j, 0] : spans[j, 1]], scale[j], pose[j])
        previous, points = i, vertices[spans[i, 0] : spans[i, 1]]
        if mode[i] == CEMENTED:
            hinge = np.zeros((1, 3))
            hinge[0, 0] = -0.38
            pose[i, 2, 3] = _rest(tops, x0, y0, hinge, 1, scale[i], pose[i], sink[i])
            continue
        if mode[i] == TUMBLES:
            _tumble(tops, x0, y0, points, scale[i], pose[i], sink[i], seeds[i])
        if mode[i] != STANDS:
            pose[i, 2, 3] = _rest(tops, x0, y0, points, 1, scale[i], pose[i], sink[i])
        _stamp(tops, x0, y0, points, scale[i], pose[i])
        landed[i] = True


@numba.njit(cache=True, inline="always")
def _place(x0: float, y0: float, points: np.ndarray, k: int, scale: np.ndarray, pose: np.ndarray) -> tuple:
    """The cell under a point of an object, and the point's height over the object's centre."""
    a, b, c = points[k, 0] * scale[0], points[k, 1] * scale[1], points[k, 2] * scale[2]
    x = pose[0, 0] * a + pose[0, 1] * b + pose[0, 2] * c + pose[0, 3] - x0
    y = pose[1, 0] * a + pose[1, 1] * b + pose[1, 2] * c + pose[1, 3] - y0
    return int(x * (1 / CELL_M)), int(y * (1 / CELL_M)), pose[2, 0] * a + pose[2, 1] * b + pose[2, 2] * c


@numba.njit(cache=True)
def _rest(
    tops: np.ndarray, x0: float, y0: float, points: np.ndarray, stride: int,
    scale: np.ndarray, pose: np.ndarray, sink: float,
) -> float:  # fmt: skip
    """The height of the centre at first contact."""
    height = -1e3
    for k in range(0, len(points), stride):
        u, v, dz = _place(x0, y0, points, k, scale, pose)
        below = tops[u, v] if 0 <= u < CELLS and 0 <= v < CELLS else -sink
        height = max(height, max(below, -sink) - dz)
    return height


@numba.njit(cache=True)
def _tumble(
    tops: np.ndarray, x0: float, y0: float, points: np.ndarray, scale: np.ndarray, pose: np.ndarray,
    sink: float, seed: int,
) -> None:  # fmt: skip
    """Try ever smaller tips in turning directions, and keep each one that lowers the centre."""
    best, trial = _rest(tops, x0, y0, points, 3, scale, pose, sink), pose.copy()
    for attempt in range(26):
        bearing, angle = seed % 360 + 2.4 * attempt, 0.5 * 0.9**attempt
        ax, ay, sine, cosine = np.cos(bearing), np.sin(bearing), np.sin(angle), np.cos(angle)
        for column in range(3):  # Rodrigues' formula about a level axis
            x, y, z = pose[0, column], pose[1, column], pose[2, column]
            along = (ax * x + ay * y) * (1 - cosine)
            trial[0, column] = x * cosine + ay * z * sine + ax * along
            trial[1, column] = y * cosine - ax * z * sine + ay * along
            trial[2, column] = z * cosine + (ax * y - ay * x) * sine
        height = _rest(tops, x0, y0, points, 3, scale, trial, sink)
        if height < best:
            best = height
            for row in range(3):
                for column in range(3):
                    pose[row, column] = trial[row, column]


@numba.njit(cache=True)
def _stamp(tops: np.ndarray, x0: float, y0: float, points: np.ndarray, scale: np.ndarray, pose: np.ndarray) -> None:
    pad = int(scale[0] / 16 / CELL_M * 0.55)  # a large object's points lie several cells apart
    for k in range(len(points)):
        u, v, dz = _place(x0, y0, points, k, scale, pose)
        for i in range(max(u - pad, 0), min(u + pad + 1, CELLS)):
            for j in range(max(v - pad, 0), min(v + pad + 1, CELLS)):
                tops[i, j] = max(tops[i, j], pose[2, 3] + dz)
