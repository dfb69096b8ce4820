"""Bathymetry and logged tracks."""

import numpy as np
import pytest
import rasterio
from rasterio.transform import from_origin
from rasterio.warp import transform
from scipy.spatial.transform import Rotation

import reefsynth
from helpers import pose_of, scene_of, write_spec
from reefsynth.imaging.camera import Camera
from reefsynth.rendering.frames import camera_pose
from reefsynth.sensors.solids import Solids
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.objects import attitudes

UTM, EAST, NORTH = "EPSG:32618", 380_000, 4_270_000
X, Y = np.meshgrid(np.linspace(-15, 15, 61), np.linspace(10, -10, 41))
T = np.arange(21.0)
BARE = "set_seabed(material=sand, shell_hash=0)"


def depth_at(x, y):
    return 6 + 0.1 * x - 0.04 * y - np.exp(-((x - 3) ** 2 + (y - 2) ** 2) / 8)


MEAN = depth_at(X, Y).mean()


def geotiff(path, values, place=None, crs=UTM, **options):
    place = place or from_origin(EAST - 15.25, NORTH + 10.25, 0.5, 0.5)
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, crs, place, "float32", **options) as file:
        file.write(values.astype("float32"), 1)
    return path


def table(path, header, *columns, separator=","):
    rows = np.column_stack([np.ravel(column) for column in columns])
    np.savetxt(path, rows, "%.12g", separator, header=header, comments="")
    return path


@pytest.fixture
def site(tmp_path):
    return geotiff(tmp_path / "site.tif", -depth_at(X, Y), compress="lzw")


def in_degrees(x, y):
    return np.array(transform("+proj=aeqd +lat_0=38.5 +lon_0=-76.3", "EPSG:4326", np.ravel(x), np.ravel(y)))


def in_feet(folder):
    place = from_origin(1.5e6 - 15.25 / 0.3048, 3e5 + 10.25 / 0.3048, 0.5 / 0.3048, 0.5 / 0.3048)
    with rasterio.open(geotiff(folder / "a.tif", depth_at(X, Y) / 0.3048, place, "EPSG:2248"), "r+") as file:
        file.units = ["US survey foot"]
    return folder / "a.tif"


def geographic(folder):
    (west, east), (north, south) = in_degrees([-15.25, 15.25], [10.25, -10.25])
    return geotiff(
        folder / "a.tif",
        depth_at(X, Y),
        from_origin(west, north, (east - west) / 61, (north - south) / 41),
        "EPSG:4326",
    )


def scattered(folder):
    x, y = np.r_[np.random.default_rng(0).uniform(-1, 1, (9000, 2)), [(-1, -1), (1, 1)]].T * [[15], [10]]
    return table(folder / "a.csv", "x,y,depth", x, y, depth_at(x, y))


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: geotiff(folder / "a.TIF", np.where((X == 9) & (Y == 9), -99, -depth_at(X, Y)), nodata=-99),
        lambda folder: table(folder / "a.xyz", "", X + EAST, Y + NORTH, depth_at(X, Y), separator=" "),
        lambda folder: table(
            folder / "a.csv", "Northing;Easting;Depth (ft)", Y, X, depth_at(X, Y) / 0.3048, separator=";"
        ),
        lambda folder: table(folder / "a.xyz", "", *in_degrees(X, Y), -depth_at(X, Y), separator="\t"),
        lambda folder: table(folder / "a.csv", "X,Y,Z", *in_degrees(X, Y), depth_at(X, Y)),
        in_feet,
        geographic,
        scattered,
    ],
)
def test_one_seabed_saved_in_many_ways_is_the_same_seabed(tmp_path, write):
    scene = scene_of("oyster_bed(count=50, centre=(3, 2))", bathymetry=write(tmp_path))
    spots = np.random.default_rng(1).uniform(-8, 8, (300, 2))
    assert scene.seabed.height(spots) - scene.variant(0)[0].depth_m == pytest.approx(-depth_at(*spots.T), abs=0.025)
    assert scene.objects["position"][:, 2] == pytest.approx(MEAN - depth_at(3, 2), abs=0.25)


def test_positive_heights_can_be_said_to_be_heights(tmp_path):
    path = geotiff(tmp_path / "a.tif", 20 - depth_at(X, Y))
    scene = scene_of("oyster_bed(count=5)", bathymetry=path, bathymetry_values="heights")
    assert scene.seabed.height(np.array([3, 2])) == pytest.approx(MEAN - depth_at(3, 2), abs=1e-4)


