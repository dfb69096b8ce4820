"""The dive's clock. Every device first reads at 0, so those whose rates divide each other's read together."""

import math

from reefsynth_library.devices import Instrument, Multibeam, Sonar
from reefsynth_library.errors import SceneError
from reefsynth_library.scene import Scene
from reefsynth_library.vehicle import Vehicle

POSE_RATE_HZ = 50
MAX_ROWS = 10_000_000


def ticks(scene: Scene, rate_hz: float) -> int:
    return math.floor(scene.trajectory.t[-1] * rate_hz + 1e-6) + 1


def rows_a_tick(sensor: Instrument, vehicle: Vehicle) -> int:
    if sensor.type == "telemetry":
        return len(vehicle.thrusters) + len(vehicle.lamps)
    return sensor.beams if isinstance(sensor, Multibeam) else 1


def rows(scene: Scene) -> int:
    """Of all that reads at a steady rate."""
    steady = [sensor for sensor in scene.vehicle.sensors.values() if not isinstance(sensor, Sonar)]
    poses = ticks(scene, POSE_RATE_HZ) if scene.vehicle.sensors else 0
    return poses + sum(ticks(scene, sensor.rate) * rows_a_tick(sensor, scene.vehicle) for sensor in steady)


def check_rows(scene: Scene) -> None:
    if (count := rows(scene)) > MAX_ROWS:
        raise SceneError(f"its sensors would give {count:,} rows, above the limit of {MAX_ROWS:,}; shorten the dive")
