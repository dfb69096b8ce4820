"""The ontology, the checker and edits, with a script in the model's place."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reefsynth
from helpers import BOTH, scripted, write_spec
from reefsynth.missions.abilities import Abilities
from reefsynth.missions.ontology import SHIPPED, Ontology
from reefsynth.missions.plans import PlanError
from reefsynth.vehicle_file import read_vehicle, shipped_file

ANODES = [call for n in range(1, 5) for call in (f"move_to(anode_{n})", f"test_anode(anode_{n})")]
MAPPING = ["start_slam()", "plan_coverage(structure)", "follow_path(structure)"]
HEAD = """@prefix : <urn:reefsynth:missions#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"""


def abilities(name, failed=(), *more):
    return Abilities(Ontology(more), read_vehicle(shipped_file(str(name)) or name), failed)


def calls(plan):
    return [step.call for step in plan.steps]


@pytest.fixture(scope="module")
def mission():
    with scripted(BOTH), reefsynth.Missions() as missions:
        yield missions.plan("Map it and test its anodes.")


def test_the_three_vehicles_get_the_three_verdicts():
    whole, part, none = (abilities(name).verdict(BOTH) for name in ("intervention", "inspection", "bare"))
    assert [each.word for each in (whole, part, none)] == ["fully_possible", "partially_possible", "impossible"]
    assert (whole.missing, part.missing, part.possible) == ([], ["manipulator"], ["structure_inspection"])
    assert {"dvl", "manipulator", "profiler", "slam"} <= set(none.missing) and "camera" not in none.missing


def test_a_lost_part_takes_with_it_every_capability_that_is_inferred_from_it():
    whole = abilities("intervention").capabilities
    for failed, lost in (
        (["dvl"], {"localisation", "path_planning", "mapping", "manipulation"}),
        (["pressure", "left", "port", "bow_port", "lift_port"], set()),
        (["left", "right"], {"vision", "anode_detection"}),
        (["bow_port", "stern_starboard"], {"manoeuvring", "path_planning", "manipulation"}),
    ):
        assert whole - abilities("intervention", failed).capabilities == lost


def test_a_users_file_adds_a_component_a_rule_an_action_and_a_mission_type(tmp_path):
    (more := tmp_path / "more.ttl").write_text(
        HEAD
        + """:Brush rdfs:subClassOf :Component ; rdfs:label "brush" .
        :Cleaning rdfs:subClassOf :Capability ; owl:equivalentClass [ owl:intersectionOf ( :Manipulation
            [ a owl:Restriction ; owl:onProperty :has ; owl:someValuesFrom :Brush ] ) ] .
        :scrub a :Action ; :needs :Cleaning ; :parameter :anode, :duration ; :requires "at ?" ; :adds "clean ?" .
        :cleaning a :MissionType ; :needs :Cleaning ; :goals "clean ?anode" ; :scene "put_object(kind=turbine)" ."""
    )
    assert abilities("inspection", (), more).verdict(["cleaning"]).missing == ["brush", "manipulator"]
    (vehicle := tmp_path / "v.yaml").write_text("base: intervention\nequipment:\n  brush:\n")
    with scripted(["cleaning"], plan=["scrub(anode_1)"]), reefsynth.Missions(vehicle, ontology=[more]) as missions:
        assert calls(missions.plan("Scrub them.").plan) == [call.replace("test_anode", "scrub") for call in ANODES]
    with pytest.raises(reefsynth.ReefsynthError, match="has a brush, unknown to the ontology"):
        abilities(vehicle)


def test_an_edited_copy_replaces_the_ontology_and_a_broken_file_names_its_line(tmp_path):
    (copy := tmp_path / "copy.ttl").write_text(
        SHIPPED.read_text(encoding="utf-8").replace(":default 0.3", ":default 0.1"), "utf-8"
    )
    assert {each.name: each.default for each in Ontology([copy]).actions["move_to"].parameters}["speed"] == 0.1
    for text, message in (
        (":a :b :c\n:d :e .", "copy.ttl:4: not valid Turtle"),
        (":x :needs :Luck .", "no :Capability"),
    ):
        copy.write_text(HEAD + text)
        with pytest.raises(reefsynth.ReefsynthError, match=message):
            Ontology([copy])


def achieves(plan):
    """The rules of this mission, written out by hand."""
    planned = slam = covered = mapped = False
    at, tested = None, set()
    for action, argument in (re.fullmatch(r"(\w+)\((.*)\)", call).groups() for call in plan):
        if action == "follow_path" and argument == "structure":
            if not planned:
                return False
            covered, mapped = True, slam
        if action == "test_anode" and not (covered and at == argument):
            return False
        slam, covered, mapped = (True, False, False) if action == "start_slam" else (slam, covered, mapped)
        planned |= (action, argument) == ("plan_coverage", "structure")
        tested |= {argument} if action == "test_anode" else set()
        at = {"move_to": argument, "follow_path": None, "go_near_surface": "surface"}.get(action, at)
    return mapped and len(tested) == 4 and at == "surface"


