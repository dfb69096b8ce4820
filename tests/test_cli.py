import json
import subprocess
import sys

import pytest

import reefsynth
from helpers import cli, write_spec
from reefsynth.authoring.inputs import read_inputs

FILES = {
    "empty.txt": b"\n  \n# only a comment\n",
    "latin.txt": "r\xe9cif".encode("latin-1"),
    "broken.json": b'{"program": [\n{"function": "ring", "kind": "rock", "radius": -3}]}',
    "crowded.json": b'{"program": [{"function": "oyster_bed", "count": 90000, "side": 1}]}',
    "typo.yaml": b"inputs: fine.json\nframe: 3\n",
    "fine.json": b'{"program": []}',
}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to do"),
        (["missing.txt"], "missing.txt: No such file"),
        (["empty.txt"], "empty.txt: no descriptions"),
        (["latin.txt"], "latin.txt: not UTF-8"),
        (["broken.json"], "broken.json:2: ring radius"),
        (["crowded.json"], "crowded.json: call 1 (oyster_bed): 90,000 of oyster do not fit"),
        (["--describe", " "], "--describe is empty"),
        (["--describe", "ten oysters", "--model", "gone.gguf"], "no such model file"),
        (["--describe", "ten oysters", "--model", "hosted"], "needs OPENAI_API_KEY"),
        (["fine.json", "--size", "640"], "WIDTHxHEIGHT"),
        (["fine.json", "--base", "fine.json"], "--base is for descriptions"),
        (["fine.json", "--frames", "0"], "frames"),
        (["fine.json", "--frames", "100001"], "frames: Input should be less than or equal to 100000"),
        (["fine.json", "--frames", "9999", "--scenes", "9999"], "above the limit"),
        (["fine.json", "--size", "9000x9000"], "8192"),
        (["--settings", "typo.yaml"], "typo.yaml:2: there is no setting 'frame'; use frames"),
    ],
)
def test_bad_input_gives_one_line_and_a_failing_exit(tmp_path, arguments, cause):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    done = cli("build", *arguments, cwd=tmp_path)
    assert done.returncode == 1 and not done.stdout
    assert cause in done.stderr and done.stderr.count("\n") == 1


def test_a_default_build_reads_back_is_quiet_and_ends_with_the_place(tmp_path):
    spec = write_spec(tmp_path / "my reef.json", "ring(kind=oyster, count=10, radius=3)")
    done = cli("build", spec, "--size", "64x48", "--quality", "draft", cwd=tmp_path)
    assert done.returncode == 0 and done.stdout.endswith(f"{tmp_path / 'datasets' / 'my-reef'}\n")
    assert "said: ring(kind=oyster, count=10, radius=3)" in done.stderr
    assert not any(word in done.stderr.lower() for word in ("prefect", "blender", "traceback", "warning"))
    dataset = reefsynth.load(tmp_path / "datasets" / "my-reef")
    assert set(dataset.frames.split) == {"train", "val"} and (dataset.root / "contact_sheet.jpg").is_file()

    shown = json.loads(cli("inspect", spec, "--json", cwd=tmp_path).stdout)
    assert [item["z"] for item in shown["objects"]] == pytest.approx(dataset.objects.z[:10].tolist(), abs=1e-5)
    assert shown.keys() == {"objects", "path", "water", "seabed", "lamps", "camera_tilt"}


def test_inspect_saves_a_plot_and_a_scene_that_blender_opens(tmp_path):
    spec = write_spec(tmp_path / "reef.json", "scatter(kind=rock, count=7)")
    assert "7 rock" in cli("inspect", spec, "--blend", "reef.blend", "--plot", "map.png", cwd=tmp_path).stdout
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    code = """import bpy; bpy.ops.wm.open_mainfile(filepath='reef.blend')
print(sorted(int(item.value) for item in bpy.data.objects['reef'].data.attributes['label'].data if item.value))"""
    assert "[1, 2, 3, 4, 5, 6, 7]" in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)


def test_description_files_as_people_save_them(tmp_path):
    (path := tmp_path / "Scenes.TXT").write_bytes("\ufeff# plan\r\n\r\n ten huîtres \r\nfive rocks\rsand".encode())
    assert [entry.description for entry in read_inputs([path], [])] == ["ten huîtres", "five rocks", "sand"]
