"""Seeded randomness. Each stream is named, so that a new one disturbs no other."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from reefsynth_library.quantity import Quantity

T = TypeVar("T")


def stable_seed(*parts: object) -> int:
    """A 63-bit seed that is the same on every machine and in every process."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1


@dataclass(frozen=True)
class Dice:
    seed: int
    name: str = ""
    drawn: dict[str, float] = field(default_factory=dict)  # every range's outcome, for the index

    def under(self, name: str) -> "Dice":
        return Dice(self.seed, f"{self.name}.{name}".lstrip("."), self.drawn)

    def rng(self, purpose: str = "") -> np.random.Generator:
        return np.random.default_rng(stable_seed(self.seed, self.name, purpose))

    def pick(self, purpose: str, options: Sequence[T]) -> T:
        return options[self.rng(purpose).integers(len(options))]

    def draw(self, purpose: str, quantity: Quantity, *, whole: bool = False) -> float:
        if not quantity.ranged:
            return quantity.low
        rng, low, high = self.rng(purpose), quantity.low, quantity.high
        outcome = float(rng.integers(int(low), int(high) + 1) if whole else rng.uniform(low, high))
        self.drawn[self.under(purpose).name] = outcome
        return outcome
