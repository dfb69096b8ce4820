"""Each sensor against an oracle: integration, Allan variance, Embree and Blender."""

import json

import cv2
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

import reefsynth
from helpers import looking_down, pose_of, scene_of
from reefsynth.assets import dressing
from reefsynth.assets.catalogue import prototype
from reefsynth.dataset.verify import faults
from reefsynth.imaging.camera import Camera
from reefsynth.sensors import recording
from reefsynth.sensors.recording import Sensors
from reefsynth.sensors.solids import Solids
from reefsynth.sensors.sonar import ping
from reefsynth.world import build_scene
from reefsynth_library.spec import read_spec

TURNING = (
    "set_seabed(terrain=hilly); travel(to=(1.5, 0, 1)); set_roll(angle=25); travel(to=(1, 2, 2)); orbit(radius=1);"
)


def recorded(scene, table):
    parts = [part for name, part in Sensors(scene).through_the_dive() if name == f"sensors/{table}"]
    return pa.concat_tables(parts).to_pandas()


def xyz(table, prefix):
    return table[[prefix + axis for axis in "xyz"]].to_numpy()


@pytest.mark.parametrize("motion", ["current=0.3, swell=0.4", "motion=exact"])
def test_a_noiseless_imu_integrates_to_the_true_pose_within_a_centimetre_in_ten_seconds(motion):
    whole = recorded(scene_of(f"{TURNING} set_motion({motion}); set_sensors(imu=true, noiseless=true)"), "imu")
    for start in range(0, len(whole) - 1000, 500):
        imu = whole[start : start + 1001]
        (rotation, position), gyro, turns = pose_of(imu.iloc[0], "true"), xyz(imu, "gyro_"), []
        for step in Rotation.from_rotvec((gyro[1:] + gyro[:-1]) / 2 * 0.01).as_matrix():
            turns.append(rotation)
            rotation = rotation @ step
        acceleration = np.einsum("nij,nj->ni", [*turns, rotation], xyz(imu, "accel_")) - (0, 0, 9.80665)
        velocity = xyz(imu, "true_v")[0] + cumulative_trapezoid(acceleration, imu.t, axis=0, initial=0)
        track = position + cumulative_trapezoid(velocity, imu.t, axis=0, initial=0)
        assert np.linalg.norm(track - xyz(imu, "true_"), axis=1).max() < 0.01


def allan_deviation(readings, rate, tau):
    sums, span = np.cumsum(readings, axis=0) / rate, round(tau * rate)
    return np.sqrt(np.mean((sums[2 * span :] - 2 * sums[span:-span] + sums[: -2 * span]) ** 2) / 2) / tau


@pytest.mark.parametrize(
    ("grade", "figures"), [("low", (0.75, 10, 0.05, 2e-4)), ("high", (0.002, 0.1, 2.5e-5, 3.6e-6))]
)
def test_the_allan_deviation_gives_back_the_grades_noise_and_bias(grade, figures):
    calls = f"""set_seabed(terrain=flat); travel(distance=400, speed=0.01); set_motion(motion=exact);
        set_sensors(grade={grade}, imu_rate=10)"""
    imu = recorded(scene_of(calls), "imu")
    gyro = np.radians(figures[0]) / 60, np.radians(figures[1]) / 3600
    for kind, (white, bias) in {"gyro_": gyro, "accel_": (figures[2] / 60, figures[3])}.items():
        for tau in (0.1, 1, 30, 189):  # the last is where a bias with a memory of 100 s peaks
            x = tau / 100
            drift = 2 * bias**2 / x * (1 - (3 - 4 * np.exp(-x) + np.exp(-2 * x)) / (2 * x))
            assert allan_deviation(xyz(imu, kind), 10, tau) == pytest.approx(np.sqrt(white**2 / tau + drift), rel=0.1)


def test_a_bias_runs_on_from_one_stretch_to_the_next(monkeypatch):
    monkeypatch.setattr(recording, "ROWS_AT_ONCE", 100)
    bias = xyz(recorded(scene_of("travel(distance=5); set_sensors(grade=low)"), "imu"), "bias_accel_")
    assert np.abs(np.diff(bias, axis=0)).max() < 0.1 * 2e-4


def test_pressure_is_the_weight_of_the_water_above_and_every_water_is_that_deep(dive):
    gauge, poses = dive.sensor("pressure"), dive.sensor("poses")
    (depth,) = dive.frames.water_depth.unique()
    assert gauge.true_depth.to_numpy() == pytest.approx(depth - poses.true_z[::5].to_numpy() - 0.06, abs=0.01)
    waves = (gauge.true_pressure - 101_325) / 1029 / 9.80665 - gauge.true_depth
    assert 0.02 < waves.abs().max() < 0.15
    assert (gauge.pressure - gauge.true_pressure).std() == pytest.approx(20, rel=0.25)


