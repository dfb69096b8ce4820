"""The four things that a model is asked. Each answer is a choice among options that code wrote, and is then checked."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.figures import normalise
from reefsynth.authoring.models import MAX_DESCRIPTION, Model
from reefsynth.files import digest
from reefsynth.missions.ontology import Ontology
from reefsynth_library.errors import ReefsynthError

ROLES = ("identify", "plan", "execute", "diagnose")
OTHER = "other"
# How sure the model has to be of a mission type: with one of its cue words in the text, without, and if it has none.
CUED, UNCUED, EVEN = 0.05, 0.98, 0.5
_OTHER_MEANS = "Work that is none of these, such as repairing, cleaning, lifting or sampling."
_OTHER_CUES = ("replac", "repair", "clean", "scrub", "weld", "cut", "lift", "recover", "install", "sampl", "harvest")
_TASKS = {
    "Scan the jacket for a 3D model, then measure the potential of each anode.": "structure_inspection anode_testing",
    "Weld a patch on the pipeline.": OTHER,
    "Sweep the bay acoustically, and afterwards take pictures of the oysters.": "sonar_search oyster_survey",
    "Model the pile and spot its anodes, so that they can be checked.": "structure_inspection anode_testing",
    "Reconstruct the wreck's hull, and bring up its bell.": f"structure_inspection {OTHER}",
    "Map the foundation. There is no need to test anything.": "structure_inspection",
    "What is the weather like?": OTHER,
    "Are the anodes still good? Check once you have a scan of the tower's base.": "structure_inspection anode_testing",
    "Bolt a new anode to the pile.": OTHER,
    "Run lanes over the oysters at 80 cm, lights on.": "oyster_survey",
    "A visual survey of the leg, to pick out anodes that are to be tested.": "structure_inspection anode_testing",
}
_PLANS = """Goals: covered bed; surfaced
Plan: plan_coverage(bed); follow_path(bed); go_near_surface()

Goals: mapping; covered structure; tested anode_7; tested anode_8; surfaced
Plan: start_slam(); plan_coverage(structure); follow_path(structure); move_to(anode_7); test_anode(anode_7); \
move_to(anode_8); test_anode(anode_8); go_near_surface()

Goals: mapping; covered area; surfaced
Plan: start_slam(); plan_coverage(area); follow_path(area); go_near_surface()

"""
_EDITS = """An operator changes an ROV's plan, which maps a structure and tests four anodes.

Request: skip the third anode
Edit: remove test_anode(anode_3)

Request: stop at (2, 5, 1) before you surface
Edit: add move_to((2, 5, 1)) before go_near_surface()

Request: go round the pile at 0.5 m/s
Edit: set speed=0.5 m/s in follow_path(structure)

Request: don't come up at the end
Edit: remove go_near_surface()

Request: after the scan, go back to the start
Edit: add move_to(start) after follow_path(structure)

Request: keep 2 m away from it, and never go faster than 0.1 m/s
Edit: set standoff=2 m; set speed=0.1 m/s

Request: we have no need of a map
Edit: remove start_slam()

Request: test anode 2 as well
Edit: add test_anode(anode_2)

Request: paint it red
Edit: other

Request: hold the probe on for 9 s
Edit: set duration=9 s

Request: first of all visit (0, 8)
Edit: add move_to((0, 8)) first

Request: just anodes 2 and 4, please
Edit: only test_anode(anode_2); only test_anode(anode_4)

Request: test the third anode ahead of the second
Edit: add test_anode(anode_3) before move_to(anode_2)

Request: when all is done, repeat anode 4
Edit: add test_anode(anode_4)

Request: on anode 2 measure for 15 s
Edit: set duration=15 s in test_anode(anode_2)

Request: end 80 cm under the surface
Edit: set clearance=80 cm

Request: leave out anodes 1 and 2
Edit: remove test_anode(anode_1); remove test_anode(anode_2)

"""
_CALLS = """An ROV makes the calls of its plan, in order.

Plan: plan_coverage(bed); follow_path(bed); move_to(start); go_near_surface()
Call: plan_coverage(bed)
Call: follow_path(bed)
Call: move_to(start)
Call: go_near_surface()

