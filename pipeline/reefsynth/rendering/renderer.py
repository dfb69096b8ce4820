"""A render session: load a scene once, then render any pose and camera on request."""

import importlib.util
import json
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import OpenEXR

from reefsynth import children
from reefsynth.assets import catalogue, dressing
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.rig import Rig, rig_of
from reefsynth.imaging.surfaces import Surfaces, blurred
from reefsynth.rendering.culling import Tiles, in_view
from reefsynth.rendering.orders import GREY, Device, Load, Shoot, Use
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Pose
from reefsynth_library.scene import Scene

REFERENCE_SAMPLES = 64
PATIENCE_S, PATIENCE_S_PER_SAMPLE = 300, 1e-4
LIBRARIES = "libx11-6 libxi6 libxxf86vm1 libxfixes3 libxrender1 libxkbcommon0 libsm6 libgl1"


class RenderError(ReefsynthError):
    """Blender crashed, hung or could not start."""


def require_blender() -> None:
    if not importlib.util.find_spec("bpy"):
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise RenderError(f"rendering needs bpy, which Python {version} lacks here; reinstall on Python 3.11 or 3.13")


class Renderer:
    def __init__(self, threads: int, log: Path) -> None:
        require_blender()
        self.log, self.frames, self.device = log, 0, "cpu"
        self.scene: Scene | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="reefsynth-", ignore_cleanup_errors=True)
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as stream:
            module = "reefsynth.rendering.blender.worker"
            self.process = children.start(module, stream, str(threads), TMPDIR=self._scratch.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        children.stop(self.process)
        self._scratch.cleanup()

    def use(self, device: Device, index: int) -> int:
        """Render on one GPU of a kind, and say how many there are. Only `auto` falls back on the CPU."""
        if gpus := self._ask(Use(device, index)):
            self.device = gpus[index % len(gpus)]
        elif device != "auto":
            raise RenderError(f"Blender finds no {device} device here; check the driver, or use --device cpu or auto")
        return len(gpus)

    def load(self, scene: Scene, spare_forms: Sequence[int] = ()) -> None:
        if scene is not self.scene:
            self._drawn = Tiles(np.concatenate([scene.objects, dressing.growth(scene.objects, scene.seabed)]))
            forms = np.union1d(self._drawn.objects["form"], spare_forms).astype(int)
            meshes = {form: catalogue.prototype(form) for form in forms.tolist() if form > catalogue.SEABED}
            self._ask(Load(scene.seabed, scene.light, forms, meshes))
            self.scene = scene

    def shoot(
        self, camera: Camera, pose: Pose, seed: int, rig: Rig | None = None, *, denoise: bool = True
    ) -> Callable[[], Surfaces]:
        """Render the passes. The result reads them, which can overlap with the next render.

        Without a `rig`, the camera is the vehicle's first one.
        """
        order = replace(self._order(camera, pose, seed, rig), denoise=denoise)
        self._ask(order)
        return lambda: _surfaces(order, camera)

    def trace(
        self,
        camera: Camera,
        pose: Pose,
        seed: int,
        optics: Optics,
        rig: Rig | None = None,
        samples: int = REFERENCE_SAMPLES,
    ) -> Floats:
        """Radiance through a true volume of water."""
        order = replace(self._order(camera, pose, seed, rig), optics=optics, samples=samples)
        self._ask(order)
        return camera.sample(np.maximum(_read(order.path)["Combined"], 0))

    def save(self, path: Path, camera: Camera, pose: Pose, optics: Optics) -> None:
        """Write the whole scene, in true water, for Blender to open."""
        order = self._order(camera, pose, 0, None)
        self._ask(
            replace(order, objects=self._drawn.objects, path=path.resolve(), optics=optics, samples=REFERENCE_SAMPLES)
        )

    def _order(self, camera: Camera, pose: Pose, seed: int, rig: Rig | None) -> Shoot:
        assert self.scene, "load a scene first"
        far_m, rig = self.scene.far_m, rig or rig_of(self.scene, next(iter(self.scene.vehicle.cameras)), 0)
        litter = in_view(dressing.litter(self.scene.seabed, (pose @ rig.mount.inverse).position), camera, pose, far_m)
        objects = np.concatenate([self._drawn.in_view(camera, pose, far_m), litter])
        self.frames += 1
        path = Path(self._scratch.name) / f"{self.frames}.exr"
        return Shoot(objects, replace(camera.canvas), pose, rig.lamps, far_m, seed % 2**31, path, denoise=True)

    def _ask(self, order: Use | Load | Shoot) -> Any:
        assert self.process.stdin and self.process.stdout
        work = order.camera.width * order.camera.height * order.samples if isinstance(order, Shoot) else 0
        deadline = threading.Timer(PATIENCE_S + PATIENCE_S_PER_SAMPLE * work, self.process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            with suppress(BrokenPipeError):
                self.process.stdin.write(pickle.dumps(order))
                self.process.stdin.flush()
            if not (answer := self.process.stdout.readline()):
                raise RenderError(self._cause_of_death(hung=deadline.finished.wait(0.1)))
            return json.loads(answer)
        finally:
            deadline.cancel()

    def _cause_of_death(self, hung: bool) -> str:
        status, words = self.process.wait(), children.last_words(self.log)
        if "ImportError" in words:
            return f"Blender cannot start ({words}); on Debian or Ubuntu: apt install {LIBRARIES}"
        fate = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"failed: {words}"
        return f"Blender {'hung and was stopped' if hung else fate}; its log is {self.log}"


def _read(path: Path) -> dict[str, Floats]:
    """Each pass in a multilayer EXR, which is then removed."""
    planes: dict[str, dict[str, Floats]] = {}
    try:
        with OpenEXR.File(str(path), separate_channels=True) as file:
            for part in file.parts:
                for name, channel in part.channels.items():
                    planes.setdefault(name.split(".")[-2], {})[name[-1]] = channel.pixels
    except RuntimeError as error:
        raise RenderError(f"Blender left no readable frame ({error}); is the temporary folder full?") from None
    path.unlink()
    return {
        name: cv2.merge([own[c] for c in "RGB"]) if "R" in own else own.popitem()[1] for name, own in planes.items()
    }


def _surfaces(order: Shoot, camera: Camera) -> Surfaces:
    passes = {name: camera.sample(image) for name, image in _read(order.path).items()}
    hit = passes["Depth"] < 2 * order.far_m
    light = np.maximum(passes["Combined"], 0) * (hit / np.float32(GREY))[..., None].astype(np.float32)
    if not order.denoise:  # a blur for the denoiser, and a little fill for the missing bounce
        light = blurred(light, 1.6) + np.array([0.06, 0, 0], np.float32)
    ids = np.rint(passes["label"]).astype(np.int32)
    return Surfaces(camera, order.pose, order.lamps, order.far_m, ids, passes["Depth"] * hit, passes["albedo"], light)
