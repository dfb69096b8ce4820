"""Saving a scene for Blender to open."""

from pathlib import Path

from reefsynth.imaging.optics import Optics
from reefsynth.rendering.frames import camera_for, camera_pose
from reefsynth.rendering.renderer import Renderer
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.scene import Scene


def save_blend(scene: Scene, path: Path, renders: Path) -> None:
    """Every object, in true water, with the camera at the start of the route."""
    if path.suffix != ".blend":
        raise ReefsynthError(f"{path}: the name has to end in .blend")
    path.parent.mkdir(parents=True, exist_ok=True)
    with Renderer(1, renders / "logs" / "blend.log") as renderer:
        renderer.load(scene)
        renderer.save(path, camera_for(scene), camera_pose(scene, 0), Optics.of(scene.variant(0)[0]))
