"""One shard, from its poses to its files and its record."""

import json
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reefsynth.dataset import schema
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.rig import camera_of, rig_of
from reefsynth.imaging.surfaces import Surfaces
from reefsynth.rendering.frames import Developed, camera_pose, develop, photo_time
from reefsynth.rendering.renderer import Renderer
from reefsynth.rendering.shards import RECORD, Shard, versions
from reefsynth.sensors.recording import Rows, Sensors
from reefsynth.storage import store
from reefsynth_library.dice import stable_seed
from reefsynth_library.kinds import STATES
from reefsynth_library.objects import Floats, attitudes
from reefsynth_library.scene import Scene


def render_shard(
    shard: Shard, sensors: Sensors, renderer: Renderer, folder: Path, on_images: Callable[[int], None]
) -> None:
    scene, checksums, heard = sensors.scene, dict[str, int](), list[Rows]()
    cameras = {name: camera_of(eye, shard.size, shard.calibration) for name, eye in scene.vehicle.cameras.items()}
    waters = [Optics.of(scene.variant(variant)[0]) for variant in range(shard.waters)]

    def keep(files: dict[str, bytes]) -> None:
        while files:
            name, content = files.popitem()
            store(folder / name, content)
            checksums[name] = zlib.crc32(content)

    def finish(eye: str, frame: int, t: float, read: Callable[[], Surfaces], traced: list[Floats | None]) -> Developed:
        keep((developed := develop(scene, eye, frame, t, read(), traced)).files)
        if eye == next(iter(cameras)):
            pictures, rows = sensors.with_a_photo(frame, t)
            keep(pictures)
            heard.extend(rows)
        on_images(shard.waters)
        return developed

    # Each frame is developed while Blender renders the next.
    jobs: list[Future[Developed]] = []
    with ThreadPoolExecutor(1) as darkroom:
        renderer.load(scene)
        for frame, name in product(shard.frames, cameras):
            rig = rig_of(scene, name, t := photo_time(scene, frame, shard.of_frames))
            view = cameras[name], camera_pose(scene, t, rig.mount), stable_seed(scene.seed, t, name)
            read = renderer.shoot(*view, rig, denoise=shard.quality != "draft")
            traced = [renderer.trace(*view, water, rig) if shard.quality == "reference" else None for water in waters]
            if jobs:
                jobs[-1].result()
            jobs.append(darkroom.submit(finish, name, frame, t, read, traced))
        done = [job.result() for job in jobs]

    tables = _tables(done, scene, None if (first := 0 in shard.frames) else 0).items()
    keep(_as_parquet(chain(tables, heard, sensors.through_the_dive() if first else ())))
    labels = sum(len(columns["area"]) for developed in done for columns in developed.annotations)
    record = {"versions": versions(), "device": renderer.device, "labels": labels, "files": checksums}
    store(folder / RECORD, json.dumps(record, indent=1).encode())


def _as_parquet(parts: Iterable[Rows]) -> dict[str, bytes]:
    sinks, writers = {}, {}
    with ExitStack() as stack:
        for name, part in parts:
            if name not in sinks:
                sinks[name] = pa.BufferOutputStream()
                writers[name] = stack.enter_context(pq.ParquetWriter(sinks[name], part.schema))
            writers[name].write_table(part)
    return {f"{name}.parquet": sink.getvalue().to_pybytes() for name, sink in sinks.items()}


def _tables(done: list[Developed], scene: Scene, rows: int | None) -> dict[str, pa.Table]:
    """`rows` limits the objects and the route, which only a scene's first shard holds."""
    objects, route = scene.objects[:rows], scene.trajectory
    commanded, flown = np.c_[route.position, route.attitude][:rows], scene.flight.track.at(route.t)[:rows]
    turned = attitudes(flown.rotation)
    turned += 360 * np.rint((commanded[:, 3:] - turned) / 360)  # unwrapped, as the commanded angles are
    labels = [columns for developed in done for columns in developed.annotations]
    parts = [
        pa.table(columns | {"row": np.full(len(columns["area"]), row)}, schema.SHARD_ANNOTATIONS)
        for row, columns in enumerate(labels)
    ]
    things = {
        "object_id": objects["id"],
        "kind": pa.array(list(scene.kinds)).take(objects["kind"]),
        "state": pa.array(STATES).take(objects["state"]),
        **dict(zip("xyz", objects["position"].T, strict=True)),
        **dict(zip(("yaw", "pitch", "roll"), objects["attitude"].T, strict=True)),
        "radius": objects["radius"],
        "size": objects["size"],
        "clumped": objects["cemented"],
    }
    return {
        "frames": pa.Table.from_pylist([row for developed in done for row in developed.frames], schema.SHARD_FRAMES),
        "annotations": pa.concat_tables(parts),
        "objects": pa.table(things, schema.OBJECTS.remove(0)),
        "routes": pa.table(
            [route.t[:rows], *commanded.T, *flown.position.T, *turned.T], schema=schema.ROUTES.remove(0)
        ),
    }
