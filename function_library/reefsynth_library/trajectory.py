"""From commanded legs to a timed, smooth trajectory that keeps clear of the bottom."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial import KDTree

from reefsynth_library.draft import Leg
from reefsynth_library.errors import SceneError
from reefsynth_library.objects import Floats, Objects, half_heights, of_kind, rotation_matrices
from reefsynth_library.poses import Pose, Track
from reefsynth_library.routes import MAX_ROUTE_M
from reefsynth_library.seabed import Seabed
from reefsynth_library.vehicle import Vehicle

STEP_M = 0.04
CRUISE_M_S, ACCELERATION_M_S2, TURN_RATE_DEG_S = 0.3, 0.3, 45.0
MAX_DETOUR_M = 1.0  # how far a stated altitude may give way to an obstacle
HOLDS = ("altitude", "speed", "yaw", "pitch", "roll")


@dataclass(frozen=True)
class Trajectory:
    t: Floats
    position: Floats  # (n, 3) of the vehicle's centre, in the world
    altitude: Floats
    attitude: Floats  # (n, 3) yaw, pitch, roll; unwrapped, so that it can be interpolated
    lifted_m: float  # the most that it rose above the commanded altitude to clear something
    floor: Floats  # the lowest that its centre could be
    held: Floats  # (n, 3): whether the user set each angle

    @cached_property
    def track(self) -> Track:
        return Track(self.t, Pose(rotation_matrices(self.attitude), self.position).numbers)

    def hovering(self, seconds: float) -> "Trajectory":
        """At its first point."""
        t = np.linspace(0, seconds, round(4 * seconds) + 1)
        columns = ("position", "altitude", "attitude", "floor", "held")
        return replace(self, t=t, **{name: getattr(self, name)[[0] * len(t)] for name in columns})

    @property
    def length_m(self) -> float:
        return float(np.linalg.norm(np.diff(self.position, axis=0), axis=1).sum())


def fly(
    legs: list[Leg], defaults: dict[str, float], seabed: Seabed, objects: Objects, surface_m: float, vehicle: Vehicle
) -> Trajectory:
    """Follow the legs through settled objects. `defaults` holds the altitude and speed where a leg has none."""
    owner = np.repeat(np.arange(len(legs)), [len(leg.xy) for leg in legs])
    holds = np.array([[(defaults | leg.holds).get(name, np.nan) for name in HOLDS] for leg in legs])
    corners = np.c_[np.concatenate([leg.xy for leg in legs]), holds[owner, 0]]
    points, corner = _subdivide(corners)
    owner = owner[corner]
    xy, commanded, (speed, yaw, pitch, roll) = points[:, :2], points[:, 2], holds[owner, 1:].T

    ground = seabed.height(xy)
    solid = floor_under(xy, ground + commanded, seabed, objects, vehicle.half_length_m, vehicle.half_height_m)
    floor = solid - ground + vehicle.half_height_m
    stated = np.array(["altitude" in leg.holds and leg.holds["altitude"] > 0 and leg.stated for leg in legs])[owner]
    if (blocked := stated & (floor - commanded > MAX_DETOUR_M)).any():
        first = blocked.argmax()
        raise SceneError(
            f"{legs[owner[first]].label} runs into an object near ({xy[first, 0]:.1f}, {xy[first, 1]:.1f}); "
            f"fly above {floor[blocked].max():.1f} m or go round it"
        )
    # Widen each bump before blurring it, so that the smooth climb still clears it.
    lift = gaussian_filter1d(maximum_filter1d(np.maximum(floor - commanded, 0), 21), 4, radius=10)
    position = np.c_[xy, ground + commanded + lift]
    if (top_m := position[:, 2].max() + vehicle.half_height_m) > surface_m:
        label = legs[owner[position[:, 2].argmax()]].label
        raise SceneError(f"{label} reaches {top_m:.1f} m, above water {surface_m:g} m deep; fly lower")

    held = ~np.isnan(holds[owner, 2:])
    yaw = np.where(np.isnan(yaw), _course(xy, legs, owner), yaw)
    attitude = np.unwrap(np.c_[yaw, np.nan_to_num(pitch), np.nan_to_num(roll)], period=360, axis=0)
    attitude = gaussian_filter1d(attitude, 2.5, axis=0, mode="nearest")
    t = _timing(np.c_[xy, commanded + lift], attitude, speed)
    return Trajectory(t, position, commanded + lift, attitude, float(lift.max()), ground + floor, held)


def _subdivide(corners: Floats) -> tuple[Floats, np.ndarray]:
    """Points at most STEP_M apart that include every corner, and the corner that each one leads to."""
    lengths = np.linalg.norm(np.diff(corners, axis=0), axis=1)
    if lengths.sum() > MAX_ROUTE_M:
        raise SceneError(f"the route is {lengths.sum():,.0f} m long, above the limit of {MAX_ROUTE_M:,} m")
    steps = np.ceil(lengths / STEP_M - 1e-6).astype(int)
    corner = np.repeat(np.arange(1, len(corners)), steps)
    left = (np.cumsum(steps)[corner - 1] - np.arange(1, len(corner) + 1)) / steps[corner - 1]
    points = corners[corner] + left[:, None] * (corners[corner - 1] - corners[corner])
    return np.vstack([corners[:1], points]), np.r_[corner[:1] if len(corner) else len(corners) - 1, corner]


def floor_under(
    xy: Floats, z: Floats, seabed: Seabed, objects: Objects, half_length_m: float, half_height_m: float
) -> Floats:
    """World z of the highest solid thing under the vehicle, or in its way, at each point."""
    rim = half_length_m * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    floor = seabed.height(xy[:, None] + rim).max(axis=1)
    solid = objects[~of_kind(objects, "grass")]
    route = KDTree(xy)
    reach = solid["radius"] + half_length_m
    near = route.query(solid["position"][:, :2], distance_upper_bound=reach.max(initial=0))[0] < reach
    solid, reach = solid[near], reach[near]
    if not len(solid):
        return floor
    hits = route.query_ball_point(solid["position"][:, :2], reach)
    point, item = np.concatenate(hits).astype(int), np.repeat(np.arange(len(solid)), [len(hit) for hit in hits])
    # A wreck is long and a pile is tall: test against its box too, not only against its sphere.
    level = rotation_matrices(solid["attitude"] * (1, 0, 0))
    half_sides = np.einsum(
        "nij,nj->ni", np.abs(level.swapaxes(1, 2) @ rotation_matrices(solid["attitude"])), solid["half_extent"]
    )
    offsets = np.einsum("ni,nij->nj", xy[point] - solid["position"][item, :2], level[item, :2, :2])
    over = (np.abs(offsets) < half_sides[item, :2] + half_length_m).all(axis=1)
    top = solid["position"][:, 2] + half_heights(solid)
    over &= (2 * solid["position"][:, 2] - top)[item] < z[point] + 2 * half_height_m  # it passes under what floats
    np.maximum.at(floor, point[over], top[item[over]])
    return floor


def _course(xy: Floats, legs: list[Leg], owner: np.ndarray) -> Floats:
    """The yaw that faces each leg's subject, or else along the track."""
    ahead = np.diff(xy, axis=0, prepend=2 * xy[:1] - xy[1:2] if len(xy) > 1 else xy)
    subject = np.array([(np.nan, np.nan) if leg.facing is None else leg.facing for leg in legs])[owner]
    ahead = np.where(np.isnan(subject), ahead, subject - xy)
    moving = np.flatnonzero(np.hypot(*ahead.T) > 1e-9)
    if not len(moving):
        return np.zeros(len(xy))
    yaw = np.unwrap(np.arctan2(ahead[moving, 1], ahead[moving, 0]))
    return np.degrees(np.interp(np.arange(len(xy)), moving, yaw))  # a vertical leg keeps its bearing


