"""Sensors, frames, currents and swell, which are known by their names and taken out before the model reads the rest.

They are a closed technical vocabulary, like units. Given as examples, the small model got half of them wrong. A word
of that vocabulary which is left over refuses the description, so that no wish is lost.
"""

import re
from dataclasses import dataclass

from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.embedded.dialect import Fact
from reefsynth.authoring.figures import NUMBER
from reefsynth_library.quantity import UNITS


@dataclass(frozen=True)
class Named:
    """In its details, each named group is a fact. They stand right before the name or after it, in any order."""

    pattern: str
    facts: str  # that it always means
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


def _figure(key: str, unit: str) -> str:
    return rf"(?P<{key}>{NUMBER}(?: to {NUMBER})? (?:{'|'.join(map(re.escape, UNITS[unit]))}))(?![\w/])"


WORDS = {
    "calm": "calm",
    "gentle": "gentle|light|weak|slight|mild|small|moderate|steady|some",
    "strong": "strong|heavy|stiff|big|large|rough|fast|choppy",
    "low": "low|cheap|consumer|noisy",
    "mid": "mid|medium|industrial",
    "high": "high|navigation|tactical|best",
    "stock": "stock",
}
_STRENGTH, _GRADE = ("|".join(list(WORDS.values())[part]) for part in (slice(3), slice(3, None)))
_WAY = r"(?:north|south)[ -]?(?:east|west)|north|south|east|west"
_FRONT, _BELLY = (rf"(?:{way})(?:[ -](?:looking|facing))?" for way in ("forward|front", "down|downward|nadir|belly"))
_IS = r"(?:(?:is|are|of|at|@|to|out|set|with|and|an?|max|about|around|roughly|runs?|running|flows?|flowing) )*"
_CURRENT, _SWELL, _PERIOD = _figure("current", "m/s"), _figure("swell", "m"), _figure("period", "s")
_RANGE, _BASELINE, _IMU_RATE = _figure("sonar_range", "m"), _figure("baseline", "m"), _figure("imu_rate", "Hz")
_SEA = (
    rf"(?:height )?{_IS}{_SWELL}(?: high)?(?! (?:alt|vis|up|above|off|of))",
    rf"{_IS}(?:every |period {_IS})?{_PERIOD}(?: period)?",
)
NAMED = [
    Named(
        r"currents?(?! (?:posi|loca|coord|spot|scene|alt|heading and|place|route|depth))|water(?= flow)",
        "flow=gentle",
        (_CURRENT, f"(?P<flow>{_STRENGTH})", f"(?P<current_to>{_WAY})(?:wards?|-going)", "of|tidal|water|cross"),
        (
            rf"(?:speed )?{_IS}{_CURRENT}",
            rf"(?:coming |{_IS})(?:from|out of) the (?P<current_from>{_WAY})",
            rf"(?:going |setting |heading |{_IS})(?:towards? )?(?:the )?(?P<current_to>{_WAY})(?:wards?)?",
        ),
    ),
    Named(
        "swells?|waves?|surge",
        "waves=gentle",
        (_SWELL, _PERIOD, f"(?P<waves>{_STRENGTH})", "of|high|long-period"),
        _SEA,
    ),
    Named("(?P<waves>calm|rough|heavy|choppy) seas?", "", (), _SEA),
    Named("(?P<waves>choppy)(?: water| day)?", ""),
    Named(
        "imus?|inertial(?: measurement unit)?|gyro(?:scope)?s?|accelerometers?",
        "imu",
        (_IMU_RATE, f"(?P<grade>{_GRADE})(?:[ -](?:grade|cost|end|range))?", "mems", "(?P<noiseless>perfect|ideal)"),
        (_IS + _IMU_RATE,),
    ),
    Named("(?:pressure|depth) (?:sensor|gauge|reading)s?|bar30|barometer(?: for depth)?|pressure", "pressure"),
    Named("dvl|doppler(?: velocity)?(?: log)?", "dvl"),
    Named("(?:multi-?beam|mbes)(?: sonar| echo ?sounder| soundings)?", "multibeam"),
    Named("altimeter|echo ?sounder", "altimeter", ("single-beam",)),
    Named(
        "sonar|fls|acoustic camera",
        "sonar",
        (f"{_RANGE}(?: range)?", _FRONT, "imaging|oculus"),
        (f"{_IS}range {_IS}{_RANGE}", f"{_IS}{_RANGE} range", f"(?:out|set) to {_RANGE}"),
    ),
    Named(
        "noiseless|noise-free|(?:no|without) sensor noise|(?:perfect|ideal) sensors",
        "noiseless=true",
        ("all|sensors|are|should be",),
    ),
    Named("(?:all(?: of)?(?: the| its)?|every|full) sensors?(?: suite)?", "suite=all"),
    Named("nav(?:igation)? sensors", "suite=navigation"),
    Named("baseline(?= of| is| \\d)|(?<=[mht] )baseline", "stereo", (_BASELINE,), (_IS + _BASELINE,)),
    Named("stereo(?:scopic)?(?: cameras?| pair| rig| vision)*", "stereo", (_BASELINE, "wide")),
    Named(
        f"(?:{_FRONT}|{_BELLY})(?: camera)? and (?:an? )?(?:{_FRONT}|{_BELLY}) cameras?", "forward_camera down_camera"
    ),
    Named(rf"(?:second|extra|another) (?:{_BELLY} camera|camera,? (?:\w+ ){{1,3}}down(?:wards?)?)", "down_camera"),
    Named(_figure("rate", "Hz"), ""),
    Named(
        r"undisturbed(?! (?:oy|reef|bed|s[ae]))|kinematic|"
        r"exact (?:motion|route|path|traj\w*)|follow\w* \w+ \w+ exactly",
        "motion=exact",
    ),
    Named("dynamics|dynamic motion|physics", "motion=dynamic", (r"real\w*|full|vehicle|6-?dof",)),
    Named("heavy (?:frame|config\\w*)", "frame=heavy"),
]
# These name the vehicle too, which the model still has to see.
_FRAMES = {
    "bluerov2": r"(?:(?:standard|stock|regular|(?:6|six)-thruster) )+blue ?rov(?: ?2)?",
    "heavy": r"blue ?rov(?: ?2)? heavy|(?:heavy|(?:8|eight)-thruster) blue ?rov(?: ?2)?",
}
_LACKING = r"side[ -]?scan\w*|scanning sonar|ping ?360|usbl|lidar|magnetometer|laser|hydrophone|gps|ctd"
_LEFT_OVER = r"baseline|bias|noise|k?hz|range|period|heading|cameras(?! ?\x00)|cam\b.*cam"
_LEAD = r"and|or|with|plus|using|in|at|@|\+|by|under|against|through|seen|an?|the|its|both|(?P<off>no|without|not)"
_TAIL = r"sensors?|data|readings?|images?|measurements?|logs?|(?:turned )?(?:on|(?P<off>off))(?=$|[,;.]| and)"
_IDLE = re.compile(  # all that is left of a phrase which only asked for equipment
    r"\W|\b(record|logg?|us|add|carr(y|ie)|enabl|includ|fit|equip|mount|captur|film|shoot|run|turn|switch|give|only|"
    r"simulat|want|need|ha[sv]|there|it|is|be|should|i|we|me|on|the|an?|and|also|too|as|well|please|with|for|camera|of|"
    r"rov|vehicle|robot|bluerov2?|frame|rate|sensor|slam|odometry)(e|s|es|ed|ing|ped|ted)?\b",
    re.IGNORECASE,
)
_GAP = "\x00"
_STEADY = ("imu", "pressure", "dvl", "multibeam", "altimeter", "sonar")
_PATTERNS = [pattern for each in NAMED for pattern in (each.pattern, *each.before, *each.after)]
KEYS = {fact.partition("=")[0] for each in NAMED for fact in each.facts.split()}
KEYS |= {group for pattern in _PATTERNS for group in re.compile(pattern).groupindex}


