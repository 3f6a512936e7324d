"""What all text generators share."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

from probemark.llm.reply import Reply, Status
from probemark.llm.thinking import strip_thinking
from probemark.models.base import Model

DEFAULT_MAX_TOKENS = 300
SHORT_TOKENS = 16


class Completion(str):
    """A string that remembers how it ended, so that `generate(texts)` need not lose a cut-off."""

    status: Status

    def __new__(cls, text: str, status: Status = "complete") -> Self:
        answer = super().__new__(cls, text)
        answer.status = status
        return answer


def to_reply(text: str | None, status: Status = "complete") -> Reply:
    """Leave out the thinking. Thinking with nothing after it was cut off, whatever the back end says."""
    if isinstance(text, Completion):
        status = text.status
    # Half of a surrogate pair, which a cut through an emoji can leave, cannot be saved as UTF-8.
    whole = (text or "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    visible, _ = strip_thinking(whole)
    if status == "complete" and whole.strip() and not visible:
        status = "truncated"
    return Reply(visible, status)


def occurrences(texts: Iterable[str]) -> list[int]:
    """How often each text has come before."""
    seen: Counter[str] = Counter()
    counts = []
    for text in texts:
        counts.append(seen[text])
        seen[text] += 1
    return counts


def short(repeat: int) -> int:
    """The repeat number that asks for the first SHORT_TOKENS of that sample. Being negative, it has cache
    entries of its own.
    """
    return ~repeat


def can_shorten(model: Model[Any]) -> bool:
    """Whether a `short` repeat number saves anything. Other models would just answer in full again."""
    return isinstance(model, GeneratorModel) and model.limits_tokens


class GeneratorModel(Model[Reply]):
    limits_tokens = False

    def encode(self, answer: Reply) -> object:
        return [answer.text, answer.status]

    def decode(self, stored: Any) -> Reply:
        text, status = stored
        return Reply(text, status)
