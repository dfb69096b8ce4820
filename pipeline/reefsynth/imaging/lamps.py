"""The vehicle's lamps in water: their light crosses it twice, and lights the water on the way."""

import cv2
import numpy as np

from reefsynth.imaging.optics import LAMP_AT_1_M, WIDE_G, Optics
from reefsynth.imaging.rig import Lamps
from reefsynth.imaging.surfaces import Surfaces, blurred, coloured
from reefsynth_library.objects import Floats

STEPS = 14
HALO_RAD = 0.16
# Estimates, checked against path-traced water: the share of veiling scatter that takes light out of a wide
# beam or a wide halo, and how much repeated scattering adds to the backscatter.
BEAM_LOSS, HALO_LOSS, REPEATS = 0.22, 0.3, 1.3


def beam(lamps: Lamps, points: Floats) -> Floats:
    """(..., lamp): illuminance from each lamp at points in the camera's frame, with no water."""
    offsets = points[..., None, :] - lamps.poses.position.astype(np.float32)
    squared = (offsets**2).sum(axis=-1)
    edge, axes = np.cos(np.radians(lamps.beams_deg / 2)), lamps.poses.rotation[..., 2]
    inside = np.clip((np.einsum("...li,li->...l", offsets, axes) / np.sqrt(squared) - edge) / (1 - edge), 0, 1)
    return LAMP_AT_1_M * lamps.strengths * inside**2 * (3 - 2 * inside) / squared


def illuminance(surfaces: Surfaces, optics: Optics, lamp_pass: Floats) -> Floats:
    loss = optics.absorption + BEAM_LOSS * optics.veiling
    aside = np.float32((surfaces.lamps.poses.position**2).sum(axis=1).mean())
    distance = np.minimum(cv2.sqrt(surfaces.range_m**2 + aside), 60 / loss.max())
    return cv2.exp(coloured(distance, -loss)) * (LAMP_AT_1_M * lamp_pass)[..., None]


def glow(surfaces: Surfaces, optics: Optics, leaving: Floats, formed: Floats) -> Floats:
    """Backscatter from the beams, and the halo of lamplit surfaces. Both are smooth, so they are worked out small."""
    camera = surfaces.camera
    size = (min(48, camera.width), min(36, camera.height))
    rays = cv2.resize(camera.rays / camera.ray_lengths[..., None], size, interpolation=cv2.INTER_AREA)
    range_m = cv2.resize(np.minimum(surfaces.range_m, 6), size, interpolation=cv2.INTER_AREA)
    edges = range_m[..., None] * np.linspace(0, 1, STEPS + 1, dtype=np.float32) ** 2
    along = (edges[..., 1:] + edges[..., :-1]) / 2
    points = rays[:, :, None] * along[..., None]
    offsets = points[..., None, :] - surfaces.lamps.poses.position.astype(np.float32)
    distance = np.linalg.norm(offsets, axis=-1)
    turn = -(offsets * rays[:, :, None, None]).sum(axis=-1) / distance
    phase = (1 - WIDE_G**2) / 4 / (1 + WIDE_G**2 - 2 * WIDE_G * turn) ** 1.5
    loss = (optics.absorption + BEAM_LOSS * optics.veiling).astype(np.float32)
    dimmed = np.exp(-(distance + along[..., None])[..., None] * loss)
    steps = beam(surfaces.lamps, points).astype(np.float32) * phase * np.diff(edges)[..., None]
    backscatter = (REPEATS * optics.veiling * np.einsum("hwsl,hwslc->hwc", steps, dimmed)).astype(np.float32)

    kept = optics.absorption + HALO_LOSS * optics.veiling
    strayed = cv2.exp(coloured(np.minimum(surfaces.range_m, 60 / kept.max()), -kept)) - formed
    halo = blurred(leaving * np.maximum(strayed, 0), HALO_RAD * camera.fx)
    return halo + cv2.resize(backscatter, (camera.width, camera.height))
