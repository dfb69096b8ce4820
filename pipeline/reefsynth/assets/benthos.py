"""Rocks, plants, corals and the small things that dress a seabed."""

import math
from collections.abc import Iterator

import numpy as np

from reefsynth.assets.mesh import Mesh, blend, globe, join, noise, sheet, tube
from reefsynth_library.objects import Floats

UP = np.array([0.0, 0, 1])
STONE_COLOURS = ((0.2, 0.19, 0.17), (0.27, 0.22, 0.16), (0.12, 0.12, 0.12), (0.36, 0.33, 0.28), (0.22, 0.15, 0.1))
CORAL_COLOURS = ((0.5, 0.33, 0.14), (0.55, 0.25, 0.24), (0.36, 0.36, 0.13), (0.4, 0.26, 0.24), (0.6, 0.45, 0.27))
ALGA_COLOURS = ((0.2, 0.07, 0.04), (0.2, 0.15, 0.04), (0.1, 0.17, 0.03), (0.22, 0.19, 0.09))


def _one_of(colours: tuple[tuple[float, float, float], ...], rng: np.random.Generator) -> Floats:
    return np.array(colours[rng.integers(len(colours))]) * rng.uniform(0.8, 1.2)


def rock(rng: np.random.Generator, rows: int = 56, worn: float = 0.0) -> Mesh:
    """A ball cut by random planes. `worn`, up to 1, rounds it as a river would."""
    rays = globe(rows)
    cuts = rng.normal(size=(22, 3))
    cuts /= np.linalg.norm(cuts, axis=1, keepdims=True) * rng.uniform(0.7, 1, (22, 1))
    sharpness = 24 - 19 * worn
    radius = ((np.maximum(rays @ cuts.T, 0) ** sharpness).sum(axis=-1) + 0.7**sharpness) ** (-1 / sharpness)
    pits = noise(rays, 4, rng, 4)
    points = rays * (radius * (1 + 0.03 * (1.2 - worn) * pits))[..., None]
    paint = _one_of(STONE_COLOURS, rng) * np.exp(0.15 * pits + 0.15 * noise(rays, 2, rng))[..., None]
    return sheet(points * (1, rng.uniform(0.65, 0.9), rng.uniform(0.45, 0.7)), paint, closed=True)


def _blades(count: int, width: float, spread: float, curl: float, colour: Floats, rng: np.random.Generator) -> Mesh:
    along = np.linspace(0, 1, 9)[:, None]
    blades = []
    for _ in range(count):
        lean, sway = rng.normal(0, curl, (2, 3)) * (1, 1, 0.2)
        spine = (UP * along + lean * along**2 + 0.2 * sway * np.sin(5 * along)) * rng.uniform(0.4, 1)
        twist = rng.uniform(0, math.tau) + rng.normal(0, 1.2) * along
        edge = np.c_[np.cos(twist), np.sin(twist), 0 * twist] * width * (1 - 0.8 * along**6)
        root = rng.normal(0, spread, 3) * (1, 1, 0)
        paint = blend(colour * rng.uniform(0.7, 1.4), (0.26, 0.22, 0.07), rng.random() * along**2)
        blades.append(sheet(root + np.stack([spine - edge, spine + edge], axis=1), paint, grip=0.15))
    return join(blades)


def grass(rng: np.random.Generator) -> Mesh:
    return _blades(int(rng.integers(14, 36)), 0.008, 0.05, 0.3, np.array([0.1, 0.2, 0.035]), rng)


def _branches(
    start: Floats, way: Floats, radius: float, forks: int, fan: Floats, rng: np.random.Generator
) -> Iterator[tuple[Floats, float, int]]:
    """Paths, with their radius and the forks left above them. `fan` is how far they stray along each axis."""
    end = start + way * rng.uniform(0.6, 1.3)
    yield np.array([start, (start + end) / 2 + rng.normal(0, 0.15, 3) * fan, end]), radius, forks
    for _ in range(rng.integers(2, 4) if forks else 0):
        turned = way + rng.normal(0, 1, 3) * fan + 0.15 * UP
        yield from _branches(end, turned / np.linalg.norm(turned), radius * 0.82, forks - 1, fan, rng)


