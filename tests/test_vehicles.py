"""Vehicle files, and the cameras and lamps that they mount."""

import shutil

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import reefsynth
from helpers import assert_same_labels, cli, pose_of, scene_of, write_spec
from reefsynth.building import Job
from reefsynth.imaging.camera import Camera
from reefsynth.imaging.rig import rig_of
from reefsynth.rendering.frames import camera_pose
from reefsynth.rendering.plans import load_plan, save_plan
from reefsynth.request import read_request
from reefsynth.vehicle_file import SHIPPED, read_vehicle, shipped
from reefsynth_library.errors import ReefsynthError, SceneError

OWN = """name: Survey sled
base: heavy
frame_rate: 2 Hz
cameras:
  main: remove
  nadir: {at: [0, 0, -10 cm], tilt: -90, width: 96, height: 64, fx: 80, fy: 81, cx: 47, cy: 30,
    distortion: [-0.1, 0, 0, 0, 0]}
  Side: {at: [0, 0.2, 0], yaw: 90, tilt: -30, width: 64, height: 48, fov: 100}
sensors:
  imu:
  aft_imu: {at: [-0.2, 0, 0], roll: 180, rate: 50, gyro_noise: 1.5}
"""


def vehicle_file(folder, text):
    (path := folder / "vehicle.yaml").write_text(text, encoding="utf-8")
    return path


def test_a_copy_of_a_shipped_file_is_that_vehicle_and_the_two_frames_differ_in_their_lift(tmp_path):
    assert read_vehicle(vehicle_file(tmp_path, (SHIPPED / "heavy.yaml").read_text())) == shipped("heavy")
    assert [np.linalg.matrix_rank(shipped(frame).allocation) for frame in ("heavy", "bluerov2")] == [6, 5]
    assert scene_of("oyster_bed(count=9)").vehicle.name == "BlueROV2 Heavy"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("base: heavy\nbody:\n  mas: 12", r":3: body mas: no such field here; is it mass\?"),
        ("base: heavy\nbody:\n  mass: -1", ":3: body mass: -1 is outside"),
        ("base: heavy\nbody:\n  mass:", ":3: body mass: it is empty"),
        ("base: heavy\ncameras:\n  main:\n    at: [0,2, 0, 0]", ":4: cameras main at: the wrong number of figures"),
        ("base: heavy\ncameras:\n  main: {fx: 500}", ":3: cameras main: a calibration needs"),
        ("base: heavy\ncameras:\n  ../up: {}", ":3: .*cannot name a part"),
        ("base: heavy\ncameras:\n  main: remove", ":1: .*no camera records"),
        ("base: heavy\nsensors:\n  lidar: {rate: 5}", ":3: sensors lidar: give it a type"),
        ("base: heavy\nsensors:\n  dvl: {rate: 5 kg}", ":3: sensors dvl rate: the unit 'kg' does not fit"),
        ("base: heavy\nlamps:\n  top: remove", ":3: the base has no top"),
        ("base: heavy\nsensors:\n  - type: imu", ":2: write each one as its name"),
        ("base: submarine", ":1: the base is one of bare, bluerov2"),
        ("name: mine", ":1: body: missing; add it, or start from"),
    ],
)
def test_a_fault_in_a_vehicle_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(ReefsynthError, match=f"vehicle.yaml{message}"):
        read_vehicle(vehicle_file(tmp_path, text))


def test_a_description_cannot_ask_for_what_the_vehicle_lacks_or_has_fixed(tmp_path):
    vehicle = vehicle_file(tmp_path, OWN + "  dvl: remove\n")
    for calls, cause in (("set_camera(tilt=-45)", "fixed tilt"), ("set_sensors(dvl=true)", "has no dvl")):
        with pytest.raises(SceneError, match=cause):
            scene_of(calls, vehicle=vehicle)
    assert list(scene_of("set_camera(looking=down); set_sensors(imu=false)", vehicle=vehicle).vehicle.sensors) == []


def test_a_vehicle_file_is_built_as_written_and_travels_with_its_dataset(tmp_path):
    write_spec(tmp_path / "a.json", "oyster_bed(count=400, side=3); travel(distance=0.7, altitude=0.7)")
    vehicle_file(tmp_path, OWN)
    result = cli("build", "a.json", "--vehicle", "vehicle.yaml", "--scenes", 1, "--out", "one", cwd=tmp_path)
    assert "Survey sled" in result.stderr and not result.returncode
    frames = (dataset := reefsynth.load(tmp_path / "one")).frames
    nadir, side = (frames[frames.camera == name] for name in ("nadir", "side"))
    assert list(nadir.t) == list(side.t) == [0, 0.5, 1, 1.5, 2]
    assert list(nadir.iloc[0][["width", "fx", "fy", "cx", "cy", "k1", "mount_z"]]) == [96, 80, 81, 47, 30, -0.1, -0.1]
    assert pose_of(side.iloc[0], "mount")[0][:, 2] == pytest.approx((0, 0.75**0.5, -0.5))
    assert dataset.sensor("imu").groupby("sensor").accel_z.mean().round().to_dict() == {"imu": 10, "aft_imu": -10}

    (tmp_path / "vehicle.yaml").unlink()
    with pytest.raises(ReefsynthError, match=r"built with --vehicle vehicle\.yaml .*; add to it alike"):
        reefsynth.build(tmp_path / "a.json", out=tmp_path / "one", workdir=tmp_path, add_scenes=1)
    shutil.move(tmp_path / "one", tmp_path / "moved")
    again = reefsynth.build(settings=tmp_path / "moved/build.yaml", workdir=tmp_path)
    assert_same_labels(again, reefsynth.load(tmp_path / "moved"))


