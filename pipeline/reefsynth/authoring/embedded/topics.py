"""Which thing each fact is about. People go on describing a thing over several phrases, and sometimes ahead of it."""

import re
from dataclasses import dataclass, field

from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.embedded.dialect import HEADS, INSTEAD, SETTINGS, Fact
from reefsynth.authoring.embedded.heard import LEG, Heard, in_flying_order, with_offsets
from reefsynth_library.functions.table import PLUGINS

SHAPE = {"radius", "diameter", "side", "width", "length", "area", "along", "x", "y"}
SHAPE |= {f"{axis}_{side}" for axis in "xy" for side in ("above", "below")}
ATTITUDE = {"yaw", "pitch", "nose_down", "roll", "facing", "heading"}
HOLDS = ATTITUDE | {"altitude", "speed", "keeping", "look_at"}
PLACES, SPOTS = ("at", "from", "to", "look_at"), ("origin", "robot", "start", "bluerov")
ROUND = {"radius", "diameter", "laps", "turning"}
_OBJECTS = SHAPE | {"at", "count", "density", "amount", "size", "layout", "rows", "columns", "spacing"}
_TAKES = {
    "add": _OBJECTS | {"clumped", "dead", "buried", "distance"},
    "remove": SHAPE | {"at", "distance"},
    "move": {"to", "at", "distance", "direction"},
    "fly": HOLDS | LEG | ROUND | {"at"},
    "orbit": HOLDS | ROUND | {"at", "distance"},
    "lawnmower": HOLDS | SHAPE | {"at", "spacing"},
}
# A second of any key in a group is about another thing, or another leg.
_ONE_OF = (LEG - {"from", "direction"}, {"radius", "diameter", "side", "area"})


@dataclass(eq=False)
class Topic:
    head: str  # a key of _TAKES, or a package's function
    kind: str
    opened: Heard
    facts: dict[str, str] = field(default_factory=dict)
    split: bool = False  # from the topic before it, by a second count or place
    implied: bool = False  # it was only referred to
    afterthoughts: set[str] = field(default_factory=set)  # keys that came in a later phrase

    @property
    def single(self) -> bool:
        many = self.facts.keys() & (SHAPE | {"density", "amount", "layout", "rows", "spacing"})
        singular = re.search(rf"\b{self.kind}(:| at\b|$)", self.opened.text.lower()) and "at" in self.facts
        lone = self.kind in ("shipwreck", "bluerov", "turbine") or (singular and self.kind != "grass")
        return self.head == "add" and not many and self.facts.get("count", "1" if lone else "") == "1"

    def takes(self, heard: Heard) -> bool:
        key, together = heard.fact.key, heard.phrase == self.opened.phrase
        if key == "to" and self.head == "add" and heard.fact.value == self.kind:  # "go to a wreck"
            return False
        if self.implied:
            return key == "at" and heard.fact.value.startswith(("(", "origin")) and not self.has(key)
        if self.head == "fly" and key in ROUND:  # "fly round it", if no destination says otherwise
            return bool(self.facts.keys() & ROUND) or (
                "to" not in self.facts and heard.sentence == self.opened.sentence and heard.phrase >= self.opened.phrase
            )
        if self.head in PLUGINS:
            return key in PLUGINS[self.head].model_fields or key == "at"
        if key in ("from", "to", "direction") and self.head != "fly":  # a line, a strip, an offset or a first point
            near = heard.sentence == self.opened.sentence and not self.has(key)
            running = self.facts.get("layout", "line" * ("spacing" in self.facts and self.head == "add")) == "line"
            near |= (
                self.facts.get("layout") == "line" and heard.sentence == self.opened.sentence + 1 and not self.has(key)
            )
            running |= key == "to" and "from" in self.facts
            running |= key == "direction" and "distance" in self.facts
            return self.head == "move" or (self.head != "orbit" and (together or (near and running)))
        if self.head == "add" and key in ATTITUDE | {"altitude"}:
            floats = self.kind == "bluerov" or together
            return self.single and (floats or key != "altitude") and heard.fact.value not in ("centre", "ahead")
        if self.head == "add" and key == "distance":
            return heard.sentence == self.opened.sentence
        return key in _TAKES[self.head]

    def has(self, key: str) -> bool:
        return any(self.facts.keys() & group for group in ({key}, *_ONE_OF) if key in group)

    def agrees_with(self, other: "Topic") -> bool:
        new = [key for key, value in other.facts.items() if self.facts.get(key) != value]
        return (self.head, self.kind) == (other.head, other.kind) and not any(map(self.has, new))


