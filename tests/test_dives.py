"""Missions in the water: actions, faults, diagnosis, the map and the dataset."""

import json
import sys

import numpy as np
import pexpect
import pytest
import trimesh
from scipy.spatial import KDTree

import reefsynth
from helpers import BOTH, cli, scripted, write_spec
from reefsynth.dataset.verify import faults
from reefsynth.missions.execution import CANCEL, YES
from reefsynth.missions.recording import mapped
from reefsynth_library.objects import rotation_matrices
from reefsynth_library.poses import Pose

BED = "oyster_bed(count=150, side=2, centre=(0, 0)); set_water(depth=3)"
PILE = "put_object(kind=turbine, at=(0, 0), size=3.2); set_water(depth=3); set_seabed(terrain=flat)"


@pytest.fixture(scope="module")
def over_a_bed(tmp_path_factory):
    (work := tmp_path_factory.mktemp("bed")).joinpath("manuals").mkdir()
    notes = "# Tether\n\nCoil it loosely.\n\n# Lamps\n\nIf a lamp is out and draws no current, change its fuse.\n"
    (work / "manuals/care.md").write_text(notes)
    with reefsynth.Missions(scene=write_spec(work / "bed.json", BED), manuals=work / "manuals") as missions:
        yield missions


def events(execution, kind):
    return [each for each in execution.events if each["event"] == kind]


@pytest.mark.parametrize("kind", ["weak_thruster", "dead_thruster", "lamp_failure", "fogged_camera", "pressure_drift"])
def test_a_fault_is_named_within_ten_seconds_whatever_the_model_says_and_the_survey_goes_on(over_a_bed, kind):
    with scripted(["oyster_survey"], cite=["1"]), over_a_bed.plan("Survey.").flown(fault=f"{kind}@9") as flown:
        (found,), fault = events(flown, "diagnosis"), flown.dive.scene.fault
    assert (found["fault"], found["part"], found["lost"]) == (kind, fault.part, []) and 9 < found["t"] <= 19
    assert {"covered bed", "surfaced"} <= flown.plan.problem.state
    assert flown.plan.problem.settings == ({"speed": 0.2} if "thruster" in kind else {})
    assert ('care.md:5: "Lamps If a lamp is out' in found["manual"]) or kind != "lamp_failure"


def test_a_lost_dvl_cancels_the_action_and_a_new_plan_finishes_beside_a_healthy_twin(over_a_bed, tmp_path):
    with scripted(["oyster_survey"]):
        dataset = over_a_bed.plan("Survey.").run(
            fault="dvl_dropout@8", twin=True, workdir=tmp_path, rate=0.5, size="64x48"
        )
    log = [json.loads(line) for line in (dataset.root / "mission.jsonl").read_text().splitlines()]
    assert [(each["call"], each["status"]) for each in log if each["event"] == "action"] == [
        ("plan_coverage(bed)", "succeeded"),
        ("follow_path(bed)", "cancelled"),
        ("go_near_surface()", "succeeded"),
    ]
    assert "localisation" in next(each["lost"] for each in log if each["event"] == "diagnosis")
    faulty, healthy = (dataset.where(scene_id=f"{name}-0000", camera="left") for name in ("mission", "healthy"))
    frames, dvl = faulty.frames, faulty.sensor("dvl")
    assert list(frames.action.unique()) == ["launch", "follow_path", "cancelled", "go_near_surface"]
    assert (frames[["fault", "fault_part", "fault_onset"]] == ("dvl_dropout", "dvl", 8)).all(axis=None)
    assert frames.vehicle_z.iloc[-1] == pytest.approx(2.5, abs=0.1) and list(dvl.valid) == list(dvl.t < 8)
    assert healthy.frames.fault_onset.isna().all() and healthy.sensor("dvl").valid.all()
    assert healthy.frames.commanded_x.equals(frames.commanded_x) and healthy.objects.x.equals(faulty.objects.x)
    assert not list(faults(dataset))


