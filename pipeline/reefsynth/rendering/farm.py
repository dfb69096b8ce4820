"""Rendering shards on a bounded set of Blender children."""

import json
import queue
import tempfile
import threading
import uuid
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from reefsynth.children import cores
from reefsynth.dataset import schema
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.surfaces import Surfaces
from reefsynth.rendering.frames import Developed, camera_for, camera_pose, develop, photo_time
from reefsynth.rendering.orders import Device
from reefsynth.rendering.renderer import Renderer, RenderError
from reefsynth.rendering.shards import RECORD, Shard, versions
from reefsynth.storage import remote, store
from reefsynth.world import build_scene
from reefsynth_library.dice import stable_seed
from reefsynth_library.kinds import STATES
from reefsynth_library.objects import Floats
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec

FRAMES_PER_PROCESS = 400  # a long-lived Blender grows, so each batch gets a fresh one
WORKER_BYTES, CORES_PER_WORKER = 2.5e9, 4


class Farm:
    """Lends each shard a Blender child. Children are kept between shards, and all end with the farm."""

    def __init__(
        self, renders: Path, asked: int | None, device: Device, shards: int, on_images: Callable[[int], None]
    ) -> None:
        """It has the workers that were asked for, else one for each GPU or every few cores, as memory allows."""
        self.renders, self.device, self.on_images = renders, device, on_images
        self._logs = (Path(tempfile.gettempdir()) / "reefsynth" if remote(renders) else renders) / "logs"
        self._alive: set[Renderer] = set()
        self._lock, self._closed = threading.Lock(), False
        gpus = 0
        if device != "cpu":
            with Renderer(1, log := self._new_log()) as scout:
                gpus = scout.use(device, 0)
            log.unlink()
        self.device = device if gpus else "cpu"
        room = int(psutil.virtual_memory().available / WORKER_BYTES)
        self.workers = max(1, min(asked or gpus or cores() // CORES_PER_WORKER, room, shards))
        self._scene = lru_cache(self.workers)(lambda spec, seed: build_scene(Spec.model_validate_json(spec), seed))
        self._idle: queue.LifoQueue[tuple[int, Renderer | None]] = queue.LifoQueue()
        for slot in range(self.workers):
            self._idle.put((slot, None))
        with self._borrow():  # so that one child is loading already
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for renderer in list(self._alive):
            self._retire(renderer)

    def _new_log(self) -> Path:
        return self._logs / f"{uuid.uuid4().hex[:8]}.log"

    @contextmanager
    def _borrow(self) -> Iterator[Renderer]:
        (slot, renderer), keep = self._idle.get(), False
        try:
            with self._lock:
                if self._closed:
                    raise RenderError("the build was stopped")
                renderer = renderer or Renderer(max(1, cores() // self.workers), self._new_log())
                self._alive.add(renderer)
            if self.device != "cpu" and renderer.device == "cpu":
                renderer.use(self.device, slot)
            yield renderer
            keep = renderer.frames < FRAMES_PER_PROCESS
        finally:
            if renderer and not keep:
                self._retire(renderer)
            self._idle.put((slot, renderer if keep else None))

    def _retire(self, renderer: Renderer) -> None:
        healthy = renderer.process.poll() is None
        with suppress(KeyError):
            self._alive.remove(renderer)
            renderer.close()
            if healthy:
                renderer.log.unlink(missing_ok=True)

    def render(self, shard: Shard) -> None:
        folder, layout = shard.folder(self.renders), shard.layout
        scene = self._scene(layout.spec.model_dump_json(), layout.seed)
        camera = camera_for(scene, shard.size, shard.calibration)
        waters = [Optics.of(scene.variant(variant)[0]) for variant in range(shard.waters)]
        checksums: dict[str, int] = {}

        def keep(name: str, content: bytes) -> None:
            store(folder / name, content)
            checksums[name] = zlib.crc32(content)

        def finish(frame: int, t: float, read: Callable[[], Surfaces], traced: list[Floats | None]) -> Developed:
            developed = develop(scene, frame, t, read(), traced)
            while developed.files:
                keep(*developed.files.popitem())
            self.on_images(shard.waters)
            return developed

        # Each frame is developed while Blender renders the next.
        jobs: list[Future[Developed]] = []
        with ThreadPoolExecutor(1) as darkroom, self._borrow() as renderer:
            renderer.load(scene)
            for frame in shard.frames:
                t = photo_time(scene, frame, shard.of_frames)
                pose, seed = camera_pose(scene, t), stable_seed(scene.seed, t)
                read = renderer.shoot(camera, pose, seed, denoise=shard.quality != "draft")
                traced = [
                    renderer.trace(camera, pose, seed, w) if shard.quality == "reference" else None for w in waters
                ]
                if jobs:
                    jobs[-1].result()
                jobs.append(darkroom.submit(finish, frame, t, read, traced))
            done = [job.result() for job in jobs]

        for name, table in _tables(done, scene, None if 0 in shard.frames else 0).items():
            sink = pa.BufferOutputStream()
            pq.write_table(table, sink)
            keep(f"{name}.parquet", sink.getvalue().to_pybytes())
        labels = sum(len(columns["area"]) for developed in done for columns in developed.annotations)
        record = {"versions": versions(), "device": renderer.device, "labels": labels, "files": checksums}
        store(folder / RECORD, json.dumps(record, indent=1).encode())


def _tables(done: list[Developed], scene: Scene, rows: int | None) -> dict[str, pa.Table]:
    """`rows` limits the objects and the route, which only a scene's first shard holds."""
    objects, route = scene.objects[:rows], scene.trajectory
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
        "routes": pa.table([route.t, *route.position.T, *route.attitude.T], schema=schema.ROUTES.remove(0))[:rows],
    }
