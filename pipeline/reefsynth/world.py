"""From a program to a scene whose objects have shapes and rest on each other."""

from collections.abc import Sequence
from functools import partial

from reefsynth.assets.piling import settle
from reefsynth_library.functions.base import Call
from reefsynth_library.scene import Scene, compose


def build_scene(program: Sequence[Call], seed: int, *, rough: bool = False) -> Scene:
    """`rough` leaves shells unpiled: enough to tell whether the program can be built."""
    return compose(program, seed, partial(settle, rough=rough))
