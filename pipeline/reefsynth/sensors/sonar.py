"""A forward-looking imaging sonar. Each beam is a fan of rays, whose echoes are summed by range."""

import math
from dataclasses import dataclass

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from reefsynth.sensors.beams import centres, sonar_rays
from reefsynth.sensors.solids import Solids
from reefsynth_library.devices import Sonar
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Pose
from reefsynth_library.scene import Scene

RAYS_A_DEGREE = 8
# Estimates of how much each thing scatters back, against an oyster's 1.
BACKSCATTER = {"mud": 0.08, "sand": 0.16, "gravel": 0.35, "shell": 0.45, "grass": 0.3}
BLACK_DB, WHITE_DB, HISS_DB = -36.0, 12.0, -35.0
BEAM_WIDTH = 0.55  # the sigma of a beam, in beams


@dataclass(frozen=True)
class Ping:
    """Each image has a row for each range bin, nearest first, and a column for each beam, from port."""

    image: NDArray[np.uint8]
    true_image: NDArray[np.uint8]  # with no speckle, hiss or beam width
    ids: NDArray[np.int32]  # of whatever echoes most in each cell
    nearest_m: Floats  # for each beam, or NaN


def ping(sonar: Sonar, scene: Scene, solids: Solids, vehicle: Pose, rng: np.random.Generator) -> Ping:
    pose, reach_m = vehicle @ sonar.mount, sonar.max_range or 0
    count = math.ceil(sonar.aperture * RAYS_A_DEGREE)
    ways = sonar_rays(sonar.fan, sonar.beams, sonar.aperture, count).reshape(1, -1, 3) @ pose.rotation.T
    echoes = solids.cast(pose.position[None], ways, reach_m, vehicle.position[None, :2])
    ranges, cosines, struck = (each.reshape(-1, count) for each in (echoes.range_m, echoes.cosine, echoes.object_id))

    strength = np.full(struck.shape, BACKSCATTER[scene.seabed.material])
    kinds = scene.objects["kind"][scene.objects["id"].searchsorted(struck[struck > 0])]
    strength[struck > 0] = np.array([BACKSCATTER.get(name, 1) for name in scene.kinds])[kinds]
    # Lambert's law for each ray, a beam that weakens toward its edges, and a gain that undoes the range.
    step_rad, bin_m = math.radians(sonar.aperture / count), reach_m / sonar.bins
    energy = strength * cosines * np.cos(centres(0.85 * math.pi, count)) ** 2 * ranges * step_rad / bin_m
    level, ids = _binned(ranges / bin_m, cosines, energy, struck, step_rad, sonar.bins)

    heard = level
    if sonar.speckle:  # which is its contrast: 1 in a single look
        heard = cv2.GaussianBlur(level, (0, 0), BEAM_WIDTH, sigmaY=0.4) + 10 ** (HISS_DB / 10)
        heard *= rng.gamma(sonar.speckle**-2, sonar.speckle**2, heard.shape)
    return Ping(_in_decibels(heard), _in_decibels(level), ids, np.fmin.reduce(ranges, axis=1))


def _in_decibels(level: Floats) -> NDArray[np.uint8]:
    """Any echo at all is at least 1."""
    grey = (10 * np.log10(np.maximum(level, 1e-12)) - BLACK_DB) * (255 / (WHITE_DB - BLACK_DB))
    return np.rint(np.clip(grey, level > 0, 255)).astype(np.uint8)


@numba.njit(cache=True, nogil=True)
def _binned(
    ranges: np.ndarray, cosines: np.ndarray, energy: np.ndarray, struck: np.ndarray, step_rad: float, bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """`ranges` are in bins. An echo spreads halfway to each neighbour on the same surface, and never into a shadow."""
    beams, rays = ranges.shape
    level, ids = np.zeros((bins, beams), np.float32), np.zeros((bins, beams), np.int32)
    for beam in range(beams):
        loudest, running, last = np.zeros(bins), np.zeros(bins), np.zeros(bins, np.int32)
        for ray in range(rays):
            low = high = here = ranges[beam, ray]
            if math.isnan(here):
                continue
            for other in range(max(ray - 1, 0), min(ray + 2, rays)):
                gap, steepest = ranges[beam, other] - here, max(cosines[beam, ray], cosines[beam, other], 0.02)
                if struck[beam, other] == struck[beam, ray] and abs(gap) < 2 * here * step_rad / steepest:
                    low, high = min(low, here + gap / 2), max(high, here + gap / 2)
            for cell in range(int(low), min(int(high) + 1, bins)):
                part = energy[beam, ray] * ((min(high, cell + 1) - max(low, cell)) / (high - low) if high > low else 1)
                level[cell, beam] += part
                running[cell] = part + running[cell] * (last[cell] == struck[beam, ray])
                last[cell] = struck[beam, ray]
                if running[cell] > loudest[cell]:
                    loudest[cell], ids[cell, beam] = running[cell], struck[beam, ray]
    return level, ids
