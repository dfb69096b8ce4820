"""The likeliest of some texts, by best-first search over the model's tokens.

A grammar alone takes the likeliest token each time, even where that leads to a text that the model finds absurd,
and says nothing of other readings. So each request also returns the tokens that it passed over, and the search goes
back to those.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Token:
    """The chances are the model's own, before any grammar."""

    text: str
    chance: float
    passed_over: dict[str, float]


Complete = Callable[[str, str], list[Token]]  # from text and a GBNF grammar
RIVAL = 0.6  # texts down to this share of the best one's chance are looked for
REQUESTS = 5


def chances(texts: dict[str, float], context: str, complete: Complete, least: float) -> dict[str, float]:
    """The chances of the likeliest texts, and of every start of one that was met.

    Each text has a weight of up to 1, by which its chance is ranked. No text may start another.
    """
    met: dict[str, float] = {}
    frontier, best = [(-1.0, 1.0, "")], 0.0
    for _ in range(REQUESTS):
        if not frontier or -frontier[0][0] < max(least, RIVAL * best):
            break
        _, chance, begun = heapq.heappop(frontier)
        ways = [text for text in texts if text.startswith(begun)]
        for token in complete(context + begun, _grammar(way[len(begun) :] for way in ways)):
            for text, other in token.passed_over.items():
                if weight := max((texts[way] for way in ways if way.startswith(begun + text)), default=0):
                    met[begun + text] = chance * other
                    if begun + text not in texts:
                        heapq.heappush(frontier, (-chance * other * weight, chance * other, begun + text))
            chance, begun = chance * token.chance, begun + token.text
            met[begun] = chance
        best = max(met.get(text, 0) * weight for text, weight in texts.items())
    return met


def quoted(text: str) -> str:
    """As GBNF writes it."""
    return json.dumps(text, ensure_ascii=False)


def _grammar(texts: Iterable[str]) -> str:
    """GBNF for any one of these. Grouping them by their key keeps the sampler quick."""
    groups = defaultdict(list)
    for text in sorted(texts):
        key, sign, rest = text.partition("=")
        groups[key + sign].append(rest)
    return "root ::= " + " | ".join(f"{quoted(key)} ({' | '.join(map(quoted, groups[key]))})" for key in groups)
