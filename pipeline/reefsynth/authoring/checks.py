"""Checks that a program is valid, can be built, and uses the description's figures and no others."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from reefsynth.authoring.figures import figures, numbers_in, stated_numbers
from reefsynth.authoring.shorthand import CallData
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.functions import AnyCall
from reefsynth_library.spec import Spec, explain

IMPLIED = {0.0, 1.0, 90.0}  # the origin, "a" and "straight down"


class Refusal(ReefsynthError):
    """A description cannot be built as it was said."""


def validated(calls: list[CallData]) -> list[AnyCall]:
    try:
        return Spec.model_validate({"program": calls}).program
    except ValidationError as error:
        raise Refusal(explain(error)) from None


def numbers_used(item: Any) -> Iterator[float]:
    if isinstance(item, dict):
        item = [part for name, part in item.items() if name not in ("function", "jerlov")]
    if isinstance(item, list):
        for part in item:
            yield from numbers_used(part)
    elif item is not None and not isinstance(item, bool):
        yield from map(abs, numbers_in(str(item)))


def checked(calls: list[CallData], text: str, remarks: list[str]) -> list[AnyCall]:
    """The program, if it holds up against the normalised `text`. Figures in `remarks` ask for nothing."""
    program = validated(calls)
    if not program:
        raise Refusal("it asks for nothing that can be built; describe objects, a route or the water")
    used = set(numbers_used(calls))
    excused = {number for remark in remarks for number in stated_numbers(remark)}
    if dropped := stated_numbers(text) - used - excused:
        raise Refusal(f"the figure {min(dropped):g} was not understood; say what it measures")
    known = {abs(number) for figure in figures(text) for number in figure.numbers}
    if invented := used - known - IMPLIED:
        raise Refusal(f"the figure {min(invented):g} is not in the description; figures must be copied, with units")
    try:
        build_scene(program, seed=0, rough=True)
    except SceneError as error:
        raise Refusal(str(error)) from None
    return program
