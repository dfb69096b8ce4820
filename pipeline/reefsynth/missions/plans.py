"""Plans, and the checker that has the last word on them. A state is a set of facts, such as "tested anode_2"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

from reefsynth.missions.abilities import Abilities
from reefsynth.missions.ontology import Action
from reefsynth.missions.places import Place
from reefsynth_library.errors import ReefsynthError

State = frozenset[str]
DEEPEST = 12  # preconditions of preconditions


class PlanError(ReefsynthError):
    """No valid plan does what was asked."""


@dataclass(frozen=True)
class Step:
    action: Action
    argument: str = ""
    given: dict[str, float] = field(default_factory=dict, compare=False)  # by the user, through the model
    wanted: bool = field(default=False, compare=False)  # the user asked for it, so it needs no other purpose

    @property
    def call(self) -> str:
        return f"{self.action.name}({self.argument})"

    def __str__(self) -> str:
        parts = [self.argument, *(f"{name}={figure:.3g}" for name, figure in self.given.items())]
        return f"{self.action.name}({', '.join(filter(None, parts))})"

    def facts(self, patterns: Sequence[str]) -> list[str]:
        return [pattern.replace("?", self.argument) for pattern in patterns]

    def unmet(self, state: State) -> list[str]:
        return [fact for fact in self.facts(self.action.requires) if fact not in state]

    def after(self, state: State) -> State:
        gone = [pattern.replace("?", self.argument).replace("[", "[[]") for pattern in self.action.deletes]
        kept = {fact for fact in state if not any(fnmatchcase(fact, pattern) for pattern in gone)}
        return frozenset(kept.union(self.facts(self.action.adds)))


@dataclass(frozen=True)
class Problem:
    abilities: Abilities
    places: dict[str, Place]
    goals: tuple[str, ...] = ()
    state: State = frozenset()
    settings: dict[str, float] = field(default_factory=dict)  # for every step that takes them, present or future

    def aiming_at(self, mission_types: Sequence[str]) -> "Problem":
        goals = []
        for goal in (goal for name in mission_types for goal in self.abilities.ontology.mission_types[name].goals):
            head, _, kind = goal.partition("?")
            if not (members := self._members(kind) if kind else [""]):
                raise PlanError(f"the scene has no {kind}; give it one, or leave out --scene")
            goals += [head + member for member in members]
        return replace(self, goals=tuple(reversed(dict.fromkeys(reversed(goals)))))  # surfacing is left to the last

    def _members(self, kind: str) -> list[str]:
        return [name for name, place in self.places.items() if self.abilities.ontology.is_a(place.kind, kind)]

    @cached_property
    def steps(self) -> dict[str, Step]:
        """Every call that can be written, whether or not the vehicle can make it."""
        actions = self.abilities.ontology.actions.values()
        steps = [Step(each, name) for each in actions for name in (self._members(each.ranges) if each.ranges else [""])]
        return {step.call: step for step in steps}

    def figures(self, step: Step) -> dict[str, float]:
        """Its parameters. A default gives way to the vehicle's limit, and what the user gave does not."""
        own, limit = {each.name: each for each in step.action.parameters}, self.abilities.limit
        figures = {name: min(each.default, 0.8 * limit(name)) for name, each in own.items() if each.default is not None}
        figures |= {"depth": self.places[step.argument].depth_m} if "depth" in own and step.argument else {}
        return figures | {name: figure for name, figure in self.settings.items() if name in own} | step.given

    def objection(self, step: Step) -> str:
        """Why this vehicle cannot do it in any state, if it cannot."""
        if lacking := self.abilities.lacks(step.action.needs):
            return f"{step} needs a {' and a '.join(lacking)}"
        for name, figure in self.figures(step).items():
            if figure > (most := self.abilities.limit(name)) or not most:
                bound = self.abilities.ontology.limits[name]
                return f"{step} has a {name} of {figure:.3g}, and may have {most:.3g} at most (the limit is {bound})"
        return ""

    def faults(self, steps: Sequence[Step]) -> list[str]:
        """Everything that is wrong with a plan."""
        wrong = [*filter(None, map(self.objection, steps)), *self._gaps(steps)]
        return wrong or [f"step {i + 1}, {steps[i]}, adds nothing" for i in self._idle(steps)]

    def _gaps(self, steps: Sequence[Step]) -> Iterator[str]:
        state = self.state
        for number, step in enumerate(steps, 1):
            yield from (f"step {number}, {step}, comes before {fact}" for fact in step.unmet(state))
            state = step.after(state)
        yield from (f"it ends without {goal}" for goal in self.goals if goal not in state)

    def _idle(self, steps: Sequence[Step]) -> Iterator[int]:
        """From the last, those that the plan is valid without. A wanted one is so only if it is a repeat."""
        for i in reversed(range(len(steps))):
            spare = not steps[i].wanted or steps[i] in steps[max(i - 1, 0) : i]
            if spare and not any(self._gaps([*steps[:i], *steps[i + 1 :]])):
                yield i

    def repaired(self, proposed: Sequence[Step]) -> list[Step]:
        """A valid plan that keeps as much of the proposal, in its order, as has a purpose."""
        best = self._completed(proposed)
        if len(set(best)) < len(best):  # a step that undoes others, such as start_slam, may only have come too late
            early = [
                step
                for step in dict.fromkeys(best)
                if step.action.deletes and not (step.action.requires or step.argument)
            ]
            best = min([best, *(self._completed([step, *proposed]) for step in early)], key=len)
        return best

    def _completed(self, proposed: Sequence[Step]) -> list[Step]:
        steps: list[Step] = []
        state, templates = self.state, {step.call: step for step in proposed}

        def take(step: Step, depth: int) -> None:
            nonlocal state
            if objection := self.objection(step):
                raise PlanError(objection)
            reach(step.facts(step.action.requires), depth + 1)
            steps.append(step)
            state = step.after(state)

        def reach(facts: Sequence[str], depth: int) -> None:
            for attempt in range(3 * len(facts) + 1):  # reaching one can undo another
                if not (fact := next((fact for fact in facts if fact not in state), "")):
                    return
                ways = [step for step in self.steps.values() if fact in step.facts(step.action.adds)]
                if not ways or depth > DEEPEST or attempt == 3 * len(facts):
                    raise PlanError(f"nothing in this scene brings about {fact}")
                best = min(ways, key=lambda step: bool(self.objection(step)))
                take(replace(templates.get(best.call, best), wanted=False), depth)

        for step in proposed:
            if step.wanted or not self.objection(step):
                take(step, 0)
        reach(self.goals, 0)
        while (idle := next(self._idle(steps), None)) is not None:
            del steps[idle]
        return steps
