"""Oysters and their look-alikes. A shell grows outward from its hinge, layer on layer.

x runs from the hinge to the bill, and the valves meet at about z = 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from reefsynth.assets.mesh import Mesh, blend, join, noise, sheet, tube
from reefsynth_library.objects import Floats

COLUMNS = 96
HINGE = np.array([-1.0, 0, 0])
GAPE_DEG = {"live": (0, 2.0), "gaping": (5, 10), "box": (10, 26)}
SHELL_COLOURS = ((0.42, 0.38, 0.3), (0.3, 0.26, 0.19), (0.52, 0.5, 0.44), (0.22, 0.19, 0.15), (0.33, 0.32, 0.29))
NACRE, SCAR, STAIN = (0.72, 0.7, 0.63), (0.1, 0.05, 0.08), (0.11, 0.07, 0.07)


@dataclass(frozen=True)
class Outline:
    """What the two valves of one animal share."""

    width: float  # over the length
    taper: float  # toward the hinge
    bend: float
    rough: float  # 0 for a smooth clam, 1 for a frilled oyster
    ribs: int
    seed: int

    def surface(self, growth: Floats, depth: float) -> Floats:
        """Points (rings, COLUMNS, 3) where the rim lay at each share of its growth, on a dome of this depth."""
        rng = np.random.default_rng(self.seed)
        rim = np.c_[np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(COLUMNS)]
        disc = HINGE * 0.9 * (1 - growth[..., None]) + rim * growth[..., None]
        dome = np.maximum(1 - (disc**2).sum(axis=-1), 0) ** 0.62 * (1 - 0.25 * disc[..., 0])
        flute = np.sin(self.ribs * _ANGLES + 2.2 * noise(rim, 1.6, rng)) * _FREE_EDGE
        lobes = 0.065 * noise(rim, 1.7, rng) + 0.022 * noise(rim, 5, rng) + 0.014 * flute
        x, y, _ = np.moveaxis(disc + rim * (self.rough * lobes * growth**2)[..., None], -1, 0)
        y = y * self.width * (1 + self.taper * x) / (1 + 0.3 * self.taper**2) + self.bend * x**2
        warp = 0.055 * noise(disc, 1.3, rng) + 0.02 * flute * growth**3
        z = depth * dome * (1 + 0.17 * self.rough * noise(disc, 2.4, rng)) + self.rough * warp
        if depth < -0.25:  # only the deep, lower valve is ribbed
            z = z + 0.025 * self.rough * flute * growth * np.minimum(3 * dome, 1)
        return np.stack([x, y, z], axis=-1)


# Crowded toward the bill, where the rim is farthest from the hinge.
_EVEN = np.linspace(-math.pi, math.pi, COLUMNS, endpoint=False)
_ANGLES = _EVEN - 0.25 * np.sin(_EVEN)
_FREE_EDGE = np.clip(1.2 + np.cos(_ANGLES), 0, 1)


def _outside(outline: Outline, depth: float, reach: float, colour: Floats, rng: np.random.Generator) -> Mesh:
    """The outer face: each layer rises to a ragged, paler edge and shades the start of the next."""
    layers, within = int(rng.integers(9, 15)), np.array([0.02, 0.25, 0.62, 0.97])
    edges = np.r_[0, np.cumsum(rng.uniform(0.35, 1.65, layers) * np.linspace(1.5, 0.55, layers))]
    edges /= edges[-1]
    around = np.stack(np.broadcast_arrays(np.cos(_ANGLES), np.sin(_ANGLES), edges[:, None] * 9), axis=-1)
    ragged = edges[:, None] * (1 + 0.022 * outline.rough * noise(around, (3.5, 3.5, 1), rng, 3))
    ragged[-1] = 1
    ragged = np.sort(np.minimum(ragged, 1), axis=0)
    growth = (ragged[:-1, None] + np.diff(ragged, axis=0)[:, None] * within[:, None]).reshape(-1, COLUMNS)
    growth[0], growth[-1] = 0, 1
    points = outline.surface(growth * reach, depth)

    phase = np.tile(within, layers)[:, None]
    flaking = np.clip(0.7 + 0.55 * noise(around[1:], (2, 2, 1), rng), 0.05, 2).repeat(4, axis=0) * np.sqrt(growth)
    flaking *= rng.uniform(0.35, 1.25) * (0.15 + 0.85 * outline.rough)
    lumps = noise(points, 5, rng, 3)
    points[..., 2] += np.sign(depth) * (0.05 * flaking * phase**1.5 + 0.016 * outline.rough * lumps)

    rays = noise(around[:1], (7, 7, 0), rng) * growth + 0.5 * noise(points, 3, rng) - rng.uniform(0.2, 1.8)
    paint = blend(colour * rng.lognormal(0, 0.13, (layers, 1, 1)).repeat(4, axis=0), STAIN, 0.55 * rays)
    paint = blend(paint, NACRE, outline.rough * 0.45 * (noise(points, 3, rng, 3) - 0.5))  # worn patches
    paint = blend(paint, NACRE, outline.rough * (0.25 * flaking * (phase > 0.9) + 0.4 * (growth == 1)))
    # Hollows are darker than crests, whatever coats them. The denoiser would smooth this away.
    height = np.sign(depth) * points[..., 2]
    crest = (height - gaussian_filter(height, (3, 2), mode=("nearest", "wrap"))) * (growth < 1)
    shade = (1 - np.minimum(0.4 * flaking, 0.6) * (phase < 0.1)) * np.exp(np.clip(13 * crest, -0.7, 0.4))
    return sheet(points, paint, closed=True, shade=shade * (1.05 + 0.25 * (growth == 1)))


def _inside(outline: Outline, depth: float, reach: float, rng: np.random.Generator, flesh: bool = False) -> Mesh:
    growth = np.linspace(0, 1, 22)[:, None] ** 0.8 * np.ones(COLUMNS)
    points = outline.surface(growth * reach, depth)
    points[..., 2] = 0.75 * points[..., 2] + 0.25 * outline.surface(growth * reach, 0)[..., 2]
    spot = np.hypot(points[..., 0] - 0.25, points[..., 1] - 0.25 * outline.width * rng.choice([-1, 1]))
    paint = blend(NACRE, (0.36, 0.32, 0.22), 0.3 + 0.25 * noise(points, 2.5, rng, 2))
    paint = blend(paint, SCAR, rng.uniform(0.4, 1) * np.clip((0.2 - spot) / 0.07, 0, 1))
    paint = blend(paint, STAIN, rng.uniform(0.1, 0.7) * np.exp(-(((growth - 0.91) / 0.05) ** 2)))
    paint = blend((0.3, 0.24, 0.15), (0.06, 0.05, 0.04), growth**6) if flesh else paint
    lip = 1 + 0.3 * (growth > 0.95) - 0.3 * np.exp(-(((growth - 0.86) / 0.07) ** 2) - ((growth - 0.86) / 0.3) ** 2)
    return sheet(points, paint, closed=True, grip=0.8, shade=lip - 0.35 * np.exp(-((growth / 0.2) ** 2)))


def _barnacles(shell: Mesh, side: int, rng: np.random.Generator) -> list[Mesh]:
    """A colony of cones on the face that looks toward `side`."""
    spots = shell.vertices[(np.hypot(*shell.vertices[:, :2].T) < 0.75)]
    colony = np.linalg.norm(spots - spots[rng.integers(len(spots))], axis=1) + rng.exponential(0.5, len(spots))
    paint = np.outer([0.7, 1, 1.1, 0.1], (0.5, 0.47, 0.4))[:, None]
    cones = []
    for spot in spots[np.argsort(colony)[:400:20][: rng.integers(4, 20)]]:
        size = rng.uniform(0.04, 0.1)
        axis = spot + np.outer([-0.5, 0.4, 0.9, 0.45], (0, 0, side * size))
        cones.append(tube(axis, size * np.array([1.15, 0.8, 0.42, 0]), paint, sides=7))
    return cones


def oyster(state: str, slender: bool, fouled: bool, rng: np.random.Generator) -> Mesh:
    width = rng.uniform(0.4, 0.56) if slender else rng.uniform(0.58, 0.8)
    ribs = int(rng.integers(7, 17))
    outline = Outline(width, rng.uniform(0.15, 0.5), rng.normal(0, 0.11), 1.0, ribs, int(rng.integers(2**32)))
    colour = np.array(SHELL_COLOURS[rng.integers(len(SHELL_COLOURS))])
    cup, lid = -rng.uniform(0.26, 0.42), rng.uniform(0.08, 0.2)

    def valve(depth: float, reach: float) -> Mesh:
        outside = _outside(outline, depth, reach, colour, rng)
        crust = _barnacles(outside, 1 if depth > 0 else -1, rng) if fouled else []
        return join([outside, _inside(outline, depth, reach, rng, flesh=state in ("live", "gaping")), *crust])

    if state == "valve":
        return valve(cup if rng.random() < 0.6 else -lid - 0.06, 1)
    upper = valve(lid, rng.uniform(0.93, 0.99)).moved(-HINGE)
    return join([valve(cup, 1), upper.moved(HINGE + np.array([0, 0, 0.015]), (0, rng.uniform(*GAPE_DEG[state]), 0))])


def _smooth_pair(outline: Outline, depth: float, colour: Floats, rng: np.random.Generator) -> Mesh:
    return join([_outside(outline, side * depth, 1, colour, rng) for side in (1, -1)]).coarse(0.04)


def mussel(rng: np.random.Generator) -> Mesh:
    outline = Outline(rng.uniform(0.45, 0.55), 0.55, rng.uniform(0.15, 0.3), 0.08, 40, int(rng.integers(2**32)))
    return _smooth_pair(outline, 0.33, np.array([0.03, 0.032, 0.045]) * rng.uniform(0.7, 2), rng)


def clam(rng: np.random.Generator) -> Mesh:
    outline = Outline(rng.uniform(1.1, 1.25), 0.22, rng.normal(0, 0.08), 0.03, 0, int(rng.integers(2**32)))
    return _smooth_pair(outline, 0.55, np.array([0.5, 0.45, 0.37]) * rng.uniform(0.6, 1.2), rng)
