"""Rendering shards on a bounded set of Blender children."""

import queue
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Self

import psutil

from reefsynth.children import cores
from reefsynth.rendering.orders import Device
from reefsynth.rendering.renderer import Renderer, RenderError
from reefsynth.rendering.shards import Shard
from reefsynth.rendering.shooting import render_shard
from reefsynth.sensors.recording import Sensors
from reefsynth.storage import remote
from reefsynth.world import build_scene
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
        self._scene = lru_cache(self.workers)(
            lambda spec, seed: Sensors(build_scene(Spec.model_validate_json(spec), seed))
        )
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
        sensors = self._scene(shard.layout.spec.model_dump_json(), shard.layout.seed)
        with self._borrow() as renderer:
            render_shard(shard, sensors, renderer, shard.folder(self.renders), self.on_images)