def taken_out(text: str) -> tuple[list[Fact], str]:
    """The facts in the order that they were said, and the text without them."""
    if lacking := re.search(rf"\b(?:{_LACKING})\b", text, re.IGNORECASE):
        raise Refusal(f"the vehicle has no {lacking[0]}; docs/sensors.md lists what it can carry")
    found: list[tuple[int, Fact]] = []
    for frame, pattern in _FRAMES.items():
        text, count = re.subn(rf"\b(?:{pattern})\b", "BlueROV", text, flags=re.IGNORECASE)
        found += [(0, Fact("frame", frame))] * bool(count)
    whole, rest = text.replace(_GAP, " "), text.replace(_GAP, " ")
    for named in NAMED:
        while match := re.search(rf"(?<![\w.])(?:{named.pattern})\b", rest, re.IGNORECASE):
            start, end, said = _widened(match, named, whole)
            earlier = max((pair for pair in found if pair[0] < start), key=lambda pair: pair[0], default=None)
            beside = earlier and earlier[1].key in _STEADY and not re.search("[,;.] ", whole[earlier[0] : start + 1])
            if "rate" in said and beside and "cam" not in whole[max(start - 20, 0) : end + 30].lower():
                raise Refusal(f"{said['rate']} is not clearly the cameras'; write it like: cameras at {said['rate']}")
            found += [(start, fact) for fact in _facts(said, named)]
            rest = rest[:start] + _GAP * (end - start) + rest[end:]
    for sentence in (each for each in re.split(r"(?<=[.!?]) ", rest) if _GAP in each):
        if left := re.search(rf"\b(?:{_LEFT_OVER})\b", sentence, re.IGNORECASE):
            raise Refusal(f'"{left[0]}" was not understood beside the equipment; give it a sentence of its own')
    if found:
        phrases = (_closed_up(each) if _GAP in each else each for each in re.split(r"(?<=[,;.!?]) (?![^(]*\))", rest))
        rest = re.sub(r"[,;:. ]+(?=\.( |$))|^[., ]+", "", " ".join(filter(None, phrases)))
    return [fact for _, fact in sorted(found, key=lambda pair: pair[0])], rest


