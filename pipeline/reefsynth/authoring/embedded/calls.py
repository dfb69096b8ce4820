"""From the facts of a description to the library's calls."""

from typing import Any

from reefsynth.authoring import shorthand
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.embedded.dialect import LAYOUTS, MANOEUVRES, OUTDONE, SETTINGS
from reefsynth.authoring.embedded.heard import Heard
from reefsynth.authoring.embedded.sense import made_whole
from reefsynth.authoring.embedded.topics import HOLDS, SHAPE, Topic, gather
from reefsynth.authoring.shorthand import CallData
from reefsynth.authoring.signatures import parameters
from reefsynth_library.functions.table import FUNCTIONS, PLUGINS

VERTICAL = {"descend_to", "climb_to", "descend_by", "climb_by", "ends_at"}
_HELD_BY = {"yaw": ("set_yaw", "angle"), "heading": ("set_yaw", "heading"), "facing": ("set_yaw", "facing")}
_HELD_BY |= {"pitch": ("set_pitch", "angle"), "nose_down": ("set_pitch", "down"), "roll": ("set_roll", "angle")}
_HELD_BY |= {"look_at": ("look_at", "target")} | {key: ("cruise", key) for key in ("altitude", "speed", "keeping")}


def calls_of(heard: list[Heard], inherited: list[str]) -> tuple[list[CallData], list[str]]:
    """The calls, and the figures that were rightly left out of them. `inherited` are the kinds that a base placed."""
    topics, spare = gather(heard, inherited)
    topics, met = made_whole(topics, inherited)
    placed, calls, late = list(inherited), [], []
    for topic in topics:
        if topic.head in MANOEUVRES:
            moves = [other for other in topics if other.head in MANOEUVRES]
            # "..., at 2 m altitude" after the last move is about them all.
            once = {key for key in topic.afterthoughts & HOLDS if sum(key in other.facts for other in moves) == 1}
            once -= {"heading", "facing"} if topic.head != "fly" or "distance" in topic.facts else set()
            once -= {"altitude"} if topic.facts.keys() & VERTICAL else set()
            late += _holds({key: topic.facts.pop(key) for key in sorted(once) if topic is moves[-1]}, placed)
            calls += _manoeuvre(topic, placed)
        else:
            calls.append(_plugin(topic, placed) if topic.head in PLUGINS else _objects(topic, placed))
            placed += [topic.kind] * (topic.head == "add")
    questions = [{"function": "tell", "about": each.fact.value} for each in heard if each.fact.key == "question"]
    return [*calls, *late, *_settings(heard), *questions], spare + met


def _place(text: str, placed: list[str]) -> Any:
    if text in ("robot", "start") or (text == "bluerov" and text not in placed):
        return {"function": "get_bot_position"} | ({"when": "start"} if text == "start" else {})
    if text == "origin" or text.startswith("("):
        return shorthand.literal(text)
    *which, name = text.split()
    return {"function": "get_position", "name": name} | ({"which": "first"} if which else {})


def _arguments(topic: Topic, placed: list[str], place: str) -> CallData:
    """Its facts under the library's names, with `place` for where it is."""
    said: CallData = dict(topic.facts)
    if "from" in said and "to" not in said and said.get("layout") != "line":  # "2 m from the rock"
        if said.keys() & (SHAPE | {"rows"}) - {"radius"} or "at" in said:
            raise Refusal(
                f"it is not clear which part of the {topic.kind or 'survey'} is at {said['from']}; give its centre"
            )
        said["at"] = said.pop("from")
    if lone := {axis: said.pop(axis) for axis in "xy" if axis in said and " to " not in said[axis]}:  # "along y = 2"
        said.setdefault("at", f"({lone.get('x', 0)}, {lone.get('y', 0)})")
    for key, name in (("from", "start"), ("to", "end"), ("at", place)):
        said |= {name: _place(said.pop(key), placed)} if key in said else {}
    if "distance" in said and "direction" in said and said.get("layout") != "line":
        anchor = said.get(place) or _place(placed[-1] if placed else "robot", placed)
        if isinstance(anchor, dict):
            said[place] = anchor | {key: said.pop(key) for key in ("distance", "direction")}
    elif "distance" in said:
        said.setdefault("spacing" if said.get("layout") in ("line", "grid") else "radius", said.pop("distance"))
    elif "direction" in said and isinstance(said.get(place), dict) and said.get("layout") != "line":
        said[place] |= {"direction": said.pop("direction")}
    if said.pop("along", None) == "east-west":  # a width is across the strip
        said = {{"width": "length", "length": "width"}.get(key, key): part for key, part in said.items()}
    for axis in "xy":
        if axis in said:
            low, _, high = said.pop(axis).partition(" to ")
            said |= {f"{axis}_min": f"{low} {high.partition(' ')[2]}".strip(), f"{axis}_max": high}
        for side, edge in (("above", "min"), ("below", "max")):
            said |= {f"{axis}_{edge}": said.pop(f"{axis}_{side}")} if f"{axis}_{side}" in said else {}
    return said


