"""The figures in a description. Code reads numbers and units, so that the model only has to assign them."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from text_to_num import alpha2digit

from reefsynth.authoring.naming import kinds_named
from reefsynth_library.kinds import KINDS, Kinds
from reefsynth_library.quantity import LENGTH_NAMES, UNITS, Measure

NUMBER = r"-?\d+(?:\.\d+)?"
_DIMENSIONS = {unit: dimension for dimension, units in UNITS.items() for unit in units}
_LENGTH = "|".join(sorted(set(LENGTH_NAMES) - {"in"}, key=len, reverse=True))
_SYMBOL = "|".join(sorted(set(LENGTH_NAMES.values()), key=len, reverse=True))
_UNIT = "(?:" + "|".join(map(re.escape, sorted(set(_DIMENSIONS) - {"in"}, key=len, reverse=True))) + r")(?![\w/])"
_PER = r"(?: ?/ ?| (?:per|every|in each|each|to the|a) )"
_COORDINATE = rf"{NUMBER}(?: {_UNIT})?"
_COMPASS = {"N": "north", "S": "south", "E": "east", "W": "west"}
_FACTORS = {"half": 1 / 2, "halve": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "5th": 1 / 5, "10th": 1 / 10}
_FACTORS |= {"twice": 2, "double": 2, "triple": 3, "same": 1}


def _plain(number: float) -> str:
    return f"{number:.4f}".rstrip("0").rstrip(".")


def _in_one_unit(span: re.Match[str]) -> str:
    metres = UNITS["m"]
    return f"{_plain(float(span[1]) * metres[span[2].lower()] / metres[span[4].lower()])} to {span[3]} {span[4]}"


def _x_first(said: re.Match[str]) -> str:
    """The sides of "3 by 6 (6 along x)" in the order that needs no remark."""
    short, long = sides = sorted(said.groups()[:2], key=numbers_in)
    named = {"short": short, "long": long}.get(said[4].lower()) or next(
        (side for side in sides if numbers_in(side) == numbers_in(said[4])), None
    )
    x, y = (short, long) if (named == short) == (said[5].lower() == "x") else (long, short)
    return f"{x} by {y}{said[3]}" if named else said[0]


# Each rule rewrites one way of writing a figure into the way that Measure parses.
_SPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^\(?1[.)] (?=.* \(?2[.)] )(.*)", lambda m: re.sub(r"[,;.]? (?<!, )\(?\d[.)] ", ". ", m[1])),  # a numbered list
    (r"\b(1st|2nd|3rd)\b", lambda m: ("first", "second", "third")[int(m[1][0]) - 1]),
    (r"(?<![\w.])\.(?=\d)", "0."),
    (r"\b(approx|ca|incl|vis|viz|alt|max|min)\.(?= (?-i:[^A-Z]))", r"\1"),
    (r"\bw/(o\b)? ?", lambda m: "without " if m[1] else "with "),
    (r"\b([23]) (quarters|thirds) of an? ", lambda m: _plain(int(m[1]) * _FACTORS[m[2].lower()[:-1]]) + " "),
    (r"\ba (?:couple|pair)(?: of)?\b", "2"),
    (r"\b(\d+|a) trillion\b", lambda m: f"{m[1].replace('a', '1')}{'0' * 12}"),
    (r"\b(?:minus|negative) (?=\d)", "-"),
    (r"\ba (?=10{2,}\b(?! ?(?:x|by|" + _LENGTH + r")\b))", ""),
    (r"(?<![\w.])(\d+(?:\.\d+)?) (10{2,})\b(?! ?(?:x|by)\b)", lambda m: _plain(float(m[1]) * int(m[2]))),
    (r"\b(?:(\d+) )?(\d+)/([1-9]\d*)\b", lambda m: _plain(int(m[1] or 0) + int(m[2]) / int(m[3]))),
    (r"\b(\d+) and a (half|quarter|third)\b", lambda m: _plain(int(m[1]) + _FACTORS[m[2].lower()])),
    (r"""(?<=\d)(?:"|'')""", " inch"),
    (r"(?<=\d)'(?![a-z])", " ft "),
    # "In" is inches only where it cannot be the preposition.
    (r"(?<=\d)(in\b| in(?=[.,;:]|$| (long|high|wide|deep|apart|across|above|off|up|altitude|radius)\b))", " inch"),
    (r"\b(\d+) ?(?:ft|feet|foot) +(\d+) ?inch(?:es)?\b", lambda m: f"{12 * int(m[1]) + int(m[2])} inch"),
    (rf"\ban? ({_LENGTH}) and a half\b", r"1.5 \1"),
    (
        rf"\b(?:a )?(half|quarter)(?: of)?(?: an?)?[ -](?=(?:{_LENGTH}|dozen|knot)\b)",
        lambda m: f"{_FACTORS[m[1].lower()]} ",
    ),
    (rf"\ban? (?=(?:{_LENGTH}|dozen|knot)\b)", "1 "),
    (rf"({NUMBER}) dozen\b", lambda m: _plain(float(m[1]) * 12)),
    (r"\b(\d+(?:\.\d+)?)k\b", lambda m: _plain(float(m[1]) * 1000)),
    (r"(?<=\d)(?=x ?\d)|(?<=\dx)(?=\d)|(?<=\d x)(?=\d)|(?<=\d[mt])(?=x\d)|(?<=\d[mt]x)(?=\d)", " "),
    (rf"(?<=\d)[ -]?({_LENGTH})(?![a-z])", lambda m: " " + LENGTH_NAMES[m[1].lower()]),
    (rf"\b(?:square|sq\.?) ?({_LENGTH})\b", lambda m: LENGTH_NAMES[m[1].lower()] + "2"),
    (rf"\b({_LENGTH})(?:\^2| squared)", lambda m: LENGTH_NAMES[m[1].lower()] + "2"),
    (r"(?<=\d) ?(?:hz|hertz|fps|(?:frames?|images?|photos?|pictures?)(?: per | an? |/)s(?:ec|econd)?)\b", " hz"),
    (rf"\b({_SYMBOL})(?: per | an? |/)s(?:ec|econd)?\b", r"\1/s"),
    (
        rf"({NUMBER}(?: to {NUMBER})?)(?! {_UNIT})((?: [a-z]+){{0,3}}?){_PER}((?:{_SYMBOL})2)\b",
        lambda m: f"{m[2].strip()} at {m[1]}/{m[3].lower()}" if m[2] else f"{m[1]}/{m[3].lower()}",
    ),
    (
        rf"({NUMBER})((?: [a-z]+){{0,3}}?) (?:per|every|for every) ({NUMBER}) ((?:{_SYMBOL})2)\b",
        lambda m: f"{m[2].strip()} at {_plain(float(m[1]) / max(float(m[3]), 1e-9))}/{m[4].lower()}".strip(),
    ),
    (rf"\b(?:each|every) ((?:{_SYMBOL})2)( [^.;]{{1,80}}?) ({NUMBER})( [a-z]+s)\b", r"all\2\4 at \3/\1"),
    (r"(?<=\d) ?(?:°|-?degrees?\b|deg\b)", " deg"),
    (r"(?<=\d) ?(?:percent\b|%)", "%"),
    (r"(?<=\d) ?(?:\.\.+|-) ?(?=\d)(?<!\d -)|(?<=\d)\.\.(?=-)", " to "),
    (rf"\b(?:between |from )?([xy]) ?= ?({_COORDINATE}) (?:to|and) \1 ?= ?(?=-?\d)", r"\1 from \2 to "),
    (rf"\b(?:between )?([xy]) ?= ?({_COORDINATE}) and (?=-?\d)(?!\d+ [a-z]{{4}})", r"\1 from \2 to "),
    (rf"({_COORDINATE}) ?(?:<=?|\u2264) ?([xy]) ?(?:<=?|\u2264) ?(?=-?\d)", r"\2 from \1 to "),
    (rf"\bbetween ({_COORDINATE}) and (?=-?\d)", r"from \1 to "),
    (rf"\bx ?= ?({NUMBER}),? (?:and )?y ?= ?({NUMBER})(?![\d.]*\d| to)", r"(\1, \2)"),
    (rf"(?<=\d)\),? (?:and |at )?z ?= ?({_COORDINATE})", r", \1)"),
    (r"(?<=[a-z]s) x(?=\d+\b(?! to))", " "),  # "oysters x18"
    (
        rf"[(\[] ?({_COORDINATE}(?: ?, ?{_COORDINATE}){{1,2}}) ?[)\]]|(?<![\w.(])({NUMBER}(?:,{NUMBER}){{1,2}})",
        lambda m: "(" + ", ".join(part.strip() for part in (m[1] or m[2]).split(",")) + ")",
    ),
    (
        rf"({NUMBER}) (x|by|to) ({NUMBER})( ?{_UNIT})",
        lambda m: m[0] if m[2] == "to" else f"{m[1]}{m[4]} by {m[3]}{m[4]}",
    ),
    (
        rf"({_COORDINATE}) (?:x|by) ({_COORDINATE})([a-z ]*?),? \(?(?:with )?(?:the )?({_COORDINATE}|long|short)"
        r"(?:e?r)?(?: side| axis| edge)?(?: is| runs| running)? (?:along|in) (?:the )?([xy])\b(?:[ -]axis)?"
        rf"(?:,? (?:and )?{_COORDINATE} (?:along|in) [xy]\b)?\)?",
        _x_first,
    ),
    (r"(?<=\d) x (?=\d)", " by "),
    (rf"({NUMBER}) ({_UNIT}) to ({NUMBER}) \2(?![\w/])", r"\1 to \3 \2"),
    (
        rf"(?:from )?({_COORDINATE} to {_COORDINATE}) (?:on|in|along) (?:both (?:axes|directions)|(?:both )?x and y)\b",
        r"x and y from \1",
    ),
    (rf"({NUMBER}) ({_SYMBOL}) to ({NUMBER}) ({_SYMBOL})(?![\w/])", _in_one_unit),
]


