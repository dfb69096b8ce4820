"""Authoring with a small model: a phrase at a time, and within it an argument at a time."""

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

MAX_PIECES, TRIES = 40, 4
DOUBTFUL = 0.003  # below this chance the grammar chose, not the model
# A phrase ends at punctuation outside brackets, or before "then".
_BREAK = re.compile(r"(?<=[,;:.!?])(?![^(]*\)) +|(?<![,;.]) (?=and then\b)|(?<!and) (?=then\b)")


@dataclass
class Dictation:
    complete: Complete
    transcript: str = "# New scene\n"
    heard: str = ""
    calls: list[CallData] = field(default_factory=list)
    last: list[CallData] = field(default_factory=list)  # the calls that `also` adds to
    waiting: list[Figure] = field(default_factory=list)  # said ahead of the call that they belong to

    def take(self, phrase: str) -> None:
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

    def _write(self, reply: Reply) -> str:
        line, call = "", None
        for _ in range(MAX_PIECES):
            options = {" ": reply.arguments(call)} if call else self._openings(reply, line)
            declines = [] if line else ["unsupported\n", *["none\n"] * _may_pass(reply)]
            text, piece = self._choose(reply, line, options, declines)
            if text in declines:
                return text.strip()
            if piece is None:
                if call:  # it wanted an argument that this function lacks
                    line, call = line.removesuffix(",") + ");", None
                    continue
                if line and not reply.owed:
                    return line.removesuffix(";")
                break
            reply.take(piece)
            line += text
            if text.endswith("\n"):
                return line.strip()
            call = shorthand.parse(line[:-1] + ")")[-1] if text.endswith(",") else None
            if call and call["function"] == "also":
                call |= self.last[-1]
        raise Refusal(f'"{reply.phrase.rstrip(",;:.")}" was not understood; say it another way')

    def _choose(
        self, reply: Reply, line: str, options: dict[str, list[Piece]], declines: list[str]
    ) -> tuple[str, Piece | None]:
        """The model's choice. If it walks into a dead end, that way is closed and it chooses again."""
        for _ in range(TRIES):
            if not (declines or any(options.values())):
                break
            tokens = self.complete(self.transcript + line, reply.grammar(options, *declines))
            text = "".join(token for token, _ in tokens)
            # The last token is punctuation, which the grammar often forces.
            forced = next((i for i, (_, chance) in enumerate(tokens[:-1]) if chance < DOUBTFUL), None)
            if forced is None:
                body = re.sub(r"(,|\);|\)\n)\Z", "", text)
                return text, next((p for lead, some in options.items() for p in some if lead + p.text == body), None)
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
        options["skip"] = [Piece(word, "", (word,)) for word in sorted(reply.owed) if word.isalpha() and len(word) > 1]
        if self.last and not line:
            options["also"] = reply.arguments(self.last[-1], amending=True)
        return {f"{' ' * bool(line)}{function}(": pieces for function, pieces in options.items()}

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
        self.calls += fresh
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
