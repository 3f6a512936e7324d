"""What the engine needs from a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar, cast

from probemark.errors import RunError
from probemark.models.reply import Usage
from probemark.text import Span

A = TypeVar("A")
Task = Literal["ner", "probes"]


@dataclass(frozen=True, slots=True)
class Entities:
    """An NER model's answer. `invented` holds mentions that a generator named but the text lacks.

    Spans may nest or overlap. `confidences` has an item for each span, or is empty if none has one.
    """

    spans: tuple[Span, ...]
    invented: tuple[str, ...] = ()
    confidences: tuple[float | None, ...] = ()
    usage: Usage = field(default=Usage(), compare=False, repr=False)

    @classmethod
    def of(cls, found: Iterable[tuple[Span, float | None]]) -> "Entities":
        """From spans with their confidences, in any order. A span found twice keeps the higher one."""
        best = dict(sorted(found, key=lambda pair: (pair[0], math.inf if pair[1] is None else pair[1])))
        rated = any(confidence is not None for confidence in best.values())
        return cls(tuple(best), confidences=tuple(best.values()) if rated else ())


@dataclass(frozen=True, slots=True)
class Failure:
    """Stands in for the answer to one input. It is never cached."""

    message: str
    usage: Usage = field(default=Usage(), compare=False, repr=False)


class FatalModelError(RunError):
    """No input will succeed (a bad key, a spent quota, weights that do not load), so the run stops."""


class Model(ABC, Generic[A]):
    """Building one is cheap and imports no back end; `load` does the heavy work."""

    name: str
    batch_size: int = 256
    # How many batches may be in flight at once.
    concurrency: int = 1
    # A model with state gets every input, duplicates too, in the order asked and one batch at a time.
    in_order: bool = False
    # A model that times out and retries by itself is not timed by the engine.
    own_timeout: bool = False
    # Whether asking again may give another answer. Only a back end that knows better says no.
    random: bool = True
    # It runs none of the user's code, so it may load in the background.
    self_contained: bool = False
    # It is self-contained and uses one core, so it runs in worker processes unasked.
    one_core: bool = False

    @property
    def cache_name(self) -> str:
        """Part of the cache key, so an adapter that is renamed must go on giving its old name."""
        return type(self).__name__

    def identity(self) -> str | None:
        """What pins the answers down (a revision, a hash of weights, an address), if it can be seen."""
        return None

    def fingerprint(self) -> str | None:
        """For a model with no identity, what can be seen of it (a file's content, a URL).

        An interrupted run is taken up again only while this stays the same, and never without it.
        """
        return None

    def settings(self) -> Mapping[str, object]:
        """The settings that can change an answer. They enter the cache key and the saved run."""
        return {}

    def notices(self) -> Iterable[str]:
        """What the user should know about how this model is tested."""
        return ()

    def take_process(self) -> None:
        """Called before `load` in a process that serves only this model, which may change what it likes."""

    def load(self) -> None:
        """Called once, and only when some input is not in the cache."""

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        """Group positions in `texts` into batches. Called after `load`."""
        return longest_first(texts, self.batch_size)

    @abstractmethod
    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[A | Failure]:
        """Answer each text. `repeats` numbers the samples of one text, so that sampling can be seeded."""

    @abstractmethod
    def encode(self, answer: A) -> object:
        """An answer as JSON values, for the cache."""

    @abstractmethod
    def decode(self, stored: object) -> A: ...

    def agree(self, one: A, other: A) -> bool:
        """Whether two answers are the same, but for rounding."""
        return one == other

    def is_partial(self, stored: object) -> bool:
        """Whether an earlier release stored this answer, and kept less of it than is kept now."""
        return False


class NerModel(Model[Entities]):
    def labels(self) -> frozenset[str] | None:
        """The entity types that the model declares, if they can be read without loading it."""
        return None

    def encode(self, answer: Entities) -> object:
        return [answer.spans, answer.invented, answer.confidences]

    def decode(self, stored: object) -> Entities:
        spans, invented, *rest = cast("list[Any]", stored)
        return Entities(tuple(map(Span._make, spans)), tuple(invented), tuple(rest[0]) if rest else ())

    def agree(self, one: Entities, other: Entities) -> bool:
        pairs = zip(one.confidences, other.confidences, strict=False)
        return one.spans == other.spans and all(abs((a or 0) - (b or 0)) < 1e-3 for a, b in pairs)

    def is_partial(self, stored: object) -> bool:
        spans, _, *confidences = cast("list[Any]", stored)
        return bool(spans) and not confidences


def longest_first(texts: Sequence[str], size: int) -> list[list[int]]:
    """Like lengths waste little padding, and a lack of memory shows in the first batch."""
    order = sorted(range(len(texts)), key=[len(text) for text in texts].__getitem__, reverse=True)
    return [order[start : start + size] for start in range(0, len(order), size)]
