"""From a spec to a scene whose objects have shapes and rest on each other."""

from functools import partial

from reefsynth.assets.imported import kinds_of
from reefsynth.assets.piling import settle
from reefsynth_library.scene import Scene, compose
from reefsynth_library.spec import Spec


def build_scene(spec: Spec, seed: int, *, rough: bool = False) -> Scene:
    """`rough` leaves shells unpiled: enough to tell whether the program can be built."""
    return compose(spec.program, seed, kinds_of(spec.without_unused_kinds().kinds), partial(settle, rough=rough))
