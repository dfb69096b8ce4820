"""The dynamics, the controller and the water that they work against."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from helpers import pose_of, scene_of
from reefsynth.vehicle_file import read_vehicle, shipped
from reefsynth_library import dynamics
from reefsynth_library.errors import SceneError
from reefsynth_library.faults import Fault
from reefsynth_library.flight import top_speed_m_s
from reefsynth_library.objects import attitudes
from reefsynth_library.poses import Track
from reefsynth_library.sea import Sea


def flown(scene):
    return scene.flight.track.at(scene.trajectory.t)


def stray(scene):
    return flown(scene).position - scene.trajectory.position


@pytest.mark.parametrize(("newtons", "top_speed"), [(50, 0.95), (30.4, 0.73)])
def test_flat_out_it_reaches_the_speed_at_which_drag_meets_thrust(tmp_path, newtons, top_speed):
    thrusters = "".join(f"  {name}: {{ahead: {newtons}}}\n" for name in shipped("heavy").thrusters)
    (path := tmp_path / "v.yaml").write_text(f"base: heavy\nthrusters:\n{thrusters}")
    t = np.arange(41.0)
    runaway = Track(t, np.outer(t, (1.2, 0, 0, 0, 0, 0, 0)) + np.array([0, 0, 5, 1, 0, 0, 0]))
    motion = dynamics.simulate(read_vehicle(path), runaway, 0 * t, Sea(10), Fault())[0].motion(np.array([30.0]))
    assert motion.velocity[0] == pytest.approx((top_speed, 0, 0), abs=0.006)
    assert top_speed_m_s(read_vehicle(path)) == pytest.approx(top_speed, abs=0.006)


@given(st.integers(0, 10**6))
def test_under_fixed_thrust_it_moves_as_fossens_matrices_say(seed):
    vehicle, rng = shipped("heavy"), np.random.default_rng(seed)
    body, thrust, water = vehicle.body, rng.uniform(-8, 8, 8), rng.uniform(-0.3, 0.3, 3)
    mass = np.diag([13.5, 13.5, 13.5, 0.26, 0.23, 0.37]) + np.diag(body.added_mass)
    push = np.zeros(6)
    for newtons, thruster in zip(thrust, vehicle.thrusters.values(), strict=True):
        force = newtons * np.array(thruster.direction) / np.linalg.norm(thruster.direction)
        push += np.r_[force, np.cross(thruster.at, force)]

    def change(_, state):
        rotation, speeds = state[3:12].reshape(3, 3), state[12:]
        linear, angular = (np.cross(np.eye(3), part) for part in (mass @ speeds).reshape(2, 3))
        coriolis = -np.block([[np.zeros((3, 3)), linear], [linear, angular]])
        drag = (body.linear_damping + body.quadratic_damping * np.abs(speeds)) * speeds
        weight, buoyancy = np.outer((13.5 * 9.80665, 1029 * 9.80665 * 0.0134), rotation[2])
        restoring = np.r_[buoyancy - weight, np.cross((0, 0, 0.01), buoyancy)]
        turning = rotation @ np.cross(np.eye(3), speeds[3:])
        gain = np.linalg.solve(mass, push + restoring - coriolis @ speeds - drag)
        return np.r_[rotation @ speeds[:3] + water, turning.ravel(), gain]

    turn, speeds = Rotation.random(rng=rng), rng.uniform(-0.3, 0.3, 6)
    oracle = solve_ivp(change, (0, 1), np.r_[0, 0, 0, turn.as_matrix().ravel(), speeds], rtol=1e-8).y[:, -1]
    state, model = np.r_[0, 0, 0, turn.as_quat(scalar_first=True), speeds], dynamics.model_of(vehicle)
    for _ in range(round(1 / dynamics.STEP_S)):
        dynamics.advance(model, state, thrust, tuple(water), -1e3, np.empty(6))
    assert state[:3] == pytest.approx(oracle[:3], abs=0.005)
    assert Rotation.from_quat(state[3:7], scalar_first=True).as_matrix().ravel() == pytest.approx(
        oracle[3:12], abs=0.02
    )


def test_it_holds_its_altitude_over_hills_and_is_not_quite_on_its_route():
    scene = scene_of("set_seabed(terrain=hilly); lawnmower(side=8, spacing=2, altitude=0.6)")
    position = flown(scene).position
    assert np.ptp(position[:, 2]) > 0.5
    assert position[:, 2] - scene.seabed.height(position[:, :2]) == pytest.approx(0.6, abs=0.04)
    assert 0.002 < np.abs(stray(scene)).max() < 0.1


def test_a_current_sets_it_off_downstream_until_the_controller_leans_into_it():
    for said in ("current_to=north", "current_from=south"):
        north = stray(scene_of(f"travel(distance=9, direction=east); set_motion(current=0.4, {said}, swell=0)"))[:, 1]
        assert north.max() > 0.1 and north.min() > -0.05 and abs(north[-1]) < 0.01


def test_a_swell_rocks_it_at_its_own_period():
    scene = scene_of("travel(distance=2, speed=0.02); set_water(depth=4); set_motion(swell=0.5, period=5, current=0)")
    t = np.arange(10, 90, 0.1)
    off = scene.flight.track.at(t).position - scene.trajectory.track.at(t).position
    assert 1 / np.fft.rfftfreq(len(t), 0.1)[np.abs(np.fft.rfft(off, axis=0)).sum(axis=1).argmax()] == pytest.approx(5)


@given(st.floats(0.5, 300), st.floats(2, 30))
def test_the_swell_is_incompressible_and_lifts_the_surface_as_fast_as_it_rises(depth, period):
    sea, h = Sea(depth, swell_m=0.2, period_s=period, swell_yaw_deg=30, phase_rad=1), 1e-4
    t, middle, top = np.array([0.7]), np.array([[1, 2, depth * 0.9]]), np.array([[1, 2, depth]])
    assert sum(
        (sea.velocity(t, middle + d) - sea.velocity(t, middle - d))[0] @ d for d in h * np.eye(3)
    ) / h**2 == pytest.approx(0, abs=1e-5)
    assert sea.velocity(t, top)[0, 2] == pytest.approx(
        (sea.head_m(t + h, top) - sea.head_m(t - h, top))[0] / 2 / h, abs=1e-5
    )
    assert 9.80665 * sea.wavenumber * np.tanh(sea.wavenumber * depth) == pytest.approx((2 * np.pi / period) ** 2)
    assert sea.velocity(t, top * (1, 1, 0))[0, 2] == 0


@given(st.integers(-180, 180), st.integers(-90, 90), st.integers(-180, 180))
def test_the_heavy_holds_any_attitude(yaw, pitch, roll):
    scene = scene_of(
        f"travel(distance=3, altitude=1); set_yaw(angle={yaw}); set_pitch(angle={pitch}); set_roll(angle={roll})"
    )
    wanted = Rotation.from_euler("ZYX", (yaw, -pitch, roll), degrees=True)
    assert not scene.flight.exact
    assert np.degrees((Rotation.from_matrix(flown(scene).rotation) * wanted.inv()).magnitude()).max() < 2


def test_the_standard_frame_rolls_but_refuses_to_pitch_unless_its_motion_is_exact():
    standard = "travel(distance=4); set_vehicle(frame=bluerov2);"
    assert np.median(attitudes(flown(scene_of(standard + "set_roll(angle=20)")).rotation)[:, 2]) == pytest.approx(
        20, abs=1
    )
    with pytest.raises(SceneError, match="no thrusters to hold a pitch of -2 degrees"):
        scene_of(standard + "set_pitch(angle=-2)")
    exact = scene_of(standard + "set_pitch(angle=-20); set_motion(motion=exact)")
    assert attitudes(flown(exact).rotation)[:, 1] == pytest.approx(-20) and np.abs(stray(exact)).max() < 1e-9


def test_what_the_thrusters_cannot_do_is_refused_if_dynamics_were_asked_for_and_else_flown_exactly_and_noted():
    scene = scene_of("travel(distance=20, speed=1.5)")
    assert scene.flight.exact and "top speed is 0.95" in scene.flight.note
    assert scene_of("travel(distance=500, speed=0.01)").flight.note.endswith("at most 12 h are simulated")
    for said, cause in (
        ("cruise(speed=1.5); set_motion(motion=dynamic)", "off its route"),
        ("set_motion(current=1.2, current_to=north)", "off its route"),
        (
            "set_vehicle(frame=bluerov2); set_yaw(angle=0); travel(distance=9); set_roll(angle=90); travel(distance=4)",
            "misses",
        ),
        ("set_motion(current=0.1, motion=exact)", "feels no current"),
        ("set_water(depth=2); set_motion(swell=2)", "breaks"),
    ):
        with pytest.raises(SceneError, match=cause):
            scene_of(f"travel(distance=20); {said}")


def test_a_parked_vehicle_hovers_if_anything_depends_on_time():
    parked = "set_bot_position(at=(0, 0, 1)); set_yaw(angle=0);"
    assert [scene_of(parked + more).trajectory.t[-1] for more in ("", "set_sensors(imu=true)")] == [0, 30]
    with pytest.raises(SceneError, match="off its route"):
        scene_of(parked + "set_motion(current=2)")


def test_a_swell_cannot_press_it_into_the_seabed():
    scene = scene_of("set_seabed(terrain=hilly); travel(distance=12, altitude=0); set_motion(swell=0.6, period=3)")
    position = flown(scene).position
    assert (position[:, 2] - scene.seabed.height(position[:, :2])).min() > 0.11


def test_the_index_has_the_true_pose_and_the_commanded_one(dive):
    route = dive.routes
    assert 0.03 < np.hypot(route.true_x - route.x, route.true_y - route.y).max() < 0.4
    for _, frame in dive.frames.iterrows():
        for prefix, of_route in (("vehicle", "true_"), ("commanded", "")):
            expected = [np.interp(frame.t, route.t, route[of_route + axis]) for axis in "xyz"]
            assert pose_of(frame, prefix)[1] == pytest.approx(expected, abs=0.005)
    assert (dive.frames[["current", "swell", "exact"]] == (0.2, 0.3, False)).all(axis=None)