def _bush(stems: int, radius: float, forks: int, fan: Floats, colour: Floats, rng: np.random.Generator) -> Mesh:
    limbs = []
    for _ in range(stems):
        way = UP + rng.normal(0, 1.2, 3) * fan * (1, 1, 0)
        for path, size, left in _branches(np.zeros(3), way / np.linalg.norm(way), radius, forks, fan, rng):
            capped = np.vstack([path, path[-1] + (path[-1] - path[-2]) * size * 1.5])
            paint = colour * np.array([0.85, 1, 1.1, 1.2] if left else [1.1, 1.2, 1.6, 1.9])[:, None, None]
            limbs.append(tube(capped, size * np.array([1, 0.92, 0.8, 0.1]), paint, 7 if radius > 0.1 else 3, 0.1))
    return join(limbs)


def coral(form: int, rng: np.random.Generator) -> Mesh:
    """Staghorn, brain, plate or sea fan, by turns."""
    colour = _one_of(CORAL_COLOURS, rng)
    if form % 4 == 0:
        return _bush(8, 0.2, 3, np.full(3, 0.5), colour, rng)
    if form % 4 == 1:
        rays = globe(150, 1.9)
        waves = rng.normal(size=(40, 3))  # of one length, so that their sum is a maze
        maze = np.sin(rays @ (50 * waves / np.linalg.norm(waves, axis=1, keepdims=True)).T + 9 * waves[:, 0]).sum(-1)
        ridge = np.tanh(maze / 3)
        radius = 1 + 0.07 * noise(rays, 1.8, rng) + 0.025 * ridge
        paint = colour * (0.7 + 0.22 * ridge)[..., None]
        return sheet(rays * radius[..., None] * (1, 0.9, 0.75), paint, closed=True, grip=0.1)
    if form % 4 == 2:
        plates = [_plate(colour, rng).moved([*rng.normal(0, 0.1 * tier, 2), 0], scale=(size, size, 0.5 + 0.3 * tier))
                  for tier, size in enumerate((1, 0.8, 0.6, 0.4))]  # fmt: skip
        return join(plates)
    return _bush(3, 0.085, 6, np.array([0.5, 0.03, 0.3]), np.array([0.42, 0.14, 0.16]) * rng.uniform(0.7, 1.3), rng)


def _plate(colour: Floats, rng: np.random.Generator) -> Mesh:
    reach = np.linspace(0.05, 1, 36)[:, None]
    rim = globe(50, math.pi / 2)[-1]
    points = rim * (reach * (1 + 0.1 * noise(rim, 2.5, rng, 3) * reach))[..., None]
    knobs = noise(points, 22, rng)
    points[..., 2] = 0.75 * (1 - np.exp(-6 * (reach - 0.05))) + 0.05 * noise(points, 3, rng) * reach + 0.015 * knobs
    return sheet(points, colour * (0.8 + 0.9 * reach**14 + 0.12 * knobs)[..., None], closed=True, grip=0.1)


def alga(form: int, rng: np.random.Generator) -> Mesh:
    return _bush(7, 0.06, 4, np.full(3, 0.55), np.array(ALGA_COLOURS[form % len(ALGA_COLOURS)]), rng)


def sponge(rng: np.random.Generator) -> Mesh:
    return _bush(7, 0.27, 2, np.full(3, 0.5), np.array([0.4, rng.uniform(0.06, 0.2), 0.025]), rng)


def chip(rng: np.random.Generator) -> Mesh:
    """A fragment of shell."""
    rays = globe(4, 0.8)
    points = rays * np.c_[rng.uniform(0.5, 1.2, (8, 1)) * (1, 0.7), np.ones(8)] * (1, 1, 0.7)
    return sheet(points, np.array([0.62, 0.59, 0.5]) * rng.uniform(0.5, 1.2), closed=True, grip=0.6)


def clod(rng: np.random.Generator) -> Mesh:
    """A low mound, drawn in the seabed's own material."""
    rays = globe(28, 1.5)
    points = rays * (1 + 0.14 * noise(rays, 2, rng))[..., None]
    points[..., 2] = 0.2 * rays[..., 2] ** 3 * (1 + 0.4 * noise(rays, 4, rng, 3))
    return sheet(points, 0.5, closed=True)
