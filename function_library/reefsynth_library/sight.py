"""Keeping the subject within sight of the camera, and saying so where the user's own figures prevent it."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from reefsynth_library.draft import Leg
from reefsynth_library.objects import Floats, Objects, rotation_matrices
from reefsynth_library.trajectory import Trajectory
from reefsynth_library.vehicle import Vehicle

CLEAR_SHARE = 0.5  # of the visibility: a subject this far off still shows well
AT_THE_CENTRE_M = 0.5


def central(objects: Objects, xy: Floats) -> Objects:
    """The largest object that stands at a point: an array of one or none."""
    near = objects[np.hypot(*(objects["position"][:, :2] - xy).T) < AT_THE_CENTRE_M]
    return near[np.argsort(-near["size"], kind="stable")[:1]]


def closed_in(leg: Leg, objects: Objects, visibility_m: float, vehicle: Vehicle) -> Leg:
    """A circle that would lose its subject in the murk becomes an oval that hugs it."""
    if not leg.may_close_in or leg.facing is None or not len(subject := central(objects, leg.facing)):
        return leg
    offsets, (yaw, pitch, roll) = leg.xy - leg.facing, subject["attitude"][0]
    half_sides = np.abs(rotation_matrices((0, pitch, roll))[:2]) @ subject["half_extent"][0]
    half_sides[0] = max(half_sides[0], subject["radius"][0])
    radius = math.hypot(*offsets[0])
    if radius - half_sides.min() <= CLEAR_SHARE * visibility_m:
        return leg
    reach = half_sides + max(CLEAR_SHARE * visibility_m / 3, vehicle.half_length_m + 0.1)
    shrink = np.linalg.norm(offsets @ rotation_matrices((yaw, 0, 0))[:2, :2] / reach, ord=12, axis=1)
    return replace(leg, xy=leg.facing + offsets / np.maximum(shrink, 1)[:, None])


def nearest_approach_m(route: Floats, objects: Objects) -> float:
    """How close a route comes to the box of any object."""
    sample = objects[:: max(1, len(objects) // 20_000)]
    nearest = sample[(KDTree(route).query(sample["position"])[0] - sample["radius"]).argmin()]
    outside = np.abs((route - nearest["position"]) @ rotation_matrices(nearest["attitude"])) - nearest["half_extent"]
    return float(np.linalg.norm(np.maximum(outside, 0), axis=1).min())


def view(legs: list[Leg], trajectory: Trajectory, objects: Objects, vehicle: Vehicle) -> tuple[float, float | None]:
    """How far away the subject is, and the tilt that aims at it if the route faces one."""
    altitude = float(np.median(trajectory.altitude))
    if (centre := legs[-1].facing) is None:
        return 1.3 * altitude, None
    on_leg = legs[-1].xy if len(legs[-1].xy) > 1 else trajectory.position[:, :2]
    across = max(float(np.median(np.hypot(*(on_leg - centre).T))) - vehicle.camera_ahead_m, 0)
    subject = central(objects, centre)
    drop = trajectory.position[-1, 2] - subject["position"][0, 2] if len(subject) else altitude
    tilt = -math.degrees(math.atan2(drop, across))
    # The middle of a wreck's box is up among its masts, which a camera close by would aim at over the hull.
    return math.hypot(across, drop), min(tilt, 0) if subject["burial"].any() else tilt