def gather(heard: list[Heard], inherited: list[str]) -> tuple[list[Topic], list[str]]:
    """The topics in order, and the values that a correction replaced."""
    heard = in_flying_order(with_offsets(heard))
    opened: dict[float, Topic] = {index: _topic(each) for index, each in enumerate(heard) if each.fact.key in HEADS}
    for index, each in enumerate(heard):  # "circle a wreck at (3, 4)" places one
        there = inherited + [topic.kind for topic in opened.values() if topic.head == "add"]
        if each.fact.key in PLACES and each.fact.value.isidentifier() and each.fact.value not in (*there, *SPOTS):
            opened[index + 0.5] = Topic("add", each.fact.value, each, {"count": "1"}, implied=True)
    correcting = {each.sentence for each in heard if each.fact == INSTEAD}
    replaced: list[str] = []
    details = [
        (i, each) for i, each in enumerate(heard) if each.fact.key not in (*HEADS, *SETTINGS, "ignore", "question")
    ]
    # Whether a thing takes a pose or a direction depends on whether it is one thing, or a line.
    for index, each in sorted(details, key=lambda pair: pair[1].fact.key not in ("layout", "count", "spacing")):
        key, value = each.fact.key, each.fact.value
        if not value:
            continue
        nearest = opened.get(max((at for at in opened if at < index), default=-1))
        if (
            key == "look_at"
            and nearest
            and nearest.kind == "bluerov" != value
            and nearest.opened.sentence == each.sentence
        ):
            raise Refusal(f'"{each.text}": a parked vehicle faces a compass direction or a yaw; give one')
        if not (topic := _owner(each, index, opened)):
            later = {other.fact.key for other in heard if other.sentence == each.sentence}
            if not ({key} | (later if key == "at" else set())) & (HOLDS | LEG | {"laps", "turning", "spacing"}):
                raise Refusal(f'nothing was named that "{each.text}" could be about')
            topic = opened[index] = Topic("lawnmower" if key == "spacing" else "fly", "", each)
        if key == "from" and value == "start":
            continue
        if key == "to" and topic.facts.keys() & (LEG | {"at"}) == {"from"}:
            first = topic is next(opened[at] for at in sorted(opened) if "from" in opened[at].facts)
            if value == topic.facts["from"] or (value == "start" and first):
                continue  # it is there already
        if key == "altitude" and {"from", "altitude"} <= topic.facts.keys() and each.sentence not in correcting:
            key = "ends_at"
        if _next_leg(topic, each) or (topic.has(key) and topic.facts.get(key) != value):
            if each.sentence in correcting and key in topic.facts:
                replaced.append(topic.facts[key])
            else:
                after = max(index, *(at + 0.01 for at in opened if opened[at] is topic))
                while after in opened:
                    after += 0.001
                topic = opened[after] = _another(topic, each)
        topic.facts[key] = value
        topic.afterthoughts |= {key} if each.phrase > topic.opened.phrase else set()
    for topic in opened.values():
        if topic.split and topic.head == "add" and "at" not in topic.facts:
            _unclear(topic.opened)
    return _merged([opened[index] for index in sorted(opened)], correcting, replaced), replaced


def _next_leg(topic: Topic, heard: Heard) -> bool:
    """A later phrase starts one with a distance of its own, even the same one, or with "then"."""
    key, flown = heard.fact.key, topic.facts.keys() & LEG - {"from", "direction"}
    if topic.head == "fly" and key == "to" and heard.sentence > topic.opened.sentence and heard.fact.value != "start":
        return True  # things may have been placed meanwhile
    if topic.head != "fly" or heard.phrase <= topic.opened.phrase or not flown:
        return False
    return (key == "distance" and key in flown) or (key in ("heading", "direction") and heard.then)


def _topic(heard: Heard) -> Topic:
    key, value = heard.fact.key, heard.fact.value
    return Topic(value, "", heard) if key in ("robot", "call") else Topic(key, value, heard)


