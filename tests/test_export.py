"""Exports, read back by the formats' own rules. tests/consumers loads them in the tools that they are for."""

import configparser
import json
import os
import shutil
import time

import cv2
import duckdb
import numpy as np
import pytest
import yaml
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.spatial.transform import Rotation

import reefsynth
from helpers import cli, kept, stem
from reefsynth.dataset.exports import huggingface


@pytest.mark.parametrize("rle", [False, True])
def test_coco_decodes_to_the_masks_and_scores_one_with_500_oysters_in_a_frame(survey, tmp_path, rle):
    reefsynth.export(survey, "coco", tmp_path, rle=rle)
    truth, sample = COCO(tmp_path / "annotations/train.json"), kept(survey)[0]
    assert len(sample.labels) >= 500 and set(truth.anns) == set(
        kept(survey).where(split="train").annotations.annotation_id
    )
    assert (tmp_path / truth.imgs[1]["file_name"]).samefile(survey.root / sample.frame.image)
    for number, mask in zip(sample.labels.annotation_id, sample.masks, strict=True):
        assert np.array_equal(truth.annToMask(truth.anns[number]), mask) and not truth.anns[number]["iscrowd"]
    guesses = [
        {"image_id": 1, "category_id": 1, "score": 1, "segmentation": coco_mask.encode(np.asfortranarray(mask))}
        for mask in sample.masks
    ]
    for kind in ("bbox", "segm"):
        run = COCOeval(truth, truth.loadRes([dict(guess) for guess in guesses]), kind)
        run.params.maxDets, run.params.imgIds, run.params.areaRng = [len(guesses)], [1], [[0, 1e9]]
        run.evaluate()
        run.accumulate()
        assert run.eval["precision"][:, :, 0].min() == pytest.approx(1)


@pytest.mark.parametrize("format", ["yolo", "yolo-seg", "yolo-obb"])
def test_yolo_counts_classes_from_zero_and_keeps_empty_images(survey, tmp_path, format):
    reefsynth.export(survey, format, tmp_path)
    data = yaml.safe_load((tmp_path / "data.yaml").read_text())
    assert data["names"][0] == "oyster" and not len(survey[-1].labels)
    for sample in kept(survey)[::2]:
        assert (tmp_path / data[sample.frame.split] / f"{stem(sample)}.jpg").is_file()
        lines = (tmp_path / "labels" / sample.frame.split / f"{stem(sample)}.txt").read_text().splitlines()
        assert [data["names"][int(line.split()[0])] for line in lines] == sample.labels.category.tolist()
        for line, (x, y, w, h), area in zip(lines, sample.boxes, sample.labels.area, strict=True):
            points = np.array(line.split()[1:], np.float32).reshape(-1, 2) * np.float32([480, 360])
            if format == "yolo":
                assert points.ravel() == pytest.approx([x + w / 2, y + h / 2, w, h], abs=0.01)
            elif format == "yolo-seg":
                assert cv2.contourArea(points) == pytest.approx(area, abs=0.5)
            else:
                assert len(points) == 4 and area - 0.5 < cv2.contourArea(points) < w * h + 0.5


def test_class_masks_ignore_what_is_left_out_and_make_other_classes_background(survey, tmp_path):
    reefsynth.export(survey, "semantic", tmp_path, classes="oyster", live_dead=True)
    names, sample = json.loads((tmp_path / "classes.json").read_text()), survey[4]
    classes = cv2.imread(str(tmp_path / f"masks/val/{stem(sample)}.png"), cv2.IMREAD_UNCHANGED)
    assert not classes[sample.mask == 0].any() and set(np.unique(classes)) == {0, 1, 2, 255}
    for label, mask in zip(sample.labels.itertuples(), sample.masks, strict=True):
        oyster = "ignored" if not label.in_coco else "oyster_live" if label.state == "live" else "oyster_dead"
        assert {names[str(each)] for each in set(classes[mask])} == {oyster if label.state else "background"}


def test_tracks_follow_the_objects_in_each_water(bed, tmp_path):
    reefsynth.export(bed, "mot", tmp_path, where="frame>=20")
    assert len(list(tmp_path.glob("*/*/seqinfo.ini"))) == 4
    (info := configparser.ConfigParser()).read((folder := tmp_path / "val/bed-0001-main-1") / "seqinfo.ini")
    assert info.getint("Sequence", "seqLength") == len(list(folder.glob("img1/*.jpg"))) == 6
    tracks, sample = np.loadtxt(folder / "gt/gt.txt", delimiter=","), kept(bed).where(split="val", water=1, frame=21)[0]
    assert (
        tracks[tracks[:, 0] == 2, 1:6].tolist()
        == np.c_[sample.labels.object_id, sample.boxes + np.array([1, 1, 0, 0])].tolist()
    )


