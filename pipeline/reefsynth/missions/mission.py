"""A mission from its words to its dataset: evaluate, plan, fly and record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import ValidationError

from reefsynth.authoring.author import slug
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.figures import figures, normalise
from reefsynth.authoring.inputs import Entry, read_inputs
from reefsynth.children import cores
from reefsynth.dataset.reader import Dataset
from reefsynth.missions.abilities import Abilities, Verdict
from reefsynth.missions.behaviours import rehearse
from reefsynth.missions.dive import Dive
from reefsynth.missions.editing import Plan, edited
from reefsynth.missions.execution import Execution, Operator
from reefsynth.missions.manuals import Manuals
from reefsynth.missions.ontology import Ontology
from reefsynth.missions.places import main_target, parked, places_of, staged
from reefsynth.missions.plans import PlanError, Problem
from reefsynth.missions.recording import record
from reefsynth.missions.roles import Roles
from reefsynth.rendering.renderer import Renderer
from reefsynth.reporting import Reporter
from reefsynth.request import read_request
from reefsynth.vehicle_file import read_vehicle, shipped_file
from reefsynth_library.errors import ReefsynthError, SceneError
from reefsynth_library.objects import Floats
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec, explain, read_spec

PathLike = str | Path


class Missions(ExitStack):
    """A vehicle, an ontology and the models, which any number of missions can share."""

    def __init__(
        self,
        vehicle: PathLike = "intervention",
        *,
        scene: PathLike | None = None,
        ontology: Sequence[PathLike] = (),
        manuals: PathLike | None = None,
        model: str | None = None,
        role_models: Mapping[str, str] | None = None,
        reporter: Reporter | None = None,
    ) -> None:
        super().__init__()
        self.reporter, self.file = reporter or Reporter(), shipped_file(str(vehicle)) or Path(vehicle).expanduser()
        self.vehicle, self.scene = read_vehicle(self.file), read_spec(Path(scene).expanduser()) if scene else None
        self.ontology = Ontology([Path(path).expanduser() for path in ontology])
        self.manuals = Manuals(Path(manuals).expanduser() if manuals else None)
        self.abilities = Abilities(self.ontology, self.vehicle)
        self.roles = self.enter_context(Roles(self.ontology, model, role_models or {}, self.reporter.say))

    @cached_property
    def renderer(self) -> Renderer:
        logs = Path(self.enter_context(TemporaryDirectory(prefix="reefsynth-")))
        return self.enter_context(Renderer(cores(), logs / "blender.log"))

    def evaluate(self, text: str) -> Verdict:
        return self.abilities.verdict(self.roles.identify(text))

    def plan(self, text: str, seed: int = 0) -> "Mission":
        """For the parts of it that the vehicle can do."""
        verdict = self.evaluate(text)
        lack = (
            f"the {self.vehicle.name} cannot do {', '.join(verdict.impossible)}: it has no {', '.join(verdict.missing)}"
        )
        if not verdict.possible:
            raise PlanError(lack)
        if verdict.impossible:
            self.reporter.say(f"Only part is planned, since {lack}.")
        own = self.scene and self.scene.extended([], seed=self.scene.seed + seed)
        spec = staged(self.ontology, verdict.possible, text, own, self.file, seed)
        scene = parked(spec)
        problem = Problem(self.abilities, places_of(scene, self.ontology)).aiming_at(verdict.possible)
        proposed = [problem.steps[call] for call in self.roles.propose(problem.goals, list(problem.steps))]
        mission = Mission(
            self, verdict, spec, scene, Plan(problem, problem.repaired(proposed)), problem.faults(proposed)
        )
        if any(figure.dimension for figure in figures(normalise(text))):
            mission.plan = edited(mission.plan, text, self.roles, scene, settings_only=True)
        rehearse(mission.plan, scene, mission.launch)
        return mission

    def run_all(
        self, text: str, operator: Operator | None = None, *, edits: Sequence[str] = (), seed: int = 0, **options: Any
    ) -> Iterator[Path]:
        """One mission, or each in a .txt file, and its dataset's folder. One that is refused does not stop the rest."""
        operator, refusals = operator or Operator(self.reporter.say), []
        listed = text.lower().endswith(".txt")
        entries = read_inputs([Path(text).expanduser()], ()) if listed else [Entry("the mission", text)]
        for number, entry in enumerate(entries, 1):
            own = dict(options)
            if listed and options.get("out"):
                own["out"] = f"{options['out']}/{number:03}-{slug(entry.words)}"
            try:
                mission = self.plan(entry.words, seed + number - 1)
                for request in edits:
                    mission.edit(request)
                yield mission.run(operator, **own).root
            except (PlanError, Refusal, SceneError) as error:
                refusals.append(f"{entry.source}: {error}")
                if len(entries) > 1:
                    self.reporter.say(f"Refused {refusals[-1]}")
        if refusals:
            raise ReefsynthError(refusals[0] + f" (and {len(refusals) - 1} more were refused)" * bool(refusals[1:]))


@dataclass
class Mission:
    missions: Missions
    verdict: Verdict
    spec: Spec
    scene: Scene
    plan: Plan
    repairs: list[str]  # what was wrong with the model's own plan

    def edit(self, request: str) -> None:
        """Raises, and changes nothing, if that would leave no valid plan."""
        rehearse(plan := edited(self.plan, request, self.missions.roles, self.scene), self.scene, self.launch)
        self.plan = plan

    @property
    def launch(self) -> Floats:
        """x, y, z, and the yaw that faces what it is about."""
        start, target = self.plan.problem.places["start"].position, main_target(self.plan.problem.places).position
        return np.r_[start, np.degrees(np.arctan2(*(target - start)[1::-1]))]

    @contextmanager
    def flown(self, operator: Operator | None = None, fault: str | None = None) -> Iterator[Execution]:
        """The dive, whose files last as long as the block."""
        own, spec = self.missions, _with_fault(self.spec, fault)
        scene = parked(spec) if fault else self.scene
        with Dive(spec, scene, self.launch, own.renderer) as dive:
            execution = Execution(
                self.plan, dive, own.vehicle, own.roles, own.manuals, operator or Operator(own.reporter.say)
            )
            execution.run()
            yield execution

    def run(
        self, operator: Operator | None = None, fault: str | None = None, twin: bool = False, **options: Any
    ) -> Dataset:
        """Fly it, and build its dataset. The options are those of `reefsynth.build`."""
        if twin and not fault:
            raise ReefsynthError("a twin is the healthy double of a faulty dive; give a fault too")
        read_request(describe=self.spec.description, **options)  # a bad option is found before the dive
        with self.flown(operator, fault) as execution:
            return record(execution, twin, self.missions.reporter, options)


def _with_fault(spec: Spec, fault: str | None) -> Spec:
    """From text such as "weak_thruster", "lamp_failure:port" or "dvl_dropout@40"."""
    if not fault:
        return spec
    if not (said := re.fullmatch(r"(?P<fault>[^:@]+)(?::(?P<part>[^@]+))?(?:@(?P<onset>.+))?", fault)):
        raise ReefsynthError(f"the fault is {fault!r}; write it like weak_thruster:bow_port@40")
    try:
        call: Any = {"function": "set_fault", **said.groupdict()}
        return spec.extended([call])
    except ValidationError as error:
        raise ReefsynthError(explain(error)) from None
