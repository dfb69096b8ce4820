"""Functions that set the conditions. A later call overrides only what it names."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from reefsynth_library.devices import Grade
from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Call, Direction, KindName, Share, Tilt, optional
from reefsynth_library.quantity import Measure, Quantity

Colour = Literal["blue", "teal", "green", "olive", "brown", "grey"]
Jerlov = Literal["I", "IB", "II", "III", "1C", "3C", "5C", "7C", "9C"]
Material = Literal["mud", "sand", "gravel", "shell"]
Sky = Literal["overcast", "sun", "night"]
Strength = Literal["calm", "gentle", "strong"]
FaultKind = Literal["weak_thruster", "dead_thruster", "dvl_dropout", "lamp_failure", "fogged_camera", "pressure_drift"]
Frame = Literal["heavy", "bluerov2"]


class Setting(Call):
    rivals: ClassVar[tuple[tuple[str, ...], ...]] = ()  # ways to say one thing, of which the last call's wins

    def run(self, draft: Draft, dice: Dice) -> None:
        # Ranges stay open here, because each water variant draws them afresh.
        said = {name: argument for name, argument in self if argument is not None}
        before = draft.settings.get(self.function, {})
        outdated = [name for group in self.rivals if said.keys() & set(group) for name in group]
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

    rivals = (("visibility", "clarity"),)


class SetSeabed(Setting):
    """Set the seabed, and what coats it and the objects."""

    function: Literal["set_seabed"] = "set_seabed"
    material: Material | None = optional("What it is made of.")
    terrain: Literal["flat", "hilly"] | None = optional("Where no relief is given.")
    relief: Annotated[Quantity, Measure("m", 0, 5)] | None = optional("From hollow to hilltop.")
    silt: Share | None = optional("Silt on upward faces.")
    shell_hash: Share | None = optional("Chips of broken shell.")
    fouling: Share | None = optional("Algae, sponge and barnacles.")

    rivals = (("terrain", "relief"),)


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
    rate: Annotated[Quantity, Measure("Hz", 0.01, 120, fixed=True)] | None = optional(
        "Photos a second, by each camera."
    )
    jpeg: Annotated[Quantity, Measure("", 5, 100, whole=True)] | None = optional("JPEG quality.")

    rivals = (("looking", "tilt", "down"),)
    alternatives = (("tilt", "down"),)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height")
        return self


class SetVehicle(Setting):
    """Choose the vehicle. By default it is the BlueROV2 Heavy."""

    function: Literal["set_vehicle"] = "set_vehicle"
    frame: Frame | None = optional("bluerov2 is the standard frame, with six thrusters, which cannot hold a pitch.")
    kind: KindName | None = optional("An imported model. Its size sets the clearance, and the camera is on its nose.")

    def run(self, draft: Draft, dice: Dice) -> None:
        if self.kind and not (draft.kinds[self.kind].mesh or self.kind == "bluerov"):
            raise SceneError(f"a {self.kind} is no vehicle; add one with `reefsynth import`")
        super().run(draft, dice)


class SetMotion(Setting):
    """Set how the vehicle follows its route, and the water that pushes it off."""

    function: Literal["set_motion"] = "set_motion"
    motion: Literal["dynamic", "exact"] | None = optional("By its thrusters, or exactly and undisturbed.")
    current: Annotated[Quantity, Measure("m/s", 0, 3)] | None = optional("Speed of the water.")
    flow: Strength | None = optional("Where no current is given.")
    current_to: Direction | None = optional("The way that it flows.")
    current_from: Direction | None = optional("The same, by where it comes from.")
    swell: Annotated[Quantity, Measure("m", 0, 10)] | None = optional("Wave height, from trough to crest.")
    period: Annotated[Quantity, Measure("s", 2, 30)] | None = optional("Of the swell.")
    waves: Strength | None = optional("Where no swell is given.")

    rivals = (("current", "flow"), ("swell", "waves"), ("current_to", "current_from"))
    alternatives = (("current_to", "current_from"),)


class SetSensors(Setting):
    """Record sensors and further cameras. Only the main camera records unless it is asked."""

    function: Literal["set_sensors"] = "set_sensors"
    suite: Literal["navigation", "all"] | None = optional("IMU, pressure, DVL and altimeter; or every sensor.")
    imu: bool | None = optional("Gyroscopes and accelerometers.")
    grade: Grade | None = optional("Of the IMU; stock is the BlueROV2's own.")
    imu_rate: Annotated[Quantity, Measure("Hz", 1, 1000, fixed=True)] | None = optional("Readings a second.")
    pressure: bool | None = optional("The depth sensor.")
    dvl: bool | None = optional("Doppler velocity log.")
    altimeter: bool | None = optional("Single-beam echo sounder.")
    multibeam: bool | None = optional("Soundings across the track.")
    sonar: bool | None = optional("Forward-looking imaging sonar.")
    sonar_range: Annotated[Quantity, Measure("m", 0.5, 120, fixed=True)] | None = optional("How far it images.")
    telemetry: bool | None = optional("Commands to the thrusters and lamps, and their feedback.")
    noiseless: bool | None = optional("Sensors read the truth.")
    stereo: bool | None = optional("A left and a right camera, in place of the main one.")
    baseline: Annotated[Quantity, Measure("m", 0.01, 2, fixed=True)] | None = optional("Between those two.")
    forward_camera: bool | None = optional("A level camera, in place of the main one.")
    down_camera: bool | None = optional("A further camera that looks straight down.")


class SetFault(Setting):
    """Make a part of the vehicle fail during the dive."""

    function: Literal["set_fault"] = "set_fault"
    fault: FaultKind = Field(description="What goes wrong.")
    onset: Annotated[Quantity, Measure("s", 0, 43_200)] | None = optional("When; by default, 10 to 30 s in.")
    part: str | None = optional("Its name in the vehicle file; by default, any that can have this fault.")
    severity: Share | None = optional("For a weak thruster, a fogged camera or a drift.")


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
