"""The table of functions: those named here, and those that installed packages add through an entry point."""

import operator
import re
from functools import reduce
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Annotated, get_args

from pydantic import Field

from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions import editing, piloting, placing, settings
from reefsynth_library.functions.base import Call

ENTRY_POINTS = "reefsynth.functions"
RESERVED = ("get_position", "get_bot_position", "point", "tell")

_OWN: list[type[Call]] = [
    *(placing.OysterBed, placing.Scatter, placing.PutObject, placing.PutBotSwitch),
    *(placing.Ring, placing.Grid, placing.Line, editing.DeleteObjectsInRange, editing.Relocate),
    *(piloting.SetBotPosition, piloting.Travel, piloting.Lawnmower, piloting.Orbit, piloting.Cruise),
    *(piloting.SetYaw, piloting.SetPitch, piloting.SetRoll, piloting.LookAt),
    *(settings.SetWater, settings.SetSeabed, settings.SetLight, settings.SetLamps, settings.SetCamera),
    *(settings.SetDataset, settings.SetVehicle, settings.SetMotion, settings.SetSensors, settings.SetFault),
]
BUILT_IN: dict[str, type[Call]] = {function.model_fields["function"].default: function for function in _OWN}


def _plugins() -> dict[str, type[Call]]:
    found: dict[str, type[Call]] = {}
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        try:
            found[point.name] = _load(point, taken={*BUILT_IN, *RESERVED, *found})
        except Exception as error:  # whatever another package's code raises
            package = point.dist.name if point.dist else point.module
            raise ReefsynthError(f"the function {point.name} of {package}: {error}; mend or uninstall it") from error
    return found


def _load(point: EntryPoint, taken: set[str]) -> type[Call]:
    if point.name in taken or not re.fullmatch(r"[a-z][a-z0-9_]*", point.name):
        raise ValueError("its name has to be new, and in lower case with underscores")
    if not (isinstance(function := point.load(), type) and issubclass(function, Call)):
        raise TypeError(f"{point.value} is not a subclass of Call")
    field = function.model_fields["function"]
    if (get_args(field.annotation), field.default) != ((point.name,), point.name):
        raise TypeError(f'its class needs the field function: Literal["{point.name}"] = "{point.name}"')
    return function


PLUGINS = _plugins()
FUNCTIONS = BUILT_IN | PLUGINS

if TYPE_CHECKING:
    AnyCall = Call
else:
    AnyCall = Annotated[reduce(operator.or_, FUNCTIONS.values()), Field(discriminator="function")]
