import numpy as np
import pytest
from scipy.spatial import Delaunay, KDTree

from helpers import scene_of
from reefsynth.assets.catalogue import FIRST, FORMS, prototype, proxy
from reefsynth_library.objects import rotation_matrices


def surface(item, mesh):
    return (mesh.vertices * item["scale"]) @ rotation_matrices(item["attitude"]).T + item["position"]


def test_every_prototype_is_sound_and_the_same_each_time():
    for form in range(len(FORMS)):
        mesh = prototype(form)
        assert np.isfinite(mesh.vertices).all() and np.ptp(mesh.vertices, axis=0).max() == pytest.approx(1)
        assert mesh.triangles.max() < len(mesh.vertices) == len(mesh.colours)
    assert np.array_equal(prototype(3).vertices, prototype(3).vertices)


def test_oysters_and_the_bluerov_have_their_real_proportions():
    sides = np.array([2 * proxy(FIRST["live"] + index).half_extent for index in range(32)])
    assert 0.5 < np.median(sides[:, 1]) < 0.75 and 0.2 < np.median(sides[:, 2]) < 0.37
    assert 2 * scene_of("put_bot_switch()").objects["half_extent"][0] == pytest.approx((0.457, 0.575, 0.254), abs=0.012)


def test_each_sphere_holds_its_object():
    for item in scene_of("oyster_bed(count=30); scatter(kind=coral, count=4); put_object(kind=shipwreck)").objects:
        assert (
            np.linalg.norm(surface(item, prototype(item["form"])) - item["position"], axis=1).max()
            <= item["radius"] + 1e-6
        )


def test_a_pile_neither_floats_nor_passes_through_itself():
    # Across the corner of four of the piling's blocks, and judged on the full meshes.
    scene = scene_of("oyster_bed(count=120, side=0.5, clumped=0, dead=0, buried=0); set_seabed(fouling=0)")
    meshes = {form: prototype(form) for form in set(scene.objects["form"])}
    shells = [surface(item, meshes[item["form"]])[::3] for item in scene.objects]
    heights = [shell[:, 2] - scene.seabed.height(shell[:, :2]) for shell in shells]
    assert max(height.min() for height in heights) > 0.05, "this should be a pile"
    gaps, overlaps = [], []
    centres = scene.objects["position"]
    for index, shell in enumerate(shells):
        close = np.flatnonzero(np.linalg.norm(centres - centres[index], axis=1) < 0.18)
        others = np.concatenate([shells[other][::2] for other in close if other != index])
        distance, nearest = KDTree(others).query(shell, distance_upper_bound=0.02)
        beneath = others[nearest % len(others), 2] <= shell[:, 2]
        gaps.append(distance[beneath].min(initial=heights[index].min()))
        core = Delaunay(shell.mean(axis=0) + 0.7 * (shell[::10] - shell.mean(axis=0)))
        near = others[np.linalg.norm(others - shell.mean(axis=0), axis=1) < 0.08]
        overlaps.append((core.find_simplex(near) >= 0).any())
    assert max(gaps) < 0.01
    assert np.mean(overlaps) < 0.03
    assert min(height.min() for height in heights) > -0.005


def test_clumps_stand_upright_and_burial_sinks_shells():
    clumped = scene_of("oyster_bed(count=200, side=2, clumped=1, dead=0)").objects
    assert np.median(clumped["attitude"][:, 1]) > 50
    bare, sunk = (
        scene_of(f"oyster_bed(count=20, side=3, buried={share})").objects["position"][:, 2] for share in (0, 0.5)
    )
    assert np.median(bare - sunk) > 0.007
