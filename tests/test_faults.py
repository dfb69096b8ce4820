"""Parts, increments, faults and their checks. After each fault the same command finishes the job."""

import errno
import json
import shutil
import subprocess
from pathlib import Path

import cv2
import psutil
import pytest

import reefsynth
from helpers import COMMAND, assert_same_labels, cli, write_spec
from prefect_farm import wait_until
from reefsynth.dataset.verify import faults

SMALL = {"frames": 3, "size": "64x48", "quality": "draft"}
FLAGS = ["--frames", "3", "--size", "64x48", "--quality", "draft"]


@pytest.fixture
def spec(tmp_path):
    return write_spec(tmp_path / "reef.json", "scatter(kind=clam, count=80, side=1)")


def records(work):
    return {path: path.stat().st_mtime_ns for path in work.glob("renders/*/record.json")}


def test_parts_render_each_shard_once_and_the_plain_command_only_assembles(tmp_path, spec):
    images = [reefsynth.build_part(f"{part}/3", spec, workdir=tmp_path, scenes=5, **SMALL) for part in (3, 1, 2)]
    assert sum(images) == 15 and len(done := records(tmp_path)) == 5 and not (tmp_path / "datasets").exists()
    assert len(reefsynth.build(spec, workdir=tmp_path, scenes=5, **SMALL)) == 15 and records(tmp_path) == done
    assert {json.loads(path.read_text())["device"] for path in done} == {"cpu"}
    assert "counting from 1" in cli("build", spec, "--part", "0/3", cwd=tmp_path).stderr


def test_added_scenes_and_an_edited_spec_leave_the_others_ids_alone_and_clean_spares_what_is_used(tmp_path, spec):
    specs = [spec, write_spec(tmp_path / "rocks.json", "scatter(kind=stone, count=30, side=1)")]
    first = reefsynth.build(specs, workdir=tmp_path, add_scenes=2, **SMALL)
    frames, labels = first.frames, first.annotations
    more = reefsynth.build(specs, workdir=tmp_path, add_scenes=1)
    assert len(records(tmp_path)) == 6
    assert more.frames[:12].equals(frames) and more.annotations[: len(labels)].equals(labels)

    stones = more.annotations.query("category == 'stone'").reset_index(drop=True)
    write_spec(spec, "scatter(kind=clam, count=200, side=1)")
    edited = reefsynth.build(specs, workdir=tmp_path, scenes=3, **SMALL)
    assert edited.annotations.query("category == 'stone'").reset_index(drop=True).equals(stones)
    assert first[-1].mask.shape == (48, 64)
    with pytest.raises(reefsynth.ReefsynthError, match="reef-0000 has changed"):
        first[0]
    with pytest.raises(reefsynth.ReefsynthError, match="reef-0000 has changed"):
        reefsynth.export(first, "coco", tmp_path / "stale")
    assert edited.annotations.annotation_id.is_unique and not list(faults(edited)) and len(records(tmp_path)) == 9

    (tmp_path / "renders/mine.txt").write_text("kept")
    assert "unused: --unused" in cli("clean", cwd=tmp_path).stdout and len(records(tmp_path)) == 9
    cli("clean", "--unused", cwd=tmp_path)
    assert len(left := records(tmp_path)) == 6
    assert reefsynth.build(specs, workdir=tmp_path, scenes=3, **SMALL) and records(tmp_path) == left
    cli("clean", "--all", cwd=tmp_path)
    assert not records(tmp_path) and not list(faults(edited)) and (tmp_path / "renders/mine.txt").exists()


def test_a_build_that_is_killed_leaves_no_child_and_two_at_once_finish_it(tmp_path, spec):
    command = [*COMMAND, "build", spec, "--scenes", "30", *FLAGS]
    build = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
    wait_until(lambda: records(tmp_path))
    children = psutil.Process(build.pid).children(recursive=True)
    build.kill()
    build.wait()
    assert not psutil.wait_procs(children, timeout=20)[1]
    before, both = records(tmp_path), [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in "ab"]
    assert [each.wait() for each in both] == [0, 0] and before.items() < records(tmp_path).items()
    assert cli("verify", "datasets/reef", cwd=tmp_path).stdout == "90 images are sound\n"


@pytest.mark.parametrize("full", ["renders", ".reef.new"])
def test_a_full_disk_keeps_the_old_dataset(tmp_path, spec, monkeypatch, full):
    old = reefsynth.build(spec, workdir=tmp_path, scenes=1, **SMALL)
    write = Path.write_bytes

    def cut_short(path, content):
        if full in path.parts and "masks" in path.parts:
            write(path, content[:9])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises((OSError, reefsynth.ReefsynthError), match="No space"):
        patch.setattr(Path, "write_bytes", cut_short)
        reefsynth.build(spec, workdir=tmp_path, scenes=2, **SMALL)
    assert len(reefsynth.load(old.root)) == 3 and not list(faults(old))
    assert not list(faults(new := reefsynth.build(spec, workdir=tmp_path, scenes=2, **SMALL))) and len(new) == 6


def test_verify_names_each_damaged_file_and_each_label_that_is_not_its_masks(bed, tmp_path):
    root = Path(shutil.copytree(bed.root, tmp_path / "copy"))
    image, depth, mask = bed.frames.image[0], bed.frames.depth[2], bed.frames["mask"][4]
    (root / image).write_bytes((root / image).read_bytes()[:-9])
    (root / depth).unlink()
    done = cli("verify", root, cwd=tmp_path)
    assert done.returncode == 1 and set(done.stdout.splitlines()) == {
        f"{image}: differs from its checksum",
        f"{depth}: missing",
    }

    manifest = json.loads((root / "dataset.json").read_text())
    del manifest["checksums"]
    (root / "dataset.json").write_text(json.dumps(manifest))
    pixels = cv2.imread(str(root / mask), cv2.IMREAD_UNCHANGED)
    cv2.imwrite(str(root / mask), pixels * (pixels != 2))
    assert f"{mask}: value 2 does not match its label in image 5" in list(faults(reefsynth.load(root)))


def test_a_device_that_is_not_there_is_an_error_and_auto_records_what_it_took(tmp_path, spec):
    absent = cli("build", spec, "--device", "metal", cwd=tmp_path)
    assert absent.returncode == 1 and "no metal device" in absent.stderr and not records(tmp_path)
    auto = reefsynth.build(spec, workdir=tmp_path, scenes=1, device="auto", **SMALL)
    assert len(auto.manifest["scenes"][0]["devices"]) == 1
    assert_same_labels(auto, reefsynth.build(spec, workdir=tmp_path / "cpu", scenes=1, **SMALL))
