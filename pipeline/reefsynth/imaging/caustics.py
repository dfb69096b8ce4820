"""The net of light that waves focus onto the seabed."""

import math
from functools import cache

import cv2
import numpy as np

from reefsynth.assets.textures import TEXELS, field
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.surfaces import Surfaces
from reefsynth_library.conditions import Light
from reefsynth_library.objects import Floats

CELLS, TILE_M = 384, 3.2
DRIFTS_M_S = ((0.21, 0.08), (-0.13, -0.17))


@cache
def _pattern(seed: int) -> Floats:
    """Where rays land after bending through a patch of waves. Its mean is 1."""
    waves = field(70, 150, 0, seed)
    slopes = np.array([np.roll(waves, -1, axis) - np.roll(waves, 1, axis) for axis in (0, 1)])
    landing = (np.indices(waves.shape) + 17 * slopes / slopes.std()) * (CELLS / TEXELS) % CELLS
    cells = landing.astype(int) % CELLS
    counts = np.bincount((cells[0] * CELLS + cells[1]).ravel(), minlength=CELLS**2).reshape(CELLS, CELLS)
    smooth = cv2.GaussianBlur(np.pad(counts, 4, "wrap").astype(np.float32), (0, 0), 1.1)[4:-4, 4:-4]
    return smooth / smooth.mean()


def sun_direction(light: Light) -> Floats:
    """Toward the sun, as it is seen from under water."""
    azimuth, zenith = math.radians(light.sun_azimuth_deg), math.radians(light.sun_zenith_deg)
    return np.array([math.sin(zenith) * math.cos(azimuth), math.sin(zenith) * math.sin(azimuth), math.cos(zenith)])


def caustics(surfaces: Surfaces, optics: Optics, light: Light, t: float) -> Floats:
    """What multiplies the sunlight at each pixel. Depth and scattering wash the pattern out."""
    sun = sun_direction(light)
    to_bed = np.c_[np.eye(2), -sun[:2] / sun[2]] * (CELLS / TILE_M)
    net = np.zeros_like(surfaces.depth)
    for seed, drift in enumerate(DRIFTS_M_S):
        origin = to_bed @ (surfaces.pose.position + np.array([*drift, 0]) * t) % CELLS
        spots = cv2.transform(surfaces.points, np.c_[to_bed @ surfaces.pose.rotation, origin])
        net += cv2.remap(_pattern(seed), spots, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) / 2  # type: ignore
    strength = math.exp(-optics.depth_m * (0.05 + 0.12 * optics.scattering[1]))
    return 1 + strength * (net - 1)
