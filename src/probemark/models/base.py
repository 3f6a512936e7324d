"""What the engine needs from a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from probemark.errors import RunError
from probemark.text import Span

A = TypeVar("A")
Task = Literal["ner", "probes"]


@dataclass(frozen=True, slots=True)
class Entities:
    """An NER model's answer. `invented` holds mentions that a generator named but the text lacks."""

    spans: tuple[Span, ...]
    invented: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Failure:
    """Stands in for the answer to one input. It is never cached."""

    message: str


class FatalModelError(RunError):
    """No input will succeed (a bad key, a spent quota, weights that do not load), so the run stops."""


class Model(ABC, Generic[A]):
    """Building one is cheap and imports no back end; `load` does the heavy work."""

    name: str
    batch_size: int = 256
    # How many batches may be in flight at once.
    concurrency: int = 1

    def identity(self) -> str | None:
        """What pins the answers down (a revision, a hash of weights, an address), if it can be seen."""
        return None

    def settings(self) -> Mapping[str, object]:
        """The settings that can change an answer. They enter the cache key and the saved run."""
        return {}

    def load(self) -> None:
        """Called once, and only when some input is not in the cache."""

    @abstractmethod
    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[A | Failure]:
        """Answer each text. `repeats` numbers the samples of one text, so that sampling can be seeded."""

    @abstractmethod
    def encode(self, answer: A) -> object:
        """An answer as JSON values, for the cache."""

    @abstractmethod
    def decode(self, stored: object) -> A: ...
