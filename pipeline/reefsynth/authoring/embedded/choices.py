"""What the model may write next in its reply to one phrase.

Each figure and name comes from the text, no figure is used for two things, and the reply cannot end while one is
left over. What any of them means is the model's decision.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from reefsynth.authoring.embedded import dialect, equipment, usage
from reefsynth.authoring.embedded.dialect import DIRECTIONS, INSTEAD, KEY_MEANS, NOTHING, VALUE_MEANS, Fact
from reefsynth.authoring.figures import Figure, figures
from reefsynth.authoring.naming import denied, kinds_named, names, negated
from reefsynth.authoring.signatures import Parameter
from reefsynth_library.functions.settings import SetFault
from reefsynth_library.functions.table import PLUGINS
from reefsynth_library.kinds import Kinds

# Choices that have to be named to be used. The others, such as clarity, are the model's reading of the words.
NAMED_CHOICES = ("jerlov", "port")
COUNTS = ("count", "rows", "columns")
AXIAL = ("along", "x", "y_", "width", "length", "rows", "columns", "heading")  # these account for a compass word
HEIGHTS = ("altitude", "climb_to", "descend_to")
SEABEDS = ("mud", "sand")
WORKED_OUT = "<any figure that is worked out>"
TWINS = {"y": "x", "length": "width"}  # one figure may fill both


@dataclass(frozen=True)
class Choice:
    fact: Fact  # in the library's words
    uses: tuple[str, ...] = ()


@dataclass
class Choices:
    phrase: str
    before: str
    placed: list[str]
    kinds: Kinds
    facts: list[Fact] = field(default_factory=list)
    meanings: dict[str, set[str]] = field(default_factory=dict)  # the keys that each figure has filled

    def __post_init__(self) -> None:
        self.figures = figures(self.phrase, self.before, self.kinds)
        self.named = kinds_named(self.phrase, self.kinds, loosely=True)
        self.owed = {figure.text for figure in self.figures if figure.needed}
        self.owed |= set(kinds_named(self.phrase, self.kinds)) - set(self.placed)
        if re.search(r"\b(halve|double|triple|twice|times as|as many)\b(?!-| back| check)", self.phrase, re.IGNORECASE):
            self.owed |= {WORKED_OUT for figure in self.figures if figure.worked_out}
        words = [word for key in ("water", "seabed", "sky", "clarity") for word in dialect.keys()[key].options]
        words = [word for word in words if word not in ("shell", "clear")]  # which have other senses
        words += ["origin"] * ("(" in self.before)  # until some other point is given, things go there anyway
        wishes = re.sub(r"\w+y( \w+)? water", r"\1", self.phrase)  # muddy water is no seabed
        self.owed |= {
            word for word in (*words, *DIRECTIONS, *PLUGINS) if names(wishes if word in SEABEDS else self.phrase, word)
        }

    @property
    def _lots(self) -> bool:
        """Whether the phrase lists several lots, each with its place."""
        return sum(figure.dimension == "point" for figure in self.figures) > 1

    @property
    def _of_a_bed(self) -> bool:
        """Whether the kind that was added last only says what a bed is of, as in "an oyster patch"."""
        kind = [fact.value for fact in self.facts if fact.key == "add"][-1]
        return bool(re.search(rf"{kind} (bed|patch|reef|bar|plot|meadow|cluster)", self.phrase, re.IGNORECASE))

    def take(self, choice: Choice) -> None:
        self.facts.append(choice.fact)
        self.owed -= set(choice.uses)
        for use in choice.uses:
            self.meanings.setdefault(use, set()).add(TWINS.get(choice.fact.key, choice.fact.key))

    def offered(self) -> dict[str, Choice]:
        """By their text, which ends in a comma or a newline."""
        heads = [index for index, fact in enumerate(self.facts) if fact.key in dialect.HEADS]
        topic = self.facts[max(heads, default=0) :]
        another = any(each.text in self.owed and each.dimension in (None, "point") for each in self.figures)
        offered: dict[str, Choice] = {}
        for text, choice in (*self._heads(), *self._details()):
            fact, fresh = choice.fact, bool(self.owed & set(choice.uses))
            again = fact in topic[bool(heads) :] or (
                not fresh and fact.key != "to" and any(old.key == fact.key for old in topic[bool(heads) :])
            )
            again |= fact.key in dialect.HEADS and fact in self.facts and not (another and fact.key == "add")
            again |= self.facts.count(fact) >= (3 if fact.key in ("add", "count") else 2) and not fresh
            if not again and (fact.key == "ignore" or not denied(self.phrase, fact.value, self.kinds)):
                offered |= {f" {text}{ending}": choice for ending in ",\n"}
        return offered | ({} if self.facts or self.owed else {f" {NOTHING}\n": Choice(NOTHING)})

    def _spellings(self, kinds: list[str]) -> Iterator[tuple[str, str]]:
        """The model may call a kind by its name, or as the text does."""
        for name in kinds:
            others = (*self.kinds[name].called, *self.kinds[name].hinted_by)
            yield from ((word, name) for word in (name, *others) if word == name or names(self.phrase, word))

    def _heads(self) -> Iterator[tuple[str, Choice]]:
        # "Another" and "40 more" are of a kind that came before.
        earlier = [kind for kind in kinds_named(self.before, self.kinds) if not denied(self.before, kind, self.kinds)]
        kinds = [*self.named, *self.placed, *earlier] if self.owed or not (self.facts or self.named) else self.named
        for word, kind in self._spellings(kinds):
            keys = ["add", "question", "remove", *["move"] * (kind in self.placed)]
            keys += ["vehicle"] * bool(self.kinds[kind].mesh)
            yield from ((f"{key}={word}", Choice(Fact(key, kind), (kind,))) for key in keys)
        # Any other thing can be named too, which is how the model says what the library lacks.
        for word in re.findall(r"[^\W\d]{3,}", self.phrase.lower()):
            if not (usage.familiar(word) or word in PLUGINS or kinds_named(word, self.kinds, loosely=True)):
                texts = f"add={word}", f"add={word.removesuffix('s')}", f"action={word}"
                yield from ((text, Choice(Fact("lacking", word))) for text in texts)
        facts = [
            Fact("remove", "everything"),
            Fact("question", "bluerov"),
            *[INSTEAD] * bool(not self.facts and (self.before or self.placed)),
        ]
        # The prompt has many examples of these, and few of a package's own, so one that is named comes first.
        facts += [] if self.owed & PLUGINS.keys() else [Fact("robot", name) for name in dialect.MANOEUVRES]
        yield from ((str(fact), Choice(fact)) for fact in facts)
        for fact in (Fact(dialect.head_of(name), name) for name in PLUGINS):
            yield str(fact), Choice(fact, (fact.value,))
        # A name goes unused only if it is negated, or if the phrase is a remark that holds no figure.
        for word in (word for word in self.owed | set(self.named) if word.isidentifier()):
            remark = len(self.phrase.split()) > 2 and not any(figure.needed for figure in self.figures)
            if (
                (remark and word in self.kinds)
                or word in ("origin", *DIRECTIONS)
                or negated(self.phrase, word, self.kinds)
            ):
                spellings = self._spellings([word]) if word in self.kinds else [(word, word)]
                yield from ((f"ignore={spelt}", Choice(Fact("ignore", word), (word,))) for spelt, _ in spellings)

    def _details(self) -> Iterator[tuple[str, Choice]]:
        for key, parameter in ((key, each) for key, each in dialect.keys().items() if key in _model_keys()):
            meant = KEY_MEANS.get(key, key)
            for text, value, uses in self._values(meant, parameter):
                spelt = "facing" if key == "look_at" else key
                uses += DIRECTIONS * key.startswith(AXIAL)
                uses += dialect.keys()["clarity"].options * (key in ("clarity", "visibility"))
                yield f"{spelt}={text}", Choice(Fact(meant, value), uses)

    def _values(self, key: str, parameter: Parameter) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        if key[:2] in ("x_", "y_") and _side(self.phrase) not in (None, key[2:]):
            return
        if parameter.measure:
            fitting = [f for f in self.figures if f.fits(parameter.measure) and self._suits(f, key)]
            worked_out = [f for f in fitting if f.worked_out and not f.dimension and parameter.measure.unit]
            fitting = [f for f in fitting if f not in worked_out]  # twice a count is no length
            if key == "count":  # in their order, as points are
                later = [f for f in fitting if f.text in self.owed and not f.counts][1:]
                fitting = [f for f in fitting if f not in later or not self._lots]
            last_head = [fact.key for fact in self.facts if fact.key in dialect.HEADS][-1:]
            for figure in fitting if key not in ("rows", "columns") or last_head != ["remove"] else ():
                text, uses = figure.text, (figure.text, *[WORKED_OUT] * figure.worked_out)
                usual = [f"{text} {parameter.measure.unit}"] * (
                    text[-1].isdigit() and parameter.measure.unit in ("m", "deg")
                )
                yield from ((spelt, "-" * self._negative(text, key) + text, uses) for spelt in (text, *usual))
            if key in HEIGHTS and "from" in self.phrase:  # "rise from 1 to 6 m" is no range
                for span in (each for each in self.figures if each.fits(parameter.measure) and each.ends[1:]):
                    end = span.ends[key != "altitude"].text
                    yield end, end, (span.text,) * (key != "altitude")
            single = key == "laps" or (key == "count" and last_head == ["add"] and not self._of_a_bed)
            if implied := "1" if single else "0" if key.endswith(("_above", "_below")) else "":
                yield implied, implied, ()
        elif parameter.form == "place":
            points = [figure for figure in self.figures if figure.dimension == "point"]
            waiting = [point for point in points if point.text in self.owed]
            points = [point for point in points if point not in waiting[1:] or point == waiting[0]]  # in their order
            yield from ((point.text, point.text, (point.text,)) for point in points if self._may_stand_at(point, key))
            if not waiting:  # "round that point"
                earlier = [each.text for each in figures(self.before) if each.dimension == "point"]
                yield from ((text, text, ()) for text in earlier[-1:] if key == "at")
            zeros = [point.text for point in points if point.numbers == [0, 0]]
            if zeros or names(self.phrase, "origin"):
                yield "origin", "origin", ("origin", *zeros)
            elif key == "at":
                on_axis = any(figure.numbers == [0] for figure in self.figures)  # "along y = 0"
                yield from ((text, "origin" * on_axis, ()) for text in ("origin", "(0, 0)"))  # else just the default
            # A kind may be placed by a later phrase.
            for word, kind in self._spellings([*self.named, *self.placed]):
                if kind != "bluerov" or word == kind or kind in self.placed:
                    yield word, kind, (kind,)
                    yield from [(f"first {word}", f"first {kind}", (kind,))] * names(self.phrase, "first")
            yield from [("start", "start", ())] * (not waiting)
            if "bluerov" in kinds_named(f"{self.before} {self.phrase}", self.kinds, loosely=True):
                yield "robot", "robot", ()
        elif parameter.form in ("choice", "flag"):
            options = parameter.options or ("true", "false")
            if key in ("water", "seabed"):
                named = tuple(option for option in options if names(self.phrase, option))
                options = named or tuple(option for option in options if option != "shell")
            if key == "layout" and names(self.phrase, "line") and "circ" not in self.phrase.lower():
                options = tuple(option for option in options if option != "ring" or names(self.phrase, option))
            if key == "direction":  # the sign of a roll is seen to in code
                yield from ((side, "", ()) for side in ("port", "starboard") if names(self.phrase, side))
            for text in (*options, *(word for word, meant in VALUE_MEANS.items() if meant in options)):
                if not (key in NAMED_CHOICES or text in DIRECTIONS) or names(self.phrase, text):
                    yield text, VALUE_MEANS.get(text, text), (text,)

    def _may_stand_at(self, point: Figure, key: str) -> bool:
        """The point in "a wreck at (3, 4)" is the wreck's, and so has to follow it."""
        before = re.search(rf"(\w+) at {re.escape(point.text)}", self.phrase)
        strictly = kinds_named(self.phrase, self.kinds)
        named = kinds_named(before[1], self.kinds, loosely=True) if before else []
        if not (new := {kind for kind in named if kind != "bluerov" or kind in strictly} - {"oyster", *self.placed}):
            return True
        return key == "at" and any(fact.value in new for fact in self.facts)

    def _negative(self, figure: str, key: str) -> bool:
        """A roll to port and a pitch down are negative. So is an altitude "below", which the library refuses."""
        if word := {"roll": "port", "pitch": "down", "tilt": "down"}.get(key):
            near = rf"\b{word}\w*( by| at)? {re.escape(figure)}|{re.escape(figure)}( \w+)? {word}"
            return bool(re.search(near, self.phrase, re.IGNORECASE)) and not figure.startswith("-")
        return key == "altitude" and f"{figure} below" in self.phrase

    def _suits(self, figure: Figure, key: str) -> bool:
        """A figure fills one key for each time that it was said, and only one that its notation allows."""
        said = sum(other.text == figure.text for other in self.figures)
        if len(self.meanings.get(figure.text, set()) | {TWINS.get(key, key)}) > said:
            return False
        if figure.counts and said == 1 and not figure.worked_out:  # the 40 of "40 rocks" counts rocks, and nothing else
            added = [fact.value for fact in self.facts if fact.key == "add"] or self.placed
            return key in COUNTS and added[-1:] == [figure.counts]
        noun = re.search(rf"(?<![\d.]){re.escape(figure.text)} (\w+[^u]s)\b", self.phrase)
        if noun and said == 1 and not figure.dimension and noun[1] in dialect.keys().keys() - {"images", "lamps"}:
            return key == noun[1]  # "3 rows"
        if key[:2] in ("x", "y", "x_", "y_"):
            return len(figure.numbers) == 1 or len(key) == 1
        if key in ("visibility", "depth") and re.search(rf"\b(add|by) {re.escape(figure.text)}", self.phrase):
            return False  # a change, and not the new value
        if key.endswith("_to") and f"by {figure.text}" in self.phrase:
            return False
        return key.removeprefix("image_") in (figure.only or (key.removeprefix("image_"),))


@cache
def _model_keys() -> set[str]:
    return dialect.keys().keys() - equipment.KEYS - {*SetFault.model_fields, "telemetry"} | {
        name for each in PLUGINS.values() for name in each.model_fields
    }


def _side(phrase: str) -> str | None:
    """The sign of a phrase's one comparison, unless the phrase turns it round."""
    signs = {"above": r"\b(east|north|greater|above|positive)\b|>", "below": r"\b(west|south|less|below|negative)\b|<"}
    found = [side for side, pattern in signs.items() if re.search(pattern, phrase, re.IGNORECASE)]
    turned = re.search(r"\b(keep|leav|except|not?\b|but\b|unless)", phrase, re.IGNORECASE)
    return found[0] if len(found) == 1 and not turned else None
