"""Patches of seabed."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reefsynth_library.objects import Floats

PLASTIC_STEPS = (0.7548776662466927, 0.5698402909980532)  # the plane's counterpart of the golden ratio


@dataclass(frozen=True)
class Region:
    """An axis-aligned rectangle, or the disc that fits in it."""

    low: tuple[float, float]
    high: tuple[float, float]
    disc: bool = False

    @classmethod
    def around(cls, centre: Floats, width_m: float, length_m: float, *, disc: bool = False) -> "Region":
        x, y = float(centre[0]), float(centre[1])
        return cls((x - width_m / 2, y - length_m / 2), (x + width_m / 2, y + length_m / 2), disc)

    @classmethod
    def holding(cls, xy: Floats) -> "Region":
        return cls(tuple(xy.min(axis=0)), tuple(xy.max(axis=0)))

    @property
    def centre(self) -> Floats:
        return np.add(self.low, self.high) / 2

    @property
    def sides(self) -> Floats:
        return np.subtract(self.high, self.low)

    @property
    def area_m2(self) -> float:
        return float(self.sides.prod()) * (math.pi / 4 if self.disc else 1)

    def contains(self, xy: Floats) -> NDArray[np.bool_]:
        if self.disc:
            return np.hypot(*(xy - self.centre).T) <= self.sides[0] / 2
        return np.all((xy >= self.low) & (xy <= self.high), axis=1)

    def sample(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        """Random points. `even` ones leave no large gaps: they are jittered from a low-discrepancy sequence."""
        shares = rng.random((count, 2))
        if even:
            steps = np.outer(np.arange(count), PLASTIC_STEPS) + rng.random(2)
            shares = rng.permutation((steps + shares / math.sqrt(count)) % 1)
        if not self.disc:
            return self.low + shares * self.sides
        # Area grows as radius squared: without the root, points would crowd the centre.
        radius, angle = self.sides[0] / 2 * np.sqrt(shares[:, 0]), math.tau * shares[:, 1]
        return self.centre + radius[:, None] * unit_vectors(angle)


def unit_vectors(angle_rad: Floats | float) -> Floats:
    return np.stack([np.cos(angle_rad), np.sin(angle_rad)], axis=-1)
