"""Description files and settings, as people save them."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import reefsynth
from helpers import assert_same_labels, write_spec
from reefsynth.authoring.inputs import read_inputs
from reefsynth.building import Job
from reefsynth.request import read_request

WANTED = [
    {"description": "200 huîtres, 4 rocks; on mud", "name": "no", "seed": 1200, "scenes": 2, "split": "val"},
    {"description": 'clams 3" long', "frames": 5},
]
SAVED = {
    "plain.csv": 'description,name,seed,scenes,frames,split\n'
    '"200 huîtres, 4 rocks; on mud",no,1200,2,,val\nclams 3" long,,,,5',
    "excel.CSV": "\ufeffDescriptions;;;\r\n\r\n Name ;DESCRIPTION;Notes;Seed;Scenes;Frames;Split;\r\n"
    'no;"200 huîtres, 4 rocks; on mud";mine;1 200;2,0;;Validation;\r\n;;;;;;;\r\n;"clams 3"" long";;;;5.0;;\r\n;;;\r\n',
    "spaced.csv": 'sep=,\nname, prompt, seed, scenes, frames, split\n'
    'no, "200 huîtres, 4 rocks; on mud", "1,200", 2, , val\n'
    '# a remark\n, clams 3" long, , , 5e0\n',
    "tabs.tsv": 'split\tframes\tscenes\tseed\tname\tdescription\r'
    'val\t\t2\t1200\tno\t200 huîtres, 4 rocks; on mud\r\t5\t\t\t\tclams 3" long',
    "lines.jsonl": "\n \n".join(json.dumps(row | {"id": [1], "spec": None}) for row in WANTED),
    "list.yml": yaml.safe_dump(WANTED),
    "typed.yaml": "Descriptions:\n- <<: &usual {scenes: 2, split: val}\n  name: no\n  seed: 01200  # not octal\n"
    '  description: >\n    200 huîtres, 4 rocks;\n    on mud\n- {description: clams 3" long, frames: "5", seed: ~}',
}  # fmt: skip


def rows_of(path, content=None):
    if content is not None:
        path.write_bytes(content.encode())
    return [entry.row.model_dump(exclude_none=True) for entry in read_inputs([path], [])]


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_same_rows(tmp_path, name):
    assert rows_of(tmp_path / name, SAVED[name]) == WANTED


def test_a_workbook_with_notes_a_title_and_merged_cells(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "plan.xlsx") as book:
        pd.DataFrame({"About": ["Our plan"]}).to_excel(book, sheet_name="Notes")
        pd.DataFrame(WANTED).rename(columns=str.title).to_excel(book, sheet_name="Reefs", startrow=2, startcol=1)
        book.sheets["Reefs"]["A1"] = "Descriptions"
    assert rows_of(path) == WANTED

    book = openpyxl.Workbook()
    for row in (["description", "split", "scenes"], ["clams", "test"], ["rocks"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(path)
    assert [row["split"] for row in rows_of(path)] == ["test", "test"]
    book.active["C3"] = "=2*5"
    book.save(path)
    with pytest.raises(reefsynth.ReefsynthError, match=r"plan.xlsx\[Sheet\]:3: a formula"):
        rows_of(path)


@given(
    st.lists(st.text("ab é,;\t\"'|\n=", min_size=1).map(lambda text: f"5 {text}x"), min_size=1), st.sampled_from(",;\t")
)
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, texts, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows([("seed", "description"), *enumerate(texts)])
    rows = rows_of(tmp_path_factory.mktemp("csv") / "any.csv", file.getvalue())
    assert rows == [{"description": text, "seed": seed} for seed, text in enumerate(texts)]


def test_a_lone_column_keeps_its_commas(tmp_path):
    rows = rows_of(tmp_path / "a.csv", 'Description\n9 clams, 4 rocks\n"mud, no grass"\n')
    assert [row["description"] for row in rows] == ["9 clams, 4 rocks", "mud, no grass"]


def test_a_title_remarks_and_a_second_block_lose_and_add_nothing(tmp_path):
    text = "Descriptions\nid,description\n#1,400 clams\n# old ones, do not use\ndescription,id\n9 rocks,prompt"
    assert rows_of(tmp_path / "a.csv", text) == [{"description": "400 clams"}, {"description": "9 rocks"}]


def test_descriptions_that_start_alike_get_their_own_folders():
    texts = [f"400 oysters on mud with a few rocks, visibility {metres} m" for metres in (1, 8)]
    assert len({read_request(describe=text).name for text in texts}) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "9 clams\n4 rocks", "headed description"),
        ("a.csv", "seed,description\n1,9 clams, 4 rocks", ":2: more cells than headings"),
        ("a.csv", 'description,seed\n"9 clams,1\n4 rocks,2', ":2: a quote is not closed"),
        ("a.csv", "description,seed\nclams,1.000", ":2: seed: the point in 1.000"),
        ("a.csv", "description,scenes\n\nclams,2.5", ":3: scenes: '2.5' is not a whole number"),
        ("a.csv", "description,scenes\nclams,2\n,2", ":3: no description"),
        ("a.csv", "description,n_frames\nclams,2", "looks like frames"),
        ("a.csv", "description,seed,Seed\nclams,2,3", "seed is given twice"),
        ("a.csv", "description,waters\nclams,2", "pass --waters"),
        ("a.csv", "description,split\nclams,dev", ":2: split"),
        ("a.csv", "spec\ngone.json", ":2: there is no spec"),
        ("a.jsonl", '"clams"\n{"description": "rocks"', ":2: not one JSON object"),
        ("a.yaml", "- clams\n- Night dive: 9 rocks", ':2: no description; give one, in "quotes"'),
        ("a.yaml", "- description: Night dive: 9 rocks", ":1: not valid YAML"),
        ("a.yaml", "descriptions: [clams]\nscenes: 2", "--settings"),
        ("a.yaml", "- {description: 9 clams, visibility 2 m}", ":1: a comma ends a value"),
        ("a.xlsx", "description", "not an Excel workbook"),
        ("a.ods", "description", "save descriptions as"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(tmp_path, name, content, message):
    with pytest.raises(reefsynth.ReefsynthError) as caught:
        rows_of(tmp_path / name, content)
    assert message in str(caught.value) and name in str(caught.value)


def test_rows_set_their_own_amounts_and_no_layout_is_in_two_splits(tmp_path):
    write_spec(tmp_path / "a.json", "scatter(kind=rock, count=3)")
    rows = "spec,name,seed,scenes,split\na.json,../Récif 1,5,2,train\na.json,牡蛎,5,2,val\na.json,礁,,,\na.json,礁,,,"
    (path := tmp_path / "rows.csv").write_text(rows, encoding="utf-8")
    with pytest.raises(reefsynth.ReefsynthError, match=r"rows.csv:5: .*rows.csv:4 has the name"):
        Job(read_request(path, workdir=tmp_path), None, checked=True)
    path.write_text(rows.removesuffix("礁,,,") + ",,,", encoding="utf-8")
    shards = Job(read_request(path, workdir=tmp_path, scenes=1), None, checked=True).shards
    layouts = [shard.layout for shard in shards]
    assert [layout.split for layout in layouts] == ["train", "train", "val", "val", "train", "train"]
    assert len({layout.seed for layout in layouts}) == len({layout.scene_id for layout in layouts}) == 6
    assert layouts[0].scene_id == "recif-1-0000"


def test_a_dataset_is_rebuilt_from_the_settings_that_it_records(tmp_path, monkeypatch):
    (folder := tmp_path / "plan").mkdir()
    write_spec(folder / "clams.json", "scatter(kind=clam, count=80, side=1)")
    lens = {
        "image_width": 64,
        "image_height": 48,
        "camera_matrix": [60, 0, 31, 0, 60, 24, 0, 0, 1],
        "d": [0.1, 0, 0, 0],
    }
    (folder / "lens.json").write_text(json.dumps(lens))
    (folder / "night.yaml").write_text(
        "inputs: [clams.json]\ndescriptions:\n- {spec: clams.json, name: held_back, split: test, frames: 1}\n"
        "Frames: 9\nadd-scenes: 2\nquality: Draft\nwaters: 2\nseed: 4\nmin_area: 3\ncalibration: lens.json\nout: built"
    )
    monkeypatch.chdir(tmp_path)
    first = reefsynth.build(settings=folder / "night.yaml", frames=2)
    assert first.root == folder / "built" and first.manifest["images"] == {"train": 4, "val": 4, "test": 4}

    moved = first.root.rename(tmp_path / "moved")
    (folder / "clams.json").unlink(), (folder / "lens.json").unlink()
    again = reefsynth.build(settings=moved / "build.yaml", workdir=tmp_path / "elsewhere")
    assert_same_labels(reefsynth.load(moved), again)
    assert str(tmp_path) not in (recipe := (moved / "build.yaml").read_text())
    assert recipe == (again.root / "build.yaml").read_text()
