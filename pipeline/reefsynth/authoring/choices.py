"""What a small model may write next in its reply to one phrase.

A reply grows an argument at a time. Each figure and name comes from the text, none is used for two things, and
the reply cannot end while one is left over. What any of them means is the model's decision.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from reefsynth.authoring.figures import Figure
from reefsynth.authoring.naming import kinds_named, names, negated
from reefsynth.authoring.shorthand import CallData
from reefsynth.authoring.signatures import Parameter, parameters
from reefsynth_library.functions import FUNCTIONS
from reefsynth_library.functions.base import Direction
from reefsynth_library.functions.piloting import Move
from reefsynth_library.kinds import KINDS

# Choices that have to be named to be used. The others, such as clarity, are the model's reading of the words.
NAMED_CHOICES = ("colour", "material", "jerlov", "port")
IMPLIED_KINDS = {"oyster_bed": "oyster", "put_bot_switch": "bluerov"}
COUNTS = ("count", "rows", "columns")
NEEDS_NO_ARGUMENT = ("oyster_bed", "put_bot_switch", "lawnmower", "orbit", "travel")
SIDES = {"min": ">", "max": "<"}  # a small model reads "above 5" as a maximum unless it may write x>5
DIRECTIONS: tuple[str, ...] = Direction.__args__  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Piece:
    text: str  # one argument, or the two edges of a span
    name: str = ""
    uses: tuple[str, ...] = ()
    may_close: bool = True  # false while the call still lacks the count that the phrase gives its kind


@dataclass
class Reply:
    phrase: str
    figures: list[Figure]
    kinds: list[str]  # that it may place or remove
    placed: list[str]
    owed: set[str]
    at_origin: bool  # no point has been given, so the origin is the default centre anyway
    meanings: dict[str, set[str]] = field(default_factory=dict)  # the arguments that each figure has filled
    dead_ends: int = 0
    in_call: Counter[str] = field(default_factory=Counter)

    @classmethod
    def to(cls, phrase: str, before: str, figures: list[Figure], placed: list[str]) -> "Reply":
        owed = {figure.text for figure in figures if figure.needed}
        owed |= set(kinds_named(phrase, loosely=False)) - set(placed)
        words = [
            option
            for function in FUNCTIONS.values()
            for parameter in parameters(function)
            for option in parameter.options
            if parameter.name in ("colour", "material", "clarity", "sky") and option not in ("shell", "clear")
        ]
        axes = "xy" if any(len(figure.ends) > 1 for figure in figures) else ""
        # Until some other point is given, things go to the origin anyway.
        origin = ["origin"] * ("(" in before)
        owed |= {word for word in (*words, *axes, *origin) if names(phrase, word)}
        # "Another" and "40 more" take their kind from what came before.
        kinds = kinds_named(phrase, loosely=True) or kinds_named(before, loosely=True)
        return cls(phrase, figures, kinds, list(placed), owed, "(" not in before + phrase)

    def take(self, piece: Piece) -> None:
        self.owed -= set(piece.uses)
        self.in_call.update(piece.uses)
        for use in piece.uses:
            self.meanings.setdefault(use, set()).add(piece.name)

    def openings(self, function: str) -> list[Piece]:
        """The ways to begin a call: with its required argument, any other, or none."""
        kind = IMPLIED_KINDS.get(function)
        unplaced = [word for word in self.owed & set(KINDS) if not negated(self.phrase, word)]
        if (kind and kind not in self.kinds) or (unplaced and issubclass(FUNCTIONS[function], Move)):
            return []  # things are placed before the vehicle moves, so that it can refer to them
        pieces = self.arguments({"function": function}) + [Piece("")] * (
            function in NEEDS_NO_ARGUMENT and not self.uncounted(kind)
        )
        if function == "set_pitch" and names(self.phrase, "camera"):
            return []  # the camera tilts by itself
        if function.startswith("delete") and (named := kinds_named(self.phrase, loosely=False)):
            pieces = [piece for piece in pieces if any(kind in piece.text for kind in named)]
        return [replace(piece, uses=(*piece.uses, kind)) if kind else piece for piece in pieces]

    def skips(self, alone: bool) -> list[Piece]:
        """A name goes unused only if it is negated, or if the phrase is a remark that holds nothing else."""
        words = [word for word in sorted(self.owed) if word.isalpha() and len(word) > 1]
        remark = alone and len(self.owed) == 1
        return [Piece(word, "", (word,)) for word in words if remark or word == "origin" or negated(self.phrase, word)]

    def arguments(self, call: CallData, *, amending: bool = False) -> list[Piece]:
        function = FUNCTIONS[call["function"]]
        given = {name for name in call if name != "function"}
        free = [each for each in parameters(function) if amending or each.name not in given]
        if required := [each for each in free if each.required and each.name not in given]:
            free = required[:1]
        free = [each for each in free if not function.clash(given | {each.name})]
        if call["function"] == "set_camera":  # people give the vehicle's altitude as the camera's
            free += [each for each in parameters(FUNCTIONS["cruise"]) if each.name in {"altitude"} - given]
        kind = call.get("kind") or IMPLIED_KINDS.get(call["function"])
        # The 40 of "40 rocks" counts rocks, and nothing else.
        counts = {figure.text: figure.counts for figure in self.figures if self._said(figure) == 1}
        counted = any(each.name in COUNTS for each in parameters(function))
        return [
            replace(piece, may_close=piece.name in COUNTS or not (counted and self.uncounted(kind or piece.uses[0])))
            if kind or piece.name == "kind"
            else piece
            for each in free
            for piece in self._pieces(each)
            if not (call["function"] == "put_object" and piece.name == "kind" and piece.uses[0] in counts.values())
            if all(not counts.get(use) or (counts[use] == kind and piece.name in COUNTS) for use in piece.uses)
        ]

    def _pieces(self, parameter: Parameter) -> Iterator[Piece]:
        name = parameter.name
        if name == "keeping" and any(figure.dimension == "m" and figure.text in self.owed for figure in self.figures):
            return  # a vague word would take the place of the figure
        if parameter.form == "quantity":
            yield from self._quantities(parameter)
        elif parameter.form == "place":
            yield from (Piece(f"{name}={text}", "place", uses) for text, uses in self._places(name))
        elif parameter.form == "flag":
            yield from (Piece(f"{name}={flag}", name) for flag in ("true", "false"))
        elif name == "kind":
            yield from (Piece(f"kind={kind}", name, (kind,)) for kind in self.kinds)
        else:
            for option in parameter.options:
                if not (name in NAMED_CHOICES or option in DIRECTIONS) or names(self.phrase, option):
                    yield Piece(f"{name}={option}", name, (option,))

    def _quantities(self, parameter: Parameter) -> Iterator[Piece]:
        name, measure = parameter.name, parameter.measure
        assert measure
        axis, _, edge = name.partition("_")
        for figure in self.figures:
            if name == "width" and figure.only == ("side",) and self._free(figure, "side"):
                yield Piece(f"width={figure.text}, length={figure.text}", "side", (figure.text,))
            if not figure.fits(measure) or name not in (figure.only or (name,)):
                continue
            if edge in ("min", "max"):
                low, high = figure.ends[0].text, figure.ends[-1].text
                if names(self.phrase, axis) and (low == high or edge == "min"):
                    text = f"{axis}{SIDES[edge]}{low}" if low == high else f"{name}={low}, {axis}_max={high}"
                    yield Piece(text, "edge", (figure.text, axis))
            elif self._free(figure, name):
                yield Piece(f"{name}={figure.text}", name, (figure.text,))

    def uncounted(self, kind: str | None) -> bool:
        """Whether the phrase says how many of this kind, and no call has that figure yet."""
        return bool(kind) and any(figure.counts == kind and figure.text in self.owed for figure in self.figures)

    def _said(self, figure: Figure) -> int:
        return sum(other.text == figure.text for other in self.figures)

    def _free(self, figure: Figure, meaning: str) -> bool:
        """A figure fills one argument for each time that it was said, though several calls may share that."""
        said, meanings = self._said(figure), self.meanings.get(figure.text, set())
        return self.in_call[figure.text] < said and len(meanings | {meaning}) <= said

    def _places(self, name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        points = [figure for figure in self.figures if figure.dimension == "point"]
        yield from ((point.text, (point.text,)) for point in points if self._free(point, "place"))
        zeros = tuple(point.text for point in points if not any(point.numbers[:2]) and len(point.numbers) == 2)
        if zeros or names(self.phrase, "origin") or (self.at_origin and name == "centre"):
            yield "origin", ("origin", *zeros)
        named = [kind for kind in kinds_named(self.phrase, loosely=True) if kind in self.placed]
        anchors = [f"get_position(name={kind}" for kind in named or dict.fromkeys(self.placed)]
        yield from ((f"{anchor})", ()) for anchor in (*anchors, "get_bot_position(", "get_bot_position(when=start"))
        lengths = [each for each in self.figures if each.dimension in (None, "m") and self._free(each, "place")]
        for direction in (direction for direction in DIRECTIONS if names(self.phrase, direction)):
            for anchor in [f"{anchor}, " for anchor in anchors] + ["get_bot_position("] * (not named):
                # "2 m east of": a length right before the direction is its distance.
                ahead = [
                    f for f in lengths if re.search(rf"{re.escape(f.text)}( due| to the)? {direction[:4]}", self.phrase)
                ]
                for figure in ahead or lengths:
                    yield f"{anchor}distance={figure.text}, direction={direction})", (figure.text, direction)
                if not ahead:
                    yield f"{anchor}direction={direction})", (direction,)

    def grammar(self, options: dict[str, list[Piece]], *words: str) -> str:
        """GBNF for one of `words`, or for a lead, one of its pieces and what comes after that piece."""
        rules = [json.dumps(word) for word in words]
        for lead, pieces in options.items():
            ends = [f"{json.dumps(piece.text, ensure_ascii=False)} ({self._endings(piece)})" for piece in pieces]
            rules += [f"{json.dumps(lead)} ({' | '.join(ends)})"] * bool(ends)
        return "root ::= " + " | ".join(rules)

    def _endings(self, piece: Piece) -> str:
        if not piece.may_close:
            return '","'
        more, done = [","] * bool(piece.name), [")\n"] * (self.owed <= set(piece.uses))
        return " | ".join(map(json.dumps, [*more, ");", *done]))
