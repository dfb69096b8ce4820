"""What each action does in the water."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reefsynth.assets.catalogue import chance
from reefsynth.missions import paths
from reefsynth.missions.dive import Dive
from reefsynth.missions.editing import Plan
from reefsynth.missions.places import Place
from reefsynth.missions.plans import PlanError
from reefsynth_library.errors import SceneError
from reefsynth_library.objects import Floats
from reefsynth_library.scene import Scene

WAITING_OFF_M, CLOSING_M_S, RISING_M_S = 1.0, 0.1, 0.3
SOUND_V, SPENT_V = -1.08, -0.75  # an anode's potential against a silver chloride cell


@dataclass(frozen=True)
class Manoeuvre:
    rows: Floats
    outcome: Callable[[], str] = lambda: "done"  # which raises Aborted if it did not work


class Aborted(Exception):
    """An action ran, and failed."""


@dataclass
class Rehearsal:
    """Stands for a dive while a plan's paths are laid out, with nothing flown."""

    scene: Scene
    pose: Floats
    t: float = 0


def rehearse(plan: Plan, scene: Scene, pose: Floats) -> None:
    """Refuse a plan with a step that has no room to be flown."""
    behaviours = Behaviours(dry := Rehearsal(scene, pose), plan.problem.places, 0)
    for step in plan.steps:
        try:
            dry.pose = behaviours.begin(step.action.name, step.argument, plan.problem.figures(step)).rows[-1]
        except SceneError as error:
            raise PlanError(f"{step}: {error}") from None


class Behaviours:
    """A method for each action of the same name. Any other action holds its place for its `duration`."""

    def __init__(self, dive: "Dive | Rehearsal", places: dict[str, Place], reach_m: float) -> None:
        self.dive, self.places, self.reach_m = dive, places, reach_m
        self.paths: dict[str, Floats] = {}
        self.flown: dict[str, int] = {}  # rows of each path that was broken off
        self.mapping_from_s: float | None = None

    def begin(self, action: str, argument: str, figures: dict[str, float]) -> Manoeuvre:
        known = (
            self.start_slam,
            self.plan_coverage,
            self.follow_path,
            self.move_to,
            self.test_anode,
            self.go_near_surface,
        )
        behaviour = next((each for each in known if each.__name__ == action), None)
        return (
            behaviour(argument, figures)
            if behaviour
            else Manoeuvre(self._waiting(self.dive.pose, figures.get("duration", 1)))
        )

    def _waiting(self, pose: Floats, seconds: float) -> Floats:
        return np.tile(pose, (max(round(seconds / paths.STEP_S), 1), 1))

    def _going(self, path: Floats, speed_m_s: float) -> Floats:
        lead_in = paths.round_piles(np.array([self.dive.pose, path[0]]), self.dive.scene)
        return paths.timed(np.vstack([lead_in, path]), speed_m_s, self.dive.scene)

    def start_slam(self, _: str, __: dict[str, float]) -> Manoeuvre:
        self.mapping_from_s, self.flown = self.dive.t, {}
        return Manoeuvre(self._waiting(self.dive.pose, 1))

    def plan_coverage(self, target: str, figures: dict[str, float]) -> Manoeuvre:
        self.paths[target] = path = paths.coverage(self.places[target], figures["standoff"], self.dive.scene)
        length_m = np.linalg.norm(np.diff(path[:, :3], axis=0), axis=1).sum()
        return Manoeuvre(self._waiting(self.dive.pose, 1), lambda: f"a path of {length_m:.0f} m")

    def follow_path(self, target: str, figures: dict[str, float]) -> Manoeuvre:
        self._resumed_at = self.flown.pop(target, 0)
        return Manoeuvre(self._going(self.paths[target][self._resumed_at :], figures["speed"]))

    def break_off(self, target: str) -> None:
        """Note how far along a path the vehicle has got, so that it can go on from there."""
        away = np.linalg.norm(self.paths[target][self._resumed_at :, :3] - self.dive.pose[:3], axis=1)
        self.flown[target] = self._resumed_at + int(np.argmax(away < 0.5))

    def move_to(self, spot: str, figures: dict[str, float]) -> Manoeuvre:
        place, scene = self.places[spot], self.dive.scene
        goal = (
            np.r_[place.position, self.dive.pose[3]]
            if place.body is None
            else paths.facing(place, WAITING_OFF_M, scene)
        )
        return Manoeuvre(self._going(goal[None], figures["speed"]))

    def test_anode(self, anode: str, figures: dict[str, float]) -> Manoeuvre:
        place, dive = self.places[anode], self.dive
        close = paths.facing(place, figures["gap"], dive.scene)
        rows = [
            paths.timed(np.array(ends), CLOSING_M_S, dive.scene) for ends in ((dive.pose, close), (close, dive.pose))
        ]
        t = dive.t + paths.STEP_S * len(rows[0]) + np.linspace(0, figures["duration"], 20)

        def outcome() -> str:
            touching = paths.facing(place, 0, dive.scene)[:3]
            if (
                gap_m := np.linalg.norm(dive.scene.flight.track.at(t).position - touching, axis=1).max()
            ) > self.reach_m:
                raise Aborted(f"the probe lost contact: the anode was up to {gap_m:.2f} m off")
            assert place.body is not None
            return f"{SOUND_V + (SPENT_V - SOUND_V) * chance(place.body, 30)[0] ** 3:.2f} V"

        return Manoeuvre(np.vstack([rows[0], self._waiting(close, figures["duration"]), rows[1]]), outcome)

    def go_near_surface(self, _: str, figures: dict[str, float]) -> Manoeuvre:
        """Straight up, which needs no position."""
        here = self.dive.pose
        there = np.r_[here[:2], self.dive.scene.sea.depth_m - figures["clearance"], here[3]]
        return Manoeuvre(paths.timed(np.array([here, there]), RISING_M_S, self.dive.scene))
