"""Checks that a program is valid, can be built, and uses the description's figures and no others."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from reefsynth.authoring.figures import figures, numbers_in, stated_numbers
from reefsynth.authoring.shorthand import CallData
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.functions import AnyCall
from reefsynth_library.functions.piloting import SetPitch, SetYaw, Travel
from reefsynth_library.functions.placing import Pattern, Single, Spread
from reefsynth_library.functions.settings import SetCamera
from reefsynth_library.quantity import UNITS
from reefsynth_library.spec import Spec, explain

IMPLIED = {0.0, 1.0}  # the origin and "a"


class Refusal(ReefsynthError):
    """A description cannot be built as it was said."""


def validated(calls: list[CallData]) -> list[AnyCall]:
    try:
        return Spec.model_validate({"program": calls}).program
    except ValidationError as error:
        raise Refusal(explain(error)) from None


def _strings(item: Any) -> Iterator[str]:
    """The value of every argument, as text."""
    if isinstance(item, dict):
        item = [part for name, part in item.items() if name not in ("function", "jerlov")]
    if isinstance(item, list):
        for part in item:
            yield from _strings(part)
    elif item is not None and not isinstance(item, bool):
        yield str(item)


def checked(calls: list[CallData], text: str, remarks: list[str]) -> list[AnyCall]:
    """The program, if it holds up against the normalised `text`. Figures in `remarks` ask for nothing."""
    program = validated(calls)
    if not program:
        raise Refusal("it asks for nothing that can be built; describe objects, a route or the water")
    written = list(_strings(calls))
    signed = {0.0, *(number for item in written for number in numbers_in(item))}
    used = set(map(abs, signed))
    excused = {number for remark in remarks for number in stated_numbers(remark)}
    if dropped := stated_numbers(text) - used - excused:
        raise Refusal(f"the figure {min(dropped):g} was not understood; say what it measures")
    for figure in figures(text):
        if figure.dimension == "groups" and figure.numbers[0] > sum(isinstance(c, Spread | Pattern) for c in program):
            raise Refusal(f"{figure.text} groups are asked for; describe each one, with its centre")
        if (
            figure.dimension == "point"
            and not {number for number in figure.numbers if abs(number) not in excused} <= signed
        ):
            raise Refusal(f"the point {figure.text} was not understood; say what goes there")
        unit = figure.text.rpartition(" ")[2]
        worth = UNITS.get(figure.dimension or "", {}).get(unit, 1)
        kept = any(item.endswith(unit) and set(numbers_in(item)) & set(figure.numbers) for item in written)
        if worth != 1 and not (kept or figure.worked_out or set(figure.numbers) <= excused):
            raise Refusal(f"{figure.text} lost its unit; figures must be copied, with units")
    angled = any(isinstance(call, SetCamera | SetPitch | SetYaw | Travel | Single) for call in program)
    known = {90.0} if angled else set()  # "straight down" and "north"
    known |= {abs(number) for figure in figures(text) for number in figure.numbers}
    if invented := used - known - IMPLIED:
        raise Refusal(f"the figure {min(invented):g} is not in the description; figures must be copied, with units")
    try:
        build_scene(program, seed=0, rough=True)
    except SceneError as error:
        raise Refusal(str(error)) from None
    return program