@pytest.mark.parametrize("start", ["(0, 0, 2)", "(12, 8, 2)", "(80, -300, 2)"])
def test_cameras_and_sound_meet_the_surveyed_seabed_within_it_and_beyond_its_edge(renderer, site, start):
    scene = scene_of(
        f"set_bot_position(at={start}); set_yaw(angle=30); set_camera(tilt=-40); {BARE}",
        bathymetry=site,
    )
    renderer.load(scene)
    seen = renderer.shoot(camera := Camera.from_fov(80, 60, 90), pose := camera_pose(scene, 0), 0)()
    points = (seen.points @ pose.rotation.T + pose.position)[hit := seen.depth > 0]
    x, y = np.clip(points[:, :2], (-15, -10), (15, 10)).T
    assert hit.mean() > 0.7 and np.percentile(np.abs(points[:, 2] - MEAN + depth_at(x, y)), 90) < 0.015
    ways = (camera.rays / camera.ray_lengths[..., None])[hit][None] @ pose.rotation.T
    heard = Solids(scene).cast(pose.position[None], ways, 50, scene.trajectory.position[:, :2])
    assert np.percentile(np.abs(heard.range_m[0] - seen.range_m[hit]), 98) < 0.005


@pytest.mark.parametrize(
    "write",
    [
        lambda path, x, y, depth: table(
            path, "time,x,y,depth,heading", 1.7e9 + T, x + EAST, y + NORTH, depth, 0 * T + 80
        ),
        lambda path, x, y, depth: table(
            path, "# t x y z yaw", T, x + EAST, y + NORTH, -depth, 0 * T + 10, separator=" "
        ),
        lambda path, x, y, depth: table(
            path, "t_ms,x,y,altitude_cm,yaw_rad", 1000 * T, x, y, 100 * (depth_at(x, y) - depth), 0 * T + np.radians(10)
        ),
        lambda path, x, y, depth: table(
            path,
            "timestamp,lon,lat,depth,heading",
            1.7e12 + 1000 * T,
            *transform(UTM, "EPSG:4326", x + EAST, y + NORTH),
            depth,
            0 * T + 80,
        ),
        lambda path, x, y, depth: table(
            path,
            "",
            T,
            x + EAST,
            y + NORTH,
            -depth,
            *np.outer(Rotation.from_euler("Z", 10, degrees=True).as_quat(), 1 + 0 * T),
            separator=" ",
        ),
    ],
)
def test_one_dive_logged_in_many_ways_is_the_same_dive(tmp_path, site, write):
    x, y, depth = 0.3 * T - 6, np.sin(T / 4), 4 + 0.02 * T
    scene = scene_of("oyster_bed(count=50)", bathymetry=site, track=write(tmp_path / "log.csv", x, y, depth))
    flown = scene.flight.track.at(T)
    assert flown.position == pytest.approx(np.c_[x, y, MEAN - depth], abs=0.01)
    assert attitudes(flown.rotation) - (10, 0, 0) == pytest.approx(0, abs=1e-6)
    assert np.linalg.norm(np.diff(scene.trajectory.position, axis=0), axis=1).max() < 0.1
    assert scene.objects["position"][:, 0].mean() == pytest.approx(-3, abs=0.5)  # with no place, they go under it


def test_a_bare_list_of_fixes_is_flown_at_the_usual_speed_and_can_be_pushed_about(tmp_path):
    track = table(tmp_path / "log.csv", "Lat,Lon", *in_degrees(0 * T, 0.5 * T)[::-1])
    scene = scene_of("cruise(altitude=1.5); set_roll(angle=10); set_motion(current=0.3)", track=track)
    route = scene.trajectory
    assert route.position[-1, :2] == pytest.approx((0, 10), abs=0.01) and route.t[-1] == pytest.approx(33.4, abs=0.5)
    assert route.attitude - (90, 0, 10) == pytest.approx(0, abs=0.1) and route.altitude == pytest.approx(1.5)
    assert 0.03 < np.abs(scene.flight.track.at(route.t).position - route.position).max() < 0.5


@pytest.mark.parametrize(
    "times",
    [
        ("03:58.0", "04:01.0"),
        ("05/01/2026 14:03:58", "05/01/2026 14:04:01"),
        ("140358", "140401"),
        ("46143.5", "46143.50003472222"),
    ],
)
def test_a_log_gives_its_clock_and_the_depth_of_its_water(tmp_path, times):
    rows = [f"{time},{x},0,12,1,MANUAL,True" for time, x in zip(times, (0, 1), strict=True)]
    name = "time" if "46143" in times[0] else "utc"
    (path := tmp_path / "log.csv").write_text("\n".join([f"{name},x,y,depth,altitude,mode,armed", *rows]))
    scene = scene_of("set_seabed(terrain=flat)", track=path)
    assert (scene.trajectory.t[-1], scene.variant(3)[0].depth_m, scene.trajectory.altitude[0]) == pytest.approx(
        (3, 13, 1), abs=1e-3
    )


