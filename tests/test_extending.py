"""Imported models, base specs and functions from other packages."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from pycocotools.coco import COCO

import reefsynth
from helpers import cli, pose_of, spec_of, world_points, write_spec
from reefsynth.assets.imported import read_mesh
from reefsynth.assets.importing import import_model
from reefsynth.authoring.shorthand import parse
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import read_spec

PLUGIN = Path(__file__).parents[1] / "examples/reefsynth-spiral"


def half_red_box(path, extents=(2, 1, 4)):
    """Textured: red toward +z and blue toward -z."""
    box = trimesh.creation.box(extents)
    texture = Image.fromarray(np.repeat(np.uint8([[[0, 0, 255], [255, 0, 0]]]), 32, axis=1).repeat(8, axis=0))
    uv = np.c_[0.5 + 0.9 * box.vertices[:, 2] / extents[2], np.full(8, 0.5)]
    box.visual = trimesh.visual.TextureVisuals(uv, trimesh.visual.material.SimpleMaterial(texture, diffuse=[255] * 4))
    box.export(path)
    return path


@pytest.mark.parametrize("suffix", ["glb", "gltf", "obj", "stl", "ply"])
def test_each_format_comes_in_at_its_size_the_right_way_up(tmp_path, suffix):
    source = half_red_box(tmp_path / f"box.{suffix}")
    mesh = read_mesh(import_model(source, tmp_path, "crate", "40 cm", None, None))
    assert np.ptp(mesh.vertices, axis=0) == pytest.approx((0.2, 0.1, 0.4) if suffix in "stl ply" else (0.4, 0.2, 0.1))
    if suffix not in "stl ply":
        bow, stern = (mesh.colours[side * mesh.vertices[:, 0] > 0.02, :3] for side in (1, -1))
        assert set(bow.argmax(axis=1)) == {0} and set(stern.argmax(axis=1)) == {2}


def test_an_obj_file_as_an_editor_saves_it(tmp_path):
    text = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 4\nv 9 9 9\nf 1 2 3\nf 1 2 4\n"
    (source := tmp_path / "Tent.OBJ").write_text(text.replace(" ", "\t"), "utf-8-sig", newline="\r\n")
    mesh = read_mesh(import_model(source, tmp_path, "tent", "4", "z", "x"))
    assert np.ptp(mesh.vertices, axis=0) == pytest.approx((1, 2, 4))


@pytest.mark.parametrize(
    ("file", "content", "options", "cause"),
    [
        ("pot.stl", b"solid\nendsolid", [], "no units"),
        ("pot.obj", b"v 0 0 0\nv 1 0 0\n", ["--size", "1"], "no surface"),
        ("pot.glb", b"junk", [], "cannot be read"),
        ("pot.fbx", b"", [], ".glb"),
        ("rock.glb", b"", [], "built-in rock"),
        ("pot.glb", b"", ["--name", "../up"], "cannot name a kind"),
    ],
)
def test_a_bad_model_gives_one_line_and_leaves_nothing(tmp_path, file, content, options, cause):
    (tmp_path / file).write_bytes(content)
    done = cli("import", file, *options, cwd=tmp_path)
    assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "scene_specs").exists()


def test_imported_kinds_are_described_by_name_labelled_and_travel_with_the_dataset(tmp_path):
    assert not cli("import", half_red_box(tmp_path / "Crab Pot.glb"), "--size", "60 cm", cwd=tmp_path).returncode
    assert not cli("import", half_red_box(tmp_path / "glider.glb", (0.3, 0.5, 1.8)), cwd=tmp_path).returncode
    text = "A crab pot at (1, 2) and six rocks on flat sand. Our vehicle is the glider."
    options = {"scenes": 1, "frames": 2, "size": "160x120"}
    dataset = reefsynth.build(describe=text, workdir=tmp_path, out=tmp_path / "first", **options)
    assert dataset.objects.kind.value_counts().to_dict() == {"rock": 6, "crab_pot": 1}
    assert pose_of(dataset.frames.iloc[0], "mount")[1] == pytest.approx((0.9, 0, 0))

    pot = json.loads(next(dataset.root.glob("specs/*.json")).read_text())["kinds"]["crab_pot"]
    calls = "put_object(kind=pot, at=(1, 2), yaw=0); set_seabed(terrain=flat)"
    (spec := dataset.root / "specs/alone.json").write_text(json.dumps({"kinds": {"pot": pot}, "program": parse(calls)}))
    shutil.rmtree(tmp_path / "scene_specs")
    alone = reefsynth.build(spec, workdir=tmp_path, **options)
    sample = alone[0]
    points = world_points(sample.frame, sample.depth)[sample.mask == 1]
    assert len(points) > 300 and np.all(np.abs(points - (1, 2, 0.075)) < np.array([0.3, 0.15, 0.075]) + 0.004)
    coco = COCO(alone.root / "annotations/train.json")
    assert {label["category_id"] for label in coco.anns.values()} == {101} and coco.cats[101]["name"] == "pot"


def test_a_spec_continues_its_base_and_follows_edits_to_it(tmp_path):
    (tmp_path / "bases").mkdir()
    base = tmp_path / "bases/reef.json"
    base.write_text(spec_of("oyster_bed(count=50)").model_copy(update={"seed": 7}).dumps())
    (heir := tmp_path / "heir.json").write_text(spec_of("scatter(kind=coral, count=3)").dumps(tmp_path, base))
    old, new = (build_scene(spec, spec.layout_seed(0, 0)).objects for spec in map(read_spec, (base, heir)))
    assert len(new) == 53 and np.array_equal(new["position"][:50], old["position"])
    write_spec(base, "oyster_bed(count=9)")
    assert len(build_scene(read_spec(heir), 0).objects) == 12

    base.write_text('{"base": "../heir.json", "program": []}')
    with pytest.raises(ReefsynthError, match="leads back"):
        read_spec(heir)
    base.unlink()
    with pytest.raises(ReefsynthError, match=r"heir\.json: there is no file 'bases/reef\.json'"):
        read_spec(heir)


def test_a_description_can_refer_to_what_its_base_placed(tmp_path):
    base = write_spec(tmp_path / "base.json", "put_object(kind=coral, at=(4, 4))")
    spec = cli(
        "author", "--base", base, "--describe", "Nine clams within 1 m of the coral.", cwd=tmp_path
    ).stdout.strip()
    objects = build_scene(read_spec(Path(spec)), 0).objects
    assert len(objects) == 10 and np.hypot(*(objects["position"][:, :2] - 4).T).max() <= 1


def install(folder, monkeypatch, points):
    """As pip would leave the example, without the network that building it needs."""
    (info := folder / "reefsynth_spiral-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: reefsynth-spiral\nVersion: 1.0\n")
    lines = [f"[{group}]\n{name} = {target}" for group, own in points.items() for name, target in own.items()]
    (info / "entry_points.txt").write_text("\n".join(lines))
    shutil.copy(PLUGIN / "reefsynth_spiral.py", folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_the_example_package_adds_a_function_that_descriptions_can_use(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"])
    assert "## spiral" in cli("functions", cwd=tmp_path).stdout
    text = "Thirty oysters. Fly a spiral of 2 turns around (3, 0), out to a radius of 5 m."
    spec = cli("author", "--describe", text, cwd=tmp_path).stdout.strip()
    path = json.loads(cli("inspect", spec, "--json", cwd=tmp_path).stdout)["path"]
    offsets = np.array([complex(point["x"] - 3, point["y"]) for point in path[1:]])
    assert abs(offsets[-1]) == pytest.approx(5) and np.unwrap(np.angle(offsets))[-1] == pytest.approx(4 * np.pi)


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("spiral", "gone:Spiral", "gone"),
        ("orbit", "reefsynth_spiral:Spiral", "new"),
        ("coil", "reefsynth_spiral:Spiral", "Literal"),
    ],
)
def test_a_broken_package_is_named(tmp_path, monkeypatch, name, target, cause):
    install(tmp_path, monkeypatch, {"reefsynth.functions": {name: target}})
    error = cli("functions", cwd=tmp_path).stderr
    assert "reefsynth-spiral" in error and cause in error and error.count("\n") == 1