def normalise(description: str) -> str:
    """The description with its figures in digits and its units in symbols."""
    text = " ".join(unicodedata.normalize("NFKC", re.sub("(?=[¼½¾])", " ", description)).split())
    text = text.translate({0xD7: " x ", 0x2212: "-", 0x2013: "-", 0x2019: "'", 0x201D: '"', 0x2044: "/"}).replace(
        "=>", "to"
    )
    text = re.sub(r"(?<![(\[\d,])(?<![(\[,]-)\b[1-9]\d{0,2}(?:,\d{3})+\b(?!,\d)", lambda m: m[0].replace(",", ""), text)
    text = re.sub(r"(?<!\d )\b(hundreds|thousands)( of)?\b", "lots of", text, flags=re.IGNORECASE)
    text = re.sub(r"\b([NS])([EW])\b", lambda m: _COMPASS[m[1]] + _COMPASS[m[2]], text)
    text = " ".join(alpha2digit(text, "en", threshold=0).split())
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    # "From (0, 0) to (10, 0) ft": a unit after a point is that of every bare point.
    if after := re.search(rf"(?<=\d\)) (?:in )?({_LENGTH})\b", text):
        unit, text = LENGTH_NAMES[after[1]], text.replace(")" + after[0], ")")
        text = re.sub(rf"\({NUMBER}(, {NUMBER})+\)", lambda m: re.sub(NUMBER, rf"\g<0> {unit}", m[0]), text)
    return " ".join(text.replace("ft ,", "ft,").replace("ft .", "ft.").split())