@given(data=st.data())
def test_any_proposal_is_repaired_to_a_valid_plan_with_no_step_to_spare(mission, data):
    problem = mission.plan.problem
    proposed = data.draw(st.lists(st.sampled_from(sorted(problem.steps)), max_size=14))
    plan = [step.call for step in problem.repaired([problem.steps[call] for call in proposed])]
    assert achieves(plan) and len(plan) == 12
    assert not any(achieves(plan[:i] + plan[i + 1 :]) for i in range(len(plan)))


def test_the_checker_says_what_is_wrong(mission):
    problem, steps = mission.plan.problem, mission.plan.steps
    assert calls(mission.plan) == [*MAPPING, *ANODES, "go_near_surface()"] and not problem.faults(steps)
    assert problem.faults(steps[:-1]) == ["it ends without surfaced"]
    assert problem.faults(steps[:3] + steps[4:]) == ["step 4, test_anode(anode_1), comes before at anode_1"]
    assert problem.faults([steps[3], *steps]) == ["step 1, move_to(anode_1), adds nothing"]
    assert "it ends without covered structure" in problem.faults([*steps, steps[0]])


def edit(mission, request, *picks):
    own = replace(mission)
    with scripted(BOTH, edit=picks):
        own.edit(request)
    assert not own.plan.problem.faults(own.plan.steps)
    return own.plan


def test_steps_are_added_changed_and_removed_and_each_edit_is_checked(mission):
    assert calls(edit(mission, "skip 2", "remove test_anode(anode_2)")) == [
        *MAPPING,
        *ANODES[:2],
        *ANODES[4:],
        "go_near_surface()",
    ]
    assert calls(edit(mission, "visit (5, 0, 2)", "add move_to((5, 0, 2))"))[-2:] == [
        "move_to((5, 0, 2))",
        "go_near_surface()",
    ]
    assert calls(edit(mission, "do 1 again", "add test_anode(anode_1)"))[3:-1] == ANODES + ANODES[:2]
    assert calls(edit(mission, "only 1", "only test_anode(anode_1)"))[3:-1] == ANODES[:2]
    assert calls(edit(mission, "4 first", "add test_anode(anode_4) first")) == [
        *MAPPING,
        *ANODES[6:],
        *ANODES[:6],
        "go_near_surface()",
    ]
    slow = edit(mission, "never over 10 cm/s, and come home", "set speed=10 cm/s", "add move_to(start)")
    assert {slow.problem.figures(step).get("speed") for step in slow.steps} == {0.1, None}
    for request, pick, message in (
        ("no scan", "remove follow_path(structure)", "depends on follow_path"),
        ("probe from 1 m", "set gap=1 m", "may have 0.6 at most"),
        ("go at 2 m/s", "set speed=2 m/s", "top_speed"),
        ("keep 20 cm off", "set standoff=20 cm", "cannot keep both under water and clear"),
        ("keep 2 to 3 m off at 0.2 m/s", "set speed=0.2 m/s", "2 to 3 m was not understood"),
        ("paint it", "other", "no change that the plan can take"),
    ):
        with pytest.raises(PlanError, match=message):
            edit(mission, request, pick)


def test_a_vehicle_gets_the_part_that_it_can_do_within_its_depth_rating(tmp_path):
    with scripted(BOTH):
        with reefsynth.Missions("inspection") as missions:
            assert calls(missions.plan("Both.").plan) == [*MAPPING, "go_near_surface()"]
        with reefsynth.Missions("bare") as missions, pytest.raises(PlanError, match=r"it has no .*dvl"):
            missions.plan("Both.")
        (shallow := tmp_path / "v.yaml").write_text("base: intervention\ndepth_rating: 5 m")
        with reefsynth.Missions(shallow) as missions, pytest.raises(PlanError, match="depth_rating"):
            missions.plan("Both.")


def test_the_users_scene_gives_the_places_and_its_own_route_is_dropped(tmp_path):
    scene = "put_object(kind=turbine, at=(9, 4), yaw=30); put_object(kind=turbine, at=(9, -3)); travel(to=(20, 4, 1))"
    with (
        scripted(["anode_testing"]),
        reefsynth.Missions(scene=write_spec(tmp_path / "a.json", scene + "; set_water(depth=7)")) as missions,
    ):
        mission = missions.plan("Test them.")  # whose rehearsal has to go round both piles
    assert sum(step.action.name == "test_anode" for step in mission.plan.steps) == 8
    assert np.hypot(*mission.plan.problem.places["anode_1"].position[:2] - (9, 4)) == pytest.approx(1.3, abs=0.01)
