"""A chatbot behind a plain HTTP endpoint as the text generator."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from probemark.models.base import Failure
from probemark.models.fields import first, getter
from probemark.models.generation import GeneratorModel, to_reply
from probemark.models.options import ModelOptions
from probemark.models.reply import NO_USAGE, Reply
from probemark.models.web.api import DEFAULT_TIMEOUT
from probemark.models.web.endings import read_ending, read_usage
from probemark.models.web.endpoint import HttpModel
from probemark.models.web.requests import RequestShape
from probemark.models.web.service import ServiceError

# Each may also be plural.
_NAMES = (
    *("answer", "reply", "replie", "response", "completion", "generatedtext", "generation", "output"),
    *("text", "content", "message", "choice", "candidate", "part", "prediction", "result", "data"),
)
_ENDING_FIELDS = ("finish_reason", "stop_reason", "done_reason")
_THINKING = re.compile("reasoning|thinking|thought|analysis")
_SINGULAR = ".*[^s]"


class HttpGenerator(HttpModel[Reply], GeneratorModel):
    cache_name = "HttpGenerator"

    def __init__(self, url: str, options: ModelOptions) -> None:
        request = RequestShape(options.request_field, _SINGULAR, options.system_prompt)
        super().__init__(url, options, request, DEFAULT_TIMEOUT)

    def settings(self) -> Mapping[str, object]:
        system_prompt = self._options.system_prompt
        return {**super().settings(), **({"system_prompt": system_prompt} if system_prompt else {})}

    def _in_place_of(self, error: ServiceError) -> Reply | None:
        return Reply("", error.kind) if error.kind in ("refused", "truncated") else None

    def _read(self, texts: Sequence[str], reply: Any) -> list[Reply | Failure]:
        found = self._fields.answer(_without_thinking(reply))
        items = [found] if self._request.single else _one_for_each(found, len(texts))
        usage = read_usage(reply) if isinstance(reply, dict) else NO_USAGE
        replies: list[Reply | Failure] = []
        for text, item in zip(texts, items, strict=True):
            whole = reply if self._request.single else item
            only_thought = (
                not any(_strings(item)) and self._request.single and whole != _without_thinking(whole)
            )
            status = read_ending(_ending(whole), only_thought=only_thought)
            # A reply may repeat the prompt beside the answer, or before it.
            answers = {answer.removeprefix(text) for answer in _strings(item)}
            answers = answers - {""} or answers
            if len(answers) > 1 or (not answers and status == "complete"):
                amount = "more than one text" if answers else "no answer"
                raise ValueError(f"the reply holds {amount} (see --reply-field)")
            answer = self._secrets.scrub_answer("".join(answers))
            replies.append(to_reply(answer, status, NO_USAGE if replies else usage))
        return replies


def _without_thinking(value: Any) -> Any:
    """Gemini marks a part as `thought`, and other services give it a type or a channel of its own."""
    if isinstance(value, list):
        return [_without_thinking(each) for each in value if not _is_thinking(each)]
    if isinstance(value, dict):
        return {} if _is_thinking(value) else {name: _without_thinking(each) for name, each in value.items()}
    return value


def _is_thinking(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("thought") is True
        or any(_THINKING.search(str(part.get(key))) for key in ("type", "channel"))
    )


def _known(reply: dict[str, Any]) -> list[Any]:
    return [
        value for name, value in reply.items() if name.lower().replace("_", "").removesuffix("s") in _NAMES
    ]


def _one_for_each(value: Any, count: int) -> list[Any]:
    while (
        isinstance(value, dict)
        and len(inner := [v for v in _known(value) if isinstance(v, list | dict)]) == 1
    ):
        value = inner[0]
    if isinstance(value, list) and len(value) == count:
        return value
    if count == 1:
        return [value]
    raise ValueError(f"the reply does not hold one answer for each of {count} prompts (see --request-field)")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in _known(value) if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _strings(inner)


def _ending(value: Any) -> object:
    if isinstance(value, dict):
        get = getter(value)
        if getter(get("prompt_feedback"))("block_reason"):
            return "refusal"
        cut = get("status") == "incomplete" and (getter(get("incomplete_details"))("reason") or "length")
        if reason := cut or first(get, _ENDING_FIELDS, str):
            return reason
    inner = _known(value) if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, map(_ending, inner)), None)
