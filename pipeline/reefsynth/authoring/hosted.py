"""Authoring through any OpenAI-compatible endpoint: structured output, local checks and bounded repair."""

import os
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from reefsynth.authoring.checks import Refusal, checked
from reefsynth.authoring.prompt import instructions
from reefsynth.authoring.schema import reply_schema
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.functions import AnyCall
from reefsynth_library.spec import explain

REPAIRS, TIMEOUT_S, MAX_TOKENS = 2, 300, 8000


class Reply(BaseModel):
    unsupported: list[str] = []
    remarks: list[str] = []
    program: list[dict[str, Any]]


class HostedModel:
    def __init__(self, name: str) -> None:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key or os.environ.get("OPENAI_BASE_URL")):
            raise ReefsynthError(f"the model {name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
        self.name, self.client = name, openai.OpenAI(api_key=key or "unused", timeout=TIMEOUT_S)
        self.options: dict[str, Any] = {"temperature": 0, "max_tokens": MAX_TOKENS}

    def write(self, text: str) -> list[AnyCall]:
        opening = [{"role": "system", "content": instructions()}, {"role": "user", "content": text}]
        repair: list[dict[str, str]] = []
        for _ in range(1 + REPAIRS):
            choice = self._ask(opening + repair)
            content = choice.message.content or ""
            try:
                if choice.finish_reason == "length":
                    raise Refusal("the model's reply was cut off")
                # Servers that ignore the schema often wrap the object in prose or a code fence.
                reply = Reply.model_validate_json(content[content.find("{") : content.rfind("}") + 1])
                if not reply.unsupported:
                    return checked(reply.program, text, reply.remarks)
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

    def _ask(self, messages: list[Any]) -> Any:
        form: Any = {"type": "json_schema", "json_schema": {"name": "scene", "strict": True, "schema": reply_schema()}}
        where = self.client.base_url.netloc.decode()
        try:
            answer = self.client.chat.completions.create(
                model=self.name, messages=messages, response_format=form, **self.options
            )
        except openai.APIConnectionError:
            raise ReefsynthError(f"cannot reach the model at {where}; check OPENAI_BASE_URL and the server") from None
        except openai.AuthenticationError:  # its message can quote the key
            raise ReefsynthError(f"{where} refused the key; check OPENAI_API_KEY") from None
        except openai.APIError as error:
            refused = next((name for name in self.options if name in error.message), None)
            if refused and isinstance(error, openai.BadRequestError):  # reasoning models take neither
                del self.options[refused]
                self.options |= {"max_completion_tokens": 4 * MAX_TOKENS} if refused == "max_tokens" else {}
                return self._ask(messages)
            cause = " ".join(error.message.replace(self.client.api_key, "***").split())[:300]
            raise ReefsynthError(f"{where} could not serve the model {self.name}: {cause}") from None
        if not getattr(answer, "choices", None):
            raise ReefsynthError(f"{where} did not answer as a chat endpoint; OPENAI_BASE_URL usually ends in /v1")
        return answer.choices[0]
