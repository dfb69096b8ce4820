"""From the small model's facts to calls, with the facts given and no model."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reefsynth.authoring import shorthand
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.embedded import dictation, equipment, reading, usage
from reefsynth.authoring.embedded.dialect import Fact
from reefsynth.authoring.embedded.examples import examples
from reefsynth.authoring.embedded.search import Token, chances
from reefsynth.authoring.figures import normalise
from reefsynth_library.kinds import KINDS
from reefsynth_library.spec import Spec, as_data


def program(turns, choose):
    """`choose` stands for the model: it picks among the texts that are offered."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "chances", lambda offered, *_: choose(offered))
        patch.setattr(usage.Wording, "opinion", lambda *_: usage.Opinion())
        patch.setattr(dictation, "_BREAK", re.compile(r" \| "))
        written = dictation.dictate(" | ".join(phrase for phrase, _ in turns), Spec(program=[]), KINDS, None)
    return "; ".join(shorthand.write(as_data(call)) for call in written.program)


def scripted(turns):
    left = "".join(f" {facts}\n" for _, facts in turns)

    def choose(offered):
        nonlocal left
        text = next((text for text in offered if left.startswith(text)), "")
        left = left[len(text) :]
        return {text: 1} if text else {}

    return program(turns, choose)


def test_examples_can_be_written_and_are_built_unless_they_ask_for_nothing_or_too_much():
    for turns in examples("prompt.txt") + examples("usage.txt")[::9]:
        try:
            scripted(turns)
        except Refusal as refusal:
            assert re.search("has nothing for|asks for nothing|groups are asked for", str(refusal)), turns


@pytest.mark.parametrize(
    ("scene", "calls"),
    [
        ("A 3 m square, => side=3 m | with 9 rocks and 4 corals => add=rock, count=9, add=coral, count=4",
         "scatter(kind=rock, count=9, side=3 m); scatter(kind=coral, count=4, side=3 m)"),
        ("9 rocks and 4 corals in a 3 m square => add=rock, count=9, add=coral, count=4, side=3 m",
         "scatter(kind=rock, count=9, side=3 m); scatter(kind=coral, count=4, side=3 m)"),
        ("to (5, 5) via (2, 0), => to=(5, 5), via=(2, 0) | starting at (1, 1) => robot=fly, from=(1, 1)",
         "set_bot_position(at=(1, 1)); travel(to=(2, 0)); travel(to=(5, 5))"),
        ("circle a wreck at (3, 4) 9 m out => robot=orbit, centre=shipwreck, at=(3, 4), radius=9 m",
         "put_object(kind=shipwreck, at=(3, 4)); orbit(centre=get_position(name=shipwreck), radius=9 m)"),
        ("2 rocks, => add=rock, count=2 | at (1, 0) and (3, 0) => at=(1, 0), at=(3, 0)",
         "put_object(kind=rock, at=(1, 0)); put_object(kind=rock, at=(3, 0))"),
        ("8 clams. => add=clam, count=8 | No, make it 12 => correction, count=12", "scatter(kind=clam, count=12)"),
        ("a coral, => add=coral, count=1 | 2 m up => altitude=2 m", "put_object(kind=coral); cruise(altitude=2 m)"),
        ("6 m north, => robot=fly, distance=6 m, direction=north | 6 m west => distance=6 m, direction=west",
         "travel(distance=6 m, direction=north); travel(distance=6 m, direction=west)"),
        ("circle a rock at (1, 8), => robot=orbit, centre=rock, add=rock, count=1, at=(1, 8) | 2 m away => radius=2 m",
         "put_object(kind=rock, at=(1, 8)); orbit(centre=get_position(name=rock), radius=2 m)"),
        ("Clams at (1, 1) and (5, 5): => add=clam, at=(1, 1), at=(5, 5)"
         " | 90 and 40 => add=clam, count=90, add=clam, count=40",
         "scatter(kind=clam, count=90, centre=(1, 1)); scatter(kind=clam, count=40, centre=(5, 5))"),
        ("from (1, 0) via (2, 0) and (2, 1) to (0, 1) => from=(1, 0), via=(2, 0), to=(2, 1), to=(0, 1), robot=fly",
         "set_bot_position(at=(1, 0)); travel(to=(2, 0)); travel(to=(2, 1)); travel(to=(0, 1))"),
        ("In a box from (0, 1) to (6, 5), => from=(0, 1), to=(6, 5) | 80 clams => add=clam, count=80",
         "scatter(kind=clam, count=80, start=(0, 1), end=(6, 5))"),
        ("leave (1, 1), => robot=fly, from=(1, 1) | turn at (3, 9) and return => robot=fly, from=(3, 9), to=start",
         "set_bot_position(at=(1, 1)); set_bot_position(at=(3, 9)); travel(to=get_bot_position(when=start))"),
        ("9 clams round a wreck at (0, 9) => add=clam, count=9, add=shipwreck, count=1, centre=shipwreck, at=(0, 9)",
         "put_object(kind=shipwreck, at=(0, 9)); scatter(kind=clam, count=9, centre=get_position(name=shipwreck))"),
        ("roll 5 deg to port => roll=5 deg", "set_roll(angle=-5 deg)"),
    ],
)  # fmt: skip
def test_facts_find_what_they_are_about(scene, calls):
    assert scripted([pair.split(" => ") for pair in scene.split(" | ")]) == calls


