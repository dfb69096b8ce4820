"""A quick look at a paused dive: what its camera sees, beside a view from outside."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reefsynth.assets.catalogue import FORMS, proxy, shape
from reefsynth.children import cores
from reefsynth.imaging import sensor
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.optics import Optics
from reefsynth.imaging.water import submerge
from reefsynth.labels.instances import Instances
from reefsynth.rendering.frames import camera_for, camera_pose
from reefsynth.rendering.renderer import Renderer
from reefsynth_library.dice import Dice
from reefsynth_library.functions.settings import SetCamera, SetWater
from reefsynth_library.objects import Floats, Objects, attitudes, rotation_matrices
from reefsynth_library.populations import population
from reefsynth_library.poses import OPTICAL, Pose
from reefsynth_library.quantity import Quantity
from reefsynth_library.scene import Scene

WIDTH, HEIGHT = 400, 300
MAX_DRAWN = 20_000  # objects in the outside view: a larger bed is thinned
OUTSIDE_TILT_DEG, MAX_DISTANCE_M = -35, 28
Image = NDArray[np.uint8]


class Previewer:
    """Keeps one Blender child, and replaces it if it dies."""

    def __init__(self, log: Path) -> None:
        self._renderer = Renderer(cores(), log)

    def close(self) -> None:
        self._renderer.close()

    def warm(self, scene: Scene) -> None:
        """Make every built-in mesh and render once, so that no turn waits for either."""
        self._renderer.load(scene, spare_forms=range(len(FORMS)))
        for form in range(len(FORMS)):
            proxy(form)
        self.picture(scene, 0, scene.objects[:0])

    def picture(self, scene: Scene, t: float, marked: Objects) -> Image:
        """RGB. The outside view is in clear water, of the marked objects, boxed, or else of the vehicle."""
        if self._renderer.process.poll() is not None:
            self.close()
            self._renderer = Renderer(cores(), self._renderer.log)
        return _preview(self._renderer, scene, t, marked)


def _preview(renderer: Renderer, scene: Scene, t: float, marked: Objects) -> Image:
    camera = camera_for(scene)
    camera = camera.resized(max(16, min(HEIGHT * camera.width // camera.height, 2 * WIDTH)), HEIGHT)
    onboard, _ = _photo(renderer, scene, camera, camera_pose(scene, t), t)

    vehicle = _vehicle(scene, t)
    pose, distance = _overlooking(marked if len(marked) else vehicle, float(vehicle["attitude"][0, 0]), scene)
    stride = max(1, len(scene.objects) // MAX_DRAWN)
    drawn = scene.objects[(scene.objects["id"] % stride == 0) | (scene.objects["size"] > 0.2)]
    staged = replace(
        scene,
        objects=np.concatenate([drawn, vehicle]),
        light=replace(scene.light, sky="overcast", lamps=False),
        far_m=max(16, 2 * distance),
        said_camera=SetCamera(),
        said_water=SetWater(colour="blue"),
        visibility=Quantity.of(80),
        ceiling_m=max(scene.ceiling_m, pose.position[2]),
    )
    outside, ids = _photo(renderer, staged, Camera.from_fov(WIDTH, HEIGHT, 60), pose, t)
    seen = Instances.of(ids)
    for box in seen.boxes[np.isin(seen.object_ids, marked["id"])] if len(marked) <= 200 else ():
        cv2.rectangle(outside, np.add(box, (-2, -2, 4, 4)).tolist(), (255, 214, 0))
    return np.hstack([onboard, outside])


def _photo(renderer: Renderer, scene: Scene, camera: Camera, pose: Pose, t: float) -> tuple[Image, np.ndarray]:
    renderer.load(scene)
    surfaces = renderer.shoot(camera, pose, seed=0)()
    water, settings, _ = scene.variant(0)
    light = submerge(surfaces, Optics.of(water), scene.light, t)
    return sensor.expose(light.radiance, light.cast, settings, np.random.default_rng(0))[0], surfaces.ids


def _vehicle(scene: Scene, t: float) -> Objects:
    pose = scene.flight.track.at(t)
    body = population(scene.hull, pose.position[None, :2], None, Dice(0))
    shape(body, 0, scene.kinds)
    body["position"], body["attitude"] = pose.position, attitudes(pose.rotation)
    return body


def _overlooking(objects: Objects, yaw_deg: float, scene: Scene) -> tuple[Pose, float]:
    """A camera that takes these objects in from over the vehicle's shoulder, and its distance."""
    middle: Floats = (objects["position"].min(axis=0) + objects["position"].max(axis=0)) / 2
    radius = (np.linalg.norm(objects["position"] - middle, axis=1) + objects["radius"]).max()
    distance = float(np.clip(2.7 * radius, 1.6, MAX_DISTANCE_M))
    rotation = rotation_matrices((yaw_deg + 35, OUTSIDE_TILT_DEG, 0)) @ OPTICAL.rotation
    large = scene.objects[scene.objects["radius"] > 0.5]
    while np.any(np.linalg.norm(large["position"] - middle + distance * rotation[:, 2], axis=1) < large["radius"]):
        distance += 1  # out of the wreck
    position = middle - distance * rotation[:, 2]
    position[2] = max(position[2], scene.seabed.height(position[:2]) + 0.3)
    return Pose(rotation, position), distance
