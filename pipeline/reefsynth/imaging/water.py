"""The fast water: attenuation, blur and veil, put onto rendered surfaces from their range."""

from dataclasses import dataclass

import cv2
import numpy as np

from reefsynth.imaging import lamps
from reefsynth.imaging.caustics import caustics
from reefsynth.imaging.optics import Daylight, Optics
from reefsynth.imaging.surfaces import Surfaces, blurred, coloured
from reefsynth_library.conditions import Light
from reefsynth_library.objects import Floats

BLUR_RAD = (0.005, 0.02)  # the narrow lobe's core and skirt, seen from the camera
RISES, RANGES = 65, 40  # the size of the veil's table


@dataclass(frozen=True)
class Underwater:
    radiance: Floats  # linear RGB at the lens
    direct: Floats  # the part of it that came straight from a surface
    daylight: Floats  # RGB illuminance at the seabed
    cast: Floats  # the colour that a white surface has taken on


def submerge(surfaces: Surfaces, optics: Optics, light: Light, t: float | None) -> Underwater:
    """`t` is the time for the caustics; without it the surface is calm."""
    sky, sun, lamp = cv2.split(surfaces.light)
    hit = surfaces.depth[::4, ::4] > 0
    bed_albedo = (surfaces.albedo[::4, ::4] * sky[::4, ::4, None])[hit].mean(axis=0) if hit.any() else np.full(3, 0.2)
    day = Daylight(optics, light, np.minimum(bed_albedo, 0.8))
    lit = coloured(sky, day.sky)
    if light.sky == "sun":
        lit += coloured(sun if t is None else sun * caustics(surfaces, optics, light, t), day.sun)
    lamplit = lamps.illuminance(surfaces, optics, lamp) if light.lamps else None
    lit = lit if lamplit is None else lit + lamplit
    leaving = surfaces.albedo * lit

    # Surfaces melt into the veil before the far clip, so that the seabed never ends in view.
    fade = np.maximum(surfaces.depth / surfaces.far_m - 0.7, 0) / 0.3
    range_m = surfaces.range_m + np.float32(5 / optics.blurred_beam.min()) * fade**2
    sharp, formed = (
        cv2.exp(coloured(np.minimum(range_m, 60 / k.max()), -k)) for k in (optics.beam, optics.blurred_beam)
    )
    direct = leaving * sharp
    scattered = leaving * formed - direct
    radiance = direct + sum(blurred(scattered, angle * surfaces.camera.fx) for angle in BLUR_RAD) / len(BLUR_RAD)
    if light.sky != "night":
        radiance += _veil(surfaces, day, range_m)
    if lamplit is not None:
        radiance += lamps.glow(surfaces, optics, surfaces.albedo * lamplit, formed)
    white = (lit[::8, ::8] * formed[::8, ::8]).mean(axis=(0, 1)) + 1e-3 * day.sky + 1e-12
    return Underwater(radiance, direct, day.sky + day.sun, white)


def _veil(surfaces: Surfaces, day: Daylight, range_m: Floats) -> Floats:
    """Daylight scattered into each pixel's line of sight, looked up by the line's slope and length."""
    reach_m = 12 / day.optics.blurred_beam.min()
    ground = surfaces.pose.position[2] + surfaces.points[::4, ::4] @ surfaces.pose.rotation[2]
    # The light field is that of a level bed: lay it under the lowest thing in view.
    height_m = np.clip(surfaces.pose.position[2] - ground.min(), 0.05, day.optics.depth_m)
    table = day.veil(height_m, np.linspace(-1, 1, RISES), reach_m * np.linspace(0, 1, RANGES) ** 3)
    rise = cv2.transform(surfaces.camera.rays, surfaces.pose.rotation[2:]) / surfaces.camera.ray_lengths
    columns = cv2.pow(range_m / np.float32(reach_m), 1 / 3) * (RANGES - 1)
    table = cv2.resize(table.astype(np.float32), (8 * RANGES, 8 * RISES))  # remap steps in 32nds of a cell
    rows = (rise + 1) * ((RISES - 1) / 2)
    return cv2.remap(table, 8 * columns + 3.5, 8 * rows + 3.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
