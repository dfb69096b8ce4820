"""Authoring with a small model: a phrase at a time, and within it an argument at a time."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from reefsynth.authoring import shorthand
from reefsynth.authoring.checks import Refusal, checked
from reefsynth.authoring.choices import IMPLIED_KINDS, Piece, Reply
from reefsynth.authoring.figures import Figure, figures
from reefsynth.authoring.shorthand import CallData
from reefsynth_library.functions import FUNCTIONS, AnyCall

# Text and a grammar, to the tokens that follow and the chance that each would have had with no grammar.
Complete = Callable[[str, str], list[tuple[str, float]]]

MAX_PIECES, TRIES, RESTARTS, MAX_DEAD_ENDS = 30, 4, 2, 1
DOUBTFUL = 0.006  # below this chance the grammar chose, not the model
UNSURE = 0.15  # below this chance a refusal is only the largest of many guesses
# A phrase ends at punctuation outside brackets and lists of points, or before "then".
_BREAK = re.compile(r"(?<=[,;:.!?])(?![^(]*\))(?!(?<=\),) (?:and )?\() +|(?<![,;.]) (?=and then\b)|(?<!and) (?=then\b)")


@dataclass
class Dictation:
    complete: Complete
    transcript: str = "# New scene\n"
    heard: str = ""
    mid_sentence: bool = False
    calls: list[CallData] = field(default_factory=list)
    last: list[CallData] = field(default_factory=list)  # the calls that `also` adds to
    waiting: list[Figure] = field(default_factory=list)  # said ahead of the call that they belong to

    def take(self, phrase: str) -> None:
        self.mid_sentence &= not re.match(r"(and )?then\b", phrase)
        own = figures(phrase, self.heard)
        placed = [kind for call in self.calls if (kind := _kind_placed(call))]
        reply = Reply.to(phrase, self.heard, own, placed)
        reply.figures = own + self.waiting
        self.heard = f"{self.heard} {phrase}".strip()
        self.transcript += f"> {phrase}\n"
        line = self._write(reply)
        self.transcript += line + "\n"
        if line == "unsupported":
            raise Refusal(f'the library has nothing for "{phrase.rstrip(",;:.")}"; leave that out or reword it')
        if line == "none":
            self.waiting += own
        else:
            self._accept(shorthand.parse(line))
        self.mid_sentence = phrase.endswith((",", ":"))

    def _write(self, fresh: Reply) -> str:
        """A reply. One that goes nowhere is begun again, with another function."""
        barred: set[str] = set()
        for _ in range(RESTARTS):
            line, finished = self._attempt(reply := copy.deepcopy(fresh), barred)
            if reply.dead_ends > MAX_DEAD_ENDS:  # a reply that took this much forcing is seldom what was meant
                break
            if finished:
                return line
            if not line:
                break
            barred.add(line[: line.index("(") + 1])
        raise Refusal(f'"{fresh.phrase.rstrip(",;:.")}" was not understood; say it another way')

    def _attempt(self, reply: Reply, barred: set[str]) -> tuple[str, bool]:
        line, call, piece = "", None, None
        for _ in range(MAX_PIECES):
            options = {" ": reply.arguments(call)} if call else self._openings(reply, line)
            options = {lead: pieces for lead, pieces in options.items() if lead not in barred}
            declines = ["unsupported\n", *["none\n"] * _may_pass(reply)] if not line else []
            # If the model goes on of its own accord with nothing left to use, it has seen something else.
            declines += [" unsupported\n"] * bool(piece and not call and not reply.owed)
            text, piece = self._choose(reply, line, options, declines)
            if reply.dead_ends > MAX_DEAD_ENDS:
                break
            if text in declines:
                return text.strip(), True
            if piece is None and not call:
                return line.removesuffix(";"), bool(line) and not reply.owed
            if piece is None and call and reply.uncounted(_kind_placed(call)):
                break
            if piece:
                reply.take(piece)
            line = line + text if piece else line.removesuffix(",") + ");"  # or it wanted an argument that is not there
            calls = shorthand.parse(line[:-1] + ")" if line.endswith(",") else line)
            if not line.endswith(",") and calls[-1] in calls[:-1]:
                break  # it is going round in circles
            if line.endswith("\n"):
                return line.strip(), True
            call = calls[-1] if line.endswith(",") else None
            if call and call["function"] == "also":
                call |= self.last[-1]
        return line, False

    def _choose(
        self, reply: Reply, line: str, options: dict[str, list[Piece]], declines: list[str]
    ) -> tuple[str, Piece | None]:
        """The model's choice. If it walks into a dead end, that way is closed and it chooses again."""
        for _ in range(TRIES):
            if not (declines or any(options.values())):
                break
            tokens = self.complete(self.transcript + line, reply.grammar(options, *declines))
            text = "".join(token for token, _ in tokens)
            if text == "unsupported\n" and tokens[0][1] < UNSURE:
                declines = declines[1:]
                continue
            # The last token is punctuation, which the grammar often forces.
            forced = next((i for i, (_, chance) in enumerate(tokens[:-1]) if chance < DOUBTFUL), None)
            if forced is None:
                body = re.sub(r"(,|\);|\)\n)\Z", "", text)
                return text, next((p for lead, some in options.items() for p in some if lead + p.text == body), None)
            if line and not reply.owed:  # it wanted to add something that the phrase does not hold
                break
            reply.dead_ends += 1
            if forced == 0:
                break
            dead_end = "".join(token for token, _ in tokens[:forced]) + tokens[forced][0][:1]
            options = {
                lead: [piece for piece in pieces if not f"{lead}{piece.text})".startswith(dead_end)]
                for lead, pieces in options.items()
            }
        return "", None

    def _openings(self, reply: Reply, line: str) -> dict[str, list[Piece]]:
        reply.in_call.clear()
        reply.placed += [kind for call in shorthand.parse(line) if (kind := _kind_placed(call))]
        options = {function: reply.openings(function) for function in FUNCTIONS}
        options["skip"] = reply.skips(alone=not line)
        if self.last and not line:
            options["also"] = reply.arguments(self.last[-1], amending=True)
        return {f"{' ' * bool(line)}{function}(": pieces for function, pieces in options.items()}

    def _completes(self, call: CallData) -> bool:
        """Within one sentence, the same call again with only new arguments is more about the same thing."""
        before = self.calls[-1] if self.calls and self.mid_sentence else {}
        shared = {name: call[name] for name in call.keys() & before.keys()}
        same = shared.keys() <= {"function", "kind"} and shared.items() <= before.items() and bool(shared)
        moves = call["function"] in ("travel", "set_bot_position", "put_object", "put_bot_switch")
        return same and not moves and not FUNCTIONS[call["function"]].clash({*call, *before})

    def _accept(self, calls: list[CallData]) -> None:
        fresh = [call for call in calls if call["function"] not in ("also", "skip")]
        if calls[0]["function"] == "also":
            more = {name: argument for name, argument in calls[0].items() if name != "function"}
            *others, latest = self.last
            # "All within a 4 m square" is about each of the things just placed.
            for call in (call for call in others if _kind_placed(call) and _kind_placed(latest)):
                fields = FUNCTIONS[call["function"]].model_fields
                call.update({name: more[name] for name in more if name in fields and name not in call})
            latest.update(more)
        elif len(fresh) == 1 and self._completes(fresh[0]):
            self.calls[-1] |= fresh.pop()
        self.calls += fresh
        cameras = [call for call in self.calls if call["function"] == "set_camera" and "altitude" in call]
        self.calls += [{"function": "cruise", "altitude": call.pop("altitude")} for call in cameras]
        # Settings name their own subject, so `also` looks past them to the last object or move.
        self.last = [call for call in fresh if not _is_setting(call)] or fresh or self.last


def _is_setting(call: CallData) -> bool:
    return call["function"] in ("set_water", "set_seabed", "set_light", "set_lamps", "set_dataset")


def _may_pass(reply: Reply) -> bool:
    """Figures can wait for a later phrase. A name has to be used or skipped."""
    return not any(word.isalpha() for word in reply.owed)


def _kind_placed(call: CallData) -> str | None:
    return None if call["function"].startswith("delete") else call.get("kind") or IMPLIED_KINDS.get(call["function"])


def dictate(text: str, complete: Complete) -> list[AnyCall]:
    """The program for a normalised description."""
    dictation = Dictation(complete)
    for phrase in filter(None, _BREAK.split(text)):
        dictation.take(phrase)
    return checked(dictation.calls, text, [])
