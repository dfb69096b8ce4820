"""How well missions are read, planned, mapped and diagnosed with the embedded model.

    python benchmarks/missions.py verdicts|flights|faults|healthy

None of the wordings is in a prompt.
"""

import sys
import tempfile
from collections import Counter
from typing import get_args

import numpy as np
import trimesh
from scipy.spatial import KDTree

import reefsynth
from reefsynth.assets.catalogue import prototype
from reefsynth.missions.abilities import Abilities
from reefsynth.missions.execution import CANCEL, YES
from reefsynth.vehicle_file import read_vehicle, shipped_file
from reefsynth_library.functions.settings import FaultKind
from reefsynth_library.objects import rotation_matrices

WITH_ANODES = [
    "An inspection of a structure to generate a 3D map and identify anodes which can then be tested",
    "Survey the wind turbine foundation, build a 3D model of it, find its anodes and test each one.",
    "We need the subsea structure mapped in three dimensions, and its sacrificial anodes located and measured.",
    "inspect the monopile, make a 3d reconstruction, then do contact readings on whatever anodes you find",
    "Can the ROV check the anodes' potentials after it has scanned the whole structure for a point cloud?",
]
MAP_ONLY = [
    "An inspection of a structure to generate a 3D map",
    "Survey the wind turbine foundation and build a 3D model of it.",
    "We need the subsea structure mapped in three dimensions.",
    "inspect the monopile and give me a 3d reconstruction",
    "Could the ROV scan the whole structure for a point cloud?",
]
SURVEY, SEARCH = "Photograph the oyster bed.", "Search the area with the sonar."
VERDICTS = {"intervention": "fully_possible", "inspection": "partially_possible", "bare": "impossible"}
DIVES, WITHIN_S = 50, 10


def verdicts(missions: reefsynth.Missions) -> None:
    right = 0
    for name, word in VERDICTS.items():
        abilities = Abilities(missions.ontology, read_vehicle(shipped_file(name)))
        for text in WITH_ANODES:
            verdict = abilities.verdict(missions.roles.identify(text))
            right += verdict.word == word and ("manipulator" in verdict.missing) == (name != "intervention")
        print(name, verdict.missing)
    print(f"{right} of {3 * len(WITH_ANODES)} verdicts are right")


def flights(missions: reefsynth.Missions) -> None:
    for seed, text in enumerate(WITH_ANODES + MAP_ONLY):
        mission = missions.plan(text, seed)
        with tempfile.TemporaryDirectory() as work:
            dataset = mission.run(workdir=work, frames=1, size="64x48")
            log, points = (dataset.root / "mission.jsonl").read_text(), trimesh.load(dataset.root / "map.ply").vertices
        scene, mesh = mission.scene, prototype(int((pile := mission.scene.objects[0])["form"]))
        corners = mesh.vertices * pile["scale"] @ rotation_matrices(pile["attitude"]).T + pile["position"]
        skin = trimesh.Trimesh(corners, mesh.triangles).sample(20_000)
        skin = skin[(skin[:, 2] < scene.sea.depth_m) & (skin[:, 2] > scene.seabed.height(skin[:, :2]))]
        print(
            f"{len(mission.plan.steps)} steps, {len(mission.repairs)} repairs, {log.count('succeeded')} succeeded,",
            f"{log.count('correction')} corrections, {log.count('diagnosis')} alarms;",
            f"{np.mean(KDTree(points).query(skin)[0] < 0.1):.1%} mapped: {text}",
            flush=True,
        )


class Brief(reefsynth.Operator):
    """Calls the dive off once a fault has had its time."""

    def __init__(self, until_s: float) -> None:
        super().__init__()
        self.left_s = until_s

    def decide(self, question: str) -> str:
        return YES if self.left_s > 0 else CANCEL

    def progress(self, step: object, share: float) -> None:
        self.left_s -= 2 * (0 < share < 1)
        if self.left_s <= 0:
            self.cancel.set()


def faults(missions: reefsynth.Missions) -> None:
    tally, kinds = Counter(), get_args(FaultKind)
    for seed in range(DIVES):
        text, onset_s = (MAP_ONLY[0], SURVEY, SEARCH, WITH_ANODES[0], SURVEY)[seed % 5], 5 + seed * 17 % 50
        with missions.plan(text, seed).flown(Brief(onset_s + WITHIN_S + 2), f"{kinds[seed % 6]}@{onset_s}") as flown:
            fault, found = flown.dive.scene.fault, [each for each in flown.events if each["event"] == "diagnosis"]
        named = [each for each in found if (each["fault"], each["part"]) == (fault.kind, fault.part)]
        in_time = any(0 <= each["t"] - onset_s <= WITHIN_S for each in named)
        tally.update(named=in_time, overruled=any(each["overruled"] for each in found), wrong=len(found) - len(named))
        if not in_time or len(found) > 1:
            print(seed, text, fault, found, flush=True)
    print(f"of {DIVES} faults: {dict(tally)}")


def healthy(missions: reefsynth.Missions) -> None:
    alarms = seconds = 0
    for seed in range(100, 100 + DIVES):
        text = (WITH_ANODES[0], MAP_ONLY[0], *[SURVEY] * 5, *[SEARCH] * 3)[seed % 10]
        with missions.plan(text, seed).flown() as flown:
            odd = [each for each in flown.events if each["event"] == "diagnosis" or each.get("status") == "aborted"]
            alarms, seconds = alarms + bool(odd), seconds + flown.dive.t
        print(*[f"{seed} {text} {odd}\n"] * bool(odd), end="", flush=True)
    print(f"{alarms} of {DIVES} healthy dives, {seconds / 60:.0f} minutes in all, had an alarm or an aborted action")


if __name__ == "__main__":
    with reefsynth.Missions() as shared:
        for part in sys.argv[1:]:
            {each.__name__: each for each in (verdicts, flights, faults, healthy)}[part](shared)