def test_the_dvl_reads_the_rate_of_change_of_its_true_position(dive):
    dvl, poses = dive.sensor("dvl"), dive.sensor("poses")
    mount = pose_of(dive.sensor("mounts").set_index("sensor").loc["dvl"], "mount")[1]
    turn = Rotation.from_quat(np.c_[xyz(poses, "true_q"), poses.true_qw])
    own = turn.apply(np.gradient(xyz(poses, "true_") + turn.apply(mount), 0.02, axis=0, edge_order=2), inverse=True)
    assert dvl.valid.all() and xyz(dvl, "true_v") == pytest.approx(own[::5], abs=0.002)
    assert 0.002 < (xyz(dvl, "v") - own[::5]).std() < 0.01


def test_a_dvl_that_is_turned_away_from_the_bottom_loses_its_lock():
    dvl = recorded(scene_of("travel(distance=1, altitude=1); set_roll(angle=150); set_sensors(dvl=true)"), "dvl")
    assert (
        not dvl.valid.any() and dvl[["vx", "altitude", "range_1"]].isna().all(axis=None) and dvl.true_vx.notna().all()
    )


def embree(scene, vehicle):
    """Casts rays at every triangle, written out in the world."""
    things = [scene.objects, dressing.growth(scene.objects, scene.seabed), dressing.litter(scene.seabed, vehicle)]
    things, world = np.concatenate(things), EmbreeScene(robust=True)
    x, y = np.mgrid[-90:91, -90:91] / 10
    nodes = np.dstack([x, y, scene.seabed.height(np.dstack([x, y]))])
    a, b, c, d = nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]
    TriangleMesh(world, np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3).astype(np.float32))
    meshes = {form: prototype(form) for form in set(things["form"].tolist())}
    for thing in things:
        mesh, turn = meshes[thing["form"]], Rotation.from_euler("ZYX", thing["attitude"] * (1, -1, 1), degrees=True)
        TriangleMesh(
            world, (turn.apply(mesh.vertices * thing["scale"]) + thing["position"]).astype(np.float32), mesh.triangles
        )

    def cast(origin, ways):
        hits = world.run(np.float32(origin + 0 * ways), np.float32(ways), output=1)
        return np.where(hits["geomID"] < 0, np.inf, hits["tfar"]), np.r_[0, things["id"]][hits["geomID"]]

    return cast


@pytest.fixture(scope="module")
def moment(dive):
    """A frame's row, and a ray caster for it."""
    spec, frame = read_spec(dive.root / "specs/dive.json"), dive.frames.query("frame == 1").iloc[0]
    return frame, embree(build_scene(spec, spec.layout_seed(0, 0)), pose_of(frame, "vehicle")[1])


def test_dvl_altimeter_and_multibeam_ranges_are_embrees(dive, moment):
    (frame, cast), mounts = moment, dive.sensor("mounts").set_index("sensor")
    rotation, position = pose_of(frame, "vehicle")
    dvl, altimeter, multibeam = (
        dive.sensor(name).query("t == @frame.t", local_dict={"frame": frame})
        for name in ("dvl", "altimeter", "multibeam")
    )
    janus = Rotation.from_euler("ZY", [(yaw, -22.5) for yaw in (45, 135, 225, 315)], degrees=True)
    across = Rotation.from_euler("X", multibeam[["angle"]].to_numpy(), degrees=True)
    for name, turn, read, true in (
        ("dvl", janus, *(dvl[[f"{prefix}range_{beam}" for beam in "1234"]] for prefix in ("", "true_"))),
        ("altimeter", Rotation.identity(1), altimeter["range"], altimeter.true_range),
        ("multibeam", across, multibeam["range"], multibeam.true_range),
    ):
        origin, ways = position + rotation @ pose_of(mounts.loc[name], "mount")[1], turn.apply((0, 0, -1)) @ rotation.T
        ranges, struck = cast(origin, ways)
        assert np.ravel(true) == pytest.approx(ranges, abs=1e-4) and np.ravel(read) == pytest.approx(ranges, abs=0.02)
    assert list(multibeam.object_id) == list(struck)
    assert xyz(multibeam, "true_") == pytest.approx(origin + ways * ranges[:, None], abs=1e-4)


