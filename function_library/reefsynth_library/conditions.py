"""Water, light, seabed and camera: what was said, with seeded defaults for the rest."""

from dataclasses import dataclass
from typing import TypeVar

from reefsynth_library.dice import Dice, stable_seed
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.settings import Colour, Jerlov, SetCamera, SetSeabed, Setting, SetWater, Sky
from reefsynth_library.quantity import Quantity, value
from reefsynth_library.seabed import Grid, Seabed

S = TypeVar("S", bound=Setting)

CLARITY_M = {"clear": Quantity(12, 25), "hazy": Quantity(3.5, 6), "murky": Quantity(1.3, 2.6)}
# Each type's hue and its visibility, 4.8 / c in green: field averages where they exist (II to 7C), else modelled.
JERLOV: dict[Jerlov, tuple[Colour, float]] = {
    "I": ("blue", 75.0),
    "IB": ("blue", 25.1),
    "II": ("blue", 18.4),
    "III": ("teal", 12.1),
    "1C": ("teal", 8.8),
    "3C": ("green", 6.1),
    "5C": ("green", 3.4),
    "7C": ("olive", 1.3),
    "9C": ("brown", 1.4),
}
SEABED_DEFAULTS = {
    "mud": SetSeabed.model_validate({"silt": "0.35 to 0.9", "shell_hash": "0 to 0.6", "fouling": "0.1 to 0.6"}),
    "sand": SetSeabed.model_validate({"silt": "0 to 0.25", "shell_hash": "0 to 0.6", "fouling": "0 to 0.5"}),
    "gravel": SetSeabed.model_validate({"silt": "0 to 0.6", "shell_hash": "0 to 0.6", "fouling": "0.1 to 0.7"}),
    "shell": SetSeabed.model_validate({"silt": "0.1 to 0.6", "shell_hash": 1, "fouling": "0.1 to 0.7"}),
}
RELIEF_M = {"flat": Quantity.of(0), None: Quantity(0.2, 0.5), "hilly": Quantity(1.2, 2.0)}
CAMERA_DEFAULTS = SetCamera.model_validate(
    {
        "exposure": "-0.25 to 0.5",
        "white_balance": "0 to 0.5",
        "contrast": "1.1 to 1.5",
        "vignette": "0.05 to 0.35",
        "noise": "0.05 to 0.3",
        "blur": "0.6 to 0.9",
        "shutter": "2 to 6 ms",
        "jpeg": "85 to 95",
    }
)


@dataclass(frozen=True)
class Water:
    colour: Colour
    visibility_m: float
    jerlov: Jerlov | None  # set only where it decides the hue
    depth_m: float
    snow: float
    seed: int


@dataclass(frozen=True)
class Light:
    sky: Sky
    lamps: bool
    sun_azimuth_deg: float
    sun_zenith_deg: float  # under water, so within Snell's window


@dataclass(frozen=True)
class Sensor:
    """The camera's settings that change the image and no label."""

    exposure: float
    white_balance: float
    red: float  # 0 leaves the channel to the white balance
    blue: float
    contrast: float
    vignette: float
    noise: float
    blur: float
    shutter: float
    jpeg: float


def _filled(said: S, defaults: S, dice: Dice) -> S:
    given = {name: argument for name, argument in said if argument is not None}
    return defaults.model_copy(update=given).pinned(dice)


def stated_visibility(said: SetWater) -> Quantity | None:
    if said.visibility or said.jerlov:
        return said.visibility or Quantity.of(JERLOV[said.jerlov or "I"][1])
    return CLARITY_M[said.clarity] if said.clarity else None


def draw_water(said: SetWater, visibility: Quantity, ceiling_m: float, dice: Dice) -> Water:
    """`ceiling_m` is the highest that the vehicle or an object reaches, which a default surface lies above."""
    defaults = SetWater(visibility=visibility, snow=Quantity(0, 0.35))
    defaults = defaults.model_copy(update={"depth": Quantity(ceiling_m + 1, ceiling_m + 3)})
    water = _filled(said, defaults, dice)
    visibility_m = value(water.visibility, 0)
    hues: list[Colour] = ["green", "olive", "teal", "green", "brown" if visibility_m < 4 else "teal"]
    usual: Colour = "blue" if visibility_m > 10 else dice.pick("colour", hues)
    usual = JERLOV[said.jerlov][0] if said.jerlov else usual
    jerlov = None if said.colour else said.jerlov
    seed = stable_seed(dice.seed, dice.name)
    return Water(said.colour or usual, visibility_m, jerlov, value(water.depth, 0), value(water.snow, 0), seed)


def draw_light(sky: Sky | None, lamps: bool | None, dice: Dice) -> Light:
    skies: list[Sky] = ["overcast", "overcast", "sun"]
    sky = sky or dice.pick("sky", skies)
    rng = dice.rng("sun")
    return Light(sky, sky == "night" if lamps is None else lamps, rng.uniform(0, 360), rng.uniform(15, 44))


def draw_seabed(said: SetSeabed, depth: Quantity | None, survey: Grid | None, dice: Dice) -> Seabed:
    if survey and (said.relief or said.terrain):
        raise SceneError("the bathymetry sets the terrain; leave out the relief")
    usual = dice.pick("material", ["mud", "mud", "sand", "gravel"])
    material: str = said.material or usual
    bed = _filled(said, SEABED_DEFAULTS[material].model_copy(update={"relief": RELIEF_M[said.terrain]}), dice)
    relief, silt, shell_hash, fouling = (value(part, 0) for part in (bed.relief, bed.silt, bed.shell_hash, bed.fouling))
    if depth and not (said.relief or said.terrain):
        relief = min(relief, depth.low / 5)
    return Seabed(material, relief, silt, shell_hash, fouling, stable_seed(dice.seed, dice.name), survey)


def draw_sensor(said: SetCamera, dice: Dice) -> Sensor:
    own = SetCamera.model_construct(**{name: getattr(said, name) for name in Sensor.__dataclass_fields__})
    camera = _filled(own, CAMERA_DEFAULTS, dice)
    return Sensor(**{name: value(getattr(camera, name), 0) for name in Sensor.__dataclass_fields__})
