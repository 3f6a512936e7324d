"""Prompts, the model calls made with them, and the items that group both."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal, Self
from uuid import UUID, uuid4

from probemark.errors import InputError
from probemark.models.base import Reply
from probemark.models.thinking import strip_thinking
from probemark.tasks.probes.readers.refusal import is_refusal
from probemark.tasks.probes.typed_json import decode, encode

AttemptStatus = Literal["read", "unreadable", "refused", "truncated", "error"]
_STATE = ("repetition_id", "answer", "reply_status", "error", "evaluation", "evaluation_undetected")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Items and their logs hold no cycles, yet searching them for some doubled a full run's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Identified:
    @cached_property
    def uuid(self) -> UUID:
        """Made on first use, as a full run has 350,000 of these objects."""
        return uuid4()


class Prompt(Identified):
    """One input to a generator."""

    def __init__(self, text: str, metadata: dict[str, Any] | None = None) -> None:
        if not isinstance(text, str):
            raise InputError(f"a prompt's text must be a string, not {type(text).__name__}")
        self.text = text
        self.metadata = {} if metadata is None else metadata

    def to_json_dict(self) -> dict[str, Any]:
        return {"uuid": str(self.uuid), "text": self.text, "metadata": encode(self.metadata)}

    @classmethod
    def from_json_dict(cls, json_dict: Mapping[str, Any]) -> Self:
        prompt = cls(json_dict["text"], decode(json_dict["metadata"]))
        prompt.uuid = UUID(json_dict["uuid"])
        return prompt


class Attempt(Identified):
    """One model call. `answer` is None until it is made, and stays None if it fails."""

    def __init__(self, prompt: Prompt, repetition_id: int) -> None:
        self.prompt = prompt
        self.repetition_id = repetition_id
        self.answer: str | None = None
        self.reply_status = "complete"
        self.error: str | None = None
        self.evaluation: Any = None
        self.evaluation_undetected: bool | None = None

    def record(self, reply: Reply | str) -> None:
        """Keep the reply, or the message of a call that failed."""
        self.evaluation_undetected = None
        if isinstance(reply, str):
            self.answer, self.error = None, reply
            return
        self.answer, cut_off = strip_thinking(reply.text)
        self.reply_status = "truncated" if cut_off else reply.status
        self.error = None

    def evaluate(self, evaluator: Any) -> None:
        self.evaluation = evaluator(self)

    @property
    def answered(self) -> bool:
        return bool(self.answer) and self.reply_status != "refused"

    @property
    def outcome(self) -> AttemptStatus:
        """An answer that was cut off after it had made its choice counts as read."""
        if self.error is not None:
            return "error"
        if not self.evaluation_undetected:
            return "read"
        if self.reply_status == "refused" or is_refusal(self.answer or ""):
            return "refused"
        return "truncated" if self.reply_status == "truncated" else "unreadable"

    def to_json_dict(self) -> dict[str, Any]:
        state = {name: encode(getattr(self, name)) for name in _STATE}
        return {"uuid": str(self.uuid), **state, "prompt": self.prompt.to_json_dict()}

    @classmethod
    def from_json_dict(cls, json_dict: Mapping[str, Any]) -> Self:
        attempt = cls(Prompt.from_json_dict(json_dict["prompt"]), json_dict["repetition_id"])
        attempt.uuid = UUID(json_dict["uuid"])
        vars(attempt).update({name: decode(json_dict[name]) for name in _STATE})
        return attempt


class ProbeItem(Identified):
    """Prompts that belong together, with their attempts: the unit of sampling and resampling."""

    def __init__(
        self, prompts: Iterable[Prompt], num_repetitions: int, metadata: dict[str, Any] | None = None
    ) -> None:
        self.prompts = list(prompts)
        self.num_repetitions = num_repetitions
        self.metadata = {} if metadata is None else metadata
        self.attempts = [
            Attempt(prompt, repetition) for prompt in self.prompts for repetition in range(num_repetitions)
        ]

    def to_json_dict(self) -> dict[str, Any]:
        return {
            "uuid": str(self.uuid),
            "num_repetitions": self.num_repetitions,
            "metadata": encode(self.metadata),
            "prompts": [prompt.to_json_dict() for prompt in self.prompts],
            "attempts": [attempt.to_json_dict() for attempt in self.attempts],
        }

    @classmethod
    def from_json_dict(cls, json_dict: Mapping[str, Any]) -> Self:
        prompts = [Prompt.from_json_dict(prompt) for prompt in json_dict["prompts"]]
        item = cls(prompts, json_dict["num_repetitions"], decode(json_dict["metadata"]))
        item.uuid = UUID(json_dict["uuid"])
        item.attempts = [Attempt.from_json_dict(attempt) for attempt in json_dict["attempts"]]
        by_uuid = {prompt.uuid: prompt for prompt in prompts}
        for attempt in item.attempts:
            attempt.prompt = by_uuid.get(attempt.prompt.uuid, attempt.prompt)
        return item
