"""A map from a dive's recorded readings: dead reckoning, tightened by loop closures in a GTSAM pose graph.

It is given the pose at which the vehicle was launched, and nothing of the truth after that.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import gtsam
import numpy as np
import pandas as pd
import small_gicp
from scipy.integrate import cumulative_trapezoid
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from reefsynth.sensors.beams import multibeam_beams
from reefsynth_library.objects import Floats
from reefsynth_library.poses import Pose, Track

SUBMAP_S, VOXEL_M = 8, 0.03
ODOMETRY = np.array([0.003, 0.003, 0.003, 0.015, 0.015, 0.015])  # the spread of a step between submaps, in rad and m
LEVEL_RAD, DEPTH_M, MATCH_M = 0.01, 0.03, 0.03
OVERLAP_WITHIN_M, MOST_CORRECTION_M, LEAST_OVERLAP, MOST_MATCHES = 2.0, 0.4, 0.3, 4
Readings = dict[str, tuple[Pose, pd.DataFrame]]  # each sensor's mount and table, by its type


def dead_reckoning(imu: tuple[Pose, pd.DataFrame], dvl: tuple[Pose, pd.DataFrame], launch: Pose) -> Track:
    """Attitude from the gyroscopes, and position from the DVL, for as long as that has a lock."""
    (imu_mount, turns), (dvl_mount, pings) = imu, dvl
    pings, t = pings[pings.valid], turns.t.to_numpy()
    spin = imu_mount.turned(turns[["gyro_x", "gyro_y", "gyro_z"]].to_numpy())
    steps = Rotation.from_rotvec((spin[1:] + spin[:-1]) / 2 * np.diff(t)[:, None]).as_matrix()
    at = np.minimum(t.searchsorted(pings.t - 1e-6), len(t) - 1)
    rotation = np.array(list(accumulate(steps, np.matmul, initial=launch.rotation)))[at]
    own = dvl_mount.turned(pings[["vx", "vy", "vz"]].to_numpy()) - np.cross(spin[at], dvl_mount.position)
    moved = cumulative_trapezoid(np.einsum("nij,nj->ni", rotation, own), pings.t, axis=0, initial=0)
    return Track(pings.t.to_numpy(), Pose(rotation, launch.position + moved).numbers)


def build_map(
    navigation: Readings, sounders: list[tuple[Pose, pd.DataFrame]], launch: Pose, *, close_loops: bool = True
) -> Floats:
    """Points in the world."""
    track = dead_reckoning(navigation["imu"], navigation["dvl"], launch)
    times = np.arange(0, track.t[-1], SUBMAP_S)
    keys = track.at(times)
    t, points = (np.concatenate(part) for part in zip(*(_soundings(track, *each) for each in sounders), strict=True))
    order = np.argsort(owner := np.minimum(np.rint(t / SUBMAP_S), len(times) - 1), kind="stable")
    parts = np.split(points[order], owner[order].searchsorted(np.arange(1, len(times))))
    submaps = [keys[i].into(part) for i, part in enumerate(parts)]

    graph, guesses, poses = gtsam.NonlinearFactorGraph(), gtsam.Values(), [_pose3(keys[i]) for i in range(len(times))]
    graph.add(gtsam.PriorFactorPose3(0, poses[0], gtsam.noiseModel.Isotropic.Sigma(6, 1e-3)))
    for i, pose in enumerate(poses):
        guesses.insert(i, pose)
    for i, j in pairwise(range(len(times))):
        graph.add(
            gtsam.BetweenFactorPose3(i, j, poses[i].between(poses[j]), gtsam.noiseModel.Diagonal.Sigmas(ODOMETRY))
        )
    for factor in (
        *_level_and_depth(navigation, track, times),
        *(_loop_closures(submaps, keys) if close_loops else ()),
    ):
        graph.add(factor)
    best = gtsam.LevenbergMarquardtOptimizer(graph, guesses).optimize()
    placed = [
        part @ best.atPose3(i).rotation().matrix().T + best.atPose3(i).translation() for i, part in enumerate(submaps)
    ]
    return small_gicp.voxelgrid_sampling(np.concatenate(placed), VOXEL_M).points()[:, :3] if len(points) else points


def _pose3(pose: Pose) -> gtsam.Pose3:
    return gtsam.Pose3(gtsam.Rot3(pose.rotation), pose.position)


def _soundings(track: Track, mount: Pose, table: pd.DataFrame) -> tuple[Floats, Floats]:
    table = table[table["range"].notna() & (table.t <= track.t[-1])]
    own = mount.position + mount.turned(multibeam_beams(table.angle.to_numpy()) * table[["range"]].to_numpy())
    if not len(own):
        return np.zeros(0), own
    times, which = np.unique(table.t, return_inverse=True)
    vehicle = track.at(times)[which]
    return times[which], vehicle.position + vehicle.turned(own)


def _level_and_depth(navigation: Readings, track: Track, times: Floats) -> Iterator[gtsam.NonlinearFactor]:
    """Over a submap the mean of the accelerometers points up, and pressure tells how far it has risen since launch."""
    (mount, imu), (_, gauge) = navigation["imu"], navigation.get("pressure", (None, pd.DataFrame({"t": []})))
    imu, gauge = imu[imu.t <= track.t[-1]], gauge[gauge.t <= track.t[-1]]
    force = (track.at(imu.t.to_numpy()) @ mount).turned(imu[["accel_x", "accel_y", "accel_z"]].to_numpy())
    sunk = (
        gauge.depth + track.at(gauge.t.to_numpy()).position[:, 2] if len(gauge) else gauge.t
    )  # the same all along, if it is right
    for i, t in enumerate(times):
        levelled = Rotation.align_vectors([0, 0, 1], force[np.abs(imu.t - t) <= SUBMAP_S].mean(axis=0))[0].as_matrix()
        near, pose = np.abs(gauge.t - t) <= SUBMAP_S / 2, track.at(t)
        rise = sunk[gauge.t <= SUBMAP_S].mean() - sunk[near].mean() if near.any() else 0
        spreads = gtsam.noiseModel.Diagonal.Sigmas(
            np.array([LEVEL_RAD, LEVEL_RAD, 1e3, 1e3, 1e3, DEPTH_M if near.any() else 1e3])
        )
        yield gtsam.PriorFactorPose3(
            i, _pose3(Pose(levelled @ pose.rotation, pose.position + np.array([0, 0, rise]))), spreads
        )


def _loop_closures(submaps: list[Floats], keys: Pose) -> Iterator[gtsam.NonlinearFactor]:
    """Each submap against the nearest of those that came well before it."""
    full = [i for i, part in enumerate(submaps) if len(part) > 200]
    if not full:
        return
    clouds = {i: small_gicp.preprocess_points(submaps[i], 0.06) for i in full}
    middles = keys.position[full] + keys[full].turned(np.array([np.median(submaps[i], axis=0) for i in full]))
    for j, near in zip(full, KDTree(middles).query_ball_point(middles, OVERLAP_WITHIN_M), strict=True):
        for i in sorted((full[k] for k in near if full[k] < j - 2), reverse=True)[:MOST_MATCHES]:
            guess, (target, tree), source = _pose3(keys[i].inverse @ keys[j]), clouds[i], clouds[j][0]
            match = small_gicp.align(target, source, tree, guess.matrix(), max_correspondence_distance=0.15)
            found = gtsam.Pose3(match.T_target_source)
            if (
                match.num_inliers > LEAST_OVERLAP * source.size()
                and np.linalg.norm(guess.between(found).translation()) < MOST_CORRECTION_M
            ):
                # The match's own Hessian says which way a pile or a flat bed lets it slide.
                information = match.H / np.linalg.eigvalsh(match.H[3:, 3:]).max() / MATCH_M**2 + 1e-6 * np.eye(6)
                spread = gtsam.noiseModel.Robust.Create(
                    gtsam.noiseModel.mEstimator.Cauchy(2), gtsam.noiseModel.Gaussian.Information(information)
                )
                yield gtsam.BetweenFactorPose3(i, j, found, spread)
