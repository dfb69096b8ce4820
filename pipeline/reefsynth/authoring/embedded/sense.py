"""What follows from a description's topics taken together: shared areas, unspoken subjects and order."""

import re
from dataclasses import replace
from itertools import permutations

from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.embedded.dialect import MANOEUVRES, Fact
from reefsynth.authoring.embedded.heard import LEG
from reefsynth.authoring.embedded.topics import HOLDS, ROUND, SHAPE, Topic


def made_whole(topics: list[Topic], inherited: list[str]) -> tuple[list[Topic], list[str]]:
    """The topics in the order to build them, and the counts that are met without being used."""
    _pair_counts(topics)
    _share_areas([topic for topic in topics if topic.head in ("add", "lawnmower")])
    _give_lines_ends(topics)
    _give_areas_corners(topics)
    _return_points(topics)
    _split_off_starts(topics)
    _settle_flights(topics, inherited)
    spare = _listed_counts(topics)
    return _in_order(topics, inherited), spare


def _give_lines_ends(topics: list[Topic]) -> None:
    """A row with no place of its own lies between the two points in its sentence."""
    for line, flight in permutations(list(topics), 2):
        open_ended = line.facts.get("layout") == "line" and not line.facts.keys() & {"at", "from", "to", "direction"}
        points = [flight.facts.get(key, "") for key in ("from", "to")]
        if open_ended and flight.head == "fly" and flight.opened.sentence == line.opened.sentence and all(points):
            line.facts |= {"from": points[0], "to": points[1]}
            if len(re.findall("[a-z]+", flight.opened.text.lower())) == 2 and len(flight.facts) == 2:
                topics.remove(flight)  # "from A to B" was all that there was to it


def _give_areas_corners(topics: list[Topic]) -> None:
    """Two points that come before any subject are no route if they are the corners of an area."""
    unowned = [topic for topic in topics if topic.opened.fact.key == "from" and topic.facts.keys() == {"from", "to"}]
    for pair in unowned:
        near = [topic for topic in topics if topic.head == "add" and topic.opened.sentence == pair.opened.sentence]
        if unplaced := [each for each in near if not (each.single or each.facts.keys() & (SHAPE | {"at", "from"}))]:
            if not re.search("corner|rectangle|square|box", pair.opened.text, re.IGNORECASE):
                raise Refusal(f'"{pair.opened.text}" could be about the objects or the route; say which')
            topics.remove(pair)
            for topic in unplaced:
                topic.facts |= pair.facts


def _return_points(topics: list[Topic]) -> None:
    """The model is quick to take a point for the vehicle's. One that leads nowhere may be an object's."""
    flights = [topic for topic in topics if topic.head in MANOEUVRES]
    parked = len(flights) == 1 and flights[0].head == "fly" and not flights[0].facts.keys() & LEG - {"from"}
    lone = flights[0] if parked and flights[0].facts.keys() & {"at", "from"} else None
    for topic in [topic for topic in topics if topic.head == "add" and topic.single and "at" not in topic.facts]:
        for other in (other for other in flights if other.opened.phrase == topic.opened.phrase):
            if other.facts.get("at", "").startswith("("):  # "circle the wreck at (3, 4)"
                topic.facts["at"], other.facts["at"] = other.facts["at"], topic.kind
            elif other.head == "orbit":
                other.facts.setdefault("at", topic.kind)
        if lone and topic.kind == "bluerov" and _adjoins(lone, topic, topics):
            topic.facts |= {"at" if key == "from" else key: part for key, part in lone.facts.items()}
            return topics.remove(lone)
    vague = lone and (lone.opened.fact.key != "robot" or lone.opened.text.lower().startswith("it "))
    if lone and vague and any(topic.head == "add" for topic in topics):
        raise Refusal(f'"{lone.opened.text}" does not say what is there; name it')


def _adjoins(flight: Topic, topic: Topic, topics: list[Topic]) -> bool:
    gap = topics.index(flight) - topics.index(topic)
    return gap == 1 or (gap == -1 and flight.opened.phrase == topic.opened.phrase)


def _pair_counts(topics: list[Topic]) -> None:
    """ "Beds at A and B; the first has 90 and the second 40"."""
    for kind in {topic.kind for topic in topics if topic.head == "add"}:
        own = [topic for topic in topics if (topic.head, topic.kind) == ("add", kind)]
        counted = [topic for topic in own if topic.facts.keys() == {"count"} and not topic.single]
        placed = [topic for topic in own if "at" in topic.facts and topic.facts.get("count", "1") == "1"]
        shape = {key: part for topic in placed for key, part in topic.facts.items() if key in SHAPE}
        split = any(topic.split for topic in own)
        if len(counted) == len(placed) > 1 and (split or shape):
            for place, count in zip(placed, counted, strict=True):
                place.facts = shape | {key: part for key, part in place.facts.items() if key != "of"} | count.facts
                topics.remove(count)
        elif split and shape and any(topic.single for topic in placed):
            raise Refusal(f"it is not clear how many {kind} go at each place; give each its count and its centre")