@dataclass(frozen=True)
class Figure:
    text: str  # "3", "5 ft", "1 to 4 m" or "(2, -1)"
    dimension: str | None  # a key of UNITS, "point", "groups", or None for a bare number
    worked_out: bool = False  # such as the 30 in "90 oysters and a third as many rocks"
    counts: str | None = None  # the kind that is named right after a bare number
    only: tuple[str, ...] = ()  # the arguments that its notation allows, as in "3 m by 4 m"; empty for any

    @property
    def numbers(self) -> list[float]:
        return numbers_in(self.text)

    @property
    def needed(self) -> bool:
        """A bare 1 is often only an article, and a bare 0 the origin."""
        return not self.worked_out and self.text not in ("0", "1") and self.dimension != "groups"

    def fits(self, measure: Measure) -> bool:
        """A bare number is taken in metres, degrees or as a count. Other units have to be said."""
        if self.dimension:
            return self.dimension == measure.unit
        return measure.unit in ("", "m", "deg", "px") or (measure.unit in ("share", "m/s") and max(self.numbers) <= 1)

    @property
    def ends(self) -> list["Figure"]:
        """A range's two ends, each with the unit."""
        if not (match := re.fullmatch(rf"({NUMBER}) to ({NUMBER})(.*)", self.text)):
            return [self]
        return [Figure(end + match[3], self.dimension) for end in (match[1], match[2])]


