from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from helpers import scene_of
from reefsynth.rendering.frames import camera_for, camera_pose, photo_time
from reefsynth.world import build_scene
from reefsynth_library.errors import SceneError
from reefsynth_library.spec import read_spec

SHIPPED = sorted(
    path for path in (Path(__file__).parents[1] / "scene_specs").rglob("*.json") if "-" not in path.stem[-17:-16]
)


@given(
    st.lists(st.tuples(st.integers(-6, 6), st.integers(-6, 6), st.integers(0, 3)), min_size=2, max_size=5, unique=True)
)
def test_a_route_visits_its_waypoints_smoothly_and_clear_of_hills(waypoints):
    scene = scene_of("set_seabed(terrain=hilly);" + "".join(f"set_bot_position(at={point});" for point in waypoints))
    route = scene.trajectory
    assert route.position[[0, -1], :2] == pytest.approx(np.array(waypoints)[[0, -1], :2])
    assert KDTree(route.position[:, :2]).query(np.array(waypoints)[:, :2])[0].max() < 1e-9
    assert np.linalg.norm(np.diff(route.position, axis=0), axis=1).max() <= 0.1
    assert (route.position[:, 2] - scene.seabed.height(route.position[:, :2])).min() > 0.127  # half the vehicle
    steps = np.diff(route.t)
    velocity = np.diff(route.position[:, :2], axis=0) / steps[:, None]
    assert (np.linalg.norm(np.diff(velocity, axis=0), axis=1) / steps[1:]).max() < 1
    assert (np.abs(np.diff(route.attitude[:, 0])) / steps).max() < 70


def test_headings_distances_and_speed():
    route = scene_of(
        "travel(distance=10 ft, direction=north); travel(distance=8, heading=270); cruise(speed=0.5)"
    ).trajectory
    assert route.position[-1, :2] == pytest.approx((-8, 3.048))
    assert route.attitude[[0, -1], 0] == pytest.approx((90, 180))
    assert np.median(np.hypot(*np.diff(route.position[:, :2], axis=0).T) / np.diff(route.t)) == pytest.approx(0.5)


def test_an_attitude_holds_only_for_the_legs_after_it():
    route = scene_of("travel(to=(4, 0)); set_yaw(angle=90); travel(to=(8, 0))").trajectory
    assert route.attitude[[0, -1], 0] == pytest.approx((0, 90))


def test_an_orbit_turns_as_told_and_faces_its_subject():
    route = scene_of("put_object(kind=coral, at=(3, 1)); orbit(radius=2, turning=clockwise, altitude=1)").trajectory
    offset = route.position[:, :2] - (3, 1)
    bearing = np.degrees(np.unwrap(np.arctan2(offset[:, 1], offset[:, 0])))
    assert np.hypot(*offset.T) == pytest.approx(2, abs=0.01)
    assert bearing[-1] - bearing[0] == pytest.approx(-360)
    assert (route.attitude[:, 0] - bearing) % 360 == pytest.approx(180, abs=2)


def test_a_lawnmower_leaves_no_gap():
    route = scene_of("lawnmower(x_min=0, x_max=9, y_min=0, y_max=5, spacing=1, altitude=1)").trajectory
    spots = np.random.default_rng(0).uniform(0, (9, 5), (500, 2))
    assert KDTree(route.position[:, :2]).query(spots)[0].max() <= 0.51


@pytest.mark.parametrize(
    "calls",
    [
        "oyster_bed(count=500, side=5, centre=(40, -30))",
        "ring(kind=oyster, count=10, radius=3)",
        "put_object(kind=oyster, at=(5, 5))",
        "put_object(kind=shipwreck, at=(20, 0))",
        "scatter(kind=coral, count=5)",
        "oyster_bed(count=300); set_water(depth=2 ft)",
    ],
)
def test_the_default_route_looks_at_the_objects(calls):
    scene = scene_of(calls)
    poses = [camera_pose(scene, photo_time(scene, frame, 30)) for frame in range(30)]
    seen = [camera_for(scene).may_see(pose.into(scene.objects["position"]), 0, 12).any() for pose in poses]
    assert np.mean(seen) > 0.5


def test_default_routes_do_not_forget_oysters_that_lie_apart():
    beside = scene_of("oyster_bed(count=500); put_bot_switch(at=(8, 0))").trajectory
    assert np.abs(beside.position[:, :2]).max() < 2.5
    both = scene_of("oyster_bed(side=2, centre=(0, 0)); oyster_bed(side=2, centre=(20, 0)); lawnmower()").trajectory
    assert np.ptp(both.position[:, 0]) > 21


def test_a_late_hold_corrects_the_last_leg_and_the_vehicle_passes_under_a_floating_thing():
    route = scene_of("put_bot_switch(at=(2, 0, 3)); travel(to=(5, 0), altitude=2); cruise(altitude=1)").trajectory
    assert route.altitude == pytest.approx(1)


def test_a_route_through_the_wreck_or_out_of_the_water_names_the_cause():
    wreck = "put_object(kind=shipwreck, at=(6, 0), yaw=0);"
    with pytest.raises(SceneError, match=r"call 2 \(travel\) runs into an object"):
        scene_of(wreck + "travel(to=(12, 0), altitude=0.5)")
    assert scene_of(wreck + "travel(to=(12, 0))").trajectory.altitude.max() > 2.5  # left open, so it climbs
    with pytest.raises(SceneError, match=r"call 2 \(travel\) reaches .* above water 2 m deep"):
        scene_of("set_water(depth=2); travel(to=(3, 0), altitude=4)")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_specs_pass_their_checks_for_twenty_seeds(path):
    spec = read_spec(path)
    assert all(len(build_scene(spec, spec.layout_seed(0, n), rough=True).objects) for n in range(20))