def test_tum_and_colmap_hold_the_poses(survey, tmp_path):
    tum, colmap = (
        reefsynth.export(survey, name, tmp_path / name).root / "dense-0000-main-0" for name in ("tum", "colmap")
    )
    sample, pose = survey[2], np.loadtxt(tum / "groundtruth.txt")[2]
    assert np.c_[Rotation.from_quat(pose[4:]).as_matrix(), pose[1:4]] == pytest.approx(sample.pose[:3], abs=1e-9)
    depth = (tum / "associations.txt").read_text().splitlines()[2].split()[3]
    assert cv2.imread(str(tum / depth), cv2.IMREAD_UNCHANGED) / 5000 == pytest.approx(sample.depth, abs=1e-6)

    fx, fy, cx, cy = map(float, (colmap / "sparse/0/cameras.txt").read_text().split()[4:])
    image, seen = (line.split() for line in (colmap / "sparse/0/images.txt").read_text().splitlines()[4:6])
    view, seen = np.array(image[1:8], float), np.array(seen, float).reshape(-1, 3)
    points = np.loadtxt(colmap / "sparse/0/points3D.txt")[seen[:, 2].astype(int) - 1, 1:4]
    local = Rotation.from_quat(view[:4], scalar_first=True).apply(points) + view[4:]
    assert (cx, cy) == (240, 180) and local[:, :2] / local[:, 2:] * (fx, fy) + (cx, cy) == pytest.approx(
        seen[:, :2], abs=0.01
    )


def test_hugging_face_shards_hold_the_pictures_and_open_in_duckdb(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface, "GROUP_ROWS", 3)
    monkeypatch.setattr(huggingface, "SHARD_BYTES", 1)
    reefsynth.export(survey, "huggingface", tmp_path)
    files = sorted(map(str, tmp_path.glob("data/*.parquet")))
    assert len(files) == 6
    rows = duckdb.read_parquet(files).order("image_id").select("image.bytes, objects.bbox").fetchall()
    assert rows == [((survey.root / s.frame.image).read_bytes(), s.boxes.tolist()) for s in kept(survey)]
    [config] = yaml.safe_load((tmp_path / "README.md").read_text().split("---")[1])["configs"]
    assert [len(list(tmp_path.glob(each["path"]))) for each in config["data_files"]] == [2, 2, 2]


def test_merged_datasets_share_no_id_or_file(survey, bed, tmp_path):
    twin = shutil.copytree(survey.root, tmp_path / "twin")
    options = ["--format", "coco", "--out", "all", "--where", "frame<2", "--min-area", "100", "--copy"]
    assert (
        "20 images (8 train, 8 val, 4 test)"
        in cli("export", survey.root, bed.root, twin, *options, cwd=tmp_path).stdout
    )
    files = [json.loads(path.read_text()) for path in tmp_path.glob("all/annotations/*.json")]
    images, labels = ([each for file in files for each in file[part]] for part in ("images", "annotations"))
    assert len({image["id"] for image in images}) == len(list(tmp_path.glob("all/images/*"))) == 20
    wanted = sum(len(kept(each).where("frame<2 and area>=100").annotations) for each in (survey, bed, survey))
    assert len({label["id"] for label in labels}) == len(labels) == wanted
    assert all(
        {label["image_id"] for label in file["annotations"]} <= {i["id"] for i in file["images"]} for file in files
    )
    assert {path.stat().st_nlink for path in tmp_path.glob("all/images/*")} == {1}


def test_an_export_replaces_only_an_export_and_keeps_what_the_user_added(survey, tmp_path):
    out = reefsynth.export(survey, "yolo", tmp_path / "out").root
    (out / "best.pt").write_text("trained")
    (out / "data.yaml").write_text("edited")
    os.utime(out / "data.yaml", (later := time.time() + 1, later))
    reefsynth.export(survey, "coco", out, where="split=VAL")
    assert {path.name for path in out.glob("[!.]*")} == {"annotations", "images", "best.pt", "data.yaml"}
    for options, message in (
        ({"out": survey.root}, "not a reefsynth export"),
        ({"out": out, "where": "visibility<0"}, "no image meets"),
        ({"out": out, "classes": "oysters"}, "no class 'oysters'"),
        ({"out": out, "min_visible": 30}, "min_visible"),
    ):
        with pytest.raises(reefsynth.ReefsynthError, match=message):
            reefsynth.export(survey, "yolo", **options)
    assert len(list(out.glob("images/*"))) == 4
