"""Changing a plan in words. Every edit is checked as the first plan was."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reefsynth.authoring import shorthand
from reefsynth.authoring.figures import figures, normalise
from reefsynth.missions.places import Place
from reefsynth.missions.plans import PlanError, Problem, Step
from reefsynth.missions.roles import OTHER, Roles
from reefsynth_library.quantity import Measure
from reefsynth_library.scene import Scene

USUAL_ALTITUDE_M = 1.5


@dataclass(frozen=True)
class Plan:
    problem: Problem
    steps: list[Step]

    def __str__(self) -> str:
        settings = ", ".join(f"{name}={figure:.3g}" for name, figure in self.problem.settings.items())
        lines = [f"{number:2}. {step}" for number, step in enumerate(self.steps, 1)]
        return "\n".join(lines + [f"    Throughout: {settings}"] * bool(settings)) or "    Nothing is left to do."


Edit = Callable[[Plan], Plan]


def edited(plan: Plan, request: str, roles: Roles, scene: Scene, *, settings_only: bool = False) -> Plan:
    """Raises PlanError if the request is not understood, or leaves no valid plan."""
    numbered = {f"step {number}": step.call for number, step in enumerate(plan.steps, 1)}
    request = re.sub(r"(?i)\bstep \d+", lambda match: numbered.get(match[0].lower(), match[0]), request)
    said = [figure for figure in figures(normalise(request)) if not figure.worked_out]
    points = {figure.text: _point(figure.text, scene) for figure in said if figure.dimension == "point"}
    plan = replace(plan, problem=replace(plan.problem, places=plan.problem.places | points))
    edits = dict(_settings(plan, {figure.text: figure.dimension for figure in said if not figure.ends[1:]}))
    edits |= dict(_steps(plan, [*points] if settings_only else None))
    if OTHER in (picks := roles.edit(request, list(edits))) or not picks:
        raise PlanError(f'"{request}" is no change that the plan can take; add or remove a step, or give a figure')
    if unused := [each.text for each in said if each.dimension and not any(each.text in pick for pick in picks)]:
        raise PlanError(f"{unused[0]} was not understood; give one figure and what it measures, and a scene as --scene")
    if kept := [step for step in plan.steps if f"only {step.call}" in picks]:
        others = [step for step in plan.steps if step not in kept and step.action in (each.action for each in kept)]
        picks = [pick for pick in picks if not pick.startswith("only")] + [f"remove {step.call}" for step in others]
    # Later steps go first, since they may depend on earlier ones, and figures are set once every step is there.
    places = {f"remove {step.call}": -number for number, step in enumerate(plan.steps)}
    new = plan
    for pick in sorted(dict.fromkeys(picks), key=lambda pick: (pick.startswith("set"), places.get(pick, 1))):
        new = edits[pick](new)
    if str(new := replace(new, steps=new.problem.repaired(new.steps))) == str(plan):
        raise PlanError(f'"{request}" was read as {"; ".join(picks)}, which changes nothing')
    return new


def _point(text: str, scene: Scene) -> Place:
    try:
        x, y, *z = (float(Measure("m", -5000, 5000).parse(part)) for part in shorthand.literal(text))
    except ValueError as error:
        raise PlanError(str(error)) from None
    position = np.array([x, y, scene.seabed.height(np.array([x, y])) + (z[0] if z else USUAL_ALTITUDE_M)])
    if position[2] > scene.sea.depth_m - scene.vehicle.half_height_m:
        raise PlanError(f"{text} is above water {scene.sea.depth_m:g} m deep; give a lower point")
    return Place("spot", position, scene.sea.depth_m - position[2])


def _settings(plan: Plan, said: dict[str, str | None]) -> Iterator[tuple[str, Edit]]:
    for step in plan.problem.steps.values():
        for parameter in (each for each in step.action.parameters if each.by_model):
            for text in (text for text, unit in said.items() if unit == parameter.unit):
                yield f"set {parameter.name}={text}", partial(_set, parameter.name, parameter.unit, text, None)
                yield (
                    f"set {parameter.name}={text} in {step.call}",
                    partial(_set, parameter.name, parameter.unit, text, step),
                )


def _steps(plan: Plan, only: list[str] | None) -> Iterator[tuple[str, Edit]]:
    """`only` limits them to visits to some points."""
    for step in plan.steps if only is None else ():
        yield f"remove {step.call}", partial(_remove, step)
        yield f"only {step.call}", lambda same: same  # which stands for removing the others of its action
    for call, step in plan.problem.steps.items():
        if only is None or step.argument in only:
            yield f"add {call}", partial(_add, step, None, 0)
            yield f"add {call} first", partial(_add, step, plan.steps[0] if plan.steps else None, 0)
            for other in (other for other in plan.steps if other != step):
                for word, offset in (("before", 0), ("after", 1)):
                    yield f"add {call} {word} {other.call}", partial(_add, step, other, offset)


def _set(name: str, unit: str, text: str, only: Step | None, plan: Plan) -> Plan:
    try:
        figure = float(Measure(unit, 0.05, 600).parse(text))
    except ValueError as error:
        raise PlanError(f"{name}: {error}") from None
    if only and only not in plan.steps:
        raise PlanError(f"the plan has no {only}; add it first")
    problem = plan.problem if only else replace(plan.problem, settings=plan.problem.settings | {name: figure})
    steps = [replace(step, given=step.given | {name: figure}) if step == only else step for step in plan.steps]
    if objection := next(filter(None, map(problem.objection, steps)), ""):
        raise PlanError(objection)
    return Plan(problem, steps)


def _add(step: Step, beside: Step | None, offset: int, plan: Plan) -> Plan:
    """With no place, it goes before the step that ends the dive. With one, a step that is there already moves."""
    ending = len(plan.steps) - any(
        last.facts(last.action.adds) == list(plan.problem.goals[-1:]) for last in plan.steps[-1:]
    )
    at = plan.steps.index(beside) + offset if beside in plan.steps else ending
    twin = next((old for old in plan.steps if old == step), step)
    stays = replace(twin, wanted=not beside or twin.wanted) if not beside or step.action.name == "move_to" else None
    steps = [stays if old == step else old for old in plan.steps]
    steps.insert(at, replace(twin, wanted=True))
    return replace(plan, steps=list(filter(None, steps)))


def _remove(step: Step, plan: Plan) -> Plan:
    """Its goals go with it. It has to stay if another step depends on it."""
    goals = tuple(goal for goal in plan.problem.goals if goal not in step.facts(step.action.adds))
    problem, rest = replace(plan.problem, goals=goals), [each for each in plan.steps if each != step]
    if step in problem.repaired(rest):
        raise PlanError(f"the rest of the plan depends on {step}; remove what needs it first")
    return Plan(problem, rest)
