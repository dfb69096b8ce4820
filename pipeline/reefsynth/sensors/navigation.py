"""The sensors that read at a steady rate through a dive. Each gives columns, with the truth beside the reading."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from reefsynth.dataset.schema import POSE, spread
from reefsynth.sensors.beams import dvl_beams, multibeam_beams
from reefsynth.sensors.solids import Echoes, Solids
from reefsynth_library.devices import Altimeter, Dvl, Imu, Multibeam, Pressure, Ranging, Telemetry
from reefsynth_library.dice import stable_seed
from reefsynth_library.faults import DRIFT_M_S
from reefsynth_library.flight import Flight
from reefsynth_library.objects import Floats
from reefsynth_library.scene import Scene
from reefsynth_library.vehicle import DENSITY_KG_M3, GRAVITY_M_S2

AIR_PA = 101_325.0
Columns = dict[str, Any]


class Recorder:
    """One sensor through one dive. It is read a stretch at a time, in order, and reads the same however it is cut."""

    def __init__(self, scene: Scene, name: str, solids: Callable[[], Solids]) -> None:
        self.scene, self.name, self.solids = scene, name, solids
        self.rng, self.range_rng = rng, _ = np.random.default_rng(stable_seed(scene.seed, name)).spawn(2)
        self.drift, self.fixed_error = rng.standard_normal(6), rng.standard_normal()  # in standard deviations

    @property
    def flight(self) -> Flight:
        return self.scene.flight

    def read(self, t: Floats) -> Columns:
        sensor = self.scene.vehicle.sensors[self.name]
        return {"t": t} | getattr(self, sensor.type)(sensor, t)

    def imu(self, imu: Imu, t: Floats) -> Columns:
        from scipy.signal import lfilter  # slow to import

        motion, errors = self.flight.track.motion(t, imu.mount), imu.errors
        force = motion.pose.inverse.turned(motion.acceleration + np.array([0, 0, GRAVITY_M_S2]))
        memory = math.exp(-1 / (imu.rate * imu.bias_time))
        kicks, white = self.rng.standard_normal((len(t), 2, 6)).swapaxes(0, 1)
        drift = lfilter([math.sqrt(1 - memory**2)], [1, -memory], kicks, 0, memory * self.drift[None])[0]
        self.drift = drift[-1]
        bias = drift * np.repeat([math.radians(errors["gyro_bias"]) / 3600, errors["accel_bias"]], 3)
        noise = white * np.repeat([math.radians(errors["gyro_noise"]), errors["accel_noise"]], 3) * imu.rate**0.5 / 60
        true = np.c_[motion.spin, force]
        axes = [f"{kind}_{axis}" for kind in ("gyro", "accel") for axis in "xyz"]
        return (
            spread("", axes, true + bias + noise)
            | spread("true_", axes, true)
            | spread("bias_", axes, bias)
            | spread("true_", POSE, motion.pose.numbers)
            | spread("true_v", "xyz", motion.velocity)
        )

    def pressure(self, gauge: Pressure, t: Floats) -> Columns:
        position, sea = (self.flight.track.at(t) @ gauge.mount).position, self.flight.sea
        true = AIR_PA + DENSITY_KG_M3 * GRAVITY_M_S2 * np.maximum(sea.head_m(t, position), 0)
        read = true + gauge.offset * self.fixed_error + gauge.noise * self.rng.standard_normal(len(t))
        drift_m = (
            DRIFT_M_S
            * (fault := self.scene.fault).of(self.name, t, "pressure_drift")
            * np.maximum(t - fault.onset_s, 0)
        )
        read += DENSITY_KG_M3 * GRAVITY_M_S2 * drift_m
        depth = (read - AIR_PA) / (DENSITY_KG_M3 * GRAVITY_M_S2)
        return {"pressure": read, "depth": depth, "true_pressure": true, "true_depth": sea.depth_m - position[:, 2]}

    def altimeter(self, sounder: Altimeter, t: Floats) -> Columns:
        read, echoes, _ = self._ping(sounder, t, np.array([[0.0, 0, -1]]))
        return {"range": read[:, 0], "true_range": echoes.range_m[:, 0], "object_id": echoes.object_id[:, 0]}

    def dvl(self, dvl: Dvl, t: Floats) -> Columns:
        beams = dvl_beams(dvl.beam_angle)
        read, echoes, _ = self._ping(dvl, t, beams)
        read[self.scene.fault.of(self.name, t, "dvl_dropout") > 0] = np.nan
        motion, locked = self.flight.track.motion(t, dvl.mount), ~np.isnan(read)
        true = motion.pose.inverse.turned(motion.velocity)
        along = true @ beams.T * (1 + dvl.scale_error * self.fixed_error) + self.rng.normal(0, dvl.noise, read.shape)
        valid = locked.sum(axis=1) >= 3
        velocity = (np.linalg.pinv(beams * locked[..., None]) @ along[..., None])[..., 0]
        altitude = np.nansum(read, axis=1) / np.maximum(locked.sum(axis=1), 1) * -beams[0, 2]
        return (
            {"valid": valid, "altitude": np.where(valid, altitude, np.nan)}
            | spread("v", "xyz", np.where(valid[:, None], velocity, np.nan))
            | spread("true_v", "xyz", true)
            | spread("range_", "1234", read)
            | spread("true_range_", "1234", echoes.range_m)
        )

    def multibeam(self, sounder: Multibeam, t: Floats) -> Columns:
        angles = np.linspace(sounder.swath / 2, -sounder.swath / 2, sounder.beams)
        read, echoes, points = self._ping(sounder, t, multibeam_beams(angles))
        return {
            "t": np.repeat(t, len(angles)),
            "beam": np.tile(np.arange(len(angles)), len(t)),
            "angle": np.tile(angles, len(t)),
            "range": read.ravel(),
            "true_range": echoes.range_m.ravel(),
            "object_id": echoes.object_id.ravel(),
        } | spread("true_", "xyz", points.reshape(-1, 3))

    def telemetry(self, telemetry: Telemetry, t: Floats) -> Columns:
        """As shares of full scale. A thruster reports its speed, which goes as the root of its thrust."""
        vehicle, flight = self.scene.vehicle, self.flight
        full = [each.ahead for each in vehicle.thrusters.values()]
        thrusts = np.nan if flight.thrusts is None else flight.thrusts[flight.track.t.searchsorted(t - 1e-6)] / full
        lit = [(1 + 0 * t, 1 - self.scene.fault.of(name, t, "lamp_failure")) for name in vehicle.lamps]
        lamps = np.reshape(lit, (-1, 2, len(t))).T * self.scene.light.lamps
        asked, given = np.dstack([np.broadcast_to(thrusts, (len(t), 2, len(full))), lamps]).swapaxes(0, 1)
        feedback = np.sign(given) * np.sqrt(np.abs(given)) + self.rng.normal(0, telemetry.noise, given.shape)
        kinds = ["thruster"] * len(full) + ["lamp"] * len(lit)
        parts = {"part": np.tile([*vehicle.thrusters, *vehicle.lamps], len(t)), "kind": np.tile(kinds, len(t))}
        columns = {"command": asked.ravel(), "feedback": feedback.ravel(), "true_output": given.ravel()}
        return {"t": np.repeat(t, len(kinds))} | parts | columns

    def _ping(self, sounder: Ranging, t: Floats, beams: Floats) -> tuple[Floats, Echoes, Floats]:
        """The ranges as read, the true echoes, and where those are in the world."""
        vehicle = self.flight.track.at(t)
        pose = vehicle @ sounder.mount
        ways = beams @ pose.rotation.swapaxes(1, 2)
        echoes = self.solids().cast(pose.position, ways, sounder.max_range, vehicle.position[:, :2])
        read = echoes.range_m + self.range_rng.normal(0, sounder.range_noise, echoes.range_m.shape)
        read[echoes.range_m < sounder.min_range] = np.nan
        return read, echoes, pose.position[:, None] + ways * echoes.range_m[..., None]
