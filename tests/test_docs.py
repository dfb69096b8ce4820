import subprocess
import sys
from pathlib import Path

from reefsynth.authoring.checks import checked
from reefsynth.authoring.figures import normalise
from reefsynth.authoring.inputs import read_inputs
from reefsynth.authoring.reference import markdown
from reefsynth.planning import Settings, plan
from reefsynth_library.spec import Spec, as_data, read_spec

ROOT = Path(__file__).parents[1]


def test_the_function_reference_is_current():
    assert (ROOT / "docs/functions.md").read_text() == markdown(), "run: reefsynth functions > docs/functions.md"


def test_the_example_runs(tmp_path):
    output = subprocess.check_output([sys.executable, ROOT / "examples/build_and_load.py"], cwd=tmp_path, text=True)
    assert output.count("oysters, the nearest at 0.") == 4


def test_the_recipe_needs_no_model_says_what_its_specs_do_and_gives_a_thousand_training_images():
    training = 0
    for entry in read_inputs([ROOT / "scene_specs/oyster_detection.txt"], []):
        spec = read_spec(entry.spec)
        calls = [as_data(call) for call in spec.program]
        assert checked(calls, normalise(entry.description), [], Spec(program=[])).program == spec.program
        training += sum(
            len(shard.frames) for shard in plan(spec, "x", entry.row, Settings(), None) if shard.layout.split == "train"
        )
    assert 950 <= training <= 1100


def test_the_duckdb_example_counts_every_oyster(survey):
    output = subprocess.check_output([sys.executable, ROOT / "examples/query_duckdb.py", survey.root], text=True)
    counts = [int(line.split()[3]) for line in output.splitlines()[1:]]
    assert sum(counts) == (survey.annotations.category == "oyster").sum()
