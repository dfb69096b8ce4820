"""How much faster than real time the dynamics and the sensors run, and what a sonar frame costs beside a photo.

    python benchmarks/sensor_cost.py

A scene's own set-up is counted. What a process does once (compiling, making the prototype meshes) is not.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from reefsynth.authoring.shorthand import parse
from reefsynth.rendering.frames import camera_for, camera_pose, develop
from reefsynth.rendering.renderer import Renderer
from reefsynth.sensors.recording import Sensors
from reefsynth.world import build_scene
from reefsynth_library.spec import Spec

FRAMES = 8
SCENES = {
    "bed": "oyster_bed(count=6000, side=10); lawnmower(altitude=1, spacing=3)",
    "short dive": "oyster_bed(count=600, side=3); set_seabed(material=gravel); travel(distance=3)",
    "long dive": "oyster_bed(count=60000, side=32); set_seabed(material=gravel); lawnmower(altitude=1, spacing=3)",
    "dense heap": "oyster_bed(density=900, side=8); lawnmower(altitude=0.5, spacing=3)",
    "grass": "scatter(kind=grass, density=30, side=10); lawnmower(altitude=1, spacing=3)",
    "wreck": "put_object(kind=shipwreck)",
}


def pace(calls: str, sensors: str) -> float:
    scene = build_scene(Spec(program=parse(f"{calls}; set_sensors({sensors})")), 0)
    start = time.perf_counter()
    _ = scene.flight, list(Sensors(scene).through_the_dive())
    return scene.trajectory.t[-1] / (time.perf_counter() - start)


def frame_seconds(calls: str, renderer: Renderer) -> tuple[float, float]:
    """Of a photo, on every core, and of a ping, on one."""
    scene = build_scene(Spec(program=parse(f"{calls}; set_sensors(sonar=true)")), 0)
    sensors, camera, costs = Sensors(scene), camera_for(scene), []
    renderer.load(scene)
    for t in np.linspace(0, scene.trajectory.t[-1], FRAMES + 1):
        start = time.perf_counter()
        develop(scene, "main", 0, t, renderer.shoot(camera, camera_pose(scene, t), 0)(), [None])
        between = time.perf_counter()
        sensors.with_a_photo(0, t)
        costs.append((between - start, time.perf_counter() - between))
    return tuple(np.mean(costs[1:], axis=0))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Renderer(2, Path(folder) / "log") as renderer:
        for name, calls in SCENES.items():
            (photo, sonar), _ = frame_seconds(calls, renderer), pace(calls, "imu=true")
            paces = (pace(calls, sensors) for sensors in ("imu=false", "suite=navigation", "suite=all"))
            print(
                "{}: dynamics {:,.0f}x real time, with navigation {:,.0f}x, with multibeam too {:,.0f}x;".format(
                    name, *paces
                ),
                f"a ping {sonar:.2f} s, {sonar / photo:.2f} of a photo",
            )


if __name__ == "__main__":
    main()