def numbers_in(text: str) -> list[float]:
    return [float(number) for number in re.findall(rf"(?<![a-zA-Z\d.]){NUMBER}", text)]


_GROUPS = re.compile(
    r"( \w*[^\Ws]){0,2}? (beds|patches|reefs|plots|rings|groups|clusters|colonies)\b(?! of \w*grass)", re.IGNORECASE
)
# A count that is given by another: "3 times as many", "8 oysters for each rock", "20 more rocks than".
_RELATIVE = re.compile(
    rf"({NUMBER}) (?:times (?:as|that|the|more)|"
    r"\w+s (?:for each|for every|per) (?!scene|layout)[a-z]|(more|fewer|less)( \w+)? than)"
)
_FIGURE = re.compile(
    rf"(?P<point>\({_COORDINATE}(?:, {_COORDINATE}){{1,2}}\))"
    rf"|(?<![\w.]){NUMBER}(?: to {NUMBER})?(?: ?(?P<unit>{_UNIT}))?(?![\w]|\.\d)"
)


def _dimension(match: re.Match[str]) -> str | None:
    if match["point"] or match["unit"]:
        return "point" if match["point"] else _DIMENSIONS[match["unit"].lower()]
    # The 2 in "2 oyster beds" counts calls, not oysters.
    return "groups" if _GROUPS.match(match.string, match.end()) else None


def _counted(match: re.Match[str], kinds: Kinds) -> str | None:
    after = re.match(r" (\w+s)\b", match.string[match.end() :])
    named = kinds_named(after[1], kinds) if after and not (match["point"] or match["unit"]) else []
    return named[0] if named else None


def _extent(match: re.Match[str]) -> tuple[str, ...]:
    before, after = match.string[: match.start()], match.string[match.end() :]
    if re.match(r" (by|x) \d", after) or re.search(rf"\d( {_UNIT})? (by|x) $", before):
        twins = match.string.count(match[0]) > 1
        return ("width", "length", "height", "columns", "rows", *["side"] * twins)
    if re.match(r" (square|(on |to |per )?(each|a|every) side\b(?! of))", after):
        return ("side",)
    return (
        ("diameter", "side", "width", "size")
        if match["unit"] and re.match(r" (in diameter|across(?! (an?|the|in|\d+)\b))", after) and "/" not in match[0]
        else ()
    )


def figures(text: str, before: str = "", kinds: Kinds = KINDS) -> list[Figure]:
    """The figures in normalised text, with any that it derives from those in the text `before` it."""
    found = [
        Figure(match[0], _dimension(match), counts=_counted(match, kinds), only=_extent(match))
        for match in _FIGURE.finditer(text)
        if not _RELATIVE.match(text, match.start())
    ]
    factors = [_FACTORS[word] for word in re.findall(r"\w+", text.lower()) if word in _FACTORS]
    relative = [(float(match[1]), match[2]) for match in _RELATIVE.finditer(text)]
    factors += [number for number, sense in relative if not sense]
    steps = [number if sense == "more" else -number for number, sense in relative if sense]
    derived = [Figure(f"{factor:.0%}", "share", worked_out=True) for factor in factors if factor < 1]
    derived += [Figure(_plain(factor), None, True, only=("laps",)) for factor in factors if factor > 1 and not relative]
    for base in [*figures(before), *found] if factors or steps else []:
        if base.dimension != "point" and len(base.numbers) == 1 and not base.worked_out:
            unit = re.sub(f"^{NUMBER}", "", base.text)
            results = [base.numbers[0] * factor for factor in factors] + [base.numbers[0] + step for step in steps]
            derived += [Figure(_plain(r if unit or r < 5 else round(r)) + unit, base.dimension, True) for r in results]
    return found + derived


def stated_numbers(text: str) -> set[float]:
    """The magnitudes that a program has to use. A 0 is often only the origin."""
    said = [figure for figure in figures(text) if figure.needed]
    return {abs(number) for figure in said for number in figure.numbers if number}