def _objects(topic: Topic, placed: list[str]) -> CallData:
    kind, facts = topic.kind, topic.facts
    if topic.head == "remove":
        if kind == "everything" and not facts and topic.opened.phrase:
            raise Refusal(f'"{topic.opened.text}" does not say where to remove things from')
        only = {} if kind == "everything" else {"kind": kind}
        return {"function": "delete_objects_in_range", **only, **_arguments(topic, placed, "centre")}
    if topic.head == "move":
        facts.setdefault("at", facts.pop("to", kind))
        return {"function": "relocate", "name": kind, **_arguments(topic, placed, "to")}
    if facts.get("at") == kind and kind not in placed:
        del facts["at"]
    if facts.get("layout") == "line" and facts.keys() & {"radius", "diameter"}:  # the line of a circle
        facts["layout"] = "ring"
    if topic.implied and "at" not in facts and (placed or "(" in topic.opened.text):
        raise Refusal(f'"{topic.opened.text}" refers to a {kind} that has no place; say where it is')
    if topic.single:
        said = _arguments(topic, placed, "at")
        said |= {"pitch": f"-{said.pop('nose_down')}"} if "nose_down" in said else {}
        said.pop("count", None)
        return (
            {"function": "put_bot_switch"} if kind == "bluerov" else {"function": "put_object", "kind": kind}
        ) | said
    if facts.keys() & {"rows", "columns"}:
        facts["layout"] = "grid"
    elif "spacing" in facts and facts.keys() & {"from", "direction"}:
        facts.setdefault("layout", "line")
    if "density" in facts:  # a round bed is no ring
        facts.pop("layout", None)
    said = _arguments(topic, placed, "start" if facts.get("layout") == "line" else "centre")
    function = LAYOUTS[said.pop("layout", "random")]
    if function == "grid":
        said = {{"width": "columns", "length": "rows"}.get(key, key): part for key, part in said.items()}
    if function != "scatter" or said.keys() & {"count", "density"}:
        said.pop("amount", None)
    if said.get("count") == "1":  # "a bed", "a ring"
        del said["count"]
    bed = kind == "oyster" and function == "scatter"
    return ({"function": "oyster_bed"} if bed else {"function": function, "kind": kind}) | said


def _holds(said: CallData, placed: list[str]) -> list[CallData]:
    said = {key: part for key, part in said.items() if not (key == "keeping" and "altitude" in said)}
    if said.get("facing") == "centre":
        said |= {"look_at": placed[-1]} if placed else {}
    return [
        {"function": _HELD_BY[key][0], _HELD_BY[key][1]: _place(part, placed) if key == "look_at" else part}
        for key, part in said.items()
        if part not in ("centre", "ahead")
    ]


def _manoeuvre(topic: Topic, placed: list[str]) -> list[CallData]:
    facts = topic.facts
    own = {"heading"} if topic.head == "fly" and "to" not in facts and "distance" in facts else set()
    own |= {"facing"} if topic.head == "orbit" and facts.get("facing") in ("centre", "ahead") else set()
    held = {key: facts.pop(key) for key in list(facts) if key in HOLDS - own}
    if topic.head != "fly":
        return [*_holds(held, placed), {"function": topic.head, **_arguments(topic, placed, "centre")}]
    calls = _holds(held, placed)
    if start := facts.pop("from", None) or facts.pop("at", None):
        calls += [{"function": "set_bot_position", "at": _place(start, placed)}] * (start not in ("robot", "start"))
    if "at" in facts:  # besides a start: "turn round at (2, 0)"
        calls.append({"function": "travel", "to": _place(facts.pop("at"), placed)})
    for key, direction in (("descend_by", "down"), ("climb_by", "up")):
        facts |= {"distance": facts.pop(key), "direction": direction} if key in facts else {}
    leg: CallData = {"to": _place(facts["to"], placed)} if "to" in facts else dict(facts)
    for key in facts.keys() & VERTICAL:
        leg = {name: part for name, part in leg.items() if name != key and part not in ("up", "down")}
        leg["altitude"] = facts[key]
    return calls + [{"function": "travel", **leg}] * bool(leg)


def _plugin(topic: Topic, placed: list[str]) -> CallData:
    own = {each.name: each for each in parameters(FUNCTIONS[topic.head])}
    said: CallData = dict(topic.facts)
    if "at" in said and (place := next((name for name in own if own[name].form == "place"), None)):
        said[place] = said.pop("at")
    places = {name: _place(part, placed) for name, part in said.items() if name in own and own[name].form == "place"}
    return {"function": topic.head} | said | places


def _settings(heard: list[Heard]) -> list[CallData]:
    """A call for each function, and a further one where the user changes their mind."""
    figured = {each.fact.key for each in heard}
    calls: list[CallData] = []
    for each in heard:
        if each.fact.key in SETTINGS and not figured & OUTDONE.get(each.fact.key, set()):
            function, parameter = SETTINGS[each.fact.key]
            call = next((call for call in reversed(calls) if call["function"] == function), None)
            if call is None or parameter.name in call or FUNCTIONS[function].clash({*call, parameter.name}):
                calls.append(call := {"function": function})
            said = each.fact.value.removeprefix("-") if each.fact.key == "tilt_down" else each.fact.value
            call[parameter.name] = shorthand.literal(said)
    return calls
