"""Reading one phrase, a fact at a time."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from reefsynth.authoring.embedded import usage
from reefsynth.authoring.embedded.choices import Choice, Choices
from reefsynth.authoring.embedded.dialect import HEADS, Fact
from reefsynth.authoring.embedded.search import Complete, chances

LEAST = 0.002  # below this chance the grammar wrote the fact, not the model
WORTH_ADDING = 0.07  # the chance that a fact needs where the reply could end without it
SET_ON_MORE = 0.93  # if it is this sure that more follows, and nothing can, part of the phrase would be lost
ODD = 0.3  # a key that fits the words round its figure worse than this has to beat those that fit
MAX_FACTS = 30


@dataclass(frozen=True)
class Step:
    text: str
    choice: Choice
    chance: float
    rivals: dict[str, float]  # the chance of each key that was passed over
    going_on: float  # the chance that another fact follows

    @property
    def key(self) -> str:
        return self.text.partition("=")[0].strip()


@dataclass(frozen=True)
class Reading:
    steps: list[Step]
    finished: bool

    @property
    def line(self) -> str:
        return ",".join(step.text for step in self.steps) + "\n"

    @property
    def facts(self) -> list[Fact]:
        return [step.choice.fact for step in self.steps]

    @property
    def chance(self) -> float:
        """That of its least likely fact. Another order of the same facts is no rival."""
        lowest = float(self.finished)
        for index, step in enumerate(self.steps):
            reordered = sum(step.rivals.get(key, 0) for key in {later.key for later in self.steps[index:]} - {step.key})
            lowest = min(lowest, step.chance / max(1 - reordered, step.chance))
        return lowest


def read(choices: Choices, transcript: str, complete: Complete) -> Reading:
    steps: list[Step] = []
    while len(steps) < MAX_FACTS:
        optional = bool(steps) and not choices.owed
        least = WORTH_ADDING / max(steps[-1].going_on, 1e-9) if optional else LEAST
        context = transcript + "".join(f"{step.text}," for step in steps)
        step = _next(choices, context, complete, least) if least < 1 else None
        if not step or step.chance < least:
            # The model tends to stop short of a wish that has no figure, so ask for one that the words suggest.
            missing = usage.expected(choices.phrase) - {
                part for fact in choices.facts for part in (fact.key, str(fact))
            }
            offered = {
                text: choice
                for text, choice in choices.offered().items()
                if missing & {choice.fact.key, str(choice.fact)}
            }
            if not (step := _likeliest(offered, context, complete, LEAST)) or step.chance < WORTH_ADDING / 2:
                return Reading(steps, optional and steps[-1].going_on < SET_ON_MORE)
        choices.take(step.choice)
        steps.append(step)
        if step.choice.fact.key in ("lacking", "none"):
            return Reading(steps, True)
    return Reading(steps, False)


def _next(choices: Choices, context: str, complete: Complete, least: float) -> Step | None:
    """The model's choice, unless the examples speak against its key and it finds a better one nearly as likely."""
    offered = choices.offered()
    if not (step := _likeliest(offered, context, complete, least)):
        return None
    if not (figure := next((each for each in choices.figures if (each.text,) == step.choice.uses[:1]), None)):
        return step
    others = {text: choice for text, choice in offered.items() if figure.text in choice.uses}
    fit = usage.fit(choices.phrase, figure, {choice.fact.key for choice in others.values()})
    if (own := fit[step.choice.fact.key]) >= ODD or figure.text not in choices.owed:
        return step
    better = {text: choice for text, choice in others.items() if fit[choice.fact.key] >= 2 * own}
    rival = _likeliest(better, context, complete, LEAST)
    if rival and rival.chance * fit[rival.choice.fact.key] > step.chance * own:
        return replace(rival, chance=rival.chance + step.chance * (1 - own) / 2)
    return step


def _likeliest(offered: dict[str, Choice], context: str, complete: Complete, least: float) -> Step | None:
    """The likeliest fact, however it is spelt and whatever follows it."""
    met = chances(offered, context, complete, least) if offered else {}
    totals: dict[Fact, float] = defaultdict(float)
    for text in (found := sorted(met.keys() & offered.keys(), key=lambda text: (-met[text], text))):
        totals[offered[text].fact] += met[text]
    if not found:
        return None
    fact = max(totals, key=lambda fact: totals[fact])
    best = next(text for text in found if offered[text].fact == fact)
    text, chance = best[:-1], totals[fact]
    if fact.value.isidentifier() and fact.key not in ("lacking", *HEADS):
        # The model has other words for the value ("camera=nadir"), so the key's chance counts too.
        chance = math.sqrt(chance * max(chance, met.get(text.partition("=")[0], 0)))
    rivals = {key.strip(): met.get(key, 0) for key in {text.partition("=")[0] for text in offered}}
    comma = met.get(f"{text},", 0)
    return Step(text, offered[best], chance, rivals, comma / (comma + met.get(f"{text}\n", 0)))
