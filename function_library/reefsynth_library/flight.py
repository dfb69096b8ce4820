"""Flying a commanded route, and judging whether the vehicle kept to it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from reefsynth_library.errors import SceneError
from reefsynth_library.faults import Fault
from reefsynth_library.objects import Floats, Objects, attitudes
from reefsynth_library.poses import Track
from reefsynth_library.sea import Sea
from reefsynth_library.seabed import Seabed
from reefsynth_library.trajectory import Trajectory, floor_under
from reefsynth_library.vehicle import Vehicle

MAX_DIVE_S = 12 * 3600
MAX_STRAY_M, MAX_LEAN_DEG = 1.0, 3.0
LEAN_SAMPLES = 75  # of the route, which is 3 m: it may miss an angle for half of those
MAX_GRAZE_M = 0.1


@dataclass(frozen=True)
class Flight:
    track: Track
    sea: Sea
    exact: bool
    note: str = ""
    thrusts: Floats | None = None  # as `simulate` gives them


def exactly(route: Trajectory, sea: Sea, note: str = "") -> Flight:
    return Flight(route.track, Sea(sea.depth_m), True, note)


def by_thrusters(
    route: Trajectory, vehicle: Vehicle, sea: Sea, fault: Fault, seabed: Seabed, objects: Objects
) -> Flight:
    """Raises SceneError, with the cause alone, if the vehicle cannot."""
    from reefsynth_library.dynamics import simulate  # with numba, which is slow to import

    if route.t[-1] > MAX_DIVE_S:
        raise SceneError(f"the dive takes {route.t[-1] / 3600:.1f} h, and at most {MAX_DIVE_S // 3600} h are simulated")
    _check_attitude(route, vehicle)
    if len(route.t) < 2:  # a single moment
        return Flight(route.track, sea, False)
    track, thrusts = simulate(vehicle, route.track, route.floor, sea, fault)
    if not np.isfinite(track.numbers).all():
        raise SceneError(f"the {vehicle.name} tumbles, as it does if its damping is far too great for its mass")
    if "thruster" not in fault.kind:  # with which it may well stray
        _judge(track, route, vehicle, sea, seabed, objects)
    return Flight(track, sea, False, thrusts=thrusts)


def _judge(track: Track, route: Trajectory, vehicle: Vehicle, sea: Sea, seabed: Seabed, objects: Objects) -> None:
    flown = track.at(route.t)
    if (stray := np.linalg.norm(flown.position - route.position, axis=1)).max() > MAX_STRAY_M:
        at = int(np.argmax(stray > MAX_STRAY_M))
        water = np.linalg.norm(sea.velocity(route.t, route.position), axis=1).max()
        speed = (np.linalg.norm(np.diff(route.position, axis=0), axis=1) / np.diff(route.t))[: at + 1].max()
        raise SceneError(
            f"the {vehicle.name} is {MAX_STRAY_M:g} m off its route after {route.t[at]:.0f} s, at {speed:.2f} m/s in "
            f"water that moves at up to {water:.2f} (its top speed is {top_speed_m_s(vehicle):.2f})"
        )
    lean = np.abs((attitudes(flown.rotation) - attitudes(route.track.at(route.t).rotation) + 180) % 360 - 180)
    for axis, name in enumerate(("yaw", "pitch", "roll")):
        held = route.held[:, axis] & ((np.abs(route.attitude[:, 1]) < 80) | (name == "pitch"))  # short of gimbal lock
        if (off := median_filter(lean[:, axis] * held, LEAN_SAMPLES).max()) > MAX_LEAN_DEG:
            raise SceneError(f"the {vehicle.name} misses the {name} that was set by {off:.0f} degrees")
    xy, z = flown.position[:, :2], flown.position[:, 2]
    hit = floor_under(xy, z, seabed, objects, vehicle.half_length_m - 2 * MAX_GRAZE_M, vehicle.half_height_m) > z
    if hit.any():
        raise SceneError(f"the {vehicle.name} is pushed into something near ({xy[hit][0, 0]:.1f}, {xy[hit][0, 1]:.1f})")


def _check_attitude(route: Trajectory, vehicle: Vehicle) -> None:
    """Refuse a pitch or a roll whose righting moment no mix of thrusters can meet."""
    tilts = np.unique((route.attitude * route.held * (0, 1, 1)).round(), axis=0)
    for _, pitch, roll in tilts[np.argsort(-np.abs(tilts).sum(axis=1))].tolist():
        tip, heel = math.radians(pitch), math.radians(roll)
        up = math.sin(tip), math.cos(tip) * math.sin(heel), math.cos(tip) * math.cos(heel)
        needed = np.r_[0, 0, 0, np.cross(vehicle.body.centre_of_buoyancy, up)]
        unmet = needed - vehicle.allocation @ np.linalg.pinv(vehicle.allocation, 1e-3) @ needed
        if (pitch or roll) and np.abs(unmet).max() > 0.01 * np.linalg.norm(vehicle.body.centre_of_buoyancy):
            name, angle = ("pitch", pitch) if abs(unmet[4]) >= abs(unmet[3]) else ("roll", roll)
            raise SceneError(f"the {vehicle.name} has no thrusters to hold a {name} of {angle:g} degrees")


def top_speed_m_s(vehicle: Vehicle) -> float:
    """Straight ahead in still water."""
    mix = np.linalg.pinv(vehicle.allocation, 1e-3)[:, 0]
    limits = [
        each.ahead if share > 0 else each.astern for each, share in zip(vehicle.thrusters.values(), mix, strict=True)
    ]
    thrust = (vehicle.allocation[0] @ mix) / max((np.abs(mix) / np.maximum(limits, 1e-9)).max(), 1e-9)
    linear, quadratic = vehicle.body.linear_damping[0], vehicle.body.quadratic_damping[0]
    return 2 * thrust / max(linear + math.sqrt(linear**2 + 4 * quadratic * thrust), 1e-9)
