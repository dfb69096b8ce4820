from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.path import Path as Polygon
from pycocotools import mask as coco_mask

from helpers import looking_down, scene_of
from reefsynth.imaging.camera import Camera
from reefsynth.labels.instances import Instances
from reefsynth.labels.outlines import joined, oriented_box, outlines, run_lengths
from reefsynth.rendering.frames import develop
from reefsynth_library.errors import ReefsynthError

CLEAN = "set_seabed(material=sand, terrain=flat, shell_hash=0, fouling=0); set_light(sky=overcast);"
CAMERA = Camera.from_fov(200, 200, 30)


def labels_of(renderer, scene, pose, camera=CAMERA):
    renderer.load(scene)
    return develop(scene, "main", 0, 0.0, renderer.shoot(camera, pose, 0)(), [None])


@given(arrays(np.int32, (9, 11), elements=st.sampled_from([0, 7, 7, 70_000, 4_999_999]), fill=st.nothing()))
def test_boxes_areas_and_polygons_are_those_of_the_mask_even_with_holes_and_specks(ids):
    instances = Instances.of(ids)
    assert instances.object_ids.tolist() == sorted(set(ids.ravel()) - {0})
    for index, polygons in enumerate(outlines(instances.mask, range(1, len(instances.boxes) + 1), instances.boxes)):
        pixels = ids == instances.object_ids[index]
        assert all(len(polygon) >= 6 for polygon in polygons)
        encoded = coco_mask.merge(coco_mask.frPyObjects([polygon.tolist() for polygon in polygons], *ids.shape))
        assert np.array_equal(coco_mask.decode(encoded), pixels)
        assert np.array_equal(instances.mask == index + 1, pixels)
        assert instances.boxes[index].tolist() == coco_mask.toBbox(encoded).tolist()
        assert instances.sums()[index] == pixels.sum()


@given(arrays(np.int32, (9, 11), elements=st.sampled_from([0, 0, 0, 1, 2]), fill=st.nothing()))
def test_run_lengths_and_joined_polygons_decode_to_the_mask_and_turned_boxes_hold_it_inside_the_image(ids):
    instances = Instances.of(ids)
    values = range(1, len(instances.boxes) + 1)
    shapes = zip(run_lengths(instances.mask, values), outlines(instances.mask, values, instances.boxes), strict=True)
    for value, (runs, parts) in zip(values, shapes, strict=True):
        pixels = instances.mask == value
        assert runs["counts"].encode() == coco_mask.encode(np.asfortranarray(pixels))["counts"]
        [polygon] = coco_mask.frPyObjects([joined(parts).ravel().tolist()], *ids.shape)
        assert np.array_equal(coco_mask.decode(polygon), pixels)
        box = oriented_box(parts, 11, 9)
        assert box.min() >= 0 and (box <= (11, 9)).all()
        assert Polygon(box).contains_points(np.argwhere(pixels)[:, ::-1] + 0.5).all()


def test_too_many_objects_for_a_mask_is_an_error():
    with pytest.raises(ReefsynthError, match="65,535"):
        Instances.of(np.arange(1, 65_537, dtype=np.int32).reshape(256, 256))


def test_three_thousand_oysters_of_one_mesh_keep_distinct_exact_ids(renderer):
    scene = scene_of(CLEAN + "grid(kind=oyster, columns=60, rows=50, spacing=0.15, size=0.1)")
    scene.objects["form"] = 0
    scene.objects["id"] += 4_990_000  # far past half floats and Blender's pass index
    renderer.load(scene)
    surfaces = renderer.shoot(Camera.from_fov(640, 540, 60), pose := looking_down(0, 0, 8), 0)()
    assert np.array_equal(np.unique(surfaces.ids), np.r_[0, scene.objects["id"]])
    hit = surfaces.ids > 0
    centres = scene.objects["position"][surfaces.ids[hit] - 4_990_001]
    assert np.linalg.norm(surfaces.points[hit] - pose.into(centres), axis=1).max() < 0.06


def test_water_light_and_camera_effects_change_the_image_and_no_label(renderer):
    bed = "oyster_bed(count=80, side=0.6);"
    effects = """set_water(visibility=0.8, snow=1); set_light(sky=sun); set_lamps(on=true);
    set_camera(blur=3, shutter=0.1, noise=1, vignette=1, jpeg=20)"""
    plain, hazy = (labels_of(renderer, scene_of(bed + more), looking_down(0, 0, 0.9)).files for more in ("", effects))
    assert {name: plain[name] == hazy[name] for name in plain} == {
        "masks/000000.png": True,
        "depth/000000.png": True,
        "images/000000_0.jpg": False,
    }


def test_visible_fraction_is_the_share_that_is_neither_covered_nor_cut(renderer):
    oyster = CLEAN + "put_object(kind=oyster, at=(0, 0, 0.05), yaw=90, size=0.12);"
    whole = labels_of(renderer, scene_of(oyster), looking_down(0, 0, 0.9)).annotations[0]
    assert whole["visible_fraction"][0] > 0.95 and not whole["cut_by_border"][0]

    covered = scene_of(oyster + "put_object(kind=clam, at=(0, 0.075, 0.1), yaw=0, size=0.14)")
    half = labels_of(renderer, covered, looking_down(0, 0, 0.9)).annotations[0]
    assert 0.35 < (share := half["area"][0] / whole["area"][0]) < 0.65
    assert half["visible_fraction"][0] == pytest.approx(share, abs=0.05)

    cut = labels_of(renderer, scene_of(oyster), looking_down(0, 0, 0.9), replace(CAMERA, cy=-0.5)).annotations[0]
    assert cut["cut_by_border"][0]
    assert cut["visible_fraction"][0] == pytest.approx(cut["area"][0] / whole["area"][0], abs=0.05)


def test_openwork_seen_whole_counts_as_whole(renderer):
    scene = scene_of(CLEAN + "put_object(kind=grass, at=(0, 0, 0.1), size=0.3)")
    assert labels_of(renderer, scene, looking_down(0, 0, 1.5)).annotations[0]["visible_fraction"][0] > 0.8


def test_contrast_falls_with_murk_and_with_darkness(renderer):
    def label(conditions):
        scene = scene_of(CLEAN + "put_object(kind=oyster, at=(0, 0));" + conditions)
        return labels_of(renderer, scene, looking_down(0, 0, 1)).annotations[0]

    clear = label("set_water(visibility=20, depth=3)")
    assert clear["range"][0] == pytest.approx(0.98, abs=0.03)
    assert clear["contrast"][0] > 0.5
    assert label("set_water(visibility=0.8, depth=3)")["contrast"][0] < 0.02
    assert label("set_water(visibility=20, depth=300); set_lamps(on=false)")["contrast"][0] < 0.02


def test_a_render_does_not_depend_on_the_scene_before_it(renderer):
    def albedo(material):
        renderer.load(scene_of(f"set_seabed(material={material})"))
        return renderer.shoot(CAMERA, looking_down(0, 0, 1), 0)().albedo

    mud, sand = albedo("mud"), albedo("sand")
    assert sand.mean() > 1.5 * mud.mean()
    assert np.array_equal(albedo("mud"), mud)
