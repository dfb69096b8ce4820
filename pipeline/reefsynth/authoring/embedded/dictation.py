"""Authoring with a small model. It reads a description a phrase at a time, and code makes calls of its facts."""

import re

from reefsynth.authoring.checks import Refusal, Written, checked
from reefsynth.authoring.embedded import equipment, examples
from reefsynth.authoring.embedded.calls import calls_of
from reefsynth.authoring.embedded.choices import Choices
from reefsynth.authoring.embedded.dialect import Fact
from reefsynth.authoring.embedded.heard import Heard
from reefsynth.authoring.embedded.reading import read
from reefsynth.authoring.embedded.search import Complete
from reefsynth.authoring.embedded.topics import PLACES
from reefsynth.authoring.embedded.usage import Wording
from reefsynth.authoring.naming import with_joined_names
from reefsynth_library.kinds import Kinds
from reefsynth_library.spec import Spec

DOUBTFUL = 0.03  # a phrase with a fact less likely than this is refused
# A phrase ends at punctuation outside brackets and lists of points, or before "then".
_BREAK = re.compile(
    r"(?<=[,;:.!?])(?![^(]*\))(?!(?<=\),) (?:and )?\() +|(?<![,;.]) (?=and then\b)|(?<!and) (?=then\b)"
    r"|(?<=[a-z]) [-\u2014] (?=[a-zA-Z])"
)


def dictate(text: str, base: Spec, kinds: Kinds, complete: Complete) -> Written:
    """What a normalised description adds to a base."""
    text, inherited = with_joined_names(text, kinds), _kinds_placed(base)
    transcript = examples.lessons(text, kinds) + examples.NEW_SCENE
    if inherited:  # so that "it" has something to mean
        transcript += f"{examples.turn(f'There is a {inherited[-1]}.')} add={inherited[-1]}\n"
    fitted, rest = equipment.taken_out(text)
    phrases, sentence = list(filter(None, _BREAK.split(rest))), 0
    heard: list[Heard] = []
    for number, phrase in enumerate(phrases):
        placed = inherited + [fact.value for fact in (each.fact for each in heard) if _places(fact, kinds)]
        transcript += examples.turn(phrase)
        choices = Choices(phrase, " ".join(phrases[:number]), placed, kinds)
        known = (*(Fact("add", kind) for kind in inherited), *(each.fact for each in heard))
        reading = read(choices, Wording(phrase, known), transcript, complete)
        quoted = phrase.rstrip(",;:.")
        if reading.chance < DOUBTFUL:
            raise Refusal(f'"{quoted}" was not understood; say it another way')
        if any(fact.key == "lacking" for fact in reading.facts):
            raise Refusal(f'the library has nothing for "{quoted}"; leave that out or reword it')
        transcript += reading.line
        heard += [Heard(fact, number, sentence, quoted) for fact in reading.facts]
        sentence += phrase.endswith((".", ";", "!", "?"))
    calls, spare = calls_of(heard + [Heard(fact, len(phrases), sentence, text) for fact in fitted], inherited)
    if unit_alone := re.search(r"(?<![\d/] )(?<!/)\b(m2|ft2)\b", text):
        raise Refusal(f"the {unit_alone[0]} has no figure; write a density like 20 per m2")
    return checked(calls, text, spare, base)


def _places(fact: Fact, kinds: Kinds) -> bool:
    return fact.key == "add" or (fact.key in PLACES and fact.value in kinds and fact.value != "bluerov")


def _kinds_placed(base: Spec) -> list[str]:
    placing = [call for call in base.program if call.function not in ("delete_objects_in_range", "set_vehicle")]
    implied = {"oyster_bed": "oyster", "put_bot_switch": "bluerov"}
    return [kind for call in placing if (kind := getattr(call, "kind", implied.get(call.function)))]