def test_a_farm_worker_gets_the_files_and_an_edit_to_one_makes_new_shards(tmp_path):
    def shards():
        request = read_request(write_spec(tmp_path / "a.json", "travel(distance=1)"), workdir=tmp_path, vehicle=vehicle)
        return Job(request, None, checked=True).shards

    vehicle = vehicle_file(tmp_path, OWN)
    name, keys = save_plan(before := shards(), tmp_path, tmp_path / "out"), [shard.key for shard in before]
    vehicle_file(tmp_path, OWN.replace("fov: 100", "fov: 90"))
    assert not set(keys) & {shard.key for shard in shards()}
    assert [shard.images for shard in load_plan(tmp_path, name, keys, tmp_path)] == [shard.images for shard in before]


def test_more_frames_than_the_rate_gives_are_refused(tmp_path):
    spec = write_spec(tmp_path / "a.json", "travel(distance=1)")
    with pytest.raises(ReefsynthError, match="at 1 Hz the dive gives 4 frames, not 9"):
        reefsynth.build(spec, workdir=tmp_path, rate=1, frames=9)


def test_stereo_disparity_agrees_with_depth_within_a_quarter_of_a_pixel(dive):
    left, right = (dive.where(camera=name, frame=2, water=0)[0] for name in ("left", "right"))
    baseline = np.linalg.norm(left.pose[:3, 3] - right.pose[:3, 3])
    assert baseline == pytest.approx(0.1) and left.frame.t == right.frame.t
    disparity = left.frame.fx * baseline / left.depth
    rows, columns = np.indices(disparity.shape)
    there = map_coordinates(left.frame.fx * baseline / right.depth, (rows, columns - disparity), order=1, cval=np.nan)
    assert np.nanpercentile(np.abs(there - disparity), 85) < 0.25  # the rest is hidden from one eye

    # The right photo, shifted by that disparity, is the left one, once vignette and exposure are taken out.
    greys = (np.log(sample.image[..., 1] + np.float32(1)) for sample in (left, right))
    seen, other = (np.uint8(np.clip(128 + 400 * (grey - cv2.GaussianBlur(grey, (0, 0), 4)), 0, 255)) for grey in greys)
    shifted = cv2.remap(other, np.float32(columns - disparity), np.float32(rows), cv2.INTER_CUBIC)
    corners = cv2.goodFeaturesToTrack(seen, 300, 0.01, 5, mask=np.uint8(columns - disparity > 10))
    left_over = cv2.calcOpticalFlowPyrLK(seen, shifted, corners, None, winSize=(31, 31))[0] - corners
    assert len(corners) > 100 and np.abs(np.median(left_over, axis=0)).max() < 0.25
    assert np.median(np.abs(left_over)) < 0.3  # a match's own scatter, from the noise of one sample a pixel


def test_lamps_stay_on_the_vehicle_whichever_camera_looks(renderer, tmp_path):
    lamps = "lamps: {starboard: remove, port: {at: [0.2, 0.3, 0], beam: 30, lumens: 3000}}"
    calls = """set_seabed(material=sand, terrain=flat, shell_hash=0); travel(distance=1, altitude=1);
        set_light(sky=night); set_camera(looking=down); set_motion(motion=exact); set_sensors(baseline=0.4)"""
    renderer.load(scene := scene_of(calls, vehicle=vehicle_file(tmp_path, f"base: heavy\n{lamps}")))
    for eye in (rig_of(scene, name, 0) for name in scene.vehicle.cameras):
        seen = renderer.shoot(Camera.from_fov(120, 120, 90), pose := camera_pose(scene, 0, eye.mount), 0, eye)()
        light = seen.light[..., 2]
        middle = np.average(seen.points.reshape(-1, 3), axis=0, weights=(light * (light > light.max() / 2)).ravel())
        assert pose.position + pose.rotation @ middle == pytest.approx((0.2, 0.3, 0), abs=0.03)
        assert light.max() == pytest.approx(2 * (1 - np.cos(np.radians(67.5))) / (1 - np.cos(np.radians(15))), rel=0.2)
