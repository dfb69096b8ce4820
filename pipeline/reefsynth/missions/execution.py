"""Flying a plan a call at a time, with diagnosis beside it and the operator over it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from reefsynth.missions.abilities import Abilities
from reefsynth.missions.behaviours import Aborted, Behaviours
from reefsynth.missions.diagnosis import Diagnosis, diagnose
from reefsynth.missions.dive import Dive
from reefsynth.missions.editing import Plan, edited
from reefsynth.missions.manuals import Manuals
from reefsynth.missions.monitors import Monitors
from reefsynth.missions.plans import PlanError, Problem, Step
from reefsynth.missions.roles import Roles
from reefsynth_library.errors import SceneError
from reefsynth_library.vehicle import Vehicle

YES, CANCEL = "yes", "cancel"


@dataclass
class Operator:
    """This one approves everything. Setting `cancel`, from any thread, stops the action that is running."""

    say: Callable[[str], None] = lambda words: None
    cancel: threading.Event = field(default_factory=threading.Event)

    def decide(self, question: str) -> str:
        """YES, CANCEL, or a change to the plan in words."""
        return YES

    def progress(self, step: Step, share: float) -> None:
        """Called as an action goes on."""

    def watching(self) -> AbstractContextManager[None]:
        """Entered for as long as an action runs."""
        return nullcontext()


class Execution:
    """`events` is its log. An action ends as succeeded, cancelled or aborted, as a ROS 2 action does."""

    def __init__(
        self, plan: Plan, dive: Dive, vehicle: Vehicle, roles: Roles, manuals: Manuals, operator: Operator
    ) -> None:
        self.plan, self.dive, self.vehicle, self.roles = plan, dive, vehicle, roles
        self.manuals, self.operator, self.monitors = manuals, operator, Monitors(dive.scene.vehicle)
        self.behaviours = Behaviours(dive, plan.problem.places, plan.problem.abilities.figures.get("reach", 0))
        self.events: list[dict[str, Any]] = []
        self.failed: dict[str, float] = {}  # parts, and when each was found out
        self._goals = plan.problem.goals
        self._adopt(plan)

    def _note(self, event: str, words: str, **details: Any) -> None:
        self.events.append({"t": self.dive.t, "event": event, **details})
        self.operator.say(f"[{self.dive.t:6.1f} s] {words}")

    def _adopt(self, plan: Plan) -> None:
        if dropped := [goal for goal in self._goals if goal not in plan.problem.goals]:
            self._note("goals", f"Given up: {', '.join(dropped)}.", dropped=dropped)
        self._goals = plan.problem.goals
        self.plan, self._calls = plan, [step.call for step in plan.steps]
        self.behaviours.places = plan.problem.places
        self._note("plan", f"The plan:\n{plan}", steps=list(map(str, plan.steps)))

    def run(self) -> None:
        while self.plan.steps:
            step = self.plan.steps[0]
            call = self.roles.next_call(
                self._calls, len(self._calls) - len(self.plan.steps), list(self.plan.problem.steps)
            )
            if call != step.call:
                self._note(
                    "correction",
                    f"The model called {call}, and the plan has {step.call}.",
                    proposed=call,
                    call=step.call,
                )
            if (answer := self.operator.decide(f"{step}?")) == YES:
                self._carry_out(step)
            elif answer == CANCEL:
                self._note(
                    "action", f"{step} is cancelled.", call=str(step), status="cancelled", result="by the operator"
                )
                self._adopt(_within_reach(self.plan.problem, self.plan.steps[1:], step))
            elif changed := self._edited(self.plan, answer):
                self._adopt(changed)

    def _edited(self, plan: Plan, request: str) -> Plan | None:
        try:
            return edited(plan, request, self.roles, self.dive.scene)
        except PlanError as error:
            self.operator.say(f"The plan is unchanged: {error}")
            return None

    def _carry_out(self, step: Step) -> None:
        problem, start, new = self.plan.problem, self.dive.t, None
        self.operator.cancel.clear()
        try:
            manoeuvre = self.behaviours.begin(step.action.name, step.argument, problem.figures(step))
            status, result = "succeeded", ""
            with self.operator.watching(), closing(self.dive.fly(manoeuvre.rows, step.action.name)) as feedback:
                for share, packet in feedback:
                    self.operator.progress(step, share)
                    for symptom in self.monitors.symptoms(packet):
                        new = self._respond(diagnose(symptom, self.roles, self.manuals), new or self.plan) or new
                    if (new or self.operator.cancel.is_set()) and share < 1:
                        status, result = "cancelled", "for a new plan" if new else "by the operator"
                        break
            result = result or manoeuvre.outcome()
        except (Aborted, SceneError) as error:
            status, result = "aborted", str(error).rpartition(".csv:")[2].lstrip("0123456789: ")
        self._note("action", f"{step} {status}: {result}", call=str(step), start=start, status=status, result=result)

        plan, state = new or self.plan, step.after(problem.state)
        if status != "succeeded":  # it may have moved, so what it undoes is gone, and what it does is not there
            state = (problem.state & state) - set(step.facts(step.action.adds))
            if step.action.name == "follow_path":
                self.behaviours.break_off(step.argument)
        again = status != "succeeded" and new
        rest = Plan(replace(plan.problem, state=state), plan.steps[plan.steps[:1] == [step] and not again :])
        if status == "succeeded" and not new:
            self.plan = rest
        else:
            self._adopt(_within_reach(rest.problem, rest.steps, None if new else step))

    def _respond(self, diagnosis: Diagnosis, plan: Plan) -> Plan | None:
        """The plan that the fault calls for, if it calls for another and the operator takes it."""
        fault, part, old = diagnosis.fault, diagnosis.symptom.part, plan.problem.abilities
        self.failed |= {part: self.dive.t} if fault.disables else {}
        abilities = Abilities(old.ontology, self.vehicle, self.failed)
        lost = sorted(old.capabilities - abilities.capabilities)
        details = {"fault": fault.name, "part": part, "overruled": diagnosis.overruled, "manual": diagnosis.manual}
        self._note("diagnosis", f"{diagnosis}\n  Capabilities lost: {', '.join(lost) or 'none'}.", **details, lost=lost)

        problem, steps = replace(plan.problem, abilities=abilities), plan.steps
        if fault.slow_to and any(problem.figures(step).get("speed", 0) > fault.slow_to for step in steps):
            problem = replace(problem, settings=problem.settings | {"speed": fault.slow_to})
            steps = [replace(step, given={n: f for n, f in step.given.items() if n != "speed"}) for step in steps]
        elif not any(map(problem.objection, steps)):
            self.plan = replace(self.plan, problem=replace(self.plan.problem, abilities=abilities))
            return None
        offer = _within_reach(problem, steps, None)
        while (answer := self.operator.decide(f"Change to this plan?\n{offer}\n")) not in (YES, CANCEL):
            offer = self._edited(offer, answer) or offer
        return offer if answer == YES else None


def _within_reach(problem: Problem, steps: list[Step], given_up: Step | None) -> Plan:
    """Without the goals and the steps that the vehicle can no longer manage, or that need the one that was given up."""

    def manages(goals: tuple[str, ...], own: list[Step]) -> bool:
        try:
            whole = replace(problem, goals=goals).repaired([replace(step, wanted=True) for step in own])
        except PlanError:
            return False
        return sum(step == given_up for step in whole) <= sum(step == given_up for step in own)

    later = [step for step in steps if step == given_up and not problem.objection(step)]
    problem = replace(problem, goals=tuple(goal for goal in problem.goals if manages((goal,), later)))
    return Plan(problem, problem.repaired([step for step in steps if manages((), [step])]))
