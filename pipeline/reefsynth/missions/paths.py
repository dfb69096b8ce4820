"""The paths that actions fly. Each is rows of x, y, z and yaw."""

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d, label, maximum_filter1d

from reefsynth.missions.places import Place, footprint
from reefsynth_library.errors import SceneError
from reefsynth_library.objects import Floats, Objects, half_heights, rotation_matrices
from reefsynth_library.regions import Region, unit_vectors
from reefsynth_library.routes import lanes
from reefsynth_library.scene import Scene
from reefsynth_library.trajectory import floor_under

STEP_S, STEP_M, EASING_S, TURN_DEG_S = 0.2, 0.05, 0.6, 30
ABOVE_M, UNDER_SURFACE_M, DETOUR_M = 0.25, 0.7, 0.3
ROUND_STEPS = 72


def ring(body: Objects, standoff_m: float) -> Floats:
    """Once round a structure from its port side, facing it, at no height."""
    half_sides, yaw = footprint(body), float(body["attitude"][0, 0])
    bearings = 90 + np.linspace(0, 360, ROUND_STEPS, endpoint=False) + 180 / ROUND_STEPS
    outward, bend = unit_vectors(np.radians(bearings)), half_sides.min()
    xy = np.sign(outward) * (half_sides - bend) + (bend + standoff_m) * outward
    xy = body["position"][0, :2] + xy @ rotation_matrices((yaw, 0, 0))[:2, :2].T
    return np.c_[xy, np.zeros(len(xy)), bearings + yaw + 180]


def coverage(place: Place, standoff_m: float, scene: Scene) -> Floats:
    """A helix down a structure, after lanes over its top if that is under water; or lanes over the seabed."""
    if (body := place.body) is None:
        assert place.region
        return _lanes(place.region, standoff_m * (1.1 if place.kind == "bed" else 3), standoff_m, scene)
    loop, summit = ring(body, standoff_m), float(place.position[2] + half_heights(body)[0])
    low = float(scene.seabed.height(loop[:, :2]).max()) + 0.55 * standoff_m
    high = max(min(summit, scene.sea.depth_m - UNDER_SURFACE_M), low)
    laps = int(np.ceil((high - low) / standoff_m))
    path = np.tile(loop, (laps + 2, 1))
    low, high = (min(z, scene.sea.depth_m - UNDER_SURFACE_M) for z in (low, high))
    path[:, 2] = np.interp(np.arange(len(path)) / len(loop), (0.6, laps + 1.2), (high, low))
    if summit + 1 + UNDER_SURFACE_M > scene.sea.depth_m:
        return path
    top = Region.around(np.zeros(2), *2 * footprint(body))
    over = np.c_[lanes(top, standoff_m), np.zeros((len(lanes(top, standoff_m)), 2))]
    over[:, :3] = over[:, :3] @ rotation_matrices(body["attitude"][0] * (1, 0, 0)).T + (*place.position[:2], summit + 1)
    over[:, 3] = body["attitude"][0, 0]
    return np.vstack([over, (*path[0, :2], summit + 1, path[0, 3]), path])


def _lanes(region: Region, spacing_m: float, altitude_m: float, scene: Scene) -> Floats:
    corners = lanes(region, spacing_m)
    yaw = np.degrees(np.arctan2(*np.diff(corners, axis=0).T[::-1]))
    turning = np.c_[
        corners.repeat(2, axis=0)[1:-1], np.zeros(2 * len(yaw)), yaw.repeat(2)
    ]  # on the spot at each corner
    turning[:, 2] = scene.sea.depth_m - UNDER_SURFACE_M
    path = round_piles(turning, scene)
    path[:, 2] = np.minimum(scene.seabed.height(path[:, :2]) + altitude_m, scene.sea.depth_m - UNDER_SURFACE_M)
    return path