def _widened(match: re.Match[str], named: Named, whole: str) -> tuple[int, int, dict[str, str]]:
    """Where a mention starts and ends with its details and its joining words, and what its groups hold."""
    text, (start, end), said = match.string, match.span(), match.groupdict()

    def first(patterns: list[str], within: str) -> re.Match[str] | None:
        return next(filter(None, (re.search(each, within, re.IGNORECASE) for each in patterns)), None)

    for details in (named.before, (_LEAD,)):
        while more := first([rf"(?<![\w.])(?:{each})[ -]$" for each in details], text[:start]):
            start, said = more.start(), said | {key: words for key, words in more.groupdict().items() if words}
    while more := first([rf"^[,:]? (?:{each})\b" for each in named.after] + [rf"^ (?:{_TAIL})\b"], text[end:]):
        end, said = end + more.end(), said | {key: words for key, words in more.groupdict().items() if words}
    if re.search(r"\b(no|without) [\w ]+ or$", whole[: match.start()].rstrip(), re.IGNORECASE):  # "no current or swell"
        said["off"] = "or"
    return start, end, {key: words.lower() for key, words in said.items() if words}


def _facts(said: dict[str, str], named: Named) -> list[Fact]:
    off = bool(said.pop("off", None))
    for key in said.keys() & {"flow", "waves", "grade"}:
        said[key] = next(name for name, words in WORDS.items() if re.fullmatch(words, said[key]))
    said |= {key: re.sub("[ -]", "", said[key]) for key in said.keys() & {"current_to", "current_from"}}
    said |= {"noiseless": "true"} if "noiseless" in said else {}
    opposites = {"gentle": "calm", "dynamic": "exact", "exact": "dynamic", "heavy": "bluerov2", "true": "false"}
    for key, _, value in (fact.partition("=") for fact in named.facts.split()):
        value = value or "true"
        said = said | {key: opposites.get(value, value)} if off else {key: value} | said
    return [Fact(key, value) for key, value in said.items()]


def _closed_up(phrase: str) -> str:
    """Only its full stop, if it says nothing more."""
    if not _IDLE.sub("", phrase):
        return "." * phrase.endswith(".")
    return re.sub(r":? (?=[,;.?!])", "", " ".join(phrase.replace(_GAP, " ").split()))
