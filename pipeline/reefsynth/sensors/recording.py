"""A scene's sensors, as the files and tables of a shard."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from reefsynth.dataset.schema import POSE, SENSORS, spread
from reefsynth.imaging.encoding import png
from reefsynth.labels.instances import Instances
from reefsynth.sensors.clock import POSE_RATE_HZ, rows_a_tick, ticks
from reefsynth.sensors.navigation import Columns, Recorder
from reefsynth.sensors.solids import Solids
from reefsynth.sensors.sonar import ping
from reefsynth_library.devices import Imu, Sonar
from reefsynth_library.dice import stable_seed
from reefsynth_library.objects import Floats
from reefsynth_library.scene import Scene

ROWS_AT_ONCE = 100_000
Rows = tuple[str, pa.Table]  # a table's name, and part of it


class Sensors:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.solids = scene, cache(lambda: Solids(scene))

    def through_the_dive(self) -> Iterator[Rows]:
        """Every table but the imaging sonar's."""
        scene, route = self.scene, self.scene.trajectory.track
        for t in self._stretches(POSE_RATE_HZ, 1) if scene.vehicle.sensors else ():
            true = scene.flight.track.motion(t)
            poses = spread("true_", POSE, true.pose.numbers) | spread("commanded_", POSE, route.at(t).numbers)
            speeds = spread("true_v", "xyz", true.velocity) | spread("true_w", "xyz", true.spin)
            yield _rows("poses", {"t": t} | poses | speeds)
        for name, sensor in scene.vehicle.sensors.items():
            settings = sensor.model_dump(exclude={"at", "yaw", "tilt", "roll", "record", "type"})
            settings |= sensor.errors if isinstance(sensor, Imu) else {}
            mount = spread("mount_", POSE, sensor.mount.numbers[None])
            yield _rows("mounts", mount, sensor=name, type=sensor.type, settings=json.dumps(settings))
            if not isinstance(sensor, Sonar):
                recorder = Recorder(scene, name, self.solids)
                for t in self._stretches(sensor.rate, rows_a_tick(sensor, scene.vehicle)):
                    yield _rows(sensor.type, recorder.read(t), sensor=name)

    def _stretches(self, rate_hz: float, rows_each: int) -> Iterator[Floats]:
        count, step = ticks(self.scene, rate_hz), ROWS_AT_ONCE // rows_each
        return (np.arange(first, min(first + step, count)) / rate_hz for first in range(0, count, step))

    def with_a_photo(self, frame: int, t: float) -> tuple[dict[str, bytes], list[Rows]]:
        """Each imaging sonar's pictures and rows."""
        scene, files, rows = self.scene, dict[str, bytes](), []
        for name, sonar in ((name, each) for name, each in scene.vehicle.sensors.items() if isinstance(each, Sonar)):
            vehicle, rng = scene.flight.track.at(t), np.random.default_rng(stable_seed(scene.seed, name, t))
            heard = ping(sonar, scene, self.solids(), vehicle, rng)
            seen = Instances.of(heard.ids)
            pictures: dict[str, Floats] = {"image": heard.image, "true_image": heard.true_image, "mask": seen.mask}
            paths = {column: f"sonar/{frame:06}-{name}-{column}.png" for column in pictures}
            files |= {paths[column]: png(picture) for column, picture in pictures.items()}
            shape = sonar.model_dump(include={"fan", "aperture", "beams", "bins", "max_range"})
            own = {"true_range": [heard.nearest_m]} | spread("true_", POSE, (vehicle @ sonar.mount).numbers[None])
            rows.append(_rows("sonar", own, sensor=name, frame=frame, t=t, **paths, **shape))
            rows.append(_rows("sonar_labels", seen.columns(scene), sensor=name, frame=frame))
        return files, rows


def _rows(table: str, columns: Columns, /, **same: Any) -> Rows:
    count, layout = len(next(iter(columns.values()))), SENSORS[table].remove(0)
    columns = columns | {name: pa.repeat(cell, count) for name, cell in same.items()}
    return f"sensors/{table}", pa.table(columns).select(layout.names).cast(layout, safe=False)
