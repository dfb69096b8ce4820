"""What a hosted model is told. The function reference in it comes from the classes."""

from collections.abc import Iterable

from reefsynth.authoring.signatures import Parameter, parameters, summary
from reefsynth_library.functions.base import Arguments
from reefsynth_library.functions.places import GetBotPosition, GetPosition
from reefsynth_library.functions.table import FUNCTIONS

_REFERENCES: dict[str, type[Arguments]] = {"get_position": GetPosition, "get_bot_position": GetBotPosition}
ALL: dict[str, type[Arguments]] = {**FUNCTIONS, **_REFERENCES}
TELL = "The user asks where things of a kind are, or how many there are. The vehicle is bluerov."


def _world(kinds: Iterable[str]) -> str:
    return (
        "The simulator has a seabed, a BlueROV (the robot, which carries the camera) and only these kinds of object: "
        f"{', '.join(kinds)}."
    )


def _named(parameter: Parameter) -> str:
    listed = parameter.options and "north" not in parameter.options
    return f"{parameter.name}={'|'.join(parameter.options)}" if listed else parameter.name


def reference() -> str:
    return "\n".join(
        f"{name}({', '.join(map(_named, parameters(function)))}): {summary(function)}" for name, function in ALL.items()
    )


def instructions(kinds: Iterable[str]) -> str:
    """The system message for a hosted model."""
    return f"""Translate a description of an underwater scene into a JSON program for a simulator.
{_world(kinds)}
East is +x, north is +y, and z is height above the seabed.

{reference()}
tell(about): {TELL}

- Call only what is asked for, in order, and leave every other argument null. Sensible defaults fill the rest.
- Copy each figure with its unit ("5 ft", "40/m2", "1 to 4 m", "30%"). Convert nothing and invent nothing.
- A place is [x, y], [x, y, z] or a get_position or get_bot_position call. The origin is [0, 0].
- Quote in "unsupported" whatever is asked for that no call can give. Never substitute something else.
- Quote in "remarks" any words that hold a figure or a kind but ask for nothing.
- Quote in each call's "words" the part of the description that asks for it.

"12 rocks within 6 ft of a wreck at (2, 3), for our 2 students" gives:
{{"unsupported": [], "remarks": ["for our 2 students"], "program": [\
{{"words": "a wreck at (2, 3)", "function": "put_object", "kind": "shipwreck", "at": [2, 3]}}, \
{{"words": "12 rocks within 6 ft", "function": "scatter", "kind": "rock", "count": 12, "radius": "6 ft", \
"centre": {{"function": "get_position", "name": "shipwreck"}}}}]}}"""
