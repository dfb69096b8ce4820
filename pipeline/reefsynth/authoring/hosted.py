"""Authoring through any OpenAI-compatible endpoint: structured output, local checks and bounded repair."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from reefsynth.assets.imported import kinds_of
from reefsynth.authoring.checks import Refusal, Written, asked_for, checked
from reefsynth.authoring.prompt import instructions
from reefsynth.authoring.schema import picks_schema, reply_schema
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.spec import Spec, explain

REPAIRS, TIMEOUT_S, MAX_TOKENS = 2, 300, 8000
RETRIES = 5  # the client's own, which back off and obey Retry-After
MAX_FAILURES = 20  # in a row: the fault is then the endpoint's, not a description's
RECALLED_CHARACTERS = 1000


class Reply(BaseModel):
    unsupported: list[str] = []
    remarks: list[str] = []
    program: list[dict[str, Any]]


class Picks(BaseModel):
    picks: list[str]


def _object_in(content: str) -> str:
    """Servers that ignore the schema often wrap it in prose or a code fence."""
    return content[content.find("{") : content.rfind("}") + 1]


class HostedModel:
    """Several threads may use it at once."""

    def __init__(self, name: str) -> None:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key or os.environ.get("OPENAI_BASE_URL")):
            raise ReefsynthError(f"the model {name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
        self.name, self.client = name, openai.OpenAI(api_key=key or "unused", timeout=TIMEOUT_S, max_retries=RETRIES)
        self.options: dict[str, Any] = {"temperature": 0, "max_tokens": MAX_TOKENS}
        self.spent, self._failures, self._lock = Counter[str](), 0, threading.Lock()

    def bill(self) -> str:
        return f"{self.name}: " + ", ".join(f"{count:,} {what}" for what, count in self.spent.items())

    def write(self, text: str, base: Spec) -> Written:
        kinds = kinds_of(base.kinds)
        # Of its base, the model gets the user's words and nothing of the scene.
        earlier = f"\n\nAlready built, and not to be repeated: {base.description[-RECALLED_CHARACTERS:]}"
        system = instructions(kinds) + earlier * bool(base.program)
        opening = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        repair: list[dict[str, str]] = []
        for _ in range(1 + REPAIRS):
            choice = self._ask(opening + repair, reply_schema(kinds))
            content = choice.message.content or ""
            if choice.message.refusal or choice.finish_reason == "content_filter":
                raise Refusal(f"the model declined it: {choice.message.refusal or 'content filter'}")
            try:
                if choice.finish_reason == "length":
                    raise Refusal("the model's reply was cut off")
                reply = Reply.model_validate_json(_object_in(content))
                if not reply.unsupported:
                    calls = [{name: part for name, part in call.items() if name != "words"} for call in reply.program]
                    written = checked(calls, text, reply.remarks, base)
                    asked_for(reply.program, text, reply.remarks, base, kinds)
                    return written
            except (Refusal, ValidationError) as error:
                fault = (
                    str(error) if isinstance(error, Refusal) else f"the model's reply is no program: {explain(error)}"
                )
                repair = [
                    {"role": "assistant", "content": content.strip()[:MAX_TOKENS] or "{}"},
                    {"role": "user", "content": f"{fault}. Reply again in full. Do not change what was asked for."},
                ]
            else:
                raise Refusal(
                    f"the library has nothing for {' or '.join(map(repr, reply.unsupported))}; leave that out"
                )
        raise Refusal(fault)

    def pick(self, role: str, lesson: str, question: str, options: Sequence[str], most: int) -> list[str]:
        system = f'{lesson}\nAnswer the next one as {{"picks": [...]}}, with at most {most} of: {"; ".join(options)}'
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        for _ in range(1 + REPAIRS):
            content = self._ask(messages, picks_schema(options)).message.content or ""
            with suppress(ValidationError):
                picks = Picks.model_validate_json(_object_in(content)).picks
                if 0 < len(picks) <= most and set(picks) <= set(options):
                    return picks
        raise Refusal(f"the {role} model, {self.name}, gave no answer from among the choices; try another model")

    def chance_of_yes(self, role: str, lesson: str, question: str) -> float:
        return float(self.pick(role, lesson, question, ("yes", "no"), 1) == ["yes"])

    def _ask(self, messages: list[Any], schema: dict[str, Any]) -> Any:
        form: Any = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
        options = self.options
        try:
            answer = self.client.chat.completions.create(
                model=self.name, messages=messages, response_format=form, **options
            )
        except openai.APIError as error:
            refused = next((name for name in ("max_tokens", "temperature") if name in error.message), None)
            if refused in options and isinstance(error, openai.BadRequestError):  # reasoning models take neither
                with self._lock:
                    instead = {"max_completion_tokens": 4 * MAX_TOKENS} if refused == "max_tokens" else {}
                    self.options = {name: option for name, option in self.options.items() if name != refused} | instead
                return self._ask(messages, schema)
            raise self._failure(error) from None
        if not getattr(answer, "choices", None):
            raise ReefsynthError(
                f"{self._where} did not answer as a chat endpoint; OPENAI_BASE_URL usually ends in /v1"
            )
        with self._lock:
            self._failures = 0
            self.spent["replies"] += 1
            if usage := answer.usage:
                self.spent.update({"tokens in": usage.prompt_tokens or 0, "tokens out": usage.completion_tokens or 0})
        return answer.choices[0]

    @property
    def _where(self) -> str:
        return self.client.base_url.netloc.decode()

    def _failure(self, error: openai.APIError) -> ReefsynthError:
        """A Refusal costs one description. Any other error would be the same for all, and ends the batch."""
        if isinstance(error, openai.AuthenticationError):  # its message can quote the key
            return ReefsynthError(f"{self._where} refused the key; check OPENAI_API_KEY")
        if type(error) is openai.APIConnectionError and not self.spent:
            return ReefsynthError(f"cannot reach the model at {self._where}; check OPENAI_BASE_URL and the server")
        cause = " ".join(error.message.replace(self.client.api_key, "***").split())[:300]
        message = f"{self._where} could not serve the model {self.name}: {cause}"
        with self._lock:
            self._failures += 1
            hopeless = self._failures >= MAX_FAILURES or error.code == "insufficient_quota"
        if hopeless or isinstance(error, openai.NotFoundError | openai.PermissionDeniedError):
            return ReefsynthError(message)
        return Refusal(f"{message}; the same command tries it again")
