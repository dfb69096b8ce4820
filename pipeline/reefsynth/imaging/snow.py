"""Marine snow: specks that drift in the water, the same ones from frame to frame."""

import cv2
import numpy as np

from reefsynth.imaging import lamps
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.surfaces import Surfaces, blurred
from reefsynth_library.conditions import Water
from reefsynth_library.objects import Floats

BOX_M, MOST = 2.4, 60_000  # the cloud repeats, and the copy round the camera is drawn
SINKING_M_S = np.array([0, 0, -0.004])
# Specks are drawn in layers by depth: the near ones are out of focus.
LAYERS = ((0.04, 0.13, 0.008), (0.13, 0.35, 0.0025), (0.35, BOX_M / 2, 0.001))  # from, to, blur in radians


def snow(surfaces: Surfaces, water: Water, daylight: Floats, lamps_on: bool, t: float, current: Floats) -> Floats:
    """The radiance that the specks add."""
    camera, pose, optics = surfaces.camera, surfaces.pose, Optics.of(water)
    specks = np.random.default_rng(water.seed).random((int(MOST * water.snow**1.5), 4))
    offsets = (specks[:, :3] * BOX_M + (SINKING_M_S + current) * t - pose.position + BOX_M / 2) % BOX_M - BOX_M / 2
    points, radius_m = offsets @ pose.rotation, 0.0002 + 0.0009 * specks[:, 3] ** 4
    added = np.zeros((camera.height, camera.width, 3), np.float32)
    for near, far, blur_rad in LAYERS:
        index = np.flatnonzero((points[:, 2] > near) & (points[:, 2] <= far))
        index = index[camera.may_see(points[index], 0 * radius_m[index], far)]
        if not len(index):
            continue
        spots = cv2.projectPoints(points[index], np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion))
        u, v = np.rint(spots[0][:, 0]).astype(int).T
        behind = surfaces.depth[v % camera.height, u % camera.width]
        seen = (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)
        seen &= (behind == 0) | (behind > points[index, 2])
        at, area_px = points[index[seen]], np.pi * (radius_m[index[seen]] * camera.fx / points[index[seen], 2]) ** 2
        lit = daylight + lamps_on * lamps.beam(surfaces.lamps, at).sum(axis=1)[:, None]
        layer = np.zeros_like(added)
        layer[v[seen], u[seen]] = 0.35 * area_px[:, None] * lit * np.exp(-at[:, 2:] * optics.blurred_beam)
        added += blurred(layer, blur_rad * camera.fx)
    return added
