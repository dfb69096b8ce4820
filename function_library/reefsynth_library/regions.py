"""Patches of seabed."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reefsynth_library.objects import Floats

PLASTIC_STEPS = (0.7548776662466927, 0.5698402909980532)  # the plane's counterpart of the golden ratio


@dataclass(frozen=True)
class Region:
    """A rectangle, or the disc that fits in it."""

    low: tuple[float, float]
    high: tuple[float, float]
    disc: bool = False
    yaw_rad: float = 0.0  # how far it is turned about its centre

    @classmethod
    def around(cls, centre: Floats, width_m: float, length_m: float, *, disc: bool = False) -> "Region":
        x, y = float(centre[0]), float(centre[1])
        return cls((x - width_m / 2, y - length_m / 2), (x + width_m / 2, y + length_m / 2), disc)

    @classmethod
    def holding(cls, xy: Floats) -> "Region":
        return cls(tuple(xy.min(axis=0)), tuple(xy.max(axis=0)))

    @classmethod
    def strip(cls, start: Floats, end: Floats, width_m: float) -> "Region":
        dx, dy = end - start
        return replace(cls.around((start + end) / 2, math.hypot(dx, dy), width_m), yaw_rad=math.atan2(dy, dx))

    def turned(self, xy: Floats, sense: int = 1) -> Floats:
        """Points turned as the region is, or back."""
        if not self.yaw_rad:
            return xy
        return self.centre + (xy - self.centre) @ unit_vectors(sense * self.yaw_rad + np.array([0, math.pi / 2]))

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
        xy = self.turned(xy, -1)
        return np.all((xy >= self.low) & (xy <= self.high), axis=1)

    def sample(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        """Random points. `even` ones leave no large gaps: they are jittered from a low-discrepancy sequence."""
        shares = rng.random((count, 2))
        if even:
            steps = np.outer(np.arange(count), PLASTIC_STEPS) + rng.random(2)
            shares = rng.permutation((steps + shares / math.sqrt(count)) % 1)
        if not self.disc:
            return self.turned(self.low + shares * self.sides)
        # Area grows as radius squared: without the root, points would crowd the centre.
        radius, angle = self.sides[0] / 2 * np.sqrt(shares[:, 0]), math.tau * shares[:, 1]
        return self.centre + radius[:, None] * unit_vectors(angle)


def unit_vectors(angle_rad: Floats | float) -> Floats:
    return np.stack([np.cos(angle_rad), np.sin(angle_rad)], axis=-1)
