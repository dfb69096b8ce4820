"""The bag, as Foxglove's MCAP libraries read it."""

from collections import defaultdict

import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from scipy.spatial.transform import Rotation

import reefsynth
from helpers import pose_of


def read(path):
    topics, times = defaultdict(list), []
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        for schema, channel, message, decoded in reader.iter_decoded_messages(log_time_order=False):
            assert schema.name.partition("/")[0] in ("sensor_msgs", "geometry_msgs", "tf2_msgs")
            topics[channel.topic].append(decoded)
            times.append(message.log_time)
    assert times == sorted(times)
    return topics


@pytest.fixture(scope="module")
def bag(dive, tmp_path_factory):
    root = reefsynth.export(dive, "rosbag", tmp_path_factory.mktemp("bag") / "out").root
    assert sorted(path.name for path in root.glob("*/*.mcap")) == ["dive-0000-0.mcap", "dive-0000-1.mcap"]
    metadata = yaml.safe_load((root / "dive-0000-0/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert "durability: 1" in metadata["topics_with_message_count"][0]["topic_metadata"]["offered_qos_profiles"]
    return read(root / "dive-0000-0/dive-0000-0.mcap")


def vector(message):
    return np.array([message.x, message.y, message.z])


def time(message):
    return message.header.stamp.sec - 1000 + message.header.stamp.nanosec / 1e9


def in_the_world(bag, message):
    """The rotation and position of a message's frame, through tf alone."""
    links = [each.transforms[0] for each in bag["/tf"] if time(each.transforms[0]) == time(message)]
    parents, frame = (
        {link.child_frame_id: link for link in (*links, *bag["/tf_static"][0].transforms)},
        message.header.frame_id,
    )
    rotation, position = np.eye(3), np.zeros(3)
    while frame != "map":
        link, frame = parents[frame].transform, parents[frame].header.frame_id
        turn = Rotation.from_quat([*vector(link.rotation), link.rotation.w]).as_matrix()
        rotation, position = turn @ rotation, turn @ position + vector(link.translation)
    return rotation, position


def test_each_image_is_there_with_its_camera_and_its_pose(bag, dive):
    for sample in dive.where(water=0):
        image, info, depth, mask = (
            bag[f"/{sample.frame.camera}/{topic}"][sample.frame.frame]
            for topic in ("image_raw/compressed", "camera_info", "depth", "instances")
        )
        assert bytes(image.data) == (dive.root / sample.frame.image).read_bytes() and time(image) == sample.frame.t
        assert list(info.k) == list(sample.intrinsics.ravel())
        assert info.p[3] == pytest.approx(-0.1 * info.p[0] * (sample.frame.camera == "right"))
        assert np.frombuffer(depth.data, "<u2").reshape(depth.height, -1) == pytest.approx(
            sample.depth * 1000, abs=0.01
        )
        assert np.array_equal(np.frombuffer(mask.data, "<u2"), sample.mask.ravel())
        for found, true in zip(in_the_world(bag, image), pose_of(sample.frame, "cam"), strict=True):
            assert found == pytest.approx(true, abs=1e-9)


def test_the_sensors_read_as_their_tables_do(bag, dive):
    imu, dvl, soundings = (dive.sensor(name) for name in ("imu", "dvl", "multibeam"))
    assert [each.angular_velocity.z for each in bag["/imu/data_raw"]] == list(imu.gyro_z)
    assert bag["/imu/data_raw"][0].linear_acceleration_covariance[0] == pytest.approx(
        (imu.accel_x - imu.true_accel_x).var(), rel=0.2
    )
    assert [each.twist.twist.linear.x for each in bag["/dvl/twist"]] == list(dvl.vx)
    assert [each.fluid_pressure for each in bag["/pressure"]] == list(dive.sensor("pressure").pressure)
    assert len(bag["/sonar/image"]) == len(dive.sensor("sonar")) and bag["/sonar/image"][0].encoding == "mono8"
    rotation, position = in_the_world(bag, cloud := bag["/multibeam/points"][30])
    points = np.frombuffer(cloud.data, "<f4").reshape(-1, 3) @ rotation.T + position
    assert points == pytest.approx(soundings[soundings.t == 3][["true_x", "true_y", "true_z"]].to_numpy(), abs=0.02)
    assert in_the_world(bag, bag["/altimeter"][5])[0][2, 0] < -0.99
    assert (
        max(
            np.linalg.norm(vector(a.pose.position) - vector(b.pose.position))
            for a, b in zip(bag["/ground_truth"], bag["/commanded"], strict=True)
        )
        > 0.03
    )


def test_a_dataset_with_no_sensors_gives_its_camera_and_poses(survey, tmp_path):
    topics = read(next(reefsynth.export(survey, "rosbag", tmp_path / "out").root.glob("*/*.mcap")))
    assert len(topics["/tf"]) == len(topics["/main/camera_info"]) == 4
