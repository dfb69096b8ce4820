import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import reefsynth
from helpers import COMMAND, assert_same_labels, looking_down, scene_of, write_spec
from reefsynth import planning
from reefsynth.authoring.rows import Row
from reefsynth.imaging.camera import Camera
from reefsynth.rendering import farm
from reefsynth.rendering import renderer as rendering
from reefsynth.rendering.farm import Farm
from reefsynth_library.spec import read_spec

SMALL = {"scenes": 2, "frames": 4, "size": "64x48"}


@pytest.fixture
def spec(tmp_path):
    return write_spec(tmp_path / "reef.json", "scatter(kind=clam, count=80, side=1)")


def records(work):
    return {path: path.stat().st_mtime_ns for path in work.glob("renders/*/record.json")}


def test_labels_and_poses_do_not_depend_on_workers_or_shard_size(tmp_path, spec, monkeypatch):
    one = reefsynth.build(spec, workdir=tmp_path / "a", workers=1, **SMALL)
    monkeypatch.setattr(planning, "FRAMES_PER_SHARD", 3)
    two = reefsynth.build(spec, workdir=tmp_path / "b", workers=2, **SMALL)
    assert len(records(tmp_path / "b")) == 4
    assert_same_labels(one, two)


def test_only_new_damaged_or_changed_shards_are_rendered(tmp_path, spec):
    first = reefsynth.build(spec, workdir=tmp_path, **SMALL).frames
    before = records(tmp_path)
    damaged, sound = before
    (image := next(damaged.parent.glob("images/*"))).write_bytes(image.read_bytes()[::-1])
    more = reefsynth.build(spec, workdir=tmp_path, **SMALL | {"scenes": 3}).frames
    after = records(tmp_path)
    assert len(after) == 3 and after[sound] == before[sound] and after[damaged] != before[damaged]
    assert more[: len(first)].equals(first)
    write_spec(spec, "scatter(kind=clam, count=81, side=1)")
    assert len(reefsynth.build(spec, workdir=tmp_path, **SMALL).objects) == 162


def test_a_failed_shard_fails_the_build_and_loses_no_other(tmp_path, spec, monkeypatch):
    render = Farm.render

    def failing(self, shard):
        if shard.layout.number == 0:
            raise rendering.RenderError("Blender was killed by SIGSEGV")
        render(self, shard)

    monkeypatch.setattr(Farm, "render", failing)
    with pytest.raises(reefsynth.ReefsynthError, match=r"1 of 2 shards failed: .*SIGSEGV"):
        reefsynth.build(spec, workdir=tmp_path, out=tmp_path / "out", **SMALL)
    assert len(records(tmp_path)) == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("sent", "message"), [(signal.SIGKILL, "killed by SIGKILL; its log is"), (signal.SIGSTOP, "hung")]
)
def test_a_killed_or_hung_blender_is_reported(tmp_path, monkeypatch, sent, message):
    with rendering.Renderer(1, tmp_path / "log") as session:
        session.load(scene_of(""))
        monkeypatch.setattr(rendering, "PATIENCE_S", 1)
        session.process.send_signal(sent)
        with pytest.raises(rendering.RenderError, match=message):
            session.shoot(Camera.from_fov(32, 24, 60), looking_down(0, 0, 1), 0)
        assert session.process.poll() is not None


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_leaves_no_child_and_no_traceback(tmp_path, spec, sent):
    arguments = ["build", spec, "--scenes", "200", "--frames", "2", "--size", "64x48"]
    build = subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while not records(tmp_path) and build.poll() is None:
        time.sleep(0.2)
    children = psutil.Process(build.pid).children(recursive=True)
    build.send_signal(sent)
    errors = build.communicate(timeout=120)[1]
    assert build.returncode != 0 and "Traceback" not in errors
    assert children and not psutil.wait_procs(children, timeout=20)[1]
    assert 0 < len(records(tmp_path)) < 200


def test_memory_caps_the_workers_and_each_batch_gets_a_fresh_blender(tmp_path, spec, monkeypatch):
    started, start = [], rendering.Renderer.__init__
    monkeypatch.setattr(rendering.Renderer, "__init__", lambda self, *a: started.append(a[0]) or start(self, *a))
    monkeypatch.setattr(farm, "cores", lambda: 4)
    monkeypatch.setattr(farm, "WORKER_BYTES", psutil.virtual_memory().available / 2.5)
    monkeypatch.setattr(farm, "FRAMES_PER_PROCESS", 4)
    with Farm(tmp_path, 8, "cpu", 8, print) as lender:
        for shard in planning.plan(read_spec(spec), "reef", Row(), planning.Settings(**SMALL), None):
            lender.render(shard)
    assert lender.workers == 2 and started == [2, 2]  # threads each


def test_planning_and_export_work_without_bpy(tmp_path, spec):
    built = reefsynth.build(spec, workdir=tmp_path, **SMALL)
    code = """import sys; sys.modules["bpy"] = None; import reefsynth
print(reefsynth.export(reefsynth.build("reef.json", out="again", **{}), "yolo", "yolo").labels)"""
    output = subprocess.check_output([sys.executable, "-c", code.format(SMALL)], cwd=tmp_path, text=True)
    assert output == f"{built.manifest['labels_in_coco']}\n"


def test_memory_is_level_over_200_frames(tmp_path):
    with rendering.Renderer(2, tmp_path / "log") as session:
        session.load(scene_of("scatter(kind=clam, count=80, side=1)"))
        sizes = []
        for frame in range(200):
            session.shoot(Camera.from_fov(32, 24, 60), looking_down(frame / 400, 0, 1), frame, denoise=False)()
            sizes.append(psutil.Process(session.process.pid).memory_info().rss)
    assert max(sizes[150:]) < 1.1 * max(sizes[:50])


def test_the_deployed_flow_builds(tmp_path, spec):
    from reefsynth.flows.deployed import build_dataset

    (file := tmp_path / "settings.yaml").write_text("inputs: reef.json\nworkdir: .\nscenes: 9\nwaters: 2")
    root = build_dataset(settings_file=str(file), settings=SMALL)
    assert len(reefsynth.load(root)) == 16
    assert os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] == "false"
