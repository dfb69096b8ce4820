"""How the examples use words: logistic regressions that give a second opinion on each fact that the model may write.

The model reads wordings that no example has, and its faults are mostly facts that the words give no ground for.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain, pairwise
from statistics import fmean
from typing import Any

import numpy as np

from reefsynth.authoring.embedded.dialect import (
    DIRECTIONS,
    HEADS,
    KEY_MEANS,
    NOTHING,
    OUTDONE,
    SETTINGS,
    VALUE_MEANS,
    Fact,
    keys,
)
from reefsynth.authoring.embedded.examples import examples
from reefsynth.authoring.figures import figures
from reefsynth.authoring.naming import kinds_named, names
from reefsynth_library.kinds import KINDS

STEM = 5  # letters of a word that are compared
FEWEST = 4  # examples of a label, below which there is no opinion on it
TRUST = 4.0  # in the examples: the inverse of the regularisation
SUPPORTED, LIFT = 0.3, 4  # a fact is not marked down at this chance, or at this many times its usual one
OWN_SAY = 0.12  # the most that usage adds to a fact's chance
UNHEARD_OF = 0.1  # the weight of a thing or a place that the examples never use in that way
LIGHTEST = 0.05  # of weights, so that the model can still read what no example has
_SPOTS = ("<thing>", "bluerov", "robot", "start", "origin")
_CUED = {*SETTINGS, "to=start", "robot=orbit", "layout=ring", "layout=grid", "correction"}


@cache
def _turns() -> list[tuple["Wording", list[Fact]]]:
    turns = []
    for scene in (*examples("prompt.txt"), *examples("usage.txt")):
        heard: list[Fact] = []
        for phrase, line in scene:
            pairs = (text.partition("=") for text in re.split(r", (?![^(]*\))", line))
            facts = [Fact(KEY_MEANS.get(key, key), VALUE_MEANS.get(value, value)) for key, _, value in pairs]
            turns.append((Wording(phrase, tuple(heard)), facts))
            heard += facts
    return turns


@cache
def _vocabulary() -> tuple[set[str], set[str]]:
    """Words that name nothing that the library lacks, and words that do."""
    seen, lacking = Counter[str](), set()
    for wording, facts in _turns():
        lacked = {fact.value for fact in facts if fact.key in ("add", "action")} - KINDS.keys()
        lacking |= {word.removesuffix("s") for word in lacked}
        if not lacked and facts != [NOTHING]:
            seen.update({word.removesuffix("s") for word in re.findall(r"\w+", wording.phrase.lower())})
    return {word for word, count in seen.items() if count > 1} - lacking, lacking - seen.keys()


def familiar(word: str) -> bool:
    return word.removesuffix("s") in _vocabulary()[0]


def cues_in(facts: Sequence[Fact]) -> set[str]:
    """The keys and facts that these meet. A figure meets the call for a word: a visibility, that for a clarity."""
    worded = {figured: word for word, keys in OUTDONE.items() for figured in keys}
    return {part for fact in facts for part in (worded.get(fact.key, fact.key), str(fact))}


@cache
def _cues() -> dict[str, set[str]]:
    """What nearly every example with a word has: the key clarity for "turbid", or to=start for "return"."""
    seen: dict[str, list[set[str]]] = defaultdict(list)
    for wording, facts in _turns():
        for stem in {stem for stem, _, _ in wording.tokens}:
            seen[stem].append(cues_in(facts) & _CUED)
    return {
        stem: {cue for cue, count in Counter(chain(*each)).items() if count >= max(2, 0.75 * len(each))}
        for stem, each in seen.items()
    }


@lru_cache(2**14)
def _meaning(word: str) -> tuple[str, str]:
    """The value that a word names, and what sort of value that is."""
    if kinds := kinds_named(word, KINDS, loosely=True):
        return kinds[0], "<rov>" if kinds[0] == "bluerov" else "<things>" if word.endswith("s") else "<thing>"
    sorts = {
        "origin": ("origin",),
        "way": DIRECTIONS,
        "colour": keys()["water"].options,
        "bed": keys()["seabed"].options,
    }
    return next(((each, f"<{sort}>") for sort in sorts for each in sorts[sort] if names(word, each)), ("", word[:STEM]))


@dataclass(frozen=True)
class Opinion:
    chance: float = 0  # that the phrase says a fact
    weight: float = 1  # for the model's own chance of it

    @property
    def floor(self) -> float:
        """What is added to the model's chance, which is low wherever it has other words for the fact."""
        return OWN_SAY * self.chance**2


