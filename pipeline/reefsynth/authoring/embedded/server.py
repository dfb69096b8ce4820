"""Starting and stopping the local model, and completing text with it."""

import json
import math
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import openai
import psutil

from reefsynth import children
from reefsynth.authoring.embedded.search import Token, quoted
from reefsynth.authoring.embedded.weights import cache_folder
from reefsynth.files import digest, replacing
from reefsynth_library.errors import ReefsynthError

MAX_REPLY_TOKENS, ALTERNATIVES = 400, 12


class Server:
    """It holds one preamble at a time. Reading one takes up to minutes and restoring it a moment, so each is saved."""

    def __init__(self, client: openai.OpenAI, model: Path, say: Callable[[str], None]) -> None:
        self.client, self.model, self.say, self.held = client, model, say, ""

    def complete(self, role: str, preamble: str, text: str, grammar: str) -> list[Token]:
        """The tokens that follow the preamble and `text` within a GBNF grammar."""
        if self.held != preamble:
            self.held = preamble
            self._prime(role)
        order = {"prompt": preamble + text, "grammar": grammar, "temperature": 0}
        order |= {"logprobs": ALTERNATIVES, "max_tokens": MAX_REPLY_TOKENS}
        reply: Any = self.client.post("/completions", body=order, cast_to=object)
        return [_token(token) for token in reply["choices"][0]["logprobs"]["content"] if token["token"]]

    def pick(self, role: str, lesson: str, question: str, options: Sequence[str], most: int) -> list[str]:
        # Two newlines are one token, and a model that cannot end with it goes on with the list.
        grammar = (
            f'root ::= " " one ("; " one){{0,{most - 1}}} "\\n"{{1,2}}\none ::= {" | ".join(map(quoted, options))}'
        )
        reply = "".join(token.text for token in self.complete(role, lesson, question, grammar))
        return [each for each in reply.strip().split("; ") if each in options]

    def chance_of_yes(self, role: str, lesson: str, question: str) -> float:
        first = self.complete(role, lesson, question, 'root ::= " yes" | " no"')[0]
        yes, no = ((first.passed_over | {first.text: first.chance}).get(word, 1e-9) for word in (" yes", " no"))
        return yes / (yes + no)

    def _prime(self, role: str) -> None:
        def slot(action: str, file: Path) -> None:
            address = self.client.base_url.join(f"/slots/0?action={action}")
            self.client.post(str(address), body={"filename": file.name}, cast_to=object)

        saved = _slots() / f"{role}-{digest(self.model.name, self.model.stat().st_size, self.held)}.bin"
        if saved.is_file():
            with suppress(openai.APIStatusError):  # saved by another version of llama.cpp
                return slot("restore", saved)
        self.say(f"The model is reading its {role} instructions: up to a few minutes, once on this machine.")
        self.complete(role, self.held, "", 'root ::= "#"')
        for stale in saved.parent.glob(f"{role}-*.bin"):
            stale.unlink(missing_ok=True)
        with replacing(saved) as scratch:
            slot("save", scratch)


def _slots() -> Path:
    return cache_folder() / "prompts"


def _token(token: dict[str, Any]) -> Token:
    others = {each["token"]: math.exp(each["logprob"]) for each in token["top_logprobs"]}
    passed_over = {text: chance for text, chance in others.items() if text not in ("", token["token"])}
    return Token(token["token"], math.exp(token["logprob"]), passed_over)


@contextmanager
def serving(model: Path, say: Callable[[str], None]) -> Iterator[Server]:
    """Serve a GGUF file on loopback, under a random key."""
    slots, key = _slots(), secrets.token_urlsafe()
    slots.mkdir(parents=True, exist_ok=True)
    threads = min(children.cores(), psutil.cpu_count(logical=False) or 4)
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        # Threads that spin long for each other all but stop when anything else wants a core.
        process = children.start("reefsynth.authoring.embedded.serve", log, GOMP_SPINCOUNT="3000")
        assert process.stdin and process.stdout
        try:
            order = {"model": str(model), "key": key, "slots": str(slots), "threads": threads}
            process.stdin.write(json.dumps(order).encode() + b"\n")
            process.stdin.flush()
            if not (address := process.stdout.readline().decode().strip()):
                raise ReefsynthError(
                    f"cannot start the model {model}: {children.last_words(Path(log.name))}; "
                    "it needs a whole GGUF file, 5 GB of memory and libgomp (Debian: apt install libgomp1)"
                )
            direct = openai.DefaultHttpxClient(trust_env=False)  # no proxy: the text stays on this machine
            with openai.OpenAI(base_url=address + "/v1", api_key=key, timeout=3600, http_client=direct) as client:
                yield Server(client, model, say)
        except openai.APIError as error:
            raise ReefsynthError(f"the local model failed: {error} {children.last_words(Path(log.name))}") from error
        finally:
            children.stop(process)
