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


def kinds_named(text: str, *, loosely: bool) -> list[str]:
    """`loosely` counts words such as "reef" and "robot", which may mean the kind and may not."""
    return [
        name
        for name, kind in KINDS.items()
        if any(names(text, word) for word in (*kind.called, *(kind.hinted_by if loosely else ())))
    ]
