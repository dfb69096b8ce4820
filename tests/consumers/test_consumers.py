"""Each export in the tool that it is for. These need the `consumers` extra: pytest tests/consumers"""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import datasets
import motmetrics
import numpy as np
import pycolmap
import pytest
import supervision as sv
import torch
from evo.core.trajectory import PosePath3D
from evo.tools.file_interface import read_tum_trajectory_file

import reefsynth
from helpers import kept, stem, write_spec
from reefsynth import probe

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _offline(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path_factory.mktemp("yolo")))
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


def corners(boxes):
    return np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]


def overlaps(found, masks):
    return (found & masks).sum(axis=(1, 2)) / (found | masks).sum(axis=(1, 2))


@pytest.mark.parametrize("format", ["polygons", "rle", "yolo", "yolo-seg", "yolo-obb"])
def test_supervision(survey, tmp_path, format):
    if format.startswith("yolo"):
        reefsynth.export(survey, format, tmp_path)
        paths = (str(tmp_path / name) for name in ("images/val", "labels/val", "data.yaml"))
        read = sv.DetectionDataset.from_yolo(*paths, is_obb=format == "yolo-obb")
    else:
        reefsynth.export(survey, "coco", tmp_path, rle=format == "rle")
        read = sv.DetectionDataset.from_coco(str(tmp_path), str(tmp_path / "annotations/val.json"), force_masks=True)
    found = {Path(path).stem: detections for path, image, detections in read if image.shape == (360, 480, 3)}
    assert len(found) == 4
    for sample in kept(survey).where(split="val"):
        own, masks = found[stem(sample)], sample.masks
        assert [read.classes[number] for number in own.class_id] == sample.labels.category.tolist()
        if format == "yolo-obb":
            for box, mask in zip(own.data["xyxyxyxy"], masks, strict=True):
                assert (
                    cv2.fillPoly(np.zeros(mask.shape, np.uint8), [np.rint(box).astype(np.int32)], 1)[mask].mean() > 0.95
                )
        else:
            assert own.xyxy == pytest.approx(corners(sample.boxes), abs=0.01)
        if format == "rle":
            assert np.array_equal(own.mask, masks)
        elif format in ("polygons", "yolo-seg"):  # it fills a polygon's edge too, which adds a pixel right and below
            assert (own.mask >= masks).all() and np.median(overlaps(own.mask, masks)) > 0.75


@pytest.mark.parametrize(("format", "network"), [("yolo", "n"), ("yolo-seg", "n-seg"), ("yolo-obb", "n-obb")])
def test_ultralytics_trains_for_an_epoch_from_scratch(survey, tmp_path, format, network):
    from ultralytics import YOLO  # it reads its settings as it is imported

    reefsynth.export(survey, format, tmp_path / "data")
    model = YOLO(f"yolo11{network}.yaml")
    model.train(
        data=tmp_path / "data/data.yaml", epochs=1, imgsz=160, batch=4, plots=False, amp=False, project=tmp_path
    )
    for split, loader in (("train", model.trainer.train_loader), ("val", model.trainer.test_loader)):
        read = {Path(each["im_file"]).stem: each["bboxes"] * (480, 360, 480, 360) for each in loader.dataset.labels}
        for sample in kept(survey).where(split=split):
            boxes = read.pop(stem(sample))
            assert len(boxes) == len(sample.labels)
            if format != "yolo-obb":
                assert np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]] == pytest.approx(sample.boxes, abs=0.01)
    assert torch.isfinite(model.trainer.loss).all()


def test_hugging_face_datasets(survey, tmp_path):
    root = reefsynth.export(survey, "huggingface", tmp_path / "data").root
    read = datasets.load_dataset(str(root), cache_dir=str(tmp_path / "cache"))
    assert read.num_rows == {"train": 4, "validation": 4, "test": 4}
    names = read["train"].features["objects"]["category"].feature.names
    for row, sample in zip([*read["train"], *read["validation"], *read["test"]], kept(survey), strict=True):
        assert np.array_equal(row["mask"], sample.mask) and np.allclose(np.array(row["depth"]) / 1000, sample.depth)
        assert np.abs(np.array(row["image"], int) - sample.image).mean() < 1
        assert row["objects"]["bbox"] == sample.boxes.tolist() and row["cam_x"] == sample.frame.cam_x
        assert [names[number] for number in row["objects"]["category"]] == sample.labels.category.tolist()


def test_evo(survey, tmp_path):
    root = reefsynth.export(survey, "tum", tmp_path, where="split=val").root
    track = read_tum_trajectory_file(next(root.glob("*/groundtruth.txt")))
    assert track.check()[0]
    assert np.array(track.poses_se3) == pytest.approx(np.array([s.pose for s in survey.where(split="val")]), abs=1e-9)


