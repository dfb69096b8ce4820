"""A short way to write calls, such as `ring(kind=rock, count=5, centre=(2, 1))`. It is parsed, never executed."""

import re
from typing import Any

CallData = dict[str, Any]

_TOKEN = re.compile(r"\s*(\w+\(|\w+=|\([^()]*\)|[,;)]|[^,;()]+)")
_WORDS: dict[str, Any] = {"true": True, "false": False, "origin": [0, 0]}


def parse(text: str) -> list[CallData]:
    """Calls separated by semicolons, as the data that a spec holds."""
    calls: list[CallData] = []
    open_calls: list[CallData] = []
    name = ""
    for token in _TOKEN.findall(text.strip()):
        if token.endswith("="):
            name = token[:-1]
        elif token == ")":
            open_calls.pop()
        elif token not in ",;":
            item = {"function": token[:-1]} if token.endswith("(") else literal(token.strip())
            if not open_calls:
                calls.append(item)
            else:
                open_calls[-1][name] = item
            if isinstance(item, dict):
                open_calls.append(item)
    return calls


def literal(token: str) -> Any:
    return token[1:-1].split(", ") if token.startswith("(") else _WORDS.get(token, token)


def write(item: Any) -> str:
    if isinstance(item, dict):
        arguments = ", ".join(f"{name}={write(part)}" for name, part in item.items() if name != "function")
        return f"{item['function']}({arguments})"
    if isinstance(item, list):
        return f"({', '.join(map(write, item))})"
    return str(item).lower() if isinstance(item, bool) else str(item)
