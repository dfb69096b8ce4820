"""`reefsynth mission`, and the operator at a terminal."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Can this vehicle do it? Plan it, fly it and diagnose it.", no_args_is_help=True, rich_markup_mode=None
)

Text = Annotated[str, Argument(help="The mission, in plain words.")]
Vehicle = Annotated[str, Option(help="A vehicle file, or intervention, inspection or bare.")]
Scene = Annotated[Path | None, Option(help="A spec to fly in. Default: one that suits the mission.")]
Ontologies = Annotated[list[Path] | None, Option(help="A Turtle file that adds to the ontology. May be repeated.")]
Model = Annotated[str | None, Option(help="For every role. Default: REEFSYNTH_MODEL, else embedded.")]
RoleModel = Annotated[list[str] | None, Option(metavar="ROLE=MODEL", help="For identify, plan, execute or diagnose.")]
Edits = Annotated[list[str] | None, Option(help="A change to the plan, in words. May be repeated.")]
AsJson = Annotated[bool, Option("--json", help="Print one line of JSON.")]


def _missions(vehicle: str, ontology: list[Path] | None, role_model: list[str] | None, **options: Any) -> Any:
    from reefsynth.cli.terminal import TerminalReporter
    from reefsynth.missions.mission import Missions

    roles, reporter = (
        {role.strip(): model.strip() for role, _, model in (each.partition("=") for each in role_model or ())},
        TerminalReporter(),
    )
    missions = Missions(vehicle, ontology=ontology or (), role_models=roles, reporter=reporter, **options)
    missions.enter_context(closing(reporter))
    return missions


@app.command()
def evaluate(
    text: Text,
    vehicle: Vehicle = "intervention",
    as_json: AsJson = False,
    ontology: Ontologies = None,
    model: Model = None,
    role_model: RoleModel = None,
) -> None:
    """Say whether the vehicle can do it, and what it lacks."""
    with _missions(vehicle, ontology, role_model, model=model) as missions:
        verdict = missions.evaluate(text)
    if as_json:
        return print(json.dumps({"verdict": verdict.word, "missing": verdict.missing}))
    print(verdict.word.replace("_", " ").capitalize() + ".")
    for title, names in (
        ("It can do", verdict.possible),
        ("It cannot do", verdict.impossible),
        ("It lacks", verdict.missing),
    ):
        print(*[f"{title}: {', '.join(names)}\n"] * bool(names), end="")


@app.command()
def plan(
    text: Text,
    vehicle: Vehicle = "intervention",
    edit: Edits = None,
    as_json: AsJson = False,
    scene: Scene = None,
    ontology: Ontologies = None,
    model: Model = None,
    role_model: RoleModel = None,
) -> None:
    """Print a checked plan."""
    with _missions(vehicle, ontology, role_model, scene=scene, model=model) as missions:
        mission = missions.plan(text)
        for request in edit or ():
            mission.edit(request)
    steps, problem = mission.plan.steps, mission.plan.problem
    calls = [{"action": step.action.name, "argument": step.argument, **problem.figures(step)} for step in steps]
    print(
        json.dumps({"verdict": mission.verdict.word, "steps": calls, "repaired": mission.repairs})
        if as_json
        else mission.plan
    )


@app.command()
def run(
    text: Annotated[str, Argument(help="The mission in plain words, or a .txt file with one on each line.")],
    vehicle: Vehicle = "intervention",
    yes: Annotated[bool, Option("--yes", help="Approve the plan, each call and each mitigation.")] = False,
    edit: Edits = None,
    fault: Annotated[str | None, Option(metavar="KIND[:PART][@SECONDS]", help="Make a part fail.")] = None,
    twin: Annotated[bool, Option("--twin", help="Add the same dive without the fault.")] = False,
    manuals: Annotated[Path | None, Option(help="A folder of text or Markdown for diagnosis to cite.")] = None,
    scene: Scene = None,
    seed: Annotated[int, Option(help="Another seed gives another scene, sea and fault.")] = 0,
    out: Annotated[str | None, Option(help="The dataset's folder; for a file, the folder of them.")] = None,
    frames: Annotated[int | None, Option(help="Poses, evenly spread, in place of a rate.")] = None,
    rate: Annotated[str | None, Option(metavar="HZ", help="Photos a second. Default: 0.25.")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Default: 640x480.")] = None,
    quality: Annotated[Literal["draft", "standard", "reference"] | None, Option(help="Default: standard.")] = None,
    ontology: Ontologies = None,
    model: Model = None,
    role_model: RoleModel = None,
    workdir: Annotated[str | None, Option(help="Holds renders/ and datasets/.")] = None,
) -> None:
    """Plan a mission, fly it and build its dataset."""
    from reefsynth.cli.operator import TerminalOperator

    options = {"out": out, "frames": frames, "rate": rate, "size": size, "quality": quality, "workdir": workdir}
    with _missions(vehicle, ontology, role_model, scene=scene, model=model, manuals=manuals) as missions:
        operator = TerminalOperator(unattended=yes)
        for root in missions.run_all(text, operator, edits=edit or (), seed=seed, fault=fault, twin=twin, **options):
            print(root, flush=True)
