"""The seabed: a seeded height field that repeats, so that it never ends."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reefsynth_library.objects import Floats

PERIOD_M, CELLS = 25.6, 256


@dataclass(frozen=True)
class Seabed:
    material: str
    relief_m: float  # from the deepest hollow to the highest hill
    silt: float
    shell_hash: float
    fouling: float
    seed: int

    @cached_property
    def heights(self) -> Floats:
        """One period, indexed [x, y], with a mean of zero."""
        per_m = np.hypot(*np.meshgrid(*[np.fft.fftfreq(CELLS, PERIOD_M / CELLS)] * 2))
        spectrum = np.fft.fft2(np.random.default_rng(self.seed).normal(size=(CELLS, CELLS)))
        spectrum *= (per_m**2 + 0.12**2) ** -1.25 * (per_m > 0)
        heights = np.fft.ifft2(spectrum).real
        return heights * self.relief_m / np.ptp(heights)

    def height(self, xy: Floats) -> Floats:
        """World z at points (..., 2), exactly on the triangles that the renderer draws."""
        cell, part = np.divmod(np.asarray(xy) / (PERIOD_M / CELLS), 1)
        i, j = np.moveaxis(cell.astype(int), -1, 0)
        u, v = np.moveaxis(part, -1, 0)

        def corner(di: object, dj: object) -> Floats:
            return self.heights[(i + di) % CELLS, (j + dj) % CELLS]

        near, side, far = corner(0, 0), corner(u >= v, u < v), corner(1, 1)
        return near + np.maximum(u, v) * (side - near) + np.minimum(u, v) * (far - side)

    def slope(self, xy: Floats, over_m: float = 0.1) -> Floats:
        """dz/dx and dz/dy."""
        steps = np.eye(2) * over_m / 2
        return np.stack([self.height(xy + step) - self.height(xy - step) for step in steps], axis=-1) / over_m
