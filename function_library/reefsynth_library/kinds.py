"""The kinds of object that a scene can hold."""

from dataclasses import dataclass
from typing import Literal

KindName = Literal["oyster", "rock", "grass", "coral", "shipwreck", "bluerov", "mussel", "clam", "stone"]


@dataclass(frozen=True)
class Kind:
    size_m: tuple[float, float]  # the usual range of the longest side
    density_per_m2: float  # sets the area where a description gives only a count
    called: tuple[str, ...]
    hinted_by: tuple[str, ...] = ()  # words that may mean it and may not
    loose: bool = False  # falls onto whatever lies there already, where others stand in the seabed


# The order fixes the COCO category ids: append only.
KINDS: dict[KindName, Kind] = {
    "oyster": Kind((0.05, 0.16), 60, ("oyster", "crassostrea", "spat"), ("shell", "reef", "bed", "shellfish"), True),
    "rock": Kind((0.15, 0.55), 0.8, ("rock", "boulder")),
    "grass": Kind((0.2, 0.5), 8, ("grass", "seagrass", "eelgrass"), ("weed", "seaweed", "vegetation", "plant")),
    "coral": Kind((0.3, 0.8), 0.5, ("coral",)),
    "shipwreck": Kind((8.0, 8.0), 0.002, ("shipwreck", "wreck"), ("ship", "boat", "hull", "vessel", "trawler")),
    "bluerov": Kind((0.575, 0.575), 0.1, (), ("bluerov", "bluerov2", "rov", "robot", "vehicle", "bot", "drone")),
    "mussel": Kind((0.03, 0.063), 60, ("mussel",), loose=True),
    "clam": Kind((0.03, 0.1), 20, ("clam",), loose=True),
    "stone": Kind((0.04, 0.14), 15, ("stone",), ("pebble", "cobble"), True),
}
KIND_NAMES = tuple(KINDS)

# Only oysters have a state. A gaper is dying, a box is an empty hinged pair, a valve is half a shell.
STATES = ("", "live", "gaping", "box", "valve")
