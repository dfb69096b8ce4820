import cv2
import numpy as np
import pytest

import reefsynth
from helpers import looking_down, pose_of, scene_of, world_points, write_spec
from reefsynth.assets.catalogue import prototype
from reefsynth.imaging.calibration import read_calibration
from reefsynth.imaging.camera import Camera
from reefsynth_library.objects import rotation_matrices
from reefsynth_library.spec import read_spec

FLAT = "set_seabed(material=sand, terrain=flat, shell_hash=0, fouling=0);"
MATRIX = np.array([[310.0, 0, 171.3], [0, 285, 108.6], [0, 0, 1]])


def save_calibration(path, distortion):
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, item in {"image_width": 320, "image_height": 240, "camera_matrix": MATRIX}.items():
        file.write(name, item)
    file.write("distortion_coefficients", np.array([distortion], float))
    file.release()
    return path


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0, 0), (-0.25, 0.08, 0.002, -0.003, 0)], ids=["pinhole", "lens"])
def test_known_shapes_project_onto_their_masks_within_a_quarter_pixel(tmp_path, distortion):
    calls = """grid(kind=clam, columns=4, rows=3, spacing=0.25, size=0.1); set_camera(tilt=-80);
    set_bot_position(at=(-0.35, -0.1, 1.3)); set_yaw(angle=15); set_roll(angle=4)"""
    spec = write_spec(tmp_path / "clams.json", FLAT + calls)
    lens = save_calibration(tmp_path / "lens.yaml", distortion)
    dataset = reefsynth.build(spec, workdir=tmp_path, calibration=lens, scenes=1, frames=1)
    sample, objects = dataset[0], dataset.objects.set_index("object_id")
    frame, (rotation, position) = sample.frame, pose_of(sample.frame, "cam")
    matrix = np.array([[frame.fx, 0, frame.cx], [0, frame.fy, frame.cy], [0, 0, 1]])
    assert matrix == pytest.approx(MATRIX)

    # The oracle: the outline of each clam, projected by OpenCV from the exported pose and lens.
    shapes = scene_of(FLAT + calls, read_spec(spec).layout_seed(0, 0)).objects
    errors = []
    for label in sample.labels[sample.labels.visible_fraction > 0.9].itertuples():
        item, row = shapes[label.object_id - 1], objects.loc[label.object_id]
        body = prototype(item["form"]).vertices * item["scale"] @ rotation_matrices([row.yaw, row.pitch, row.roll]).T
        local = (body + np.array([row.x, row.y, row.z]) - position) @ rotation
        terms = frame[["k1", "k2", "p1", "p2", "k3"]].to_numpy(float)
        outline = cv2.projectPoints(local, np.zeros(3), np.zeros(3), matrix, terms)[0].astype(np.float32)
        moments = cv2.moments(cv2.convexHull(outline))
        rows, columns = np.nonzero(sample.mask == label.mask_value)
        errors.append((columns.mean() - moments["m10"] / moments["m00"], rows.mean() - moments["m01"] / moments["m00"]))
    assert len(errors) >= 6
    assert np.median(np.abs(errors)) < 0.25 and np.abs(np.mean(errors, axis=0)).max() < 0.15


def test_depth_is_planar_so_a_flat_seabed_stays_flat_into_the_corners(renderer):
    renderer.load(scene_of(FLAT))
    surfaces = renderer.shoot(Camera.from_fov(160, 120, 110), looking_down(0, 0, 2), 0)()
    for corner in (surfaces.depth[:9, :9], surfaces.depth[-9:, -9:], surfaces.depth):
        assert np.median(corner) == pytest.approx(2, abs=1e-4)
    assert surfaces.range_m[0, 0] == pytest.approx(2 * np.hypot(1, np.tan(np.radians(55)) * 1.25), rel=0.02)


def test_the_rendered_seabed_is_the_one_that_routes_and_objects_rest_on(renderer):
    renderer.load(scene := scene_of("set_seabed(material=sand, terrain=hilly, shell_hash=0)"))
    surfaces = renderer.shoot(Camera.from_fov(160, 120, 100), pose := looking_down(-25, 51, 4), 0)()
    points = surfaces.points @ pose.rotation.T + pose.position
    assert np.ptp(points[..., 2]) > 0.3
    assert np.percentile(np.abs(points[..., 2] - scene.seabed.height(points[..., :2])), 80) < 1e-3


def test_on_a_turning_route_every_pose_puts_its_own_mask_on_the_objects(bed):
    objects = bed.objects.set_index(["scene_id", "object_id"])
    for sample in (bed[index] for index in range(0, len(bed), 2)):  # both shards of both scenes
        own = objects.loc[sample.frame.scene_id].loc[sample.labels.object_id]
        hit = sample.mask > 0
        spheres = own[["x", "y", "z", "radius"]].to_numpy()[sample.mask[hit] - 1]
        distance = np.linalg.norm(world_points(sample.frame, sample.depth)[hit] - spheres[:, :3], axis=1)
        assert hit.mean() > 0.1 and (distance <= spheres[:, 3] + 0.002).all()
    assert not bed.frames[bed.frames.water == 0].duplicated(["cam_x", "cam_y", "cam_z", "t"]).any()


def test_the_stored_mount_links_vehicle_and_camera_and_photos_are_regular(bed):
    for _, frame in bed.frames.iterrows():
        (vehicle, at), (mount, offset), (camera, position) = (
            pose_of(frame, name) for name in ("vehicle", "mount", "cam")
        )
        assert vehicle @ mount == pytest.approx(camera) and at + vehicle @ offset == pytest.approx(position)
    assert np.degrees(np.arcsin(mount[2, 2])) == pytest.approx(-65)
    intervals = np.diff(bed.frames.t.unique()[:26])
    assert intervals == pytest.approx(intervals[0])
    assert {"camera", "poses", "depth", "units"} <= bed.manifest["conventions"].keys()


@pytest.mark.parametrize("fov", [80, 110])
def test_a_flat_port_bends_rays_by_snells_law(fov):
    in_air, in_water = (Camera.from_fov(640, 480, fov, flat_port=port) for port in (False, True))
    sines = [np.sqrt(1 - camera.ray_lengths[::40, ::40] ** -2.0) for camera in (in_air, in_water)]
    assert sines[0] == pytest.approx(1.34 * sines[1], abs=1e-3 if fov < 100 else 5e-3)


def test_calibrations_load_from_opencv_and_ros_files(tmp_path):
    terms = (-0.2, 0.05, 0.001, 0.002, 0.01)
    (ros := tmp_path / "ros.yaml").write_text(
        f"image_width: 320\nimage_height: 240\ncamera_name: main\ncamera_matrix:\n  rows: 3\n  cols: 3\n"
        f"  data: {MATRIX.ravel().tolist()}\ndistortion_model: plumb_bob\ndistortion_coefficients:\n  rows: 1\n"
        f"  cols: 5\n  data: {list(terms)}\n"
    )
    files = [ros, *(save_calibration(tmp_path / f"lens.{kind}", terms) for kind in ("yml", "xml", "json"))]
    assert {read_calibration(file) for file in files} == {Camera(320, 240, 310, 285, 171.3, 108.6, terms)}
    ros.write_text(ros.read_text().replace("plumb_bob", "equidistant"))
    with pytest.raises(reefsynth.ReefsynthError, match="k1 k2 p1 p2 k3"):
        read_calibration(ros)
