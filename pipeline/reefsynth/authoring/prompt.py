"""What the models are told. The function reference in it comes from the classes."""

from functools import cache
from importlib.resources import files

from reefsynth.authoring.signatures import Parameter, parameters, summary
from reefsynth_library.functions import FUNCTIONS
from reefsynth_library.functions.base import Arguments
from reefsynth_library.functions.places import GetBotPosition, GetPosition
from reefsynth_library.kinds import KINDS

ALL: dict[str, type[Arguments]] = {**FUNCTIONS, "get_position": GetPosition, "get_bot_position": GetBotPosition}
_WORLD = (
    "The simulator has a seabed, a BlueROV (the robot, which carries the camera) and only these kinds of object: "
    f"{', '.join(KINDS)}."
)


def _named(parameter: Parameter) -> str:
    listed = parameter.options and parameter.name != "kind" and "north" not in parameter.options
    return f"{parameter.name}={'|'.join(parameter.options)}" if listed else parameter.name


def reference() -> str:
    return "\n".join(
        f"{name}({', '.join(map(_named, parameters(function)))}): {summary(function)}" for name, function in ALL.items()
    )


def examples() -> str:
    return files(__package__).joinpath("examples.txt").read_text(encoding="utf-8")


@cache
def preamble() -> str:
    """The start of every transcript for the local model."""
    return f"""Descriptions of underwater scenes, translated phrase by phrase into calls to a simulator.
{_WORLD}

{reference()}
also(...): More arguments for the call before.
skip(word): The phrase mentions the word but does not want it.
none: The phrase asks for nothing.
unsupported: The phrase asks for something that the simulator does not have.

{examples()}"""


@cache
def instructions() -> str:
    """The system message for a hosted model."""
    return f"""Translate a description of an underwater scene into a JSON program for a simulator.
{_WORLD}
East is +x, north is +y, and z is height above the seabed.

{reference()}

- Call only what is asked for, in order, and leave every other argument null. Sensible defaults fill the rest.
- Copy each figure with its unit ("5 ft", "40/m2", "1 to 4 m", "30%"). Convert nothing and invent nothing.
- A place is [x, y], [x, y, z] or a get_position or get_bot_position call. The origin is [0, 0].
- Quote in "unsupported" whatever is asked for that no call can give. Never substitute something else.
- Quote in "remarks" any words that hold a figure but ask for nothing.

"12 rocks within 6 ft of a wreck at (2, 3), for our 2 students" gives:
{{"unsupported": [], "remarks": ["for our 2 students"], "program": [\
{{"function": "put_object", "kind": "shipwreck", "at": [2, 3]}}, \
{{"function": "scatter", "kind": "rock", "count": 12, "radius": "6 ft", \
"centre": {{"function": "get_position", "name": "shipwreck"}}}}]}}"""
