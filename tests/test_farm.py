"""A build through the deployment, on a real server and workers, while they are killed."""

import json
import subprocess

import psutil

import reefsynth
from helpers import COMMAND, assert_same_labels, write_spec
from prefect_farm import Cluster, kill_tree, wait_until

OPTIONS = {"scenes": 4, "frames": 48, "size": "160x120", "quality": "draft"}


def rendering(worker):
    return any("blender.worker" in " ".join(each.cmdline()) for each in psutil.Process(worker.pid).children(True))


def test_a_killed_worker_and_a_restarted_server_change_nothing(tmp_path):
    spec = write_spec(tmp_path / "reef.json", "oyster_bed(count=300, side=2)")
    renders = tmp_path / "renders"
    with Cluster(tmp_path) as cluster:
        server = cluster.server()
        cluster.worker("reefsynth")
        doomed = cluster.worker("reefsynth-render")
        cluster.deploy()
        settings = json.dumps(OPTIONS | {"farm": True, "batch_frames": 96, "lost_after": 25})
        cluster.start(
            "deployment", "run", "build-dataset/build", "-p", 'inputs=["reef.json"]', "-p", f"settings={settings}"
        )

        def under_way():
            assert not [
                run["state"] for run in cluster.listed("flow_runs") if run["state_type"] in ("FAILED", "CRASHED")
            ]
            return list(renders.glob("*/record.json"))

        wait_until(under_way)
        cluster.worker("reefsynth-render")
        wait_until(lambda: any(not (each.parent / "record.json").exists() for each in renders.glob("*/images")))
        assert rendering(doomed)
        kill_tree(doomed)
        finished = {path: path.stat().st_mtime_ns for path in renders.glob("*/record.json")}
        assert 0 < len(finished) < 4
        kill_tree(server)
        cluster.server()

        def build_ended():
            [run] = [run for run in cluster.listed("flow_runs") if "settings" in run["parameters"]]
            return run["state_type"] in ("COMPLETED", "FAILED", "CRASHED") and run["state"]

        assert wait_until(build_ended, 600)["type"] == "COMPLETED"
        assert any(run["state_type"] == "CRASHED" for run in cluster.listed("flow_runs"))
        artifacts = cluster.listed("artifacts")
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert any(each["type"] == "image" and each["data"].startswith("data:image/jpeg") for each in artifacts)
    assert any(each["type"] == "progress" and each["data"] == 100 for each in artifacts)
    assert_same_labels(
        reefsynth.load(tmp_path / "datasets/reef"), reefsynth.build(spec, workdir=tmp_path / "alone", **OPTIONS)
    )


def test_a_killed_builds_batches_are_adopted_by_the_next_and_nightly_adds_scenes(tmp_path):
    write_spec(tmp_path / "reef.json", "oyster_bed(count=50, side=1)")
    settings = {"frames": 2, "size": "64x48", "quality": "draft", "farm": True}
    command = [*COMMAND, "build", "reef.json", "--scenes=2", "--frames=2", "--size=64x48", "--quality=draft", "--farm"]
    with Cluster(tmp_path) as cluster:
        cluster.server()
        cluster.worker("reefsynth")
        kill_tree(cluster.worker("reefsynth-render"))
        cluster.deploy()

        def batches():
            return [run["parameters"]["shards"] for run in cluster.listed("flow_runs") if "plan" in run["parameters"]]

        cluster.callback(kill_tree, first := subprocess.Popen(command, cwd=tmp_path, env=cluster.environment))
        wait_until(batches)
        kill_tree(first)
        cluster.callback(kill_tree, second := subprocess.Popen(command, cwd=tmp_path, env=cluster.environment))
        cluster.worker("reefsynth-render")
        assert second.wait(300) == 0 and len(batches()) == 1

        parameters = json.dumps({"inputs": ["reef.json"], "settings": settings | {"add_scenes": 1}})
        assert not cluster.start("deployment", "run", "build-dataset/nightly", "--watch", "--params", parameters).wait()
        assert sorted(map(len, batches())) == [1, 2]
    assert reefsynth.load(tmp_path / "datasets/reef").frames.scene_id.nunique() == 3
