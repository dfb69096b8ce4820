"""A wind turbine's monopile foundation, and its sacrificial anodes. Both are drawn in metres, with z up."""

import numpy as np

from reefsynth.assets.mesh import Mesh, blend, box, join, noise, sheet, tube
from reefsynth_library.regions import unit_vectors

RUST, STEEL, YELLOW, WEED, ALLOY = (
    (0.36, 0.17, 0.08),
    (0.32, 0.31, 0.28),
    (0.62, 0.45, 0.03),
    (0.16, 0.2, 0.07),
    (0.6,) * 3,
)
HEIGHT_M, RADIUS_M = 7.5, 1.15


def turbine(rng: np.random.Generator) -> Mesh:
    """A welded pile under a painted transition piece, with a band of weed, a cable tube and a ladder."""
    z, around = np.linspace(0, HEIGHT_M, 151)[:, None], np.linspace(0, 2 * np.pi, 120, endpoint=False)
    weld, sleeve = np.arange(151)[:, None] % 30 == 15, z > 0.68 * HEIGHT_M
    radius = RADIUS_M + 0.015 * weld + 0.05 * sleeve
    skin = np.dstack([radius[..., None] * unit_vectors(around), np.broadcast_to(z, (151, 120))])
    paint = blend(STEEL, RUST, 0.5 + 0.5 * noise(skin, (3, 3, 0.8), rng, 3))
    paint = blend(paint, YELLOW, sleeve * (1.3 + 0.5 * noise(skin, (5, 5, 0.7), rng, 3)))
    paint = blend(paint, WEED, 0.8 * noise(skin, 4, rng, 3) + 1 - 2 * np.abs(z - 0.85 * HEIGHT_M))
    parts = [sheet(skin, paint * (1 - 0.4 * weld[..., None]), closed=True, grip=0.7)]
    parts.append(sheet(np.stack([skin[-1], skin[-1] * (0, 0, 1)]), YELLOW, closed=True))
    parts.append(tube([(0.93, 0.93, height) for height in (0, 3, HEIGHT_M)], 0.07, STEEL, 12))
    rails = np.array([(-1.05, -0.77, 0), (-0.77, -1.05, 0)])
    parts += [tube(rail + np.outer((4.8, HEIGHT_M), (0, 0, 1)), 0.03, YELLOW) for rail in rails]
    parts += [tube(rails + np.array([0, 0, rung]), 0.015, YELLOW, 6) for rung in np.arange(5, HEIGHT_M, 0.3)]
    return join(parts)


def anode(rng: np.random.Generator) -> Mesh:
    """A pitted bar on two stand-offs, which reach back along -x."""
    z, around = np.linspace(-0.45, 0.45, 46)[:, None], np.linspace(0, 2 * np.pi, 32, endpoint=False)
    square = unit_vectors(around) / np.linalg.norm(unit_vectors(around), 5, axis=1, keepdims=True)
    taper = np.minimum((0.45 - np.abs(z)) / 0.02, 1)
    bar = np.dstack([(0.075 * taper)[..., None] * square, np.broadcast_to(z, (46, 32))])
    pits = noise(bar, 25, rng, 2)
    bar[..., :2] *= 1 + 0.06 * pits[..., None]
    legs = [box((-0.13, 0, height), (0.2, 0.04, 0.06), RUST) for height in (-0.3, 0.3)]
    return join([sheet(bar, blend(ALLOY, (0.25, 0.26, 0.27), 0.3 - 0.4 * pits), closed=True, grip=0.15), *legs])
