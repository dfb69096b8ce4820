"""Starting and stopping the local model, and completing text with it."""

import json
import math
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openai
import psutil

from reefsynth import children
from reefsynth.authoring.embedded.search import Token
from reefsynth.authoring.embedded.weights import cache_folder
from reefsynth.files import digest, replacing
from reefsynth_library.errors import ReefsynthError

MAX_REPLY_TOKENS, ALTERNATIVES = 200, 12


@dataclass(frozen=True)
class Completer:
    client: openai.OpenAI
    preamble: str

    def __call__(self, text: str, grammar: str) -> list[Token]:
        """The tokens that follow the preamble and `text` within a GBNF grammar."""
        order = {"prompt": self.preamble + text, "grammar": grammar, "temperature": 0}
        order |= {"logprobs": ALTERNATIVES, "max_tokens": MAX_REPLY_TOKENS}
        reply: Any = self.client.post("/completions", body=order, cast_to=object)
        tokens = reply["choices"][0]["logprobs"]["content"]
        return [_token(token) for token in tokens if token["token"]]


def _token(token: dict[str, Any]) -> Token:
    others = {each["token"]: math.exp(each["logprob"]) for each in token["top_logprobs"]}
    passed_over = {text: chance for text, chance in others.items() if text not in ("", token["token"])}
    return Token(token["token"], math.exp(token["logprob"]), passed_over)


@contextmanager
def serving(model: Path, preamble: str, say: Callable[[str], None]) -> Iterator[Completer]:
    """Serve a GGUF file on loopback, under a random key, with the preamble already read."""
    slots, key = cache_folder() / "prompts", secrets.token_urlsafe()
    slots.mkdir(parents=True, exist_ok=True)
    threads = min(children.cores(), psutil.cpu_count(logical=False) or 4)
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        process = children.start("reefsynth.authoring.embedded.serve", log)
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
                completer = Completer(client, preamble)
                _prime(completer, address, slots / f"{digest(model.name, model.stat().st_size, preamble)}.bin", say)
                yield completer
        except openai.APIError as error:
            raise ReefsynthError(f"the local model failed: {error} {children.last_words(Path(log.name))}") from error
        finally:
            children.stop(process)


def _prime(completer: Completer, address: str, saved: Path, say: Callable[[str], None]) -> None:
    """Reading the preamble takes minutes and restoring the result a moment, so it is kept on disk."""

    def slot(action: str, file: Path) -> None:
        completer.client.post(f"{address}/slots/0?action={action}", body={"filename": file.name}, cast_to=object)

    if saved.is_file():
        try:
            return slot("restore", saved)
        except openai.APIStatusError:
            pass  # saved by another version of llama.cpp
    say("The model is reading its instructions: a few minutes, once on this machine.")
    completer("", 'root ::= "#"')
    for stale in saved.parent.glob("[!.]*.bin"):
        stale.unlink(missing_ok=True)
    with replacing(saved) as scratch:
        slot("save", scratch)