@pytest.mark.parametrize(("split", "model"), [("train", "PINHOLE"), ("val", "FULL_OPENCV")])
def test_pycolmap(survey, tmp_path, split, model):
    reefsynth.export(part := survey.where(split=split), "colmap", tmp_path)
    read = pycolmap.Reconstruction(next(tmp_path.glob("*/sparse/0")))
    read.update_point_3d_errors()
    assert (read.num_reg_images(), read.num_points3D(), read.cameras[1].model.name) == (4, 1600, model)
    assert read.compute_mean_reprojection_error() < 0.01
    for sample in part:
        image = read.find_image_with_name(f"{stem(sample)}.jpg")
        assert image.cam_from_world().inverse().matrix() == pytest.approx(sample.pose[:3], abs=1e-9)


def test_pycolmap_recovers_the_route_from_the_images_alone(tmp_path):
    calls = """oyster_bed(count=2500, side=6); scatter(kind=rock, count=10, side=6); set_bot_position(at=(-2, -1, 0.9));
        travel(to=(1, -1)); travel(to=(1.5, 1.5)); set_motion(current=0.2, swell=0.2); set_water(visibility=5)"""
    dive = reefsynth.build(write_spec(tmp_path / "a.json", calls), workdir=tmp_path, scenes=1, rate=3)
    folder = next(reefsynth.export(dive, "tum", tmp_path / "tum").root.glob("a-*"))
    lens, database = json.loads((folder / "camera.json").read_text()), tmp_path / "colmap.db"
    camera = {
        "camera_model": "PINHOLE",
        "camera_params": f"{lens['fx']},{lens['fy']},{lens['cx'] + 0.5},{lens['cy'] + 0.5}",
    }
    pycolmap.extract_features(database, folder / "rgb", camera_mode=pycolmap.CameraMode.SINGLE, reader_options=camera)
    pycolmap.match_sequential(database)
    # Green water leaves about a hundred matches a pair, at which COLMAP's defaults break the track at the corner.
    few = {"ba_refine_focal_length": False, "mapper": {"abs_pose_min_num_inliers": 15, "init_min_num_inliers": 50}}
    models = pycolmap.incremental_mapping(database, folder / "rgb", tmp_path, few).values()
    model = max(models, key=lambda model: model.num_reg_images())
    centres = [image.projection_center() for image in sorted(model.images.values(), key=lambda image: image.name)]
    true = read_tum_trajectory_file(folder / "groundtruth.txt")
    assert len(centres) == len(dive)
    found = PosePath3D(np.array(centres), true.orientations_quat_wxyz)
    found.align(true, correct_scale=True)
    worst = np.linalg.norm(found.positions_xyz - true.positions_xyz, axis=1).max()
    print(f"{len(dive)} images, {true.path_length:.2f} m; at worst {worst:.4f} m off")
    assert worst < 0.02 * true.path_length


def test_motmetrics(survey, tmp_path):
    reefsynth.export(part := kept(survey).where(split="val"), "mot", tmp_path)
    tracks = motmetrics.io.loadtxt(next(tmp_path.glob("val/*/gt/gt.txt")), "mot16", min_confidence=1)
    assert tracks.index.get_level_values("Id").tolist() == part.annotations.object_id.tolist()
    assert np.array_equal(tracks[["X", "Y", "Width", "Height"]], part.annotations[["x", "y", "w", "h"]])


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_dataloader_with_workers(survey, start):
    first = survey[0]  # the workers inherit open tables
    stacked = list(torch.utils.data.DataLoader(survey, 4, num_workers=2, multiprocessing_context=start))
    assert torch.cat([batch["image_id"] for batch in stacked]).tolist() == survey.frames.image_id.tolist()
    assert stacked[0]["pose"].shape == (4, 4, 4) and np.array_equal(stacked[0]["mask"][0], first.mask)
    listed = torch.utils.data.DataLoader(kept(survey), 5, num_workers=2, collate_fn=list, multiprocessing_context=start)
    assert sum(len(sample.boxes) for batch in listed for sample in batch) == len(kept(survey).annotations)


def test_the_probe_scores_perfect_boxes_on_500_oysters_as_one(survey):
    sample = next(each for each in probe.read_coco(survey.root / "annotations/train.json") if len(each.boxes) >= 500)
    assert probe.score([(sample, torch.cat([sample.boxes, torch.ones(len(sample.boxes), 1)], 1))])["ap"] == 1


@pytest.mark.parametrize(("example", "says"), [("torch_loader.py", "loss"), ("train_yolo.py", "AP50")])
def test_the_examples_run(survey, tmp_path, example, says):
    command = [sys.executable, EXAMPLES / example, survey.root, "1"]
    assert says in subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()[-1]