def test_a_camera_that_looks_straight_down_keeps_its_heading(tmp_path):
    turns = Rotation.from_euler("ZX", np.c_[2 * T - 70, 0 * T + 180], degrees=True)
    track = table(tmp_path / "a.txt", "", T, 0.3 * T, 0 * T, 0 * T + 2, *turns.as_quat().T, separator=" ")
    assert camera_pose(scene_of("set_lamps(on=true)", track=track), T).rotation == pytest.approx(
        turns.as_matrix(), abs=1e-6
    )


def test_an_exported_tum_file_as_the_track_puts_the_camera_back_where_it_was(bed, tmp_path):
    reefsynth.export(first := bed.where(water=0, split="train"), "tum", tmp_path / "tum")
    scene, frames = scene_of("set_seabed(terrain=flat)", track=next(tmp_path.rglob("groundtruth.txt"))), first.frames
    for _, frame in frames.iterrows():
        pose, (rotation, position) = camera_pose(scene, frame.t), pose_of(frame, "cam")
        assert pose.position == pytest.approx(position, abs=1e-4) and pose.rotation == pytest.approx(rotation, abs=1e-4)
    assert scene.tilt_deg == pytest.approx(-65, abs=1)


@pytest.mark.parametrize(
    ("text", "calls", "message"),
    [
        ("t,x,y,depth\n0,0,0,4\n1,0.3,0,4\n2,0.6,0,9", "", "log.csv:4: the track is under the seabed"),
        ("t,x,y\n0,0,0\n2,1,0\n1,2,0", "", "log.csv:4: its time goes back"),
        ("t,x,y\n0,0,0\n\n1,n/a,0\n2,1,0", "", "log.csv:4: x is 'n/a'"),
        ("t,x,y\n0,0,0\n1,0,5,0", "", "log.csv:3: more cells than columns"),
        ("t,x,y\n0,0,0\n1,400,0", "", "log.csv:3: it jumps"),
        ("x,y\n900,0\n901,0", "", "lies outside the bathymetry"),
        ("t,x,y,yaw\n0,0,0,1.57\n1,0,0.3,1.57", "", "yaw may be in radians"),
        ("Lat_DD,Lon_DD\n1,2\n1,3", "", "log.csv:1: no heading here is known"),
        ("0 0 0 0 0 0 0 1\n9 0 0 3 0 0 0 1", "", "its z seems to point ahead"),
        ("0 0 1\n1 0 1", "", "head its columns"),
        ("t,x,y\n0,0,0\n1,1,0", "travel(distance=3)", "so does the logged track"),
        ("t,x,y\n0,0,0\n1,1,0", "cruise(speed=1)", "the logged track sets the speed"),
        ("t,x,y\n0,0,0\n1,1,0", "set_seabed(terrain=hilly)", "the bathymetry sets the terrain"),
        (
            "x,y,alt\n-9,0,0.5\n9,0,0.5",
            "put_object(kind=shipwreck, at=(0, 0))",
            "log.csv:3: the track runs into an object",
        ),
    ],
)
def test_a_track_that_cannot_be_followed_names_its_line(tmp_path, site, text, calls, message):
    (path := tmp_path / "log.csv").write_text(text)
    with pytest.raises(ReefsynthError, match=message):
        scene_of(calls, bathymetry=site, track=path)


def test_a_file_that_is_no_bathymetry_is_refused(tmp_path):
    (tmp_path / "a.tif").write_text("hello")
    (tmp_path / "b.xyz").write_text("0 0 5\n1 1 5\n2 2 5\n")
    for name, message in (("a.tif", "not a GeoTIFF"), ("b.xyz", "along one line")):
        with pytest.raises(ReefsynthError, match=message):
            scene_of("oyster_bed()", bathymetry=tmp_path / name)


def test_a_site_is_part_of_an_ordinary_build_and_multibeam_gives_its_depths_back(tmp_path, site):
    track = table(tmp_path / "log.csv", "t,x,y,depth", T, 0.3 * T + EAST, 0 * T + NORTH, 0 * T + 3)
    spec = write_spec(tmp_path / "a.json", BARE)
    options = {"scenes": 1, "frames": 2, "size": "64x48", "sensors": ["multibeam", "pressure"]}
    dataset = reefsynth.build(spec, workdir=tmp_path, bathymetry=site, track=track, **options)
    soundings = dataset.sensor("multibeam")
    error = dataset.frames.water_depth[0] - soundings.true_z - depth_at(soundings.true_x, soundings.true_y)
    assert error.abs().quantile(0.95) < 0.02 and dataset.sensor("pressure").true_depth.to_numpy() == pytest.approx(2.94)
    assert len(list(dataset.root.glob("specs/files/*"))) == 2
