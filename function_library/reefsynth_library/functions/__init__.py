"""The fixed table of functions. A new function is one class, named here."""

from typing import Annotated, get_args

from pydantic import Field

from reefsynth_library.functions import piloting, placing, settings
from reefsynth_library.functions.base import Call

AnyCall = Annotated[
    placing.OysterBed
    | placing.Scatter
    | placing.PutObject
    | placing.PutBotSwitch
    | placing.Ring
    | placing.Grid
    | placing.Line
    | placing.DeleteObjectsInRange
    | piloting.SetBotPosition
    | piloting.Travel
    | piloting.Lawnmower
    | piloting.Orbit
    | piloting.Cruise
    | piloting.SetYaw
    | piloting.SetPitch
    | piloting.SetRoll
    | settings.SetWater
    | settings.SetSeabed
    | settings.SetLight
    | settings.SetLamps
    | settings.SetCamera
    | settings.SetDataset,
    Field(discriminator="function"),
]

FUNCTIONS: dict[str, type[Call]] = {
    function.model_fields["function"].default: function for function in get_args(get_args(AnyCall)[0])
}