"""


class Roles(ExitStack):
    """Roles that name one model share it."""

    def __init__(
        self, ontology: Ontology, model: str | None, own: Mapping[str, str], say: Callable[[str], None]
    ) -> None:
        super().__init__()
        if odd := own.keys() - set(ROLES):
            raise ReefsynthError(f"there is no role {min(odd)!r}; use {', '.join(ROLES)}, as in plan=gpt-5")
        shared: dict[str, Model] = {}
        models = {role: Model(own.get(role) or model, say) for role in ROLES}
        self.ontology, self.models = (
            ontology,
            {role: shared.setdefault(each.asked, each) for role, each in models.items()},
        )
        for each in shared.values():
            self.enter_context(each)

    def identify(self, text: str) -> list[str]:
        """The mission types that the text asks for, in the ontology's order."""
        if not 0 < len(text.strip()) <= MAX_DESCRIPTION:
            raise Refusal(f"a mission is one to {MAX_DESCRIPTION:,} characters; say it in a few sentences")
        types = self.ontology.mission_types
        examples = {example: name for name, each in types.items() for example in each.examples} | _TASKS
        meanings = {name: each.summary for name, each in types.items()} | {OTHER: _OTHER_MEANS}
        lesson = "Which tasks does each ROV mission involve, now or as a later step?\n"
        lesson += "".join(f"{name}: {meaning}\n" for name, meaning in meanings.items())
        for said, tasks in sorted(examples.items(), key=lambda example: digest(example[0])):  # so that kinds alternate
            lesson += f"\nMission: {said}\n" + "".join(
                f"{name}: {'yes' if name in tasks.split() else 'no'}\n" for name in meanings
            )
        asked, found = f"\nMission: {' '.join(text.split())}\n", list[str]()
        for name in meanings:  # one at a time: asked for a list, a small model stops short or runs on
            chance = self.models["identify"].chance_of_yes("identify", lesson, f"{asked}{name}:")
            cues = types[name].cues if name in types else _OTHER_CUES
            cued = any(re.search(rf"\b{re.escape(cue)}", text, re.IGNORECASE) for cue in cues)
            yes = chance > (CUED if cued else UNCUED if cues and name != OTHER else EVEN)

            asked, found = f"{asked}{name}: {'yes' if yes else 'no'}\n", found + [name] * yes
        if OTHER in found or not found:
            raise Refusal(f"it asks for a task that the ontology lacks; a mission is made of {', '.join(types)}")
        return found

    def propose(self, goals: Sequence[str], calls: Sequence[str]) -> list[str]:
        lesson = "Plan an ROV's calls.\n" + "".join(
            f"{name}: {each.summary}\n" for name, each in self.ontology.actions.items()
        )
        asked = f"Goals: {'; '.join(goals)}\nPlan:"
        return self.models["plan"].pick("plan", f"{lesson}\n{_PLANS}", asked, calls, 3 * len(goals))

    def edit(self, request: str, edits: Sequence[str]) -> list[str]:
        return self.models["plan"].pick("edit", _EDITS, f"Request: {normalise(request)}\nEdit:", [*edits, OTHER], 6)

    def next_call(self, plan: Sequence[str], done: int, calls: Sequence[str]) -> str:
        asked = f"Plan: {'; '.join(plan)}\n" + "".join(f"Call: {call}\n" for call in plan[:done]) + "Call:"
        return self.models["execute"].pick("execute", _CALLS, asked, calls)[0]

    def name_fault(self, symptom: str) -> str:
        faults = self.ontology.faults
        lesson = "Name the fault of an ROV.\n\n" + "".join(
            f"Symptom: {each.summary}\nFault: {name}\n\n" for name, each in faults.items()
        )
        return self.models["diagnose"].pick("diagnose", lesson, f"Symptom: {symptom}.\nFault:", list(faults))[0]

    def cite(self, fault: str, passages: Sequence[str]) -> int | None:
        """Which of them is about the fault, if any."""
        numbers = [str(number) for number in range(1, len(passages) + 1)]
        listed = "".join(f"{number}. {passage}\n" for number, passage in zip(numbers, passages, strict=True))
        asked = f"{listed}Fault: {fault}\nThe number of the passage about this fault, or none:"
        pick = self.models["diagnose"].pick("cite", "Passages from an ROV's manuals.\n\n", asked, [*numbers, "none"])[0]
        return None if pick == "none" else int(pick) - 1