def _split_off_starts(topics: list[Topic]) -> None:
    """In "to A and to B, starting at C", C is about the first leg."""
    for topic in [topic for topic in topics if topic.head == "fly" and "from" in topic.afterthoughts]:
        if topic.facts.keys() & LEG - topic.afterthoughts:
            opened = replace(topic.opened, fact=Fact("robot", "fly"))
            topics.insert(topics.index(topic), Topic("fly", "", opened, {"from": topic.facts.pop("from")}))


def _settle_flights(topics: list[Topic], inherited: list[str]) -> None:
    """A flight with a radius is an orbit, and one to a second altitude is a climb or a dive."""
    flown, subject = False, "bluerov" * ("bluerov" in inherited)
    for topic in topics:
        facts = topic.facts
        if topic.head == "fly" and "to" in facts and facts.get("laps") == "1":
            del facts["laps"]
        if topic.head == "fly" and facts.keys() & ROUND:
            topic.head = "orbit"
            facts |= {"at": facts.pop("from")} if "from" in facts and "at" not in facts else {}
        if topic.head == "orbit":
            _aim(facts, subject)
        if topic.head == "fly" and flown and facts.keys() - {"speed"} == {"altitude"}:
            facts["ends_at"] = facts.pop("altitude")
        flown |= topic.head == "fly" and "altitude" in facts and "from" in facts
        subject = topic.kind if topic.head == "add" and topic.single else subject


def _aim(orbit: dict[str, str], subject: str) -> None:
    """An orbit with no centre goes round what it looks at, or else the last single thing."""
    if centre := orbit.get("at") or orbit.get("look_at") or subject:
        orbit["at"] = subject if (centre, subject) == ("robot", "bluerov") else centre
    if "look_at" in orbit and orbit["look_at"] == centre:
        del orbit["look_at"]
        orbit["facing"] = "centre"


def _listed_counts(topics: list[Topic]) -> list[str]:
    """The 3 of "3 rocks, at A, B and C" is met by there being three."""
    met = []
    for topic in [topic for topic in topics if topic.head == "add"]:
        bare = topic.facts.keys() == {"count"} and not topic.single
        count = topic.facts["count"] if bare else topic.facts.pop("of", "")
        if count == str(sum(other.head == "add" and other.kind == topic.kind and other.single for other in topics)):
            met.append(count)
            topics[:] = [other for other in topics if not (bare and other is topic)]
    return met


def _share_areas(adds: list[Topic]) -> None:
    """In "40 rocks and 9 corals on a 5 m square" the square is for both, and so is "each of radius 2"."""
    spread = [topic for topic in adds if not topic.single and topic.facts.get("layout", "random") == "random"]
    for topic, other in permutations(spread, 2):
        area = {key: part for key, part in other.facts.items() if key in SHAPE | {"at", "from", "to"}}
        if other.opened.sentence != topic.opened.sentence or area.get("at") == topic.kind:
            continue
        if "lawnmower" in (topic.head, other.head):  # "survey a 6 m square of oysters"
            bare = topic.head == "add" and not topic.facts.keys() & SHAPE and other.opened.phrase == topic.opened.phrase
            topic.facts |= area if bare else {}
        elif other.kind == topic.kind and not topic.facts.keys() & SHAPE:
            topic.facts |= {key: area[key] for key in area.keys() & SHAPE}
        elif (
            other.opened.phrase == topic.opened.phrase
            or area.keys() <= other.afterthoughts
            or _listed(topic, other, spread)
        ):
            fits = not any(topic.has(key) and topic.facts.get(key) != part for key, part in area.items())
            topic.facts |= area if fits else {}


def _listed(topic: Topic, other: Topic, spread: list[Topic]) -> bool:
    """Whether it is an earlier item of a list that the other ends: "9 rocks, 4 corals and 7 clams in a square"."""
    closing = [each for each in spread if each.opened.phrase == other.opened.phrase]
    return topic.facts.keys() <= {"count"} and topic.opened.phrase < other.opened.phrase and len(closing) > 1


def _in_order(topics: list[Topic], inherited: list[str]) -> list[Topic]:
    """People name a thing, or where the route starts, after what needs it."""
    ordered: list[Topic] = []
    for topic in topics:
        needing = []
        if topic.head == "add" and topic.kind not in inherited + [t.kind for t in ordered if t.head == "add"]:
            needing = [topic.kind in other.facts.values() for other in ordered]
            if not {"robot", "start"} & set(topic.facts.values()):  # a survey covers what is there by then
                needing = [need or other.head == "lawnmower" for need, other in zip(needing, ordered, strict=True)]
        elif topic.head == "fly" and topic.facts.keys() - HOLDS == {"from"}:
            started = any(other.head == "fly" and other.facts.keys() & {"from", "at"} for other in ordered)
            needing = [other.head in MANOEUVRES and not started for other in ordered]
        ordered.insert(needing.index(True) if any(needing) else len(ordered), topic)
    return ordered
