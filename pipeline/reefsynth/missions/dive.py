"""A dive in progress. It keeps the commanded track in a file, and its spec builds the very same dive as a dataset."""

from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from reefsynth.imaging.rig import camera_of, rig_of
from reefsynth.missions.paths import STEP_S, braking
from reefsynth.rendering.frames import camera_pose, photo
from reefsynth.rendering.renderer import Renderer
from reefsynth.sensors.navigation import Recorder
from reefsynth.sensors.solids import Solids
from reefsynth.world import build_scene
from reefsynth_library.objects import Floats
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec

TICK_ROWS = 10  # telemetry comes up every 2 s
THUMBNAIL_WIDTH = 64
SENT = ("imu", "pressure", "dvl", "telemetry")


@dataclass(frozen=True)
class Packet:
    """What the vehicle sends up the tether. It holds readings, and nothing of the truth."""

    t: float
    readings: dict[str, pd.DataFrame]  # by sensor
    thumbnails: dict[str, np.ndarray]  # by camera


def readings_only(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=table.filter(regex="^(true_|bias_|object_id)").columns)


class Dive(ExitStack):
    def __init__(self, spec: Spec, scene: Scene, start: Floats, renderer: Renderer) -> None:
        super().__init__()
        self._spec, self.scene, self.renderer = spec, scene, renderer
        self.folder = Path(self.enter_context(TemporaryDirectory(prefix="reefsynth-")))
        self.rows, self.actions = np.tile(start, (2, 1)), ["launch"] * 2
        self._reached, self._versions = 0, 0  # the row that it has got to
        solids, sensors = cache(lambda: Solids(scene)), scene.vehicle.sensors
        self._recorders = {name: Recorder(scene, name, solids) for name in sensors if sensors[name].type in SENT}
        self._read = dict.fromkeys(self._recorders, 0)
        renderer.load(scene)

    @property
    def t(self) -> float:
        return round(self._reached * STEP_S, 6)

    @property
    def pose(self) -> Floats:
        """As commanded: x, y, z and yaw."""
        return self.rows[self._reached]

    def fly(self, rows: Floats, action: str) -> Generator[tuple[float, Packet], None, None]:
        """Yield the share that is done, and the telemetry. If it is closed early, the vehicle brakes."""
        first = self._reached
        self._command(rows, action)
        try:
            while self._reached < len(self.rows) - 1:
                self._reached = min(self._reached + TICK_ROWS, len(self.rows) - 1)
                yield (self._reached - first) / (len(self.rows) - 1 - first), self._packet()
        finally:
            if self._reached < len(self.rows) - 1:
                self._command(braking(self.rows[: self._reached + 1]), "cancelled")
                self._reached = len(self.rows) - 1

    def _command(self, rows: Floats, action: str) -> None:
        """In place of all that lay ahead."""
        kept = max(self._reached + 1, 2)
        rows = np.vstack([self.rows[:kept], rows])
        rows[:, 3] = np.unwrap(rows[:, 3], period=360)
        actions = self.actions[:kept] + [action] * (len(rows) - kept)
        table: dict[str, Any] = {
            "t": np.arange(len(rows)) * STEP_S,
            "x_m": rows[:, 0],
            "y_m": rows[:, 1],
            "yaw_deg": rows[:, 3],
        }
        surveyed = self.scene.seabed.survey  # whose own zero a z would be taken from
        table |= {"altitude": rows[:, 2] - surveyed.height(rows[:, :2])} if surveyed else {"z": rows[:, 2]}
        table["action"] = actions
        self._versions += 1
        pd.DataFrame(table).to_csv(track := self.folder / f"{self._versions}.csv", index=False, float_format="%.6f")
        self.scene = build_scene(spec := self._spec.extended([], track=track), spec.layout_seed(0, 0))
        self.spec, self.rows, self.actions = spec, rows, actions

    def _packet(self) -> Packet:
        readings, scene, t = {}, self.scene, self.t
        for name, recorder in self._recorders.items():
            rate = getattr(scene.vehicle.sensors[name], "rate", 1)
            recorder.scene, ticks = scene, np.arange(self._read[name], int(t * rate + 1e-6) + 1)
            if len(ticks):
                readings[name] = readings_only(pd.DataFrame(recorder.read(ticks / rate)))
                self._read[name] += len(ticks)
        shots = {}
        for name, eye in scene.vehicle.cameras.items():
            camera, rig = camera_of(eye), rig_of(scene, name, t)
            camera = camera.resized(THUMBNAIL_WIDTH, max(THUMBNAIL_WIDTH * camera.height // camera.width, 16))
            shots[name] = self.renderer.shoot(camera, camera_pose(scene, t, rig.mount), 0, rig, denoise=False)
        thumbnails = {name: photo(scene, name, t, read())[0] for name, read in shots.items()}
        return Packet(t, readings, thumbnails)
