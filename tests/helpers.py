import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reefsynth.authoring.shorthand import parse
from reefsynth.missions.roles import Roles
from reefsynth.world import build_scene
from reefsynth_library.poses import Pose
from reefsynth_library.spec import Spec

COMMAND = [sys.executable, "-m", "reefsynth"]
BOTH = ["structure_inspection", "anode_testing"]


@contextmanager
def scripted(types, **picks):
    """In the model's place: it finds these mission types, and picks the last option unless a role is given its own."""

    def pick(_model, role, _lesson, _question, options, most=1):
        assert set(picks.get(role, ())) <= set(options)
        return list(picks.get(role, options[-1:]))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Roles, "identify", lambda *_: types)
        patch.setattr("reefsynth.authoring.models.Model.pick", pick)
        yield


def spec_of(calls):
    return Spec(program=parse(calls))


def scene_of(calls, seed=0, **files):
    return build_scene(spec_of(calls).extended([], **files), seed)


def write_spec(path, calls):
    path.write_text(spec_of(calls).dumps())
    return path


def cli(*arguments, cwd):
    return subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, check=False)


def looking_down(x, y, z):
    """With east to the right of the image and north at its top."""
    return Pose(np.diag([1.0, -1, -1]), np.array([x, y, z], float))


def pose_of(frame, prefix):
    """A pose from a row of the frames table, by the documented conventions alone."""
    rotation = Rotation.from_quat([frame[f"{prefix}_q{part}"] for part in "xyzw"]).as_matrix()
    return rotation, np.array([frame[f"{prefix}_{axis}"] for axis in "xyz"])


def world_points(frame, depth):
    rows, columns = np.indices(depth.shape)
    local = np.dstack([(columns - frame.cx) / frame.fx * depth, (rows - frame.cy) / frame.fy * depth, depth])
    rotation, position = pose_of(frame, "cam")
    return local @ rotation.T + position


def assert_same_labels(one, two):
    assert one.frames.equals(two.frames) and one.objects.equals(two.objects)
    assert one.annotations.drop(columns="contrast").equals(two.annotations.drop(columns="contrast"))
    for name in (*one.frames["mask"], *one.frames.depth):
        assert (one.root / name).read_bytes() == (two.root / name).read_bytes()


def kept(dataset):
    return dataset.where(in_coco=True)


def stem(sample):
    return sample.frame.image.removeprefix("images/").removesuffix(".jpg")