@dataclass(frozen=True)
class Wording:
    phrase: str
    heard: tuple[Fact, ...]  # in the phrases before it

    @cached_property
    def tokens(self) -> list[tuple[str, str, str]]:
        """Each word or figure's stem, value and sort."""
        said = {each.text: each for each in figures(self.phrase) if not each.worked_out}
        pattern = "".join(rf"(?<![\w.]){re.escape(text)}(?!\w|\.\d)|" for text in sorted(said, key=len, reverse=True))
        tokens = []
        for word in re.findall(pattern + r"(?i:(?:north|south)[ -](?:east|west))|\w+|[:?=<>]", self.phrase):
            if figure := said.get(word):
                sort = f"<{figure.dimension or (word if word in ('0', '1') else 'n')}{'..' * (' to ' in word)}>"
                tokens.append((sort, word, sort))
            else:
                tokens.append((word.lower()[:STEM], *_meaning(word.lower())))
        return tokens

    @cached_property
    def features(self) -> list[str]:
        sorts = ["^", *(sort for _, _, sort in self.tokens), "$"]
        heads = [str(fact) if fact.key == "robot" else fact.key for fact in self.heard if fact.key in HEADS]
        context = [f"after {head}" for head in heads[-1:]] + ["opening"] * (not self.heard)
        return [*(stem for stem, _, _ in self.tokens), *sorts, *map(" ".join, pairwise(sorts)), *context]

    @cached_property
    def cued(self) -> set[str]:
        cues = {cue for stem, _, _ in self.tokens for cue in _cues().get(stem, ())}
        words = re.findall(r"[a-z]+", self.phrase.lower())
        cues |= {str(Fact("lacking", word)) for word in words if word.removesuffix("s") in _vocabulary()[1]}
        return cues - {"clarity" for _, _, sort in self.tokens if sort.startswith("<m")}  # it has a figure

    @cached_property
    def plain(self) -> bool:
        """Whether every word is one that the examples have."""
        return all(map(familiar, re.findall(r"[a-z]{3,}", self.phrase.lower())))

    def around(self, place: int) -> list[str]:
        stem, value, own = self.tokens[place]
        sorts = [sort for _, _, sort in self.tokens]
        left, right = ["^"] * 4 + sorts[:place], sorts[place + 1 :] + ["$"] * 4
        near = [f"{left[-1]} _", f"{left[-2]} . _", f"{left[-2]} {left[-1]} _", f"{' '.join(left[-3:])} _"]
        near += [f"_ {right[0]}", f"_ . {right[1]}", f"_ {right[0]} {right[1]}", f"{left[-1]} _ {right[0]}"]
        near += [f"{word} * _" for word in left[-4:]] + [f"_ * {word}" for word in right[:3]]
        near += ["known"] * (Fact("add", value) in self.heard) + ["again"] * (own in left) + ["more"] * (own in right)
        wide = [feature for feature in self.features if " " not in feature or feature.startswith("after ")]
        return [stem, own, *near, *(f"{own} {feature}" for feature in (*near, *wide))]

    def question(self, fact: Fact, earlier: Sequence[Fact]) -> tuple[str, list[int]]:
        """A fact as a label, and the tokens that would bear it. With none, the phrase as a whole would."""
        added = [each.value for each in earlier if each.key == "add"]
        key, value = ("single", added[-1]) if added and fact == Fact("count", "1") else (fact.key, fact.value)
        spellings = value, value.removeprefix("-"), value.removeprefix("first "), "(0, 0)" * (value == "origin")
        if places := [place for place, (_, named, _) in enumerate(self.tokens) if named and named in spellings]:
            return key, places
        thing = (value in KINDS and value != "bluerov") or value.startswith(("(", "first "))
        return f"{key}={'<thing>' if thing else re.sub(r'^[-0-9].*', '<n>', value)}", []

    def opinion(self, fact: Fact, earlier: Sequence[Fact]) -> Opinion:
        label, places = self.question(fact, earlier)
        weights, usual = _fitted(label, bool(places))
        if not usual:
            placing = fact.key in ("add", "at", "to", "from", "look_at") and not places
            return Opinion(weight=UNHEARD_OF if placing and label.partition("=")[2] in _SPOTS else 1)
        rows = map(self.around, places) if places else [self.features]
        columns = _rows(bool(places))[1]
        odds = max(math.exp(weights[[-1, *{columns[each] for each in row if each in columns}]].sum()) for row in rows)
        chance = odds / (1 + odds)
        if fact == NOTHING:  # the model seldom writes this for words that it has seen mean something
            return Opinion(0, UNHEARD_OF) if self.cued else Opinion(chance**0.3 if self.plain else chance)
        if str(fact) in self.cued:
            return Opinion(chance)
        return Opinion(chance, min(max(chance / min(SUPPORTED, LIFT * usual), LIGHTEST), 1))


@cache
def _rows(of_tokens: bool) -> tuple[Any, dict[str, int], list[set[str]]]:
    """The examples as a matrix, with each feature's column and the labels of each row."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import, and a cached description needs none

    rows, labels = [], []
    for wording, facts in _turns():
        asked = [wording.question(fact, facts[:place]) for place, fact in enumerate(facts)]
        if of_tokens:
            for place in (place for place, token in enumerate(wording.tokens) if token[1]):
                rows.append(wording.around(place))
                labels.append({label for label, places in asked if place in places})
        else:
            rows.append(wording.features)
            labels.append({label for label, places in asked if not places})
    counter = CountVectorizer(analyzer=list, binary=True, dtype=float)
    return counter.fit_transform(rows), counter.vocabulary_, labels


@cache
def _fitted(label: str, of_tokens: bool) -> tuple[np.ndarray, float]:
    """Each column's weight and then the intercept, and the share of the examples that have the label."""
    from sklearn.linear_model import LogisticRegression

    matrix, _, labels = _rows(of_tokens)
    if sum(found := [label in each for each in labels]) < FEWEST:
        return np.zeros(0), 0
    model = LogisticRegression(C=TRUST, solver="liblinear", intercept_scaling=10, random_state=0).fit(matrix, found)
    return np.r_[model.coef_[0], model.intercept_], fmean(found)