def _timing(points: Floats, attitude: Floats, speed: Floats) -> Floats:
    """Cruise, but brake for corners and turns within what the thrusters can do."""
    if len(points) < 2:
        return np.zeros(1)
    moves = np.diff(points, axis=0)
    step = np.linalg.norm(moves, axis=1)
    bend = np.linalg.norm(np.diff(moves / step[:, None], axis=0), axis=1)
    turn = np.abs(np.diff(attitude, axis=0)).max(axis=1)
    haste = max(1.0, speed.max() / CRUISE_M_S)  # a faster dive corners harder, or it would never reach its speed
    acceleration = min(ACCELERATION_M_S2 * haste**2, 3.0)
    limit = np.minimum(speed[1:], haste * TURN_RATE_DEG_S * step / np.maximum(turn, 1e-9)) ** 2
    limit = np.r_[limit[0], limit]
    limit[1:-1] = np.minimum(limit[1:-1], acceleration * step[1:] / np.maximum(bend, 1e-9))
    # v^2 changes by at most 2 a s, which two running minima enforce.
    gain = 2 * acceleration * np.r_[0, np.cumsum(step)]
    limit = np.minimum.accumulate(limit - gain) + gain
    pace = np.sqrt(np.minimum.accumulate((limit + gain)[::-1])[::-1] - gain)
    return np.r_[0, np.cumsum(2 * step / (pace[1:] + pace[:-1]))]
