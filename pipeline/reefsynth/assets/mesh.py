"""Coloured triangle meshes, and the few shapes that every asset is built from."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import map_coordinates

from reefsynth_library.objects import Floats, rotation_matrices

_LATTICE = np.random.default_rng(0).normal(size=(32, 32, 32)) * 2.4


@dataclass(frozen=True)
class Mesh:
    vertices: Floats
    triangles: NDArray[np.int32]
    colours: (
        Floats  # linear RGB albedo, how readily silt and fouling take hold, and baked shade that shows through them
    )

    def moved(self, offset: ArrayLike = 0, attitude_deg: ArrayLike = (0, 0, 0), scale: ArrayLike = 1) -> "Mesh":
        return replace(self, vertices=np.multiply(self.vertices, scale) @ rotation_matrices(attitude_deg).T + offset)

    def normalised(self) -> "Mesh":
        """Centred on its box, with a longest side of 1."""
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        return replace(self, vertices=(self.vertices - (low + high) / 2) / (high - low).max())

    def coarse(self, cell: float) -> "Mesh":
        """One vertex for each cube of space: the outermost, which keeps the outline."""
        order = np.argsort(-(self.vertices**2).sum(axis=1), kind="stable")
        cubes = np.floor(self.vertices[order] / cell).astype(int) @ (1, 1 << 10, 1 << 20)
        _, first, cube = np.unique(cubes, return_index=True, return_inverse=True)
        triangles = cube[np.argsort(order)][self.triangles]
        triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
        return Mesh(self.vertices[order[first]], triangles.astype(np.int32), self.colours[order[first]])


def noise(points: Floats, frequency: ArrayLike, rng: np.random.Generator, octaves: int = 1) -> Floats:
    """Smooth noise of about unit spread at points (..., 3)."""
    at = np.moveaxis(np.multiply(points, frequency) + rng.uniform(0, 32, 3), -1, 0)
    layers = [
        map_coordinates(_LATTICE, at * 2.1**octave, order=2, mode="grid-wrap", prefilter=False) * 0.55**octave
        for octave in range(octaves)
    ]
    return np.sum(layers, axis=0) * 0.85


def blend(colour: ArrayLike, other: ArrayLike, share: ArrayLike) -> Floats:
    weight = np.clip(share, 0, 1)[..., None]
    return np.asarray(colour) * (1 - weight) + np.asarray(other) * weight


def join(parts: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    return Mesh(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)], dtype=np.int32),
        np.concatenate([part.colours for part in parts]),
    )


def sheet(points: Floats, colour: ArrayLike, *, closed: bool = False, grip: float = 1.0, shade: ArrayLike = 1) -> Mesh:
    """A surface through a grid of points (rows, columns, 3). `closed` joins the last column to the first."""
    rows, columns = points.shape[:2]
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    index = np.c_[index, index[:, :1]] if closed else index
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    colours = np.full((rows, columns, 5), grip, np.float32)
    colours[..., :3], colours[..., 4] = np.clip(colour, 0.004, 0.9), shade
    return Mesh(points.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3), colours.reshape(-1, 5))


def tube(path: ArrayLike, radius: ArrayLike, colour: ArrayLike, sides: int = 8, grip: float = 1.0) -> Mesh:
    """A tube along a path, with a radius for each point or for all."""
    line = np.asarray(path, float)
    along = np.gradient(line, axis=0)
    across = np.cross(along, np.eye(3)[np.abs(line[-1] - line[0]).argmin()])
    frame = np.stack([across, np.cross(along, across)], axis=1)
    frame /= np.linalg.norm(frame, axis=2, keepdims=True)
    angle = np.linspace(0, math.tau, sides, endpoint=False)
    rings = np.c_[np.cos(angle), np.sin(angle)] @ frame * np.reshape(radius, (-1, 1, 1))
    return sheet(line[:, None] + rings, colour, closed=True, grip=grip)


def box(centre: ArrayLike, sides: ArrayLike, colour: ArrayLike, grip: float = 1.0) -> Mesh:
    face = np.stack([*np.meshgrid([-0.5, 0.5], [-0.5, 0.5]), np.full((2, 2), 0.5)], axis=-1)
    faces = [np.roll(face * (1, sign, sign), axis, axis=-1) for axis in range(3) for sign in (1, -1)]
    return join([sheet(np.multiply(points, sides) + centre, colour, grip=grip) for points in faces])


def globe(rows: int, polar_rad: float = math.pi) -> Floats:
    """Points on the unit sphere, from the top down to `polar_rad`, for a closed sheet."""
    polar, azimuth = np.meshgrid(
        np.linspace(0, polar_rad, rows), np.linspace(0, math.tau, 2 * rows, endpoint=False), indexing="ij"
    )
    return np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], axis=-1)
