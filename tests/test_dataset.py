import json
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import reefsynth
from helpers import write_spec
from reefsynth.dataset import schema
from reefsynth.rendering import farm

SMALL = {"scenes": 2, "frames": 2, "size": "64x48", "quality": "draft"}


def rebuild(bed, out, **changes):
    work = bed.root.parents[1]
    options = {"scenes": 2, "frames": 26, "size": "160x120", "waters": 2} | changes
    return reefsynth.build(work / "bed.json", workdir=work, out=out, **options)


@pytest.fixture
def no_rendering(monkeypatch):
    monkeypatch.setattr(farm.Farm, "__init__", lambda *_: pytest.fail("this should need no render"))


def test_coco_files_hold_the_kept_labels_and_decode_to_the_masks(bed):
    assert bed.manifest["images"] == {"train": 52, "val": 52, "test": 0}
    coco, sample = COCO(bed.root / "annotations/train.json"), bed[3]
    assert {"info", "licenses"} <= coco.dataset.keys() and min(*coco.imgs, *coco.anns, *coco.cats) == 1
    train = bed.annotations[bed.annotations.image_id.isin(bed.frames.image_id[bed.frames.split == "train"])]
    assert set(coco.anns) == set(train.annotation_id[train.in_coco])
    for label in sample.labels[sample.labels.in_coco].itertuples():
        annotation = coco.anns[label.annotation_id]
        assert np.array_equal(coco.annToMask(annotation), sample.mask == label.mask_value)
        assert (annotation["iscrowd"], annotation["area"]) == (0, label.area)
        assert coco.cats[annotation["category_id"]]["supercategory"] == label.category


def test_ground_truth_scores_one_against_itself(bed):
    truth = COCO(bed.root / "annotations/val.json")
    guesses = [{key: a[key] for key in ("image_id", "category_id", "bbox")} | {"score": 1} for a in truth.anns.values()]
    run = COCOeval(truth, truth.loadRes(guesses), "bbox")
    run.params.maxDets, run.params.imgIds = [bed.manifest["most_labels_in_an_image"]], sorted(truth.imgs)[:4]
    run.evaluate()
    run.accumulate()
    assert run.eval["precision"][run.eval["precision"] >= 0].min() == pytest.approx(1)


def test_tables_have_the_explicit_schema_and_waters_share_labels(bed):
    for name in ("frames", "annotations", "objects", "routes"):
        assert pq.read_schema(bed.root / f"{name}.parquet") == getattr(schema, name.upper())
    assert bed.frames.image.is_unique and (bed.frames.groupby("mask").visibility.nunique() == 2).all()
    assert (bed.frames.groupby("scene_id").split.nunique() == 1).all()
    assert [scene["objects"]["oyster"] for scene in bed.manifest["scenes"]] == [3000, 3000]


def test_thresholds_change_at_export_and_drops_are_counted(bed, tmp_path, no_rendering):
    strict = rebuild(bed, tmp_path / "strict", min_visible=0.8, min_contrast=0.2)
    labels = strict.annotations
    assert 0 < labels.in_coco.sum() < bed.annotations.in_coco.sum()
    assert labels.contrast[labels.in_coco].min() >= 0.2
    assert sum(strict.manifest["labels_left_out"].values()) == (~labels.in_coco).sum()


def test_a_moved_dataset_loads_without_bpy_or_prefect(bed, tmp_path):
    shutil.copytree(bed.root, moved := tmp_path / "déplacé")
    code = """import sys, reefsynth
print(reefsynth.load(sys.argv[1])[-1].image.shape, {'bpy', 'prefect'} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code, moved], text=True) == "(120, 160, 3) set()\n"


def test_frames_without_objects_are_valid_negatives(tmp_path):
    dataset = reefsynth.build(
        write_spec(tmp_path / "bare.json", "set_seabed(material=sand)"), workdir=tmp_path, **SMALL
    )
    coco = COCO(dataset.root / "annotations/train.json")
    assert (len(coco.imgs), len(coco.anns), len(dataset.objects)) == (2, 0, 0)
    assert dataset[0].labels.empty and not dataset[0].mask.any()


def test_a_rebuild_keeps_the_users_own_files_and_a_failed_one_keeps_the_dataset(bed, tmp_path, monkeypatch):
    out = rebuild(bed, tmp_path / "out").root
    (out / "images" / "notes.txt").write_text("mine")
    assert len(rebuild(bed, out, scenes=1)) == 52
    assert (out / "images" / "notes.txt").read_text() == "mine" and len(list((out / "images").iterdir())) == 53

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", full_disk)
    with pytest.raises(OSError, match="No space"):
        rebuild(bed, out)
    assert reefsynth.load(out)[51].image.any()


def test_a_damaged_dataset_can_be_rebuilt(bed, tmp_path, no_rendering):
    (rebuild(bed, tmp_path / "out").root / "frames.parquet").write_bytes(b"PAR1")
    rebuilt = rebuild(bed, tmp_path / "out")
    assert rebuilt.frames.equals(bed.frames) and not list(rebuilt.root.rglob("*.kept"))


def test_a_folder_that_is_not_ours_is_never_overwritten(bed, tmp_path, no_rendering):
    (tmp_path / "dataset.json").write_text(json.dumps({"mine": True}))
    with pytest.raises(reefsynth.ReefsynthError, match="not a reefsynth dataset"):
        rebuild(bed, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["dataset.json"]
