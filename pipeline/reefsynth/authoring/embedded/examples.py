"""The worked examples that the small model is shown."""

from functools import cache
from importlib.resources import files

from reefsynth.authoring.embedded.dialect import head_of
from reefsynth.authoring.naming import kinds_named
from reefsynth.authoring.signatures import summary
from reefsynth_library.functions.table import PLUGINS
from reefsynth_library.kinds import Kinds

NEW_SCENE = "\nNew scene\n"
Example = list[tuple[str, str]]  # a scene's phrases, and their facts


def turn(phrase: str) -> str:
    return f"Input: {phrase}\nOutput:"


def _example(line: str) -> Example:
    return [(phrase, facts) for phrase, _, facts in (pair.partition(" => ") for pair in line.split(" | "))]


def _shown(example: Example) -> str:
    return NEW_SCENE + "".join(f"{turn(phrase)} {facts}\n" for phrase, facts in example)


@cache
def examples(name: str) -> list[Example]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return [_example(line) for line in lines if line and not line.startswith("#")]


@cache
def preamble() -> str:
    """The start of every transcript. It takes minutes to read, so nothing in it varies."""
    head = "Each input is a phrase from the description of an underwater scene. Its output lists all that it says.\n"
    return head + "".join(map(_shown, examples("prompt.txt")))


def lessons(text: str, kinds: Kinds) -> str:
    """What the model has to be shown besides: the packages' functions, and the imported kinds in this text."""
    lines = [
        f"{phrase} => {head_of(name)}={name}, {written.partition('(')[2].removesuffix(')')}".rstrip(", ")
        for name, function in PLUGINS.items()
        for phrase, written in (function.examples or {summary(function): ""}).items()
    ]
    for name in (name for name in kinds_named(text, kinds) if kinds[name].mesh):
        lines += [
            f"Use the {name} as the vehicle. => vehicle={name}",
            f"A {name} at (2, 6) and 7 more {name}s. => add={name}, count=1, at=(2, 6), add={name}, count=7",
        ]
    return "".join(_shown(_example(line)) for line in lines)
