"""What is mended or reported before anything is rendered."""

import collections
import re

import numpy as np
import pytest

import reefsynth
from helpers import scene_of, spec_of, write_spec
from reefsynth.readback import in_words
from reefsynth.rendering.frames import camera_for, camera_pose
from reefsynth.reporting import Reporter


def words(calls):
    return "\n".join(in_words(spec_of(calls), scene_of(calls)))


@pytest.mark.parametrize("route", ["", "; orbit(centre=get_position(name=shipwreck))"])
def test_an_open_circle_closes_in_until_the_wreck_shows_through_the_murk(renderer, route):
    scene = scene_of(f"put_object(kind=shipwreck); set_water(visibility=2){route}")
    renderer.load(scene)
    for t in np.linspace(0, scene.trajectory.t[-1], 6):
        seen = renderer.shoot(camera_for(scene, (64, 48)), camera_pose(scene, t), 0)()
        assert np.mean((seen.ids == 1) & (seen.range_m < 2)) > 0.03


def test_a_stated_circle_is_kept_and_reported():
    calls = "put_object(kind=shipwreck); set_water(visibility=2); orbit(radius=12)"
    assert np.hypot(*scene_of(calls).trajectory.position[:, :2].T) == pytest.approx(12, abs=0.01)
    assert "no nearer to its subject than" in words(calls)


def test_objects_with_no_place_go_under_a_distant_route_and_placed_ones_stay():
    route = "set_bot_position(at=(40, 40)); travel(to=(50, 40))"
    assert scene_of(f"oyster_bed(count=99); {route}").objects["position"][:, :2].mean(0) == pytest.approx(
        (45, 40), abs=1
    )
    assert "no nearer" not in words(f"oyster_bed(count=99); {route}")
    assert np.abs(scene_of(f"oyster_bed(count=99, centre=origin); {route}").objects["position"]).max() < 2
    assert "no nearer" in words(f"oyster_bed(count=99, centre=origin); {route}")


def test_the_read_back_lists_as_defaulted_only_what_was_not_said():
    calls = "oyster_bed(count=9); set_water(colour=brown); cruise(altitude=1); set_camera(looking=down)"
    defaulted = re.search("defaulted: (.*)", words(calls))[1]
    assert all(word in defaulted for word in ("the route", "visibility", "lamps", "speed"))
    assert not any(word in defaulted for word in ("brown", "altitude", "tilt"))


def test_a_build_that_cannot_fit_is_refused_before_rendering(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: collections.namedtuple("Usage", "free")(1e7))
    with pytest.raises(reefsynth.ReefsynthError, match=r"needs about .* GB"):
        reefsynth.build(write_spec(tmp_path / "a.json", "oyster_bed()"), workdir=tmp_path, frames=500)
    assert not (tmp_path / "renders").exists()


def test_the_disk_estimate_is_within_a_factor_of_two(tmp_path):
    said, reporter = [], Reporter()
    reporter.say = said.append
    spec = write_spec(tmp_path / "a.json", "oyster_bed(density=100, side=3)")
    reefsynth.build(spec, workdir=tmp_path, scenes=1, frames=12, reporter=reporter)
    used = sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file())
    assert 0.5 < float(re.search(r"(\d+) MB of disk", "".join(said))[1]) * 1e6 / used < 2
