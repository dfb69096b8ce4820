"""Checks that a program is valid, can be built, and uses the description's figures and no others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from reefsynth.authoring.figures import figures, numbers_in, stated_numbers
from reefsynth.authoring.naming import kinds_named, negated, with_joined_names
from reefsynth.authoring.shorthand import CallData
from reefsynth.world import build_scene
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.functions.piloting import SetPitch, SetYaw, Travel
from reefsynth_library.functions.placing import Pattern, Single, Spread
from reefsynth_library.functions.settings import SetCamera
from reefsynth_library.functions.table import AnyCall
from reefsynth_library.kinds import Kinds
from reefsynth_library.quantity import UNITS
from reefsynth_library.spec import Spec, as_data, explain

IMPLIED = {0.0, 1.0}  # the origin and "a"


class Refusal(ReefsynthError):
    """A description cannot be built as it was said."""


@dataclass(frozen=True)
class Written:
    """What a description adds to its base."""

    program: list[AnyCall]
    questions: list[str]  # the kinds that it asks about, which only a chat answers


def validated(calls: list[CallData], base: Spec) -> list[AnyCall]:
    try:
        return Spec.model_validate({"kinds": base.kinds, "program": calls}).program
    except ValidationError as error:
        raise Refusal(explain(error)) from None


def _strings(item: Any) -> Iterator[str]:
    """The value of every argument, as text."""
    if isinstance(item, dict):
        item = [part for name, part in item.items() if name not in ("function", "jerlov", "kind", "name")]
    if isinstance(item, list):
        for part in item:
            yield from _strings(part)
    elif item is not None and not isinstance(item, bool):
        yield str(item)


def checked(calls: list[CallData], text: str, remarks: list[str], base: Spec) -> Written:
    """The program, if it holds up against the normalised `text`. Figures in `remarks` ask for nothing."""
    questions = [str(call.get("about")) for call in calls if call.get("function") == "tell"]
    program = validated(calls := [call for call in calls if call.get("function") != "tell"], base)
    if not (program or questions):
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
        build_scene(base.extended(program), seed=0, rough=True)
    except SceneError as error:
        raise Refusal(str(error)) from None
    except ValidationError as error:
        raise Refusal(explain(error)) from None
    return Written(program, questions)


def asked_for(calls: list[CallData], text: str, remarks: list[str], base: Spec, kinds: Kinds) -> None:
    """Refuse a call whose `words` are not the description's, and a kind that is named and gets no call."""
    said = set(re.findall(r"\w+", text.casefold()))
    for call in calls:
        if not set() < set(re.findall(r"\w+", str(call.get("words") or "").casefold())) <= said:
            raise Refusal(f"{call['function']} is not asked for: its words are not in the description")
    used = " ".join([*remarks, str([call | {"words": ""} for call in calls]), *map(str, map(as_data, base.program))])
    used = with_joined_names(used.replace("oyster_bed", "oyster").replace("put_bot_switch", "another rov"), kinds)
    for phrase in re.split(r"[;.!?] ", with_joined_names(text, kinds)):
        for kind in set(kinds_named(phrase, kinds)) - set(kinds_named(used, kinds)):
            if not negated(phrase, kind, kinds):
                raise Refusal(f"the {kind} is named and was left out")
