"""What every library function shares, and the types of their arguments."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.objects import MAX_OBJECTS
from reefsynth_library.quantity import Measure, Quantity

Coordinate = Annotated[Quantity, Measure("m", -5000, 5000)]
Length = Annotated[Quantity, Measure("m", 0.01, 5000)]
Height = Annotated[Quantity, Measure("m", 0, 100)]
Size = Annotated[Quantity, Measure("m", 0.005, 50, per_object=True)]
Angle = Annotated[Quantity, Measure("deg", -360, 360)]
Tilt = Annotated[Quantity, Measure("deg", -90, 90)]
Speed = Annotated[Quantity, Measure("m/s", 0.01, 3)]
Count = Annotated[Quantity, Measure("", 1, MAX_OBJECTS, whole=True)]
Share = Annotated[Quantity, Measure("share", 0, 1)]

KindName = Annotated[str, "kind"]  # one of KINDS, or of those that the spec imports
Direction = Literal["east", "northeast", "north", "northwest", "west", "southwest", "south", "southeast"]


def optional(description: str) -> Any:
    """An argument that gets a seeded default when it is left unsaid."""
    return Field(default=None, description=description)


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    alternatives: ClassVar[tuple[tuple[str, ...], ...]] = ()  # at most one argument of each group may be given

    @classmethod
    def measure(cls, name: str) -> Measure | None:
        field = cls.model_fields[name]
        inner = [
            note for part in getattr(field.annotation, "__args__", ()) for note in getattr(part, "__metadata__", ())
        ]
        return next((note for note in [*field.metadata, *inner] if isinstance(note, Measure)), None)

    def pinned(self, dice: Dice) -> Self:
        """A copy in which every range has been drawn."""
        drawn: dict[str, Any] = {}
        for name, argument in self:
            if isinstance(argument, Arguments):
                drawn[name] = argument.pinned(dice.under(name))
            elif isinstance(argument, Quantity) and (measure := self.measure(name)) and not measure.per_object:
                drawn[name] = Quantity.of(dice.draw(name, argument, whole=measure.whole))
        return self.model_copy(update=drawn)

    @classmethod
    def clash(cls, given: set[str]) -> list[str]:
        """Arguments among these that say the same thing twice."""
        groups = [group for base in cls.__mro__ for group in vars(base).get("alternatives", ())]
        return next((both for group in groups if len(both := [name for name in group if name in given]) > 1), [])

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, written: Any) -> Any:
        """People type " Mud" for "mud"."""
        if not isinstance(written, dict):
            return written
        words = {name: word.strip() for name, word in written.items() if isinstance(word, str) and name != "name"}
        return written | {name: word.upper() if name == "jerlov" else word.lower() for name, word in words.items()}

    @model_validator(mode="after")
    def _no_clash(self) -> Self:
        if both := self.clash({name for name, argument in self if argument is not None}):
            raise ValueError(f"{' and '.join(both)} contradict each other; give one")
        return self


class Call(Arguments):
    """A library function. Its docstring and fields are the schema, the prompt, the validation and the reference."""

    function: str
    examples: ClassVar[dict[str, str]] = {}  # phrases and their calls, which teach the models a package's function

    def run(self, draft: Draft, dice: Dice) -> None:
        self.pinned(dice).apply(draft, dice)

    def apply(self, draft: Draft, dice: Dice) -> None:
        raise NotImplementedError
