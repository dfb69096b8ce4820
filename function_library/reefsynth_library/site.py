"""What a real site gives a scene: its surveyed seabed, and a logged track as the route."""

from dataclasses import dataclass

import numpy as np

from reefsynth_library.draft import Leg
from reefsynth_library.errors import SceneError
from reefsynth_library.objects import Floats, Objects, attitudes, rotation_matrices
from reefsynth_library.poses import Pose
from reefsynth_library.routes import MAX_ROUTE_M
from reefsynth_library.seabed import Grid, Seabed
from reefsynth_library.trajectory import STEP_M, Trajectory, floor_under
from reefsynth_library.vehicle import Vehicle

USUAL_CLEARANCE_M = 1.0  # of a track's lowest point, where nothing ties its heights to the seabed
STEP_S, BEARING_OVER_M = 0.25, 0.25
AXES = ("yaw", "pitch", "roll")


@dataclass(frozen=True)
class Log:
    """A track in the world's x and y. Of the three heights, only a depth and an altitude come together."""

    lines: list[str]  # each row's file and line
    xy: Floats
    t: Floats | None = None  # from 0
    z: Floats | None = None
    depth: Floats | None = None
    altitude: Floats | None = None
    attitude: Floats | None = None  # (n, 3), NaN for an angle that was not logged
    optical: bool = False  # the poses are a camera's, with `attitude` as if it were a device that faces +x
    actions: tuple[str, ...] = ()  # what it was doing up to each row


@dataclass(frozen=True)
class Site:
    survey: Grid | None = None
    depth_m: float | None = None  # of the survey's mean seabed
    log: Log | None = None
    notes: tuple[str, ...] = ()


def camera_tilt(log: Log) -> float | None:
    """That of the camera whose poses were logged."""
    if not log.optical or log.attitude is None:
        return None
    ahead, _, top = np.moveaxis(rotation_matrices(log.attitude)[:, 2], -1, 0)
    return float(np.degrees(np.median(np.arctan2(ahead, top))))


def depth_needed_m(log: Log, seabed: Seabed) -> float:
    """The depth of water that logged depths and altitudes add up to, or else one in which the depths clear the bed."""
    surface = seabed.height(log.xy) + log.depth
    return float(surface.max() + USUAL_CLEARANCE_M if log.altitude is None else np.median(surface + log.altitude))


def follow(
    log: Log, leg: Leg, usual: dict[str, float], seabed: Seabed, objects: Objects, surface_m: float, vehicle: Vehicle
) -> tuple[Trajectory, list[str]]:
    """The route, and notes on it. `leg` has what the user set, and `usual` the rest of what the log lacks."""
    from scipy.interpolate import PchipInterpolator  # slow to import

    for name, logged in (("altitude", (log.z, log.depth, log.altitude)), ("speed", (log.t,))):
        if name in leg.holds and any(column is not None for column in logged):
            raise SceneError(f"the logged track sets the {name}; leave it out of the description")
    ground, holds, notes = seabed.height(log.xy), usual | leg.holds, []
    heights = [log.z, None if log.depth is None or log.altitude is not None else surface_m - log.depth]
    z = next((each for each in heights if each is not None), None)
    points = np.c_[log.xy, ground + (holds["altitude"] if log.altitude is None else log.altitude) if z is None else z]
    angles = np.full((len(points), 3), np.nan) if log.attitude is None else log.attitude
    if log.optical:
        lens = vehicle.eye.model_copy(
            update={"tilt": camera_tilt(log) if vehicle.eye.tilt is None else vehicle.eye.tilt}
        )
        mount = Pose(rotation_matrices((lens.yaw, lens.tilt or 0, lens.roll)), np.array(lens.at))
        body = Pose(rotation_matrices(angles), points) @ mount.inverse
        points, angles = body.position, attitudes(body.rotation)
    if log.z is not None and not seabed.survey and (low := (points[:, 2] - ground).min()) < vehicle.half_height_m:
        points[:, 2] += USUAL_CLEARANCE_M - low
        notes.append(f"the track's z is not from this seabed, so it was raised by {USUAL_CLEARANCE_M - low:.2f} m")

    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    if steps.sum() > MAX_ROUTE_M:
        raise SceneError(f"the track is {steps.sum():,.0f} m long, above the limit of {MAX_ROUTE_M:,} m; cut it")
    logged_t = np.r_[0, np.cumsum(np.maximum(steps, 1e-3))] / holds["speed"] if log.t is None else log.t
    parts = np.r_[0, np.cumsum(np.ceil(np.maximum(steps / STEP_M, np.diff(logged_t) / STEP_S)))]
    t = np.interp(np.arange(parts[-1] + 1), parts, logged_t)
    filled = np.unwrap(np.nan_to_num(angles), period=360, axis=0)
    position, attitude = (PchipInterpolator(logged_t, each)(t) for each in (points, filled))  # it never overshoots
    if z is None:  # an altitude holds between the fixes too
        position[:, 2] = seabed.height(position[:, :2]) + PchipInterpolator(logged_t, points[:, 2] - ground)(t)
    if leg.facing is not None:
        attitude[:, 0] = np.degrees(np.unwrap(np.arctan2(*(leg.facing - position[:, :2]).T[::-1])))
    elif np.isnan(angles[0, 0]):
        attitude[:, 0] = _bearings(position[:, :2])
    for axis, name in enumerate(AXES):
        attitude[:, axis] = holds.get(name, attitude[:, axis])

    xy, top = position[:, :2], position[:, 2] + vehicle.half_height_m
    floor = floor_under(xy, position[:, 2], seabed, objects, vehicle.half_length_m, vehicle.half_height_m)
    for wrong, cause in (
        (position[:, 2] < seabed.height(xy), "is under the seabed; check its heights and their datum"),
        (position[:, 2] < floor, "runs into an object; move that, or raise the track"),
        (top > surface_m + 2 * vehicle.half_height_m, f"is above water {surface_m:.3g} m deep; check its heights"),
    ):
        if wrong.any():
            raise SceneError(f"{log.lines[logged_t.searchsorted(t[wrong.argmax()])]}: the track {cause}")
    held = np.tile([name in holds for name in AXES] | ~np.isnan(angles[0]), (len(t), 1))
    lowest = np.minimum(floor + vehicle.half_height_m, position[:, 2])
    return Trajectory(t, position, position[:, 2] - seabed.height(xy), attitude, 0, lowest, held), notes


def _bearings(xy: Floats) -> Floats:
    """Along the track, over a stretch that is long enough for a fix's jitter not to spin the vehicle."""
    run = np.r_[0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T))]
    dx, dy = (np.interp(run + BEARING_OVER_M, run, axis) - np.interp(run - BEARING_OVER_M, run, axis) for axis in xy.T)
    return np.degrees(np.unwrap(np.arctan2(dy, dx)))