def facing(place: Place, gap_m: float, scene: Scene) -> Floats:
    """The pose with the nose this far from an object's front."""
    assert place.body is not None
    yaw = float(place.body["attitude"][0, 0])
    out = place.body["half_extent"][0, 0] + gap_m + scene.vehicle.body.size[0] / 2
    return np.r_[place.position[:2] + out * unit_vectors(np.radians(yaw)), place.position[2], yaw + 180]


def round_piles(path: Floats, scene: Scene) -> Floats:
    """The short way round whatever stands too near the surface to fly over."""
    path, objects = _dense(path), scene.objects
    tall = objects[objects["position"][:, 2] + half_heights(objects) > scene.sea.depth_m - 2 * UNDER_SURFACE_M]
    for body in tall[tall["size"] > 1][:, None]:
        centre, radius = body["position"][0, :2], np.hypot(*footprint(body) + scene.vehicle.half_length_m) + DETOUR_M
        offsets, blocked = path[:, :2] - centre, _floor(path, scene, body, DETOUR_M) > path[:, 2]
        for (run,) in reversed(find_objects(label(np.hypot(*offsets.T) < radius)[0])):
            if blocked[run].any():
                ends = np.unwrap(np.arctan2(*offsets[run][[0, -1]].T[::-1]))
                arc = np.linspace(path[run][0], path[run][-1], ROUND_STEPS)
                arc[:, :2] = centre + radius * unit_vectors(np.linspace(ends[0], ends[1], ROUND_STEPS))
                after = path[run.stop :] if run.stop < len(path) or blocked[-1] else path[-1:]
                path = np.vstack([path[: max(run.start, 1)], arc, after])
    return path


def _floor(path: Floats, scene: Scene, objects: Objects, margin_m: float = 0) -> Floats:
    reach_m, half_height_m = scene.vehicle.half_length_m + margin_m, scene.vehicle.half_height_m
    return floor_under(path[:, :2], path[:, 2], scene.seabed, objects, reach_m, half_height_m) + half_height_m


def _effort(path: Floats, speed_m_s: float) -> Floats:
    """Seconds to each row, at a speed and a rate of turn."""
    moves = np.diff(path, axis=0)
    seconds = np.maximum(np.linalg.norm(moves[:, :3], axis=1) / speed_m_s, np.abs(moves[:, 3]) / TURN_DEG_S)
    return np.r_[0, np.cumsum(seconds + 1e-9)]


def _sampled(path: Floats, speed_m_s: float, step_s: float) -> Floats:
    path = np.c_[path[:, :3], np.unwrap(path[:, 3], period=360)]
    t = _effort(path, speed_m_s)
    return np.transpose([np.interp(np.arange(0, t[-1] + step_s, step_s), t, column) for column in path.T])


def _dense(path: Floats) -> Floats:
    return _sampled(path, 1, STEP_M)


def timed(path: Floats, speed_m_s: float, scene: Scene) -> Floats:
    """A row for each step of time after the first point, from rest to rest, lifted over whatever lies beneath."""
    cleared = _dense(path)
    lift = np.maximum(_floor(cleared, scene, scene.objects) + ABOVE_M - cleared[:, 2], 0)
    cleared[1:, 2] += maximum_filter1d(lift, 15)[1:]
    if cleared[1:, 2].max(initial=-np.inf) > scene.sea.depth_m:
        x, y = cleared[cleared[:, 2].argmax(), :2]
        raise SceneError(f"its path cannot keep both under water and clear of what stands near ({x:.1f}, {y:.1f})")
    easing = round(3 * EASING_S / STEP_S)
    rows = np.pad(_sampled(cleared, speed_m_s, STEP_S), ((easing, easing), (0, 0)), "edge")
    return gaussian_filter1d(rows, EASING_S / STEP_S, axis=0, mode="nearest", radius=easing)


def braking(rows: Floats) -> Floats:
    """What follows the last of these rows, if the vehicle is told to stop."""
    t = np.arange(1, round(5 * EASING_S / STEP_S) + 1)[:, None] * STEP_S
    return rows[-1] + (rows[-1] - rows[-2]) / STEP_S * EASING_S * (1 - np.exp(-t / EASING_S))
