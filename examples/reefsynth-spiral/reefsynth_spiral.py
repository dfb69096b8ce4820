"""A search pattern as a new function: one class, named by the entry point in pyproject.toml."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.functions.base import Length, optional
from reefsynth_library.functions.piloting import Move
from reefsynth_library.functions.places import Place
from reefsynth_library.quantity import Measure, Quantity, value


class Spiral(Move):
    """Fly the vehicle outward in a spiral."""

    function: Literal["spiral"] = "spiral"
    centre: Place | None = optional("Where it starts.")
    radius: Length | None = optional("Where it ends.")
    turns: Annotated[Quantity, Measure("", 0.5, 100)] | None = optional("How many times round.")

    examples: ClassVar[dict[str, str]] = {
        "Spiral out from (1, 2) to a radius of 6 m in 4 turns": "spiral(centre=(1, 2), radius=6 m, turns=4)",
        "search it in a spiral": "spiral()",
    }

    def apply(self, draft: Draft, dice: Dice) -> None:
        turns = value(self.turns, 3)
        share = np.linspace(0, 1, math.ceil(72 * turns))[:, None]
        angle = math.tau * turns * share
        centre = self.centre.xy(draft) if self.centre else draft.focus
        self.fly(draft, centre + value(self.radius, 3) * share * np.c_[np.cos(angle), np.sin(angle)])
