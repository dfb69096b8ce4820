"""The JSON schema of a hosted model's reply, within what strict structured output accepts.

It has no defaults, patterns or oneOf; every object is closed and every field is required, so null means unsaid.
"""

from collections.abc import Iterable
from typing import Any

from reefsynth.authoring.prompt import ALL, TELL
from reefsynth.authoring.signatures import Parameter, parameters, summary
from reefsynth_library.functions.table import FUNCTIONS

Json = dict[str, Any]


def _closed(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _argument(parameter: Parameter) -> Json:
    forms: dict[str, list[Json]] = {
        "quantity": [{"type": "number"}, {"type": "string"}],
        "choice": [{"type": "string", "enum": list(parameter.options)}],
        "place": [{"$ref": f"#/$defs/{name}"} for name in ("point", "get_position", "get_bot_position")],
        "flag": [{"type": "boolean"}],
        "kind": [{"$ref": "#/$defs/kind"}],
        "text": [{"type": "string"}],
    }
    choices = forms[parameter.form] + [{"type": "null"}] * (not parameter.required)
    return {"anyOf": choices, "description": parameter.description}


def picks_schema(options: Iterable[str]) -> Json:
    return _closed({"picks": {"type": "array", "items": {"type": "string", "enum": list(options)}}})


def reply_schema(kinds: Iterable[str]) -> Json:
    definitions = {
        name: _closed(
            ({"words": {"type": "string"}} if name in FUNCTIONS else {})
            | {"function": {"type": "string", "enum": [name]}}
            | {parameter.name: _argument(parameter) for parameter in parameters(function)}
        )
        | {"description": summary(function)}
        for name, function in ALL.items()
    }
    definitions["point"] = {"type": "array", "items": {"anyOf": [{"type": "number"}, {"type": "string"}]}}
    definitions["kind"] = {"type": "string", "enum": list(kinds)}
    question = {"function": {"type": "string", "enum": ["tell"]}, "about": {"$ref": "#/$defs/kind"}}
    definitions["tell"] = _closed({"words": {"type": "string"}} | question) | {"description": TELL}
    quotes = {"type": "array", "items": {"type": "string"}}
    program = {"type": "array", "items": {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in (*FUNCTIONS, "tell")]}}
    return _closed({"unsupported": quotes, "remarks": quotes, "program": program}) | {"$defs": definitions}
