"""From the small model's facts to calls, with the facts given and no model."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reefsynth.authoring import shorthand
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.embedded import dictation, reading
from reefsynth.authoring.embedded.examples import examples
from reefsynth.authoring.embedded.search import Token, chances
from reefsynth_library.kinds import KINDS
from reefsynth_library.spec import Spec, as_data


def program(turns, choose):
    """`choose` stands for the model: it picks among the texts that are offered."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "chances", lambda offered, *_: choose(offered))
        patch.setattr(reading, "ODD", 0)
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


def test_every_example_can_be_written_and_is_built_unless_it_asks_for_nothing_or_too_much():
    for turns in examples("prompt.txt") + examples("usage.txt"):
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
        ("roll 5 deg to port => roll=5 deg", "set_roll(angle=-5 deg)"),
    ],
)  # fmt: skip
def test_facts_find_what_they_are_about(scene, calls):
    assert scripted([pair.split(" => ") for pair in scene.split(" | ")]) == calls


@given(st.sampled_from(examples("prompt.txt")), st.randoms(use_true_random=False))
def test_whatever_the_model_writes_gives_a_program_or_a_refusal(turns, rng):
    def choose(offered):
        fresh = [text for text, choice in offered.items() if choice.uses and choice.fact.key != "ignore"]
        return {rng.choice(fresh if fresh and rng.random() < 0.8 else list(offered)): 1}

    try:
        assert program(turns[:3], choose) or "?" in str(turns)
    except Refusal as refusal:
        assert str(refusal)


def test_the_search_goes_back_from_a_likely_start_that_leads_nowhere():
    def complete(context, grammar):
        return [Token("c\n", 0.9, {})] if context == "b" else [Token("a", 0.6, {"b": 0.3}), Token("x\n", 0.01, {})]

    met = chances(["ax\n", "bc\n"], "", complete, least=0)
    assert (met["ax\n"], met["bc\n"]) == pytest.approx((0.006, 0.27))
