"""A scene that is edited a turn at a time, while its dive goes on in steps of a set interval."""

from dataclasses import dataclass, replace

import numpy as np

from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.models import Model
from reefsynth.readback import calls_in_words, notes_in_words
from reefsynth.world import build_scene
from reefsynth_library.errors import SceneError
from reefsynth_library.objects import Floats, Objects, attitudes
from reefsynth_library.scene import Scene
from reefsynth_library.spec import Spec

LISTED = 5  # objects that an answer places one by one


@dataclass(frozen=True)
class Moment:
    spec: Spec
    scene: Scene  # the first that a build of the spec renders
    t: float  # where the dive is paused
    added: Objects  # by the turn that led here

    @classmethod
    def of(cls, spec: Spec) -> "Moment":
        scene = build_scene(spec, spec.layout_seed(0, 0))
        return cls(spec, scene, 0, scene.objects)


class Conversation:
    def __init__(self, start: Spec, model: Model, interval_s: float) -> None:
        self.model, self.interval_s = model, interval_s
        self.now = Moment.of(start)
        self._before: list[Moment] = []

    def hear(self, instruction: str) -> list[str]:
        """Carry out an instruction and fly on, or answer a question. A refusal changes nothing."""
        old, words = self.now, " ".join(instruction.split())
        written = self.model.write(words, old.spec)
        lines = calls_in_words(written.program)
        if written.program:
            description = f"{old.spec.description} {words.rstrip('.')}.".lstrip()
            try:
                new = Moment.of(old.spec.extended(written.program, description=description, model=self.model.name))
            except SceneError as error:
                raise Refusal(str(error)) from None
            # The first move takes the place of the default route.
            same_route = ("route" in old.scene.said) == ("route" in new.scene.said)
            added = new.added[new.added["call"] > len(old.spec.program)]
            self._before.append(old)
            self.now = replace(new, t=old.t * same_route, added=added)
            self._fly()
            lines += [note for note in notes_in_words(new.scene) if note not in notes_in_words(old.scene)]
        return lines + [self._answer(kind) for kind in written.questions]

    def wait(self) -> None:
        self.now = replace(self.now, added=self.now.added[:0])
        self._fly()

    def _fly(self) -> None:
        self.now = replace(self.now, t=min(self.now.t + self.interval_s, self.now.scene.trajectory.t[-1]))

    def undo(self) -> None:
        if not self._before:
            raise Refusal("there is nothing to undo")
        self.now = self._before.pop()

    def whereabouts(self) -> str:
        route, t = self.now.scene.trajectory, self.now.t
        pose = route.track.at(t)
        position, yaw = pose.position, attitudes(pose.rotation)[0]
        ahead = f"; its route ends at {_point(route.position[-1])}" * bool(t < route.t[-1])
        return (
            f"At {t:.0f} s of {route.t[-1]:.0f} the vehicle is at {_point(position)}, "
            f"{np.interp(t, route.t, route.altitude):.1f} m up, with yaw {(yaw + 180) % 360 - 180:z.0f}{ahead}."
        )

    def _answer(self, kind: str) -> str:
        scene = self.now.scene
        objects = scene.objects[scene.objects["kind"] == (scene.kinds[kind].number if kind in scene.kinds else -1)]
        xy = objects["position"][:, :2]
        if not len(xy):
            answer = f"There is no {kind} in the scene."
        elif len(xy) <= LISTED:
            answer = f"{len(xy)} {kind}: at {', '.join(map(_point, xy))}."
        else:
            answer = f"{len(xy):,} {kind}: between {_point(xy.min(axis=0))} and {_point(xy.max(axis=0))}."
        if kind in ("bluerov", scene.hull.name):
            return f"{self.whereabouts()} {answer * bool(len(xy))}".strip()
        return answer


def _point(position: Floats) -> str:
    return f"({position[0]:z.1f}, {position[1]:z.1f})"
