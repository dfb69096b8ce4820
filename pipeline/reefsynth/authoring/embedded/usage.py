"""How the examples use words. It is counted from them, and serves as a second opinion on the model's readings."""

import math
import re
from collections import Counter, defaultdict
from functools import cache

from reefsynth.authoring.embedded.dialect import KEY_MEANS, SETTINGS
from reefsynth.authoring.embedded.examples import examples
from reefsynth.authoring.figures import Figure, figures
from reefsynth_library.kinds import KINDS

STEM = 5  # letters of a word that are compared


@cache
def _turns() -> list[tuple[str, str]]:
    return sorted({turn for name in ("prompt.txt", "usage.txt") for scene in examples(name) for turn in scene})


def _stems(text: str) -> list[str]:
    return ["#" if word.isdigit() else word[:STEM] for word in re.findall(r"[a-z]+|\d+", text.lower())]


@cache
def _vocabulary() -> set[str]:
    added = {phrase: re.findall(r"(?:add|action)=(\w+)", facts) for phrase, facts in _turns() if facts != "none"}
    buildable = " ".join(phrase for phrase in added if set(added[phrase]) <= set(KINDS))
    return {word.removesuffix("s") for word in re.findall(r"\w+", buildable.lower())}


def familiar(word: str) -> bool:
    """Whether the word is known to name nothing that the library lacks."""
    return word.removesuffix("s") in _vocabulary()


@cache
def _cues() -> dict[str, str]:
    seen: dict[str, list[set[str]]] = defaultdict(list)
    for phrase, facts in _turns():
        for stem in set(_stems(phrase)):
            seen[stem].append(set(re.findall(r"to=start|\w+(?==)", facts)) & {*SETTINGS, "to=start"})
    return {stem: min(keys) for stem, each in seen.items() if len(each) > 1 and (keys := set.intersection(*each))}


def expected(phrase: str) -> set[str]:
    """What every example with one of these words has: the key clarity for "turbid", or to=start for "return"."""
    return {_cues()[stem] for stem in _stems(phrase) if stem in _cues()}


def _surroundings(phrase: str, figure: Figure) -> list[str]:
    before, after = (*re.split(rf"(?<![\w.-]){re.escape(figure.text)}(?!\w|\.\d)", phrase, maxsplit=1), "")[:2]
    left, right = ["", "", *_stems(before)][-2:], [*_stems(after), "", ""][:2]
    near = [f"{left[1]} _", f"{left[0]} {left[1]} _", f"_ {right[0]}", f"_ {right[0]} {right[1]}"]
    return [words for words in near if words.strip("_ ") and "  " not in words] + [
        f"{word} * _" for word in _stems(before)[-4:-1] if len(word) > 3
    ]


@cache
def _roles() -> dict[tuple[bool, str], Counter[str]]:
    """The keys that points, and other figures, fill in each surrounding and in any."""
    counts: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for phrase, facts in _turns():
        for figure in figures(phrase):
            for key in re.findall(rf"(\w+)={re.escape(figure.text)}(?:,|$)", facts)[:1] * figure.needed:
                for words in ("", *_surroundings(phrase, figure)):
                    counts[figure.dimension == "point", words][KEY_MEANS.get(key, key)] += 1
    return dict(counts)


def fit(phrase: str, figure: Figure, keys: set[str]) -> dict[str, float]:
    """How well the words round a figure suit each key, with 1 for the best: tempered naive Bayes."""
    point = figure.dimension == "point"
    usual = _roles()[point, ""]
    seen = [_roles().get((point, words), Counter()) for words in _surroundings(phrase, figure)]

    def lift(key: str) -> float:
        prior = (usual[key] + 3) / usual.total()
        return math.prod((counts[key] / prior + 2) / (counts.total() + 2) for counts in seen) ** 0.6

    lifts = {key: lift(key) for key in keys}
    return {key: each / max(lifts.values()) for key, each in lifts.items()}