def test_the_operator_cancels_a_running_action_and_refuses_a_call(over_a_bed):
    class Impatient(reefsynth.Operator):
        def progress(self, step, share):
            shares.append(share)
            if step.action.name == "follow_path" and share > 0.2:
                self.cancel.set()

        def decide(self, question):
            return CANCEL if "surface" in question else YES

    shares = []
    with scripted(["oyster_survey"]), over_a_bed.plan("Survey.").flown(Impatient()) as flown:
        track, end = flown.dive.scene.flight.track, flown.dive.t
    assert [each["status"] for each in events(flown, "action")] == ["succeeded", "cancelled", "cancelled"]
    assert shares[1:] == sorted(shares[1:]) and 0.2 < shares[-1] < 0.4 and not events(flown, "diagnosis")
    assert np.linalg.norm(track.motion(np.array([end])).velocity) < 0.05


def test_a_pile_is_mapped_from_readings_alone_and_its_anodes_are_tested(tmp_path):
    (vehicle := tmp_path / "v.yaml").write_text(
        "base: intervention\nsensors:\n  imu: {gyro_bias: 200}\ncameras:\n  right: remove"
    )
    with scripted(BOTH), reefsynth.Missions(vehicle, scene=write_spec(tmp_path / "a.json", PILE)) as missions:
        dataset = (mission := missions.plan("Both.")).run(workdir=tmp_path, frames=12, size="96x72")
    log = [json.loads(line) for line in (dataset.root / "mission.jsonl").read_text().splitlines()]
    results = [each["result"] for each in log if each.get("call", "").startswith("test_anode") and "result" in each]
    assert len(results) == 4 and all(-1.1 < float(result.removesuffix(" V")) < -0.7 for result in results)
    assert {"turbine", "anode"} <= set(dataset.where(in_coco=True).annotations.category)

    rng = np.random.default_rng(0)
    around, z = rng.uniform(0, 2 * np.pi, 3000), rng.uniform(0, 3, 3000)
    skin = np.c_[0.5 * np.cos(around), 0.5 * np.sin(around), z]
    assert np.mean(KDTree(trimesh.load(dataset.root / "map.ply").vertices).query(skin)[0] < 0.1) > 0.9

    launch = Pose(rotation_matrices((mission.launch[3], 0, 0)), mission.launch[:3])
    truth = KDTree(dataset.sensor("multibeam").dropna()[["true_x", "true_y", "true_z"]])
    closed, open_loop = (truth.query(mapped(dataset, launch, 0, {}, close_loops=on))[0] for on in (True, False))
    assert np.percentile(closed, 95) < np.percentile(open_loop, 95)


def test_the_embedded_model_evaluates_and_flies_a_mission_with_an_operator_at_a_terminal(tmp_path):
    paper = "An inspection of a structure to generate a 3D map and identify anodes which can then be tested"
    result = cli("mission", "evaluate", paper, "--vehicle", "inspection", "--json", cwd=tmp_path)
    assert json.loads(result.stdout) == {"verdict": "partially_possible", "missing": ["manipulator"]}

    options = ["--scene", str(write_spec(tmp_path / "a.json", BED)), "--frames", "1", "--size", "32x24", "--out", "out"]
    command = ["-m", "reefsynth", "mission", "run", "Take photos of the oyster bed.", *options]
    with pexpect.spawn(sys.executable, command, cwd=tmp_path, timeout=600, encoding="utf-8") as terminal:
        for prompt, answer in (
            ("plan_coverage(bed)?", "slow down to 0.05 m/s"),
            ("plan_coverage(bed)?", ""),
            ("follow_path(bed)?", ""),
        ):
            terminal.expect_exact(prompt)
            terminal.sendline(answer)
        terminal.expect(r"follow_path\(bed\): \d+%")
        terminal.sendintr()
        terminal.expect_exact("cancelled: by the operator")
        terminal.expect_exact("go_near_surface()?")
        terminal.sendline("y")
        terminal.expect(pexpect.EOF)
    log = (tmp_path / "out/mission.jsonl").read_text()
    assert terminal.exitstatus == 0 and log.count("succeeded") == 2 and "correction" not in log
