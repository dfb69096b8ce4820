"""Repeating textures, with their bumps baked in as shading so that rendering pays for none."""

import math
from functools import cache

import cv2
import numpy as np
from scipy import fft

from reefsynth_library.objects import Floats
from reefsynth_library.seabed import Seabed

TEXELS = 1024
SEABED_TILE_M, GRAIN_TILE_M = 1.28, 0.35
SEDIMENTS = {
    "mud": (0.2, 0.175, 0.125),
    "sand": (0.43, 0.37, 0.26),
    "gravel": (0.22, 0.2, 0.16),
    "shell": (0.25, 0.22, 0.17),
}


@cache
def field(finest: float, coarsest: float, slope: float = 1.0, seed: int = 0) -> Floats:
    """Repeating noise of unit spread, with wavelengths between these two, in texels."""
    frequency = np.hypot(*np.meshgrid(fft.rfftfreq(TEXELS), fft.fftfreq(TEXELS))).astype(np.float32)
    weight = (frequency + 1 / coarsest) ** -slope * np.exp(-((frequency * finest) ** 2))
    weight *= 1 - np.exp(-((frequency * coarsest) ** 2))
    white = np.random.default_rng([seed, int(finest), int(coarsest)]).standard_normal((TEXELS, TEXELS), np.float32)
    values = fft.irfft2(fft.rfft2(white) * weight)
    return values / values.std()


def _embossed(height: Floats) -> Floats:
    """Lit from one side and darker in its hollows, with unit spread."""
    lit = np.roll(height, 1, axis=0) - np.roll(height, -1, axis=0)
    return 0.75 * lit / lit.std() + 0.55 * height / height.std()


@cache
def grain() -> Floats:
    """For objects: a shade about 0.5, then two fields of patches that silt and fouling grow from."""
    pits = np.minimum(field(5, 14, 0, 1) + 1.3, 0)
    shade = 0.5 + 0.1 * _embossed(field(3, 60, 1.25)) + 0.12 * pits
    patches = [0.5 + 0.16 * field(3, 220, 1.3, seed) for seed in (2, 3)]
    return np.clip(np.dstack([shade, *patches]), 0.02, 1)


def sediment_colour(seabed: Seabed) -> Floats:
    rng = np.random.default_rng(seabed.seed)
    warmth = rng.normal(0, 0.09) * np.array([1, 0, -1.5])
    return np.array(SEDIMENTS[seabed.material]) * np.exp(warmth) * 2 ** rng.uniform(-0.9, 0.35)


def seabed_albedo(seabed: Seabed) -> Floats:
    rng = np.random.default_rng(seabed.seed + 1)
    fine, lumpy, blotchy = _embossed(field(2, 8, 0.5)), _embossed(field(7, 110, 1.5)), field(30, 500, 1.2)
    if seabed.material == "sand":
        crests = np.arange(TEXELS)[:, None] * math.tau * rng.integers(8, 15) / TEXELS + 1.3 * field(170, 600)
        ripples = np.sin(crests + 0.6 * np.sin(crests)) * rng.uniform(0.08, 0.2)
        shade = 0.14 * fine + 0.03 * lumpy + 0.05 * blotchy + ripples
    else:
        burrows = np.minimum(field(9, 24, 0, 4) + 2.6, 0)
        shade = rng.uniform(0.06, 0.17) * fine + rng.uniform(0.08, 0.24) * lumpy + 0.09 * blotchy + 0.9 * burrows
    albedo = (np.exp(shade)[..., None] * sediment_colour(seabed)).astype(np.float32)
    litter = albedo.copy()
    if seabed.material == "gravel":
        _litter(litter, 40_000, 3.2, (0.23, 0.205, 0.17), rng)
    _litter(litter, int(14_000 * seabed.shell_hash**2), 1.8, (0.45, 0.42, 0.35), rng)
    cover = 0.7 * seabed.silt
    return np.minimum(cover * albedo + (1 - cover) * litter * np.exp(0.07 * fine)[..., None], 0.85)


def _litter(image: Floats, count: int, radius: float, colour: tuple[float, ...], rng: np.random.Generator) -> None:
    """Paint small angular pieces, each over its own shadow."""
    angles = np.linspace(0, math.tau, 6, endpoint=False) + rng.uniform(0, math.tau, (count, 1))
    reach = radius * rng.lognormal(0, 0.45, (count, 1, 1)) * rng.uniform(0.55, 1.3, (count, 6, 1))
    corners = rng.uniform(0, TEXELS, (count, 1, 2)) + reach * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    paints = np.multiply(colour, rng.lognormal(0, 0.4, (count, 1)) * rng.lognormal(0, 0.04, (count, 3)))
    for piece, paint in zip(corners.astype(np.int32), paints.tolist(), strict=True):
        cv2.fillConvexPoly(image, piece + 1, (0.05, 0.045, 0.035))
        cv2.fillConvexPoly(image, piece, [0.65 * part for part in paint])
        cv2.fillConvexPoly(image, (2 * piece + piece.mean(axis=0).astype(np.int32) - 1) // 3, paint)
