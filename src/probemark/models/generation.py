"""What all text generators share."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, Self

from probemark.models.base import (
    NO_USAGE,
    Failure,
    FatalModelError,
    Model,
    Reply,
    Status,
    Usage,
    split_origin,
    with_origin,
)
from probemark.models.thinking import strip_thinking

DEFAULT_MAX_TOKENS = 300
SHORT_TOKENS = 16
# A run stops if this many replies are cut off before their answer begins, and no reply holds one.
_EMPTY_REPLIES = 12


class Completion(str):
    """A string that remembers its reply, so that `generate(texts)` need not lose a cut-off."""

    status: Status
    usage: Usage

    def __new__(cls, text: str, status: Status = "complete", usage: Usage = NO_USAGE) -> Self:
        answer = super().__new__(cls, text)
        answer.status, answer.usage = status, usage
        return answer


def to_reply(answer: Reply | str | None, status: Status = "complete", usage: Usage = NO_USAGE) -> Reply:
    """Leave out the thinking. Thinking with nothing after it was cut off, whatever the back end says."""
    if isinstance(answer, Completion | Reply):
        status, usage = answer.status, answer.usage
    text = answer.text if isinstance(answer, Reply) else answer or ""
    # Half of a surrogate pair, which a cut through an emoji can leave, cannot be saved as UTF-8.
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    visible, _ = strip_thinking(whole)
    if status == "complete" and whole.strip() and not visible:
        status = "truncated"
    return Reply(visible, status, usage)


def occurrences(texts: Iterable[str]) -> list[int]:
    """How often each text has come before."""
    seen: dict[str, Iterator[int]] = defaultdict(count)
    return [next(seen[text]) for text in texts]


def short(repeat: int) -> int:
    """The repeat number that asks for the first SHORT_TOKENS of a sample.

    Being negative, it has cache entries of its own.
    """
    return ~repeat


def token_limit(max_tokens: int, repeat: int) -> int:
    return min(max_tokens, SHORT_TOKENS) if repeat < 0 else max_tokens


def sample_seed(seed: int, text: str, repeat: int) -> int:
    """One seed for all prompts would tie their answers together. A short answer shares its full one's."""
    key = f"{seed} {max(repeat, short(repeat))} {text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.sha256(key).digest()[:7])


class GeneratorModel(Model[Reply]):
    _answered = False
    _empty = 0

    def encode(self, answer: Reply) -> object:
        return with_origin([answer.text, answer.status], answer.usage)

    def decode(self, stored: Any) -> Reply:
        (text, status), usage = split_origin(stored)
        return Reply(text, status, usage)

    def worth_keeping(self, answers: Sequence[Reply]) -> list[bool]:
        return [not self.remote or answer != Reply("") for answer in answers]

    def _with_room(self, replies: list[Reply | Failure], repeats: Sequence[int]) -> list[Reply | Failure]:
        """Stop a run that pays for thinking and gets no answers."""
        for reply, repeat in zip(replies, repeats, strict=True):
            if isinstance(reply, Reply):
                self._answered |= bool(reply.text)
                self._empty += reply.status == "truncated" and repeat >= 0
        if self._empty >= _EMPTY_REPLIES and not self._answered:
            empty, self._empty = self._empty, 0
            raise FatalModelError(
                f"{self.name}: {empty} replies were cut off before any answer, so the run was stopped. "
                "Thinking counts against the limit: raise --max-tokens, to 4000 or more."
            )
        return replies
