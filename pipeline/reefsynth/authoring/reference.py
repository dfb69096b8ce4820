"""The function reference, as Markdown made from the classes."""

from reefsynth.authoring.prompt import ALL
from reefsynth.authoring.signatures import Parameter, parameters, summary
from reefsynth_library.kinds import KINDS

KIND = f"{', '.join(KINDS)} or an imported kind"
HEAD = """# Functions

`reefsynth functions` prints this page. [Descriptions and specs](descriptions.md) says how values and places are
written. Arguments in bold are required; the others get a seeded default.
"""


def _takes(parameter: Parameter) -> str:
    if measure := parameter.measure:
        unit = "" if measure.unit == "share" else measure.unit
        return f"{measure.least:,.10g} to {measure.most:,.10g} {unit}".strip()
    return (
        ", ".join(parameter.options)
        or {"place": "a place", "flag": "true, false", "kind": KIND, "text": "text"}[parameter.form]
    )


def markdown() -> str:
    lines = [HEAD]
    for name, function in ALL.items():
        lines += [f"## {name}\n\n{summary(function)}\n", "| argument | takes | meaning |", "| --- | --- | --- |"]
        for each in parameters(function):
            lines.append(
                f"| {f'**{each.name}**' if each.required else each.name} | {_takes(each)} | {each.description} |"
            )
        lines.append("")
    return "\n".join(lines)
