"""Functions that set the conditions. A later call overrides only what it names."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Call, KindName, Share, Tilt, optional
from reefsynth_library.quantity import Measure, Quantity

Colour = Literal["blue", "teal", "green", "olive", "brown", "grey"]
Jerlov = Literal["I", "IB", "II", "III", "1C", "3C", "5C", "7C", "9C"]
Material = Literal["mud", "sand", "gravel", "shell"]
Sky = Literal["overcast", "sun", "night"]


class Setting(Call):
    rivals: ClassVar[tuple[str, ...]] = ()  # ways to say one thing, of which the last call's wins

    def run(self, draft: Draft, dice: Dice) -> None:
        # Ranges stay open here, because each water variant draws them afresh.
        said = {name: argument for name, argument in self if argument is not None}
        before = draft.settings.get(self.function, {})
        outdated = self.rivals if said.keys() & set(self.rivals) else ()
        draft.settings[self.function] = {name: before[name] for name in before if name not in outdated} | said

    @classmethod
    def said(cls, draft: Draft) -> Self:
        return cls.model_construct(**draft.settings.get(cls.model_fields["function"].default, {}))


class SetWater(Setting):
    """Set the water."""

    function: Literal["set_water"] = "set_water"
    colour: Colour | None = optional("Its hue.")
    visibility: Annotated[Quantity, Measure("m", 0.1, 80)] | None = optional("Range of a black target.")
    clarity: Literal["clear", "hazy", "murky"] | None = optional("Where no visibility is given.")
    jerlov: Jerlov | None = optional("Jerlov water type; sets colour and visibility unless they are given.")
    depth: Annotated[Quantity, Measure("m", 0.5, 300)] | None = optional("From the surface to the mean seabed.")
    snow: Share | None = optional("Marine snow, from none to a blizzard.")

    rivals = ("visibility", "clarity")


class SetSeabed(Setting):
    """Set the seabed, and what coats it and the objects."""

    function: Literal["set_seabed"] = "set_seabed"
    material: Material | None = optional("What it is made of.")
    terrain: Literal["flat", "hilly"] | None = optional("Where no relief is given.")
    relief: Annotated[Quantity, Measure("m", 0, 5)] | None = optional("From hollow to hilltop.")
    silt: Share | None = optional("Silt on upward faces.")
    shell_hash: Share | None = optional("Chips of broken shell.")
    fouling: Share | None = optional("Algae, sponge and barnacles.")

    rivals = ("terrain", "relief")


class SetLight(Setting):
    """Set the daylight."""

    function: Literal["set_light"] = "set_light"
    sky: Sky = Field(description="Sun brings shadows and caustics; night turns the lamps on unless they are set.")


class SetLamps(Setting):
    """Switch the vehicle's lamps."""

    function: Literal["set_lamps"] = "set_lamps"
    on: bool = Field(description="Whether they are lit.")


class SetCamera(Setting):
    """Set the camera."""

    function: Literal["set_camera"] = "set_camera"
    looking: Literal["down", "oblique", "ahead"] | None = optional("Straight down, at 45 degrees or level.")
    tilt: Tilt | None = optional("0 is level and -90 is straight down.")
    down: Annotated[Quantity, Measure("deg", 0, 90)] | None = optional("The same, counted below level.")
    fov: Annotated[Quantity, Measure("deg", 10, 140)] | None = optional("Horizontal field of view, in air.")
    width: Annotated[Quantity, Measure("px", 16, 8192, whole=True, fixed=True)] | None = optional("Of the image.")
    height: Annotated[Quantity, Measure("px", 16, 8192, whole=True, fixed=True)] | None = optional("Of the image.")
    port: Literal["dome", "flat"] | None = optional("A flat port narrows the view and bends lines.")
    exposure: Annotated[Quantity, Measure("", -5, 5)] | None = optional("Stops above automatic exposure.")
    white_balance: Share | None = optional("How much of the water's cast the camera removes.")
    red: Annotated[Quantity, Measure("", 0.01, 10)] | None = optional("Make mean red this multiple of mean green.")
    blue: Annotated[Quantity, Measure("", 0.01, 10)] | None = optional("Make mean blue this multiple of mean green.")
    contrast: Annotated[Quantity, Measure("", 0.5, 2.5)] | None = optional("Slope of the tone curve; 1 is linear.")
    vignette: Share | None = optional("Darkening of the corners.")
    noise: Share | None = optional("Sensor noise.")
    blur: Annotated[Quantity, Measure("px", 0, 10)] | None = optional("Lens blur, as a Gaussian's sigma.")
    shutter: Annotated[Quantity, Measure("s", 0, 0.2)] | None = optional("Exposure time, for motion blur.")
    jpeg: Annotated[Quantity, Measure("", 5, 100, whole=True)] | None = optional("JPEG quality.")

    rivals = ("looking", "tilt", "down")
    alternatives = (("tilt", "down"),)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height")
        return self


class SetVehicle(Setting):
    """Fly an imported model in place of the BlueROV."""

    function: Literal["set_vehicle"] = "set_vehicle"
    kind: KindName = Field(description="Its size sets the clearance, and the camera is on its nose.")

    def run(self, draft: Draft, dice: Dice) -> None:
        if not (draft.kinds[self.kind].mesh or self.kind == "bluerov"):
            raise SceneError(f"a {self.kind} is no vehicle; add one with `reefsynth import`")
        super().run(draft, dice)


class SetDataset(Setting):
    """Set how much to render. The command line overrides it."""

    function: Literal["set_dataset"] = "set_dataset"
    scenes: Annotated[Quantity, Measure("", 1, 100_000, whole=True, fixed=True)] | None = optional("Seeded layouts.")
    frames: Annotated[Quantity, Measure("", 1, 100_000, whole=True, fixed=True)] | None = optional(
        "Images of each scene."
    )
    images: Annotated[Quantity, Measure("", 1, 10_000_000, whole=True, fixed=True)] | None = optional(
        "Scenes times frames."
    )

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if self.scenes and self.frames and self.images and int(self.scenes) * int(self.frames) != int(self.images):
            raise ValueError("scenes times frames is not images; give two of them")
        return self