def _owner(heard: Heard, index: int, opened: dict[float, Topic]) -> Topic | None:
    """The nearest topic that takes it: in its phrase, else in its sentence, else before; back, then forward."""

    orbits = [at for at, topic in opened.items() if topic.head == "orbit" and topic.opened.phrase == heard.phrase]

    def distance(at: float) -> tuple[int, bool, bool, float]:
        topic = opened[at]
        reach = (topic.opened.phrase != heard.phrase) + (topic.opened.sentence != heard.sentence)
        unsuited = topic.head == "fly" and heard.fact.key in {"at"} | ROUND and bool(topic.facts.keys() & LEG)
        unsuited |= topic.single and heard.fact.key in SHAPE
        unsuited |= heard.fact.key == "spacing" and topic.head == "add" and "layout" not in topic.facts
        # A figure that ends its phrase is about the phrase's last clause.
        closing = heard.fact.value in " ".join(heard.text.split()[-3:]) and heard.fact.key in ROUND
        unsuited |= closing and topic.head == "add" and any(to > index for to in orbits)
        unsuited |= heard.fact.key == "altitude" and topic.head == "add" and any(to < index for to in orbits)
        unsuited |= heard.fact == Fact("at", topic.kind) and topic.single  # a thing is not at itself
        return reach, unsuited, at > index, abs(at - index)

    takers = [at for at, topic in opened.items() if topic.takes(heard)]
    if heard.fact.key in HOLDS | LEG:  # these are the vehicle's, unless a thing is under discussion
        last = max((at for at in opened if at < index), default=-1)
        takers = [
            at
            for at in takers
            if at == last or opened[at].opened.sentence == heard.sentence or (at < index and not opened[at].kind)
        ]
    if heard.fact.key == "to":  # a later phrase's flight is a later leg
        takers = [at for at in takers if opened[at].head != "fly" or opened[at].opened.phrase <= heard.phrase]
    return opened[min(takers, key=distance)] if takers else None


def _another(topic: Topic, heard: Heard) -> Topic:
    """A key that is said again opens another leg, or another thing of the same kind."""
    key = heard.fact.key
    if topic.head == "fly" or key in HOLDS:
        return Topic("fly", "", heard) if topic.head != "add" else _unclear(heard)
    if topic.head not in ("add", "remove") or key not in ("at", "count"):
        return _unclear(heard)
    if key == "at" and (topic.facts.get("count", "1") == "1" or _few(topic)) and not topic.facts.keys() & SHAPE:
        topic.facts |= {"of": topic.facts.get("count", "1"), "count": "1"}  # "3 rocks, at A, B and C"
        return Topic(topic.head, topic.kind, heard, {"count": "1"}, split=True)
    return Topic(topic.head, topic.kind, heard, split=True)


def _few(topic: Topic) -> bool:
    return topic.facts["count"].isdecimal() and int(topic.facts["count"]) < 10


def _unclear(heard: Heard) -> Topic:
    raise Refusal(f'"{heard.text}" gives a second {heard.fact.key}; say what each one belongs to')


def _merged(topics: list[Topic], correcting: set[int], replaced: list[str]) -> list[Topic]:
    """A thing that is named again, with nothing to tell it from the first, is the same thing."""
    merged: list[Topic] = []
    for topic in topics:
        same = next((old for old in reversed(merged) if (old.head, old.kind) == (topic.head, topic.kind)), None)
        if same and topic.opened.sentence in correcting and same.opened.phrase < topic.opened.phrase:
            replaced += [same.facts[key] for key in same.facts.keys() & topic.facts.keys()]
        elif not (same and same.agrees_with(topic) and _continues(same, topic, merged[-1])):
            merged.append(topic)
            continue
        same.afterthoughts |= topic.facts.keys() - same.facts.keys()
        same.facts |= topic.facts
    return merged


def _continues(old: Topic, new: Topic, last: Topic) -> bool:
    if new.opened.then and new.head != "add":
        return False
    if new.head == "add" and old.single and new.single and "at" not in new.facts:
        return (
            not re.search(r"\b(another|second|more|extra|other|an?)\b", new.opened.text, re.IGNORECASE)
            or old.facts == new.facts
        )
    if new.head == "add":  # two counts are two lots
        return not ("count" in old.facts and "count" in new.facts) or (
            old.single and ("at" not in old.facts or old.facts == new.facts)
        )
    return old is last and (old.opened.sentence == new.opened.sentence or new.head != "fly")
