"""Whether a text names one of the library's words."""

import difflib
import re

from reefsynth_library.kinds import Kinds


def names(text: str, option: str) -> bool:
    """Whether the text has this word, allowing for endings and slips."""
    words = re.findall(r"\w+", re.sub(r"(north|south)[ -](east|west)", r"\1\2", text.lower()))
    word = option.lower()
    return any(
        re.fullmatch(rf"{word}([dln]?y|e?s|ish|ern|erly|bound|wards?|)", seen)
        or _alike(word, seen)
        or _alike(word, seen[:-1])
        for seen in words
    )


def _alike(word: str, seen: str) -> bool:
    close = seen[:1] == word[0] and abs(len(seen) - len(word)) < 2 and not word.startswith(("north", "south"))
    least = 0.82 if len(word) > 5 else 0.88
    return len(word) > 4 and close and difflib.SequenceMatcher(None, word, seen).ratio() >= least


def with_joined_names(text: str, kinds: Kinds) -> str:
    """With "crab pots" as "crab_pots", if there is such a kind, so that each name is one word."""
    for name in sorted((name for name in kinds if "_" in name), key=len, reverse=True):
        text = re.sub(rf"\b{name.replace('_', '[ -]')}", name, text, flags=re.IGNORECASE)
    return text


def negated(text: str, word: str, kinds: Kinds) -> bool:
    """Whether a negation stands before the first mention of a word or kind, or right after it."""
    cue = re.search(
        r"\b(no|not|never|none|nor|neither|without|except|instead|rather|out|free|sans|minus|devoid|forget"
        r"|(?<![,=] )(?<![.=])0(?= [a-z]+s\b)|(skip|omit|exclud|avoid|swap|replac)\w*)\b|n't",
        text.lower(),
    )
    before = (
        text[: cue.start()].split()[: -1 if cue[0].endswith(("out", "free", "ed")) and cue[0] != "without" else None]
        if cue
        else []
    )
    return bool(cue) and not (names(" ".join(before), word) or word in kinds_named(" ".join(before), kinds))


def denied(text: str, word: str, kinds: Kinds) -> bool:
    """Whether each mention of a word or kind comes right after a negation, as in "no rocks" or "isn't sand"."""

    def mentions(part: str) -> bool:
        return word in kinds_named(part, kinds) or names(part, word)

    rest = re.sub(
        r"(\b(no|not|without|dont|rather than|instead of)|n't)( (add|any|use|want|the|a))* \w+"
        r"|(?<![\d.=])(?<![=,] )\b0 \w+s\b|\w+[ -]free\b(?!-)",
        "",
        text,
        flags=re.IGNORECASE,
    )
    return rest != text and word.isidentifier() and mentions(text) and not mentions(rest)


def kinds_named(text: str, kinds: Kinds, *, loosely: bool = False) -> list[str]:
    """`loosely` counts words such as "reef" and "robot", which may mean the kind and may not."""
    # The vehicle that carries the camera is no object, so only a further one is surely meant.
    further = re.search(r"\b(second|another|extra|spare) (\w+ )?(blue ?)?(rov|robot|vehicle)", text, re.IGNORECASE)
    return [
        name
        for name, kind in kinds.items()
        if any(names(text, word) for word in (*kind.called, *(kind.hinted_by if loosely else ())))
        or (name == "bluerov" and further)
    ]
