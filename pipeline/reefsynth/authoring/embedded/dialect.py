"""What the small model writes: a flat list of facts, such as `add=coral, count=9, seabed=sand`.

It cannot choose among similar functions or nest calls reliably, but it can label what a phrase says. The keys are
the functions' arguments, some under the names that it reaches for by itself.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import get_args

from reefsynth.authoring.signatures import Parameter, parameters
from reefsynth_library.functions.base import Direction
from reefsynth_library.functions.piloting import Move
from reefsynth_library.functions.settings import Setting
from reefsynth_library.functions.table import BUILT_IN, FUNCTIONS, PLUGINS


@dataclass(frozen=True)
class Fact:
    key: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.key}={self.value}" if self.value else self.key


# These open a topic, which the other facts describe.
HEADS = ("add", "remove", "move", "robot", "call")
DIRECTIONS: tuple[str, ...] = get_args(Direction)
NOTHING, INSTEAD = Fact("none"), Fact("correction")
MANOEUVRES = ("fly", "orbit", "lawnmower")
LAYOUTS = {"ring": "ring", "grid": "grid", "line": "line", "random": "scatter"}

# Words that give way to a figure.
OUTDONE = {"clarity": {"visibility"}, "camera": {"tilt_down", "tilt"}, "terrain": {"relief"}}
OUTDONE |= {"flow": {"current"}, "waves": {"swell"}}

# Other words for a key or a value.
KEY_MEANS = {"centre": "at", "around": "at", "of": "at", "nose_up": "pitch", "start": "from", "end": "to"}
VALUE_MEANS = {"level": "ahead", "anticlockwise": "counterclockwise", "on": "true", "off": "false"}
VALUE_MEANS |= {"sparse": "few", "several": "some", "dense": "many", "nadir": "down", "turbid": "murky"}
_SETTING_KEYS = {"colour": "water", "material": "seabed", "on": "lamps", "looking": "camera", "kind": "vehicle"}
_SETTING_KEYS |= {name: f"camera_{name}" for name in ("red", "blue")} | {"down": "tilt_down"}
_SETTING_KEYS |= {name: f"image_{name}" for name in ("width", "height")}

SETTINGS = {
    _SETTING_KEYS.get(parameter.name, parameter.name): (name, parameter)
    for name, function in BUILT_IN.items()
    if issubclass(function, Setting)
    for parameter in parameters(function)
}


def head_of(plugin: str) -> str:
    return "robot" if issubclass(PLUGINS[plugin], Move) else "call"


def _parameter(function: str, name: str) -> Parameter:
    return next(each for each in parameters(FUNCTIONS[function]) if each.name == name)


@cache
def keys() -> dict[str, Parameter]:
    """What each key takes, heads aside."""
    found = {each.name: each for function in BUILT_IN.values() for each in parameters(function)}
    found |= {
        each.name: each for name in ("put_object", "oyster_bed", "travel") for each in parameters(FUNCTIONS[name])
    }
    for name in ("kind", "name", "start", "end", "angle", "target", "x_min", "x_max", "y_min", "y_max", "height"):
        del found[name]
    found = {name: each for name, each in found.items() if name not in _SETTING_KEYS or name == "width"}
    choice, edge = found["amount"], _parameter("scatter", "x_min")
    found |= dict.fromkeys(("from", "around", "of", "via", "start", "end", "look_at"), found["at"])
    found |= dict.fromkeys(("x", "y", "x_above", "x_below", "y_above", "y_below"), edge)
    found |= dict.fromkeys(("nose_up", "nose_down"), found["pitch"])
    found |= dict.fromkeys(("descend_to", "climb_to", "descend_by", "climb_by"), found["altitude"])
    found["layout"] = replace(choice, options=tuple(LAYOUTS))
    found["along"] = replace(choice, options=("north-south", "east-west"))
    found["facing"] = replace(choice, options=(*found["facing"].options, "centre", "ahead"))
    found |= {key: parameter for key, (_, parameter) in SETTINGS.items()}
    return {each.name: each for plugin in PLUGINS.values() for each in parameters(plugin)} | found
