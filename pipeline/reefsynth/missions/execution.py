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
        self._adopt(plan)

    def _note(self, event: str, words: str, **details: Any) -> None:
        self.events.append({"t": self.dive.t, "event": event, **details})
        self.operator.say(f"[{self.dive.t:6.1f} s] {words}")

    def _adopt(self, plan: Plan) -> None:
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
                self._replan(self.plan.problem, step)
            else:
                try:
                    self._adopt(edited(self.plan, answer, self.roles, self.dive.scene))
                except PlanError as error:
                    self.operator.say(f"The plan is unchanged: {error}")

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

        plan = new or self.plan
        if status == "succeeded":
            self.plan = Plan(replace(plan.problem, state=step.after(problem.state)), plan.steps[1:])
            if new:
                self._replan(self.plan.problem, None, [each for each in plan.steps if each != step])
            return
        if step.action.name == "follow_path":
            self.behaviours.break_off(step.argument)
        # It may have moved, so what the step would have undone is gone, and what it would have done is not there.
        state = problem.state & step.after(problem.state) - set(step.facts(step.action.adds))
        self._replan(replace(plan.problem, state=state), None if new else step, plan.steps)

    def _respond(self, diagnosis: Diagnosis, plan: Plan) -> Plan | None:
        """The plan that the fault calls for, if it calls for another and the operator takes it."""
        fault, part, old = diagnosis.fault, diagnosis.symptom.part, plan.problem.abilities
        self.failed |= {part: self.dive.t} if fault.disables else {}
        abilities = Abilities(old.ontology, self.vehicle, self.failed)
        lost = sorted(old.capabilities - abilities.capabilities)
        details = {
            "fault": fault.name,
            "part": part,
            "overruled": diagnosis.overruled,
            "manual": diagnosis.manual,
            "lost": lost,
        }
        self._note("diagnosis", f"{diagnosis}\n  Capabilities lost: {', '.join(lost) or 'none'}.", **details)
        problem, steps = replace(plan.problem, abilities=abilities), list(plan.steps)
        for i, step in enumerate(steps):
            if fault.slow_to and problem.figures(step).get("speed", 0) > fault.slow_to:
                steps[i] = replace(step, given=step.given | {"speed": fault.slow_to})
        if [str(step) for step in steps if not problem.objection(step)] == list(map(str, plan.steps)):
            self.plan = replace(self.plan, problem=replace(self.plan.problem, abilities=abilities))
            return None
        offer = "; ".join(map(str, _within_reach(problem, None, steps).steps)) or "nothing more"
        return Plan(problem, steps) if self.operator.decide(f"Change the plan to {offer}?") == YES else None

    def _replan(self, problem: Problem, given_up: Step | None, steps: list[Step] | None = None) -> None:
        plan = _within_reach(problem, given_up, self.plan.steps if steps is None else steps)
        if dropped := [goal for goal in problem.goals if goal not in plan.problem.goals]:
            self._note("goals", f"Given up: {', '.join(dropped)}.", dropped=dropped)
        self._adopt(plan)


def _within_reach(problem: Problem, given_up: Step | None, steps: list[Step]) -> Plan:
    """Without the goals and the steps that the vehicle can no longer manage, or that need the one that was given up."""

    def manages(goals: tuple[str, ...], first: list[Step]) -> bool:
        try:
            return given_up not in replace(problem, goals=goals).repaired(first)
        except PlanError:
            return False

    problem = replace(problem, goals=tuple(goal for goal in problem.goals if manages((goal,), [])))
    return Plan(problem, problem.repaired([step for step in steps if manages((), [replace(step, wanted=True)])]))
