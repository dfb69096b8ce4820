"""The real embedded model. The first run on a machine downloads it."""

import numpy as np
import psutil
import pytest

import reefsynth
from reefsynth.authoring.author import author
from reefsynth.authoring.embedded import server
from reefsynth.authoring.inputs import Entry
from reefsynth.world import build_scene

DESCRIPTIONS = {
    "move": "Drive the BlueROV from 1,1,0 to 12,20,0.",
    "ring": "Set out fifteen oysters on a circle of radius 2 around the origin, in green water with 9 ft visibility.",
    "clear": "Spread 500 oysters over a 20 m square about the origin, then remove everything in a square of side 8.",
    "orbit": "Let the robot fly a circular path of radius 5 around the origin.",
    "readme": "600 oysters and 8 rocks on a 3 m square of mud, in green water with 4 m visibility.",
    "fitted": "Circle a wreck in murky water with sonar and a stereo pair, in a 0.2 m/s current from the north.",
    "shark": "A hammerhead shark circling above thirty oysters.",
    "negative": "Six rocks on a ring of radius -2 m.",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("embedded")


@pytest.fixture(scope="module")
def results(work):
    found, listening = {}, set()
    entries = [Entry(name, text) for name, text in DESCRIPTIONS.items()]
    for result in author(entries, None, work / "scene_specs", print):
        found[result.entry.source] = result
        models = [child for child in psutil.Process().children() if "embedded.serve" in " ".join(child.cmdline())]
        listening |= {each.laddr.ip for each in models[0].net_connections()}
    assert listening == {"127.0.0.1"} and not models[0].is_running()
    return found


def test_routes_and_objects_come_out_as_said(results):
    move, ring, clear, orbit = (build_scene(results[name].spec, 0) for name in list(DESCRIPTIONS)[:4])
    assert move.trajectory.position[[0, -1], :2] == pytest.approx(np.array([(1, 1), (12, 20)]))
    assert np.hypot(*ring.objects["position"][:, :2].T) == pytest.approx([2] * 15)
    assert (ring.variant(0)[0].colour, ring.variant(0)[0].visibility_m) == ("green", pytest.approx(2.7432))
    reach = np.abs(clear.objects["position"][:, :2]).max(axis=1)
    assert 380 < len(reach) < 460 and 4 < reach.min() < 4.5 and 9.5 < reach.max() <= 10
    assert np.hypot(*orbit.trajectory.position[-400:, :2].T) == pytest.approx(5, abs=0.01)


def test_the_readmes_sentence_gives_its_objects_and_no_others(results):
    scene = build_scene(results["readme"].spec, 0)
    assert np.bincount(scene.objects["kind"]).tolist() == [600, 8]
    assert np.abs(scene.objects["position"][:, :2]).max() <= 1.5 and scene.seabed.material == "mud"


def test_a_description_fits_out_the_vehicle(results):
    scene = build_scene(results["fitted"].spec, 0)
    assert [*scene.vehicle.cameras, *scene.vehicle.sensors] == ["left", "right", "sonar"]
    assert scene.flight.sea.current == pytest.approx((0, -0.2, 0)) and scene.trajectory.altitude.max() < 3


def test_what_cannot_be_built_is_refused_with_the_reason(results):
    assert results["shark"].spec is None and "shark" in results["shark"].message
    assert results["negative"].spec is None and "-2 m" in results["negative"].message


def test_a_second_run_starts_no_model_and_builds(results, work, monkeypatch):
    monkeypatch.setattr(server, "serving", lambda *_: pytest.fail("the spec is cached"))
    dataset = reefsynth.build(describe=DESCRIPTIONS["ring"], workdir=work, scenes=2, frames=3, size="160x120")
    assert len(dataset.objects) == 30 and set(dataset.annotations.category) == {"oyster"}
