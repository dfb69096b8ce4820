"""Reading one phrase, a fact at a time. The model proposes, and the examples' usage weighs each proposal."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from reefsynth.authoring.embedded.choices import WORKED_OUT, Choice, Choices
from reefsynth.authoring.embedded.dialect import HEADS, SETTINGS, Fact
from reefsynth.authoring.embedded.search import Complete, chances
from reefsynth.authoring.embedded.usage import Opinion, Wording, cues_in

LEAST = 0.002  # below this chance the grammar wrote the fact, not the model
WORTH_ADDING = 0.07  # the chance that a fact needs where the reply could end without it
WORTH_ASKING = 0.03  # the same, for one that a word calls for
SET_ON_MORE = 0.93  # if it is this sure that more follows, and nothing can, part of the phrase would be lost
UNSURE, UNSUPPORTED = 0.33, 0.3
MAX_FACTS = 30


@dataclass(frozen=True)
class Step:
    text: str
    choice: Choice
    chance: float
    weight: float  # that usage gives it
    rivals: dict[str, float]  # the chance of each key that was passed over
    going_on: float  # the chance that another fact follows

    @property
    def key(self) -> str:
        return self.text.partition("=")[0].strip()

    @property
    def groundless(self) -> bool:
        """Whether it shapes the scene, though the model is unsure of it and usage is against it."""
        return self.key in ("layout", "robot", "add", "none") and self.chance < UNSURE and self.weight < UNSUPPORTED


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
        lowest = float(self.finished and not any(step.groundless for step in self.steps))
        for index, step in enumerate(self.steps):
            reordered = sum(step.rivals.get(key, 0) for key in {later.key for later in self.steps[index:]} - {step.key})
            lowest = min(lowest, step.chance / max(1 - reordered, step.chance))
        return lowest


def read(choices: Choices, wording: Wording, transcript: str, complete: Complete) -> Reading:
    steps: list[Step] = []
    while len(steps) < MAX_FACTS:
        offered = choices.offered()
        opinions = _opinions(offered, choices, wording)
        optional = bool(steps) and not choices.owed
        going_on = steps[-1].going_on if optional else 1
        context = transcript + "".join(f"{step.text}," for step in steps)
        step = _likeliest(offered, opinions, context, complete, going_on, WORTH_ADDING if optional else LEAST)
        if step and choices.owed and step.chance < WORTH_ADDING and step.choice.fact.key not in (*HEADS, "lacking"):
            owed = {text: choice for text, choice in offered.items() if choices.owed.intersection(choice.uses)}
            step = _likeliest(owed, opinions, context, complete, 1, LEAST) or step
        if not step:
            # The model tends to stop short of a wish that has no figure, so ask for one that the words suggest.
            missing = wording.cued - cues_in(choices.facts)
            cued = {text: each for text, each in offered.items() if missing & {each.fact.key, str(each.fact)}}
            if not (step := _likeliest(cued, opinions, context, complete, 1, WORTH_ASKING)):
                return Reading(steps, optional and (going_on < SET_ON_MORE or wording.plain))
        choices.take(step.choice)
        steps.append(step)
        if step.choice.fact.key in ("lacking", "none"):
            return Reading(steps, True)
    return Reading(steps, False)


def _opinions(offered: dict[str, Choice], choices: Choices, wording: Wording) -> dict[Fact, Opinion]:
    found = {choice.fact: wording.opinion(choice.fact, choices.facts) for choice in offered.values()}
    for owed in (figure.text for figure in choices.figures if figure.text in choices.owed):
        # A figure has to go somewhere, so its keys are weighed only against each other.
        facts = {choice.fact for choice in offered.values() if owed in choice.uses}
        best = max((found[fact].weight for fact in facts), default=1)
        found |= {fact: replace(found[fact], weight=found[fact].weight / best) for fact in facts}
    said = {fact.key for fact in choices.facts}
    for choice in offered.values():  # usage cannot tell what has been said already
        again = choice.fact.key in said and (choice.fact.key in SETTINGS or not choices.owed & set(choice.uses))
        if again or (choices.meanings.keys() - choices.owed) & set(choice.uses[:1]):
            found[choice.fact] = replace(found[choice.fact], chance=0)
    return found


def _likeliest(
    offered: dict[str, Choice],
    opinions: dict[Fact, Opinion],
    context: str,
    complete: Complete,
    going_on: float,
    least: float,
) -> Step | None:
    """The best fact, however it is spelt and whatever follows it, if it scores at least `least`."""
    if not offered:
        return None
    weights = {text: opinions[choice.fact].weight for text, choice in offered.items()}
    met = chances(weights, context, complete, least / going_on) if going_on > least else {}
    favourite = max((choice.fact for choice in offered.values()), key=lambda fact: opinions[fact].floor)
    its_own = {text: 1.0 for text, choice in offered.items() if choice.fact == favourite}
    best_met = max((met.get(text, 0) * weight for text, weight in weights.items()), default=0)
    if opinions[favourite].floor > max(least, going_on * best_met) / 2 and not its_own.keys() & met.keys():
        met |= chances(its_own, context, complete, opinions[favourite].floor)

    totals: dict[Fact, float] = defaultdict(float)
    for text in (found := sorted(met.keys() & offered.keys(), key=lambda text: (-met[text], text))):
        totals[offered[text].fact] += met[text]
    if not found:
        return None
    for text in (text for text in found if WORKED_OUT in offered[text].uses):  # the model cannot do the sum
        key = text.partition("=")[0]
        values = {choice.fact for other, choice in offered.items() if other.startswith(f"{key}=")}
        totals[offered[text].fact] = max(totals[offered[text].fact], met.get(key, 0) / len(values) / 2)
    if (fact := max(totals, key=lambda fact: totals[fact])).key != "lacking":  # which usage knows nothing of
        fact = max(totals, key=lambda fact: going_on * totals[fact] * opinions[fact].weight + opinions[fact].floor)
    best, opinion = next(text for text in found if offered[text].fact == fact), opinions[fact]
    text, chance = best[:-1], totals[fact]
    if fact.value.isidentifier() and fact.key not in ("lacking", *HEADS):
        # The model has other words for the value ("camera=nadir"), so the key's chance counts too.
        chance = math.sqrt(chance * max(chance, met.get(text.partition("=")[0], 0)))
    if going_on * chance * opinion.weight + opinion.floor < least:
        return None
    rivals = {key.strip(): met.get(key, 0) for key in {text.partition("=")[0] for text in offered}}
    comma = met.get(f"{text},", 0)
    chance = min(1, chance * math.sqrt(opinion.weight) + opinion.floor)
    return Step(text, offered[best], chance, opinion.weight, rivals, comma / (comma + met.get(f"{text}\n", 0)))
