"""Facts as they were heard, and their order as it was meant."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile

from reefsynth.authoring.embedded.dialect import HEADS, Fact

LEG = {"from", "to", "distance", "direction", "descend_to", "climb_to", "descend_by", "climb_by"}


@dataclass(frozen=True)
class Heard:
    fact: Fact
    phrase: int
    sentence: int
    text: str

    @property
    def then(self) -> bool:
        return "then" in self.text.lower().split()[:2]


def with_offsets(heard: list[Heard]) -> list[Heard]:
    """The figure in "3 m off to the west of it" is no altitude, if nothing else says how far."""
    said = defaultdict(set)
    for each in heard:
        said[each.phrase].add(each.fact.key)
    offsets = {phrase for phrase, keys in said.items() if keys == {"altitude", "direction", "at"}}
    return [
        replace(each, fact=Fact("distance", each.fact.value))
        if each.phrase in offsets and each.fact.key == "altitude"
        else each
        for each in heard
    ]


def in_flying_order(heard: list[Heard]) -> list[Heard]:
    """In "to B via A", A comes first."""
    ordered: list[Heard] = []
    goal = None  # the destination that the latest "via" came after
    for each in heard:
        if each.fact == Fact("robot", "fly"):  # the model may name the flight after its legs
            legs = takewhile(lambda old: old.phrase == each.phrase and old.fact.key in LEG, ordered[::-1])  # noqa: B023
            if not any(old.phrase == each.phrase and old.fact.key in HEADS for old in ordered):
                ordered.insert(len(ordered) - len(list(legs)), each)
                continue
        if each.fact.key == "via":
            earlier = [old for old in ordered if old.fact.key == "to" and old.sentence == each.sentence]
            goal = goal if goal in earlier else earlier[-1] if earlier else None
        after_via = each.fact.key == "via" or (each.fact.key == "to" and goal and goal.sentence == each.sentence)
        at = ordered.index(goal) if goal and after_via and each.fact.value != "start" else len(ordered)
        ordered.insert(at, replace(each, fact=Fact("to", each.fact.value)) if each.fact.key == "via" else each)
    return ordered