@given(st.sampled_from(examples("prompt.txt")), st.randoms(use_true_random=False))
def test_whatever_the_model_writes_gives_a_program_or_a_refusal(turns, rng):
    def choose(offered):
        fresh = [text for text in offered if re.search(r"\d|add=", text)]
        return {rng.choice(fresh if fresh and rng.random() < 0.8 else list(offered)): 1}

    try:
        assert program(turns[:3], choose) or "?" in str(turns)
    except Refusal as refusal:
        assert str(refusal)


def test_the_search_goes_back_from_a_likely_start_that_leads_nowhere():
    def complete(context, grammar):
        return [Token("c\n", 0.9, {})] if context == "b" else [Token("a", 0.6, {"b": 0.3}), Token("x\n", 0.01, {})]

    met = chances({"ax\n": 1, "bc\n": 1}, "", complete, least=0)
    assert (met["ax\n"], met["bc\n"]) == pytest.approx((0.006, 0.27))


@pytest.mark.parametrize(
    ("phrase", "said", "unsaid"),
    [
        ("a mussel disc with a diameter of 11 m", Fact("diameter", "11 m"), Fact("radius", "11 m")),
        ("The robot is at (9, 9, 1).", Fact("robot", "fly"), Fact("add", "bluerov")),
        ("and come back home", Fact("to", "start"), Fact("robot", "lawnmower")),
    ],
)
def test_usage_marks_down_what_the_words_give_no_ground_for(phrase, said, unsaid):
    wording = usage.Wording(phrase, ())
    assert wording.opinion(said, []).weight > 3 * wording.opinion(unsaid, []).weight


@pytest.mark.parametrize(
    ("description", "facts", "rest"),
    [
        ("90 clams. Record the IMU, DVL and imaging sonar.", "imu=true dvl=true sonar=true", "90 clams."),
        (
            "Fly at 0.2 m/s in a 1 knot current from the south-west.",
            "flow=gentle current=1 knot current_from=southwest",
            "Fly at 0.2 m/s.",
        ),
        (
            "At 2 m altitude in 40 cm waves every 5 s, 9 rocks.",
            "waves=gentle swell=40 cm period=5 s",
            "At 2 m altitude, 9 rocks.",
        ),
        (
            "9 rocks with a cheap IMU at 200 Hz, cameras at 15 fps.",
            "imu=true grade=low imu_rate=200 hz rate=15 hz",
            "9 rocks.",
        ),
        ("9 rocks, no current or swell, without sonar.", "flow=calm waves=calm sonar=false", "9 rocks."),
        (
            "A standard BlueROV2 circles a wreck with no dynamics.",
            "frame=bluerov2 motion=exact",
            "A BlueROV circles a wreck.",
        ),
        ("Go from its current position to (1, 2).", "", "Go from its current position to (1, 2)."),
    ],
)
def test_equipment_is_taken_out_by_name_and_the_rest_is_left_for_the_model(description, facts, rest):
    found, left = equipment.taken_out(normalise(description))
    assert (" ".join(map(str, found)), left) == (facts, rest)


@pytest.mark.parametrize("description", ["Map it with side-scan sonar.", "A DVL at 5 Hz.", "An IMU with a large bias."])
def test_equipment_that_cannot_be_had_as_said_is_refused(description):
    with pytest.raises(Refusal):
        equipment.taken_out(normalise(description))
