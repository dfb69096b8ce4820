"""Watching the telemetry for symptoms. This sees the vehicle's file and its packets, and nothing of the scene."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import cv2
import numpy as np
import pandas as pd

from reefsynth.missions.dive import Packet
from reefsynth_library.vehicle import Vehicle

SLOW_BELOW, LEAST_COMMAND = 0.9, 0.003  # of its expected speed, and of full thrust
DULL_BELOW, LEAST_CONTRAST = 0.6, 0.005
DRIFT_M, DRIFT_OVER_S = 0.13, 6
PACKETS = 2  # in a row, before a symptom is reported


@dataclass(frozen=True)
class Symptom:
    name: str
    part: str
    figure: float
    words: str


class Monitors:
    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle, self._runs, self._reported = vehicle, Counter[tuple[str, str]](), set[str]()
        self._past: dict[str, pd.DataFrame] = {}

    def symptoms(self, packet: Packet) -> list[Symptom]:
        """Those that have just lasted long enough. A part is reported once."""
        for name, table in packet.readings.items():
            both = pd.concat([self._past.get(name), table])
            self._past[name] = both[both.t > packet.t - DRIFT_OVER_S]
        seen = [*self._drives(packet), *self._locks(packet), *self._pictures(packet), *self._depths()]
        self._runs = Counter({(each.name, each.part): self._runs[each.name, each.part] + 1 for each in seen})
        new = [each for each in seen if self._runs[each.name, each.part] >= PACKETS and each.part not in self._reported]
        self._reported |= {each.part for each in new}
        return new

    def _of(self, kind: str, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in tables.items() if self.vehicle.sensors[name].type == kind}

    def _drives(self, packet: Packet) -> Iterator[Symptom]:
        for table in self._of("telemetry", packet.readings).values():
            for (part, kind), own in table.groupby(["part", "kind"]):
                # Means of thrust, which its lag does not change, and only while it is driven one way.
                asked, given = own.command.mean(), (own.feedback * own.feedback.abs()).mean()
                steady = abs(asked) > max(LEAST_COMMAND, own.command.std())
                if steady and (share := max(given / asked, 0) ** 0.5) < SLOW_BELOW:
                    doing = (
                        f"turns at {share:.0%} of the speed that it is told to"
                        if kind == "thruster"
                        else "draws no current"
                    )
                    yield Symptom(
                        "slow_thruster" if kind == "thruster" else "dark_lamp",
                        str(part),
                        share,
                        f"the {part} {kind} {doing}",
                    )

    def _locks(self, packet: Packet) -> Iterator[Symptom]:
        for name, table in self._of("dvl", packet.readings).items():
            if (share := table.valid.mean()) < 0.5:
                yield Symptom("no_lock", name, share, f"the {name} gives no velocity and no ranges")

    def _pictures(self, packet: Packet) -> Iterator[Symptom]:
        """Open water is dull too, so a camera is judged against another that looks the same way."""
        contrast, cameras = {}, self.vehicle.cameras
        for name, picture in packet.thumbnails.items():
            grey = np.log(picture[..., 1] + np.float32(1))
            detail = (cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4))[6:-6, 6:-6]
            contrast[name] = float(np.percentile(np.abs(detail - np.median(detail)), 70))  # which no speck can raise
        for one, other in permutations(contrast, 2):
            alike = cameras[one].mount.rotation[:, 2] @ cameras[other].mount.rotation[:, 2] > 0.99
            if alike and contrast[other] > LEAST_CONTRAST and (share := contrast[one] / contrast[other]) < DULL_BELOW:
                yield Symptom(
                    "dull_picture",
                    one,
                    share,
                    f"the {one} camera's picture has {share:.0%} of the contrast of the {other} one's",
                )

    def _depths(self) -> Iterator[Symptom]:
        """The depth by pressure, against the rise that the DVL measures along the IMU's mean vertical."""
        imus, dvls = self._of("imu", self._past), self._of("dvl", self._past)
        if not (imus and dvls):
            return
        (imu, shaken), (dvl, moved) = next(iter(imus.items())), next(iter(dvls.items()))
        if not moved.valid.all() or len(moved) < 3:
            return
        mounts = {name: sensor.mount.rotation for name, sensor in self.vehicle.sensors.items()}
        up = mounts[dvl].T @ mounts[imu] @ shaken[["accel_x", "accel_y", "accel_z"]].mean().to_numpy()
        rise = np.cumsum(moved[["vx", "vy", "vz"]].to_numpy() @ up / np.linalg.norm(up) * np.gradient(moved.t))
        for name, gauge in self._of("pressure", self._past).items():
            slope = np.polyfit(gauge.t, gauge.depth + np.interp(gauge.t, moved.t, rise), 1)[0] if len(gauge) > 2 else 0
            if abs(slope) * np.ptp(gauge.t) > DRIFT_M:
                yield Symptom(
                    "depths_disagree",
                    name,
                    slope,
                    f"the {name} sensor's depth moves {abs(slope):.2f} m/s away from the DVL's",
                )
