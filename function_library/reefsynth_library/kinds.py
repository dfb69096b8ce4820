"""The kinds of object that a scene can hold."""

from dataclasses import dataclass
from pathlib import Path

MAX_IMPORTED = 200  # an object's kind is one byte


@dataclass(frozen=True)
class Kind:
    number: int  # what an object's `kind` column holds
    name: str
    size_m: tuple[float, float]  # the usual range of the longest side
    density_per_m2: float  # sets the area where a description gives only a count
    called: tuple[str, ...]
    hinted_by: tuple[str, ...] = ()  # words that may mean it and may not
    loose: bool = False  # falls onto whatever lies there already, where others stand in the seabed
    mesh: Path | None = None  # of an imported kind
    extent_m: tuple[float, ...] = ()  # of that mesh


Kinds = dict[str, Kind]

# The numbers fix the COCO category ids: append only.
KINDS: Kinds = {
    kind.name: kind
    for kind in (
        Kind(0, "oyster", (0.05, 0.16), 60, ("oyster", "crassostrea", "spat"),
             ("shell", "reef", "bed", "shellfish"), True),
        Kind(1, "rock", (0.15, 0.55), 0.8, ("rock", "boulder")),
        Kind(2, "grass", (0.2, 0.5), 8, ("grass", "seagrass", "eelgrass"), ("weed", "seaweed", "vegetation", "plant")),
        Kind(3, "coral", (0.3, 0.8), 0.5, ("coral",)),
        Kind(4, "shipwreck", (8, 8), 0.002, ("shipwreck", "wreck"),
             ("ship", "boat", "hull", "hulk", "vessel", "trawler")),
        Kind(5, "bluerov", (0.575, 0.575), 0.1, (), ("bluerov", "bluerov2", "rov", "robot", "vehicle", "bot", "drone")),
        Kind(6, "mussel", (0.03, 0.063), 60, ("mussel",), loose=True),
        Kind(7, "clam", (0.03, 0.1), 20, ("clam",), loose=True),
        Kind(8, "stone", (0.04, 0.14), 15, ("stone",), ("pebble", "cobble"), True),
        Kind(9, "turbine", (7.5, 7.5), 0.002, ("turbine", "monopile"), ("foundation", "pile")),
        Kind(10, "anode", (0.9, 0.9), 0.2, ("anode",)),
    )
}  # fmt: skip

# Only oysters have a state. A gaper is dying, a box is an empty hinged pair, a valve is half a shell.
STATES = ("", "live", "gaping", "box", "valve")


def imported_kind(number: int, name: str, mesh: Path, extent_m: tuple[float, ...]) -> Kind:
    size = max(extent_m)
    return Kind(number, name, (size, size), 0.1 / size**2, (name,), (), size < 0.3, mesh, extent_m)