def test_sonar_echoes_shadows_and_labels_are_where_embree_puts_them(dive, moment):
    frame, cast = moment
    row = dive.sensor("sonar").query("frame == 1").iloc[0]
    echoes, speckled, mask = (cv2.imread(str(dive.root / row[name]), -1) for name in ("true_image", "image", "mask"))
    bearing, rise = np.meshgrid(65 - 130 * (np.arange(256) + 0.5) / 256, (np.arange(800) - 399.5) / 40, indexing="ij")
    ways = Rotation.from_euler("ZY", np.c_[bearing.ravel(), rise.ravel()], degrees=True).apply((1, 0, 0))
    rotation, position = pose_of(row, "true")
    ranges, struck = (each.reshape(256, -1) for each in cast(position, ways @ rotation.T))
    bins = ranges / row.max_range * row.bins
    assert row.t == frame.t and echoes.shape == (512, 256)
    assert row.true_range == pytest.approx(ranges[:, 2::5].min(axis=1), abs=1e-3)  # the same 160 rays
    assert np.abs((echoes > 0).argmax(axis=0) - np.floor(bins[:, 2::5].min(axis=1))).max() <= 1

    hit, lit = bins < row.bins, np.zeros(echoes.shape, np.uint8)
    cells = bins[hit].astype(int), np.nonzero(hit)[0]
    lit[cells] = 1
    near = cv2.dilate(lit, np.ones((3, 1))) > 0
    heard = cv2.dilate(echoes, np.ones((3, 1)))[cells] > 0
    assert near[echoes > 0].mean() > 0.999 and heard[np.nonzero(hit)[1] % 5 == 2].mean() > 0.9999
    assert heard.mean() > 0.98  # the rest are slivers between its rays
    shadow = ~near & (np.arange(512)[:, None] > bins.min(axis=1))
    assert shadow.sum() > 5000 and np.median(speckled[shadow]) < np.median(speckled[echoes > 0]) / 3
    assert 8 < (speckled.astype(float) - echoes)[echoes > 60].std() < 30

    labels = dive.sensor("sonar_labels").query("frame == 1")
    ids, truth = np.r_[0, labels.object_id][mask], set(zip(*cells, struck[hit], strict=True))
    found = [any((r + d, c, ids[r, c]) in truth for d in (-1, 0, 1)) for r, c in np.argwhere(ids)]
    assert len(labels) > 100 and np.mean(found) > 0.995
    assert list(labels.area) == list(np.bincount(mask.ravel())[1:])


def test_sound_meets_what_blender_draws(renderer):
    scene = scene_of(
        """put_object(kind=shipwreck, yaw=30); scatter(kind=grass, count=60, side=6); oyster_bed(count=3000, side=6);
        set_seabed(terrain=hilly, material=gravel, fouling=1)"""
    )
    camera, pose = Camera.from_fov(200, 150, 100), looking_down(1.3, 2.5, 2.5)
    renderer.load(scene)
    seen = renderer.shoot(camera, pose, 0)()
    ways = (camera.rays / camera.ray_lengths[..., None]).reshape(1, -1, 3) @ pose.rotation.T
    heard = Solids(scene).cast(
        pose.position[None], ways, 16, (pose @ scene.vehicle.eye.mount.inverse).position[None, :2]
    )
    assert len(np.unique(seen.ids)) > 300 and np.mean(heard.object_id == seen.ids.ravel()) > 0.998
    assert np.mean(np.abs(heard.range_m - seen.range_m.ravel()) < 0.001) > 0.99


def test_sonar_does_not_fade_with_turbidity():
    scenes = [
        scene_of(
            f"""oyster_bed(count=99, centre=(3, 0)); travel(distance=1, altitude=1); set_water(visibility={m});
            set_sensors(sonar=true)"""
        )
        for m in (0.2, 30)
    ]
    murky, clear = (
        ping(s.vehicle.sensors["sonar"], s, Solids(s), s.flight.track.at(0), np.random.default_rng(0)) for s in scenes
    )
    assert murky.ids.any() and np.array_equal(murky.image, clear.image)


def test_every_table_is_on_one_clock_and_is_checked_and_read_from_outside(dive, bed):
    assert set(dive.sensors) == {path.stem for path in (dive.root / "sensors").iterdir()}
    for name, mount in dive.sensor("mounts").set_index("sensor").iterrows():
        times = pd.read_parquet(dive.root / f"sensors/{name}.parquet").t.unique()
        assert set(dive.frames.t) <= set(times) and np.diff(times) == pytest.approx(
            1 / json.loads(mount.settings).get("rate", 0.4)
        )
    assert not list(faults(dive)) and not (bed.root / "sensors").exists()
    with pytest.raises(reefsynth.ReefsynthError, match="build it with --sensors"):
        bed.sensor("imu")
