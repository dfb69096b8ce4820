"""The chat, through a real terminal, with the real model and Blender."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pexpect
import psutil
import pytest

import reefsynth
from helpers import COMMAND, cli, write_spec
from reefsynth.authoring.inputs import read_lines

EXPERIMENTS = [line for _, line in read_lines(Path(__file__).parents[1] / "examples/chatsim.txt")]


def turn(terminal, line):
    terminal.sendline(line)
    terminal.expect(r"\n> $")
    return terminal.before


def picture(output):
    return cv2.imread(re.search(r"Preview: (\S+)", output)[1])


def test_the_four_experiments_with_a_question_an_undo_and_a_save(tmp_path):
    (tmp_path / "first.txt").write_text("Put a shipwreck at (20, -9).\n")
    (tmp_path / "mine.json").write_text("precious")
    arguments = [*COMMAND[1:], "chat", "first.txt", "--interval", "500"]
    terminal = pexpect.spawn(COMMAND[0], arguments, cwd=tmp_path, encoding="utf-8", timeout=1200, dimensions=(50, 200))
    terminal.expect(r"\n> $")
    assert "said: put_object(kind=shipwreck" in terminal.before
    children = psutil.Process(terminal.pid).children()

    move, ring, clear, circle = (turn(terminal, line) for line in EXPERIMENTS)
    assert "the vehicle is at (15.0, 25.0)" in move and "said: ring(kind=oyster, count=10" in ring
    assert "removed 10 of 11 objects" in clear and "said: orbit(" in circle
    assert picture(ring).std() > 10 and np.abs(picture(ring).astype(int) - picture(circle)).mean() > 2
    assert "1 shipwreck: at (20.0, -9.0)" in turn(terminal, "where is the wreck?")
    assert "Refused" in turn(terminal, "Add a giant squid.")
    assert "Refused" in turn(terminal, "save mine.json") and (tmp_path / "mine.json").read_text() == "precious"
    assert "said: scatter(kind=rock, count=7" in turn(terminal, "Add seven rocks.")
    paused = re.search(r"vehicle is at \((\S+), (\S+)\)", turn(terminal, "undo")).groups()
    assert "Saved" in turn(terminal, "save my dive.json")
    terminal.sendeof()
    assert terminal.wait() == 0 and not any(child.is_running() for child in children)

    [kept] = (tmp_path / "scene_specs").glob("chat-*.json")
    assert kept.read_text() == (tmp_path / "my dive.json").read_text()
    dive = reefsynth.build(tmp_path / "my dive.json", workdir=tmp_path, scenes=1, frames=2, size="64x48")
    assert dive.objects.kind.tolist() == ["shipwreck"]
    ends = dive.frames[["commanded_x", "commanded_y"]].to_numpy()
    assert ends == pytest.approx(np.array([(0, 0), paused], float), abs=0.06) and np.hypot(*ends[1]) == pytest.approx(3)


def test_with_no_input_the_file_runs_at_the_interval_on_top_of_a_base(tmp_path):
    base = write_spec(tmp_path / "base.json", "set_bot_position(at=(0, 0)); travel(to=(30, 0), speed=0.5)")
    (tmp_path / "plan.txt").write_text("Add 12 rocks.\nAdd a submarine.\nMake the water brown.\n")
    done = cli("chat", "plan.txt", "--no-input", "--base", base, "--interval", 10, "--out", "out.json", cwd=tmp_path)
    assert done.returncode == 1 and "Refused plan.txt:2" in done.stderr
    assert re.findall(r"At (\d+) s of 60 the vehicle is at \((\S+),", done.stderr) == [("10", "5.0"), ("20", "10.0")]
    scene = json.loads(cli("inspect", done.stdout.strip(), "--json", cwd=tmp_path).stdout)
    assert (len(scene["objects"]), scene["water"]["colour"]) == (12, "brown")
