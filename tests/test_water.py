"""The fast water, against Cycles' path-traced volume and against closed forms."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from helpers import looking_down, scene_of
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.optics import Daylight, Optics
from reefsynth.imaging.water import submerge
from reefsynth_library.objects import rotation_matrices
from reefsynth_library.poses import OPTICAL, Pose

CAMERA = Camera.from_fov(48, 36, 80)
BED = "scatter(kind=stone, count=150, side=3); set_seabed(material=sand, terrain=flat, shell_hash=0, fouling=0);"


def view(tilt, height):
    return Pose(rotation_matrices((0, tilt, 0)), np.array([-0.8, 0, height])) @ OPTICAL


@pytest.mark.parametrize(
    ("conditions", "tilt", "tolerance"),
    [
        ("set_water(colour=green, visibility=4, depth=3); set_light(sky=overcast)", -90, 0.1),
        ("set_water(colour=brown, visibility=1.5, depth=2); set_light(sky=overcast)", -45, 0.1),
        ("set_water(jerlov=II, depth=6); set_light(sky=overcast)", -10, 0.1),
        ("set_water(colour=teal, visibility=8, depth=3); set_light(sky=sun)", -60, 0.15),
        ("set_water(colour=green, visibility=3, depth=9); set_light(sky=night)", -50, 0.15),
    ],
)
def test_fast_water_agrees_with_the_true_volume(renderer, conditions, tilt, tolerance):
    renderer.load(scene := scene_of(BED + conditions))
    optics, pose = Optics.of(scene.variant(0)[0]), view(tilt, 0.7)
    fast = submerge(renderer.shoot(CAMERA.resized(192, 144), pose, 0)(), optics, scene.light, None).radiance
    seeds = range(6 if scene.light.lamps else 1)  # by lamplight one trace scatters by several percent
    true = np.mean([renderer.trace(CAMERA, pose, seed, optics, samples=1024) for seed in seeds], axis=0)
    fast, true = (cv2.resize(image, (4, 3), interpolation=cv2.INTER_AREA) for image in (fast, true))
    assert np.abs(fast / true - 1).mean() < tolerance


def test_a_target_fades_to_under_a_percent_at_the_visibility_along_each_ray(renderer):
    renderer.load(scene := scene_of(BED + "set_water(visibility=3); set_light(sky=overcast)"))
    surfaces = renderer.shoot(Camera.from_fov(48, 36, 110), looking_down(9, 9, 1), 0)()
    white = replace(surfaces, albedo=np.ones_like(surfaces.albedo), light=np.ones_like(surfaces.light))
    seen = submerge(white, Optics.of(scene.variant(0)[0]), scene.light, None)
    ray_m = np.linalg.norm(surfaces.points, axis=2)
    assert seen.direct[..., 1] / seen.daylight[1] == pytest.approx(np.exp(-4.8 * ray_m / 3), rel=1e-3)


def test_water_that_only_scatters_over_a_white_seabed_loses_no_light():
    light = scene_of("set_light(sky=overcast)").light
    day = Daylight(Optics(np.full(3, 1e-7), np.full(3, 2.0), 30), light, np.ones(3))
    # Deep down the field is isotropic, so the veil in any direction equals the illuminance.
    assert day.veil(1.0, np.array([0.0]), np.array([50.0]))[0, 0] == pytest.approx(day.sky, rel=0.01)
    # Light trapped under the surface builds up to the square of the refractive index.
    assert day.sky == pytest.approx(1.34**2, rel=0.1)


def test_the_seabed_never_ends_in_view(renderer):
    renderer.load(scene := scene_of(BED + "set_water(visibility=75, depth=8); set_light(sky=overcast)"))
    surfaces = renderer.shoot(Camera.from_fov(32, 400, 1), view(-3, 3), 0)()
    rows = submerge(surfaces, Optics.of(scene.variant(0)[0]), scene.light, None).radiance[..., 1].mean(axis=1)
    edge = np.argmax(surfaces.depth[:, 16] > 0)
    assert 0 < edge < 399 and rows[edge] == pytest.approx(rows[edge - 1], rel=0.03)
