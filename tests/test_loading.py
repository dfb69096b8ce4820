"""`reefsynth.load`: parts of a dataset, and samples as arrays."""

import functools
import http.server
import pickle
import subprocess
import sys
import threading

import cv2
import duckdb
import numpy as np
import pandas as pd
import pytest

import reefsynth
from helpers import pose_of, world_points


def test_opening_reads_no_table_and_imports_nothing_heavy(survey):
    code = "import sys, reefsynth; print(len(reefsynth.load(sys.argv[1])), {'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, survey.root], text=True) == "12 set()\n"


def test_samples_have_their_own_rows_across_row_groups(bed):
    labels = pd.read_parquet(bed.root / "annotations.parquet")
    assert len(labels) > 2 * 4096 and bed.annotations.equals(labels)
    assert pd.concat([sample.labels for sample in bed], ignore_index=True).equals(labels)
    sample = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(bed))[-1]))
    assert (
        sample.frame.equals(bed.frames.iloc[-1])
        and sample.masks.sum(axis=(1, 2)).tolist() == sample.labels.area.tolist()
    )
    assert sample.boxes.tolist() == [list(cv2.boundingRect(mask.view(np.uint8))) for mask in sample.masks]
    assert np.array_equal(sample.image, cv2.imread(str(bed.root / sample.frame.image))[..., ::-1])


@pytest.mark.parametrize(
    ("condition", "sql"),
    [
        ("split == 'val' and visibility<4", "split = 'val' and visibility < 4"),
        ("frame=1,2,25 AND water != 0", "frame in (1, 2, 25) and water != 0"),
        ("category not in (oyster, grass) and in_coco", "category not in ('oyster', 'grass') and in_coco"),
        ("t >= 3 and area > 20.5 and cut_by_border=False", "t >= 3 and area > 20.5 and not cut_by_border"),
        ("split=train and size>0.12 and objects.x<0", "split = 'train' and size > 0.12 and o.x < 0"),
    ],
)
def test_conditions_select_what_duckdb_does(bed, condition, sql):
    tables = {
        name: duckdb.read_parquet(str(bed.root / f"{name}.parquet")) for name in ("frames", "annotations", "objects")
    }
    joined = (
        tables["annotations"]
        .join(tables["frames"], "image_id")
        .join(tables["objects"].set_alias("o"), "scene_id, object_id")
    )
    wanted = sorted(row[0] for row in joined.filter(sql).select("annotation_id").fetchall())
    part = bed.where(condition)
    assert 0 < len(wanted) < len(bed.annotations) and part.annotations.annotation_id.tolist() == wanted
    assert [number for sample in part for number in sample.labels.annotation_id] == wanted


def test_parts_by_keyword_slice_and_flag(bed):
    assert bed.where(split="val", frame=range(3))[1::2].frames.image_id.tolist() == [54, 56, 58]
    assert bed[bed.frames.image_id > 100][np.int64(0)].image_id == 101 and len(bed[[5, 1]]) == 2
    assert len(bed.where(split="val").objects) == 3026 and len(bed.where(split="test").annotations) == 0
    assert set(bed.routes.scene_id) == set(bed.frames.scene_id)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("visiblity<3", "use visibility"),
        ("visibility<3 m", "a number"),
        ("visibility<2,5", "decimals with a point"),
        ("split=valid", "no split"),
        ("category=oysters", "no category 'oysters'"),
        ("state=dead", "use live, gaping"),
        ("depth>5", "use water_depth"),
        ("t<1 or t>2", "cannot read"),
        ("__import__('os').getcwd()", "cannot read"),
    ],
)
def test_a_bad_condition_is_explained(bed, condition, message):
    with pytest.raises(reefsynth.ReefsynthError, match=message):
        bed.where(condition)


def test_points_are_where_the_documented_conventions_put_them(survey):
    sample = survey[0]
    assert sample.points() == pytest.approx(world_points(sample.frame, sample.depth), abs=1e-5)
    assert sample.pose[:3] == pytest.approx(np.column_stack(pose_of(sample.frame, "cam")))
    ported = survey.where(split="val")[1]
    points, colours, values = ported.point_cloud()
    things = survey.where(split="val").objects.set_index("object_id").loc[ported.labels.object_id]
    own = things[["x", "y", "z", "radius"]].to_numpy()[values[values > 0] - 1]
    assert (
        len(colours) == len(points)
        and (np.linalg.norm(points[values > 0] - own[:, :3], axis=1) < own[:, 3] + 0.01).all()
    )


def test_flow_agrees_with_opencv_and_carries_each_object_onto_itself(survey):
    one, two = survey.where(split="val")[:2]
    flow, seen = one.flow(two)
    pixels, view = np.argwhere(seen)[::50], np.linalg.inv(two.pose)
    wanted, _ = cv2.projectPoints(one.points()[*pixels.T], view[:3, :3], view[:3, 3], two.intrinsics, two.distortion)
    landed = pixels[:, ::-1] + flow[*pixels.T]
    assert seen.mean() > 0.3 and two.distortion.any() and landed == pytest.approx(wanted[:, 0], abs=0.01)
    here, there = (np.r_[0, each.labels.object_id][each.mask] for each in (one, two))
    same = here[*pixels.T] == there[*np.rint(landed).astype(int).T[::-1]]
    assert same[here[*pixels.T] > 0].mean() > 0.93
    with pytest.raises(reefsynth.ReefsynthError, match="two scenes"):
        one.flow(survey[0])


def test_a_notebook_gets_pictures(survey):
    for shown in (survey, survey[0]):
        assert cv2.imdecode(np.frombuffer(shown._repr_jpeg_(), np.uint8), cv2.IMREAD_COLOR).shape[1] >= 480


def test_a_dataset_on_a_web_server_loads_and_exports(survey, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=survey.root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        far = reefsynth.load(f"http://127.0.0.1:{server.server_port}/")
        assert far[5].labels.equals(survey[5].labels) and (far[5].depth == survey[5].depth).all()
        assert reefsynth.export(far, "yolo", tmp_path).labels == survey.manifest["labels_in_coco"]
        server.shutdown()
    assert reefsynth.load(survey.root.as_uri()).root == survey.root
