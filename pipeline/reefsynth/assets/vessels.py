"""The shipwreck and the BlueROV. Both point along +x, and are drawn in metres."""

import numpy as np

from reefsynth.assets.mesh import Mesh, blend, box, globe, join, noise, sheet, tube
from reefsynth_library.objects import Floats

RUST, TIMBER, DARK = (0.2, 0.085, 0.04), (0.17, 0.13, 0.085), (0.012, 0.012, 0.012)
BLACK, BLUE, ALLOY = (0.02, 0.02, 0.022), (0.02, 0.28, 0.62), (0.45, 0.47, 0.5)


def _hull(along: Floats, around: Floats) -> Floats:
    """Stern to bow as `along` runs from 0 to 1, and gunwale to gunwale as `around` runs from -1 to 1."""
    half_beam = 1.3 * (1 - along**4.5) * (0.72 + 0.28 * np.minimum(along / 0.3, 1) ** 0.7)
    rise = np.abs(around) ** 2.4
    x = 7 * along - 4 + along**5 * rise
    y = half_beam * np.sign(around) * np.abs(around) ** 0.6
    return np.stack(np.broadcast_arrays(x, y, rise * (1.35 + 2.1 * (along - 0.38) ** 2)), axis=-1)


def shipwreck(rng: np.random.Generator) -> Mesh:
    """A fishing boat with a stove-in side, a rotten deck, a wheelhouse and a broken mast."""
    along, around = np.linspace(0, 1, 150)[:, None], np.linspace(-1, 1, 121)
    skin = _hull(along, around)
    strakes = 1 - 0.55 * (np.arange(121) % 5 == 0)
    paint = blend((0.42, 0.4, 0.33), RUST, 0.5 + 0.5 * noise(skin, (1.5, 1.5, 1), rng, 3)) * strakes[:, None]
    hull = sheet(skin, paint, grip=0.8)
    breach = np.linalg.norm((skin - _hull(np.array(rng.uniform(0.5, 0.65)), np.array(0.85))) * (0.6, 1, 1), axis=-1)
    sound = (breach + 0.12 * noise(skin, (1, 6, 6), rng) > 0.7).ravel()
    parts = [Mesh(hull.vertices, hull.triangles[sound[hull.triangles].all(axis=1)], hull.colours)]
    parts.append(sheet(np.stack([skin[0, :61], skin[0, :59:-1]]), RUST))
    parts += [tube(_hull(np.array(at), around[::6]) * (1, 0.96, 1), 0.045, TIMBER, 5) for at in np.linspace(0, 0.9, 22)]
    for side in (0, -1):
        parts.append(tube(skin[::6, side], 0.06, TIMBER, 6))
        rail = skin[100::7, side] + np.array([0, 0, 0.4])
        parts += [tube(rail, 0.02, RUST, 5), *(tube([top, top - (0, 0, 0.4)], 0.02, RUST, 5) for top in rail)]
    for x, y, z in skin[2:146:4, -1]:
        if not -0.4 < x < 1.2 and rng.random() < 0.9:  # the hold lies open
            parts.append(box((x, 0, z - 0.2), (0.17, 1.9 * y, 0.05), np.multiply(TIMBER, rng.uniform(0.6, 1.5))))
    parts += [box((-2, 0, 1.75), (1.6, 1.4, 1.2), (0.3, 0.27, 0.21)), box((-1.95, 0, 2.38), (1.95, 1.6, 0.07), RUST)]
    parts += [box((x, 0, 1.98), (0.34, 1.42, 0.38), DARK, 0) for x in (-2.48, -2, -1.52)]
    parts += [box((-2, y, 1.98), (1.62, 0.32, 0.38), DARK, 0) for y in (-0.43, 0, 0.43)]
    parts.append(tube([(-2.4, 0, 2.4), (-2.5, 0, 2.95)], 0.17, RUST, 12))
    parts.append(tube([(1.7, 0, 1), (1.6, 0.12, 3.1)], (0.09, 0.065), TIMBER))
    parts.append(tube([(1.62, -0.55, 2.75), (1.62, 0.7, 2.6)], 0.04, TIMBER))
    parts.append(tube([(1.65, 0, 1.8), (-0.9, -0.9, 1.45)], 0.05, TIMBER))
    return join(parts)


def _thruster() -> Mesh:
    duct = tube([(-0.025, 0, 0), (0, 0, 0), (0.025, 0, 0)], (0.044, 0.049, 0.047), BLACK, 20, 0)
    motor = tube(np.outer([-0.055, -0.03, 0.03, 0.055], (1, 0, 0)), (0.002, 0.02, 0.02, 0.002), BLACK, 10, 0)
    blades = [box((0, 0, 0.024), (0.003, 0.024, 0.036), BLUE, 0).moved(0, (0, 0, roll)) for roll in (0, 120, 240)]
    return join([duct, motor, *blades])


def _housing(z: float, radius: float) -> Mesh:
    return tube(np.outer([-0.17, -0.169, -0.16, 0.14, 0.149, 0.15], (1, 0, 0)) + np.array([0, 0, z]),
                radius * np.array([0, 1, 1, 1, 1, 0]), ALLOY, 20, 0)  # fmt: skip


def bluerov() -> Mesh:
    """The BlueROV2 Heavy: 457 x 575 x 254 mm, with eight thrusters."""
    dome = sheet(globe(10, 1.57) * 0.052, (0.1, 0.13, 0.16), closed=True, grip=0).moved((0.15, 0, 0.06), (0, -90, 0))
    parts = [_housing(0.06, 0.056), _housing(-0.075, 0.042), dome, box((0, 0, -0.12), (0.36, 0.33, 0.012), BLACK, 0)]
    rounded = np.sign(globe(16)) * np.abs(globe(16)) ** 0.35 * (0.095, 0.05, 0.036)
    for y in (-1, 1):
        parts += [box((0, 0.163 * y, z), (0.457, 0.012, 0.04), BLACK, 0) for z in (-0.107, 0.075)]
        parts += [box((x, 0.163 * y, -0.016), (0.04, 0.012, 0.2), BLACK, 0) for x in (-0.208, 0, 0.208)]
        guard = [(-0.2, 0.165), (-0.19, 0.25), (-0.14, 0.28), (0.14, 0.28), (0.19, 0.25), (0.2, 0.165)]
        parts.append(tube([(x, side * y, 0.07) for x, side in guard], 0.008, BLACK, 6, 0))
        lamp = np.outer([0.16, 0.22, 0.221, 0.222], (1, 0, 0)) + np.array([0, 0.13 * y, -0.07])
        parts.append(tube(lamp, (0.019, 0.019, 0.015, 0), np.array([[BLACK], [BLACK], [ALLOY], [(0.9,) * 3]]), 12, 0))
        for x in (-1, 1):
            parts.append(sheet(rounded + np.array([0.115 * x, 0.108 * y, 0.091]), BLUE, closed=True, grip=0))
            parts.append(_thruster().moved((0.145 * x, 0.095 * y, -0.015), (-45 * x * y, 0, 0)))
            parts.append(_thruster().moved((0.118 * x, 0.222 * y, 0.064), (0, 90, 0)))
    return join(parts)
