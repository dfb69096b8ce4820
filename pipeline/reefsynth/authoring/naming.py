"""Whether a text names one of the library's words."""

import difflib
import re

from reefsynth_library.kinds import KINDS


def names(text: str, option: str) -> bool:
    """Whether the text has this word, allowing for endings and slips."""
    words = re.findall(r"[^\W_]+", re.sub(r"(north|south)[ -](east|west)", r"\1\2", text.lower()))
    word = option.lower()
    return any(
        re.fullmatch(rf"{word}([dln]?y|e?s|ish|ern|wards?|)", seen) or _alike(word, seen) or _alike(word, seen[:-1])
        for seen in words
    )


def _alike(word: str, seen: str) -> bool:
    close = seen[:1] == word[0] and abs(len(seen) - len(word)) < 2
    return len(word) > 5 and close and difflib.SequenceMatcher(None, word, seen).ratio() >= 0.82


def negated(text: str, word: str) -> bool:
    """Whether a negation stands before the first mention of a word or kind, or right after it."""
    cue = re.search(
        r"\b(no|not|never|none|nor|without|except|instead|rather|skip|omit|exclude|avoid|out|free)\b|n't", text.lower()
    )
    before = text[: cue.start()].split()[: -1 if cue[0] in ("out", "free") else None] if cue else []
    return bool(cue) and not (names(" ".join(before), word) or word in kinds_named(" ".join(before), loosely=False))


def kinds_named(text: str, *, loosely: bool) -> list[str]:
    """`loosely` counts words such as "reef" and "robot", which may mean the kind and may not."""
    # The vehicle that carries the camera is no object, so only a further one is surely meant.
    further = re.search(r"\b(second|another|extra|spare) (\w+ )?(blue ?)?(rov|robot|vehicle)", text, re.IGNORECASE)
    return [
        name
        for name, kind in KINDS.items()
        if any(names(text, word) for word in (*kind.called, *(kind.hinted_by if loosely else ())))
        or (name == "bluerov" and further)
    ]
