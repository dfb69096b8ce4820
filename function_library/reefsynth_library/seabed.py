"""The seabed: a seeded height field that repeats, or a surveyed one whose edges run on. Neither ever ends."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reefsynth_library.objects import Floats

PERIOD_M, CELLS = 25.6, 256


@dataclass(frozen=True)
class Grid:
    """Heights at nodes, indexed [x, y]. Each cell is two triangles, which share its rising diagonal."""

    key: str
    heights: Floats = field(compare=False, repr=False)
    cell_m: tuple[float, float]
    corner_m: tuple[float, float] = (0, 0)  # where the first node is
    repeats: bool = False

    def nodes(self, i: NDArray[np.integer], j: NDArray[np.integer]) -> Floats:
        """Heights at any indices, within the grid or not."""
        flat = np.ravel_multi_index((i, j), self.heights.shape, "wrap" if self.repeats else "clip")
        return self.heights.ravel()[flat]

    def height(self, xy: Floats) -> Floats:
        cell, part = np.divmod((np.asarray(xy) - self.corner_m) / self.cell_m, 1)
        i, j = np.moveaxis(cell.astype(int), -1, 0)
        u, v = np.moveaxis(part, -1, 0)
        near, side, far = self.nodes(i, j), self.nodes(i + (u >= v), j + (u < v)), self.nodes(i + 1, j + 1)
        return near + np.maximum(u, v) * (side - near) + np.minimum(u, v) * (far - side)

    def patch(self, low: NDArray[np.integer], high: NDArray[np.integer]) -> Floats:
        """The points between two nodes, as (x, y, 3). Beyond an edge that runs on, one wide cell does for all."""
        i, j = (
            np.arange(a, b + 1) if self.repeats else np.unique(np.r_[a, max(a, 0) : min(b + 1, count), b])
            for a, b, count in zip(low, high, self.heights.shape, strict=True)
        )
        i, j = np.meshgrid(i, j, indexing="ij")
        return np.dstack([np.dstack([i, j]) * self.cell_m + self.corner_m, self.nodes(i, j)])


@dataclass(frozen=True)
class Seabed:
    material: str
    relief_m: float  # from the deepest hollow to the highest hill
    silt: float
    shell_hash: float
    fouling: float
    seed: int
    survey: Grid | None = None

    @cached_property
    def grid(self) -> Grid:
        if self.survey:
            return self.survey
        cell_m = PERIOD_M / CELLS
        per_m = np.hypot(*np.meshgrid(*[np.fft.fftfreq(CELLS, cell_m)] * 2))
        spectrum = np.fft.fft2(np.random.default_rng(self.seed).normal(size=(CELLS, CELLS)))
        spectrum *= (per_m**2 + 0.12**2) ** -1.25 * (per_m > 0)
        heights = np.fft.ifft2(spectrum).real
        return Grid(
            f"{self.seed} {self.relief_m}", heights * self.relief_m / np.ptp(heights), (cell_m, cell_m), repeats=True
        )

    def height(self, xy: Floats) -> Floats:
        """World z at points (..., 2), exactly on the triangles that the renderer draws."""
        return self.grid.height(xy)

    def slope(self, xy: Floats, over_m: float = 0.1) -> Floats:
        """dz/dx and dz/dy."""
        steps = np.eye(2) * over_m / 2
        return np.stack([self.height(xy + step) - self.height(xy - step) for step in steps], axis=-1) / over_m
