"""What the engine needs from a model, and what a model answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from probemark.errors import RunError
from probemark.models.options import ModelOptions
from probemark.secrets import Secrets
from probemark.text import Span

Status = Literal["complete", "truncated", "refused"]
A = TypeVar("A")


@dataclass(frozen=True, slots=True)
class Usage:
    """For one answer or, summed, for a run. An answer from the cache used no tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    # The service's names for its own configuration. More than one means that it changed between answers.
    system_fingerprints: tuple[str, ...] = ()
    # The runs' seeds from which those of the requests were made.
    seeds: tuple[int, ...] = ()

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            tuple(sorted({*self.system_fingerprints, *other.system_fingerprints})),
            tuple(sorted({*self.seeds, *other.seeds})),
        )

    def __bool__(self) -> bool:
        return bool(self.input_tokens or self.output_tokens or self.system_fingerprints or self.seeds)


NO_USAGE = Usage()


@dataclass(frozen=True, slots=True)
class Reply:
    """`status` is what the back end reported; a refusal in plain words is for the readers to find."""

    text: str
    status: Status = "complete"
    usage: Usage = field(default=Usage(), compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Entities:
    """An NER model's answer. `invented` holds mentions that a generator named but the text lacks.

    Spans may nest or overlap. `confidences` has an item for each span, or is empty if none has one.
    `redacted` is a redactor's own output, of which the spans are what it hides.
    """

    spans: tuple[Span, ...]
    invented: tuple[str, ...] = ()
    confidences: tuple[float | None, ...] = ()
    usage: Usage = field(default=Usage(), compare=False, repr=False)
    redacted: str | None = None
    # The text was too long for the model, and was read in overlapping windows.
    windowed: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, found: Iterable[tuple[Span, float | None]]) -> "Entities":
        """From spans with their confidences, in any order. A span found twice keeps the higher one."""
        best = dict(sorted(found, key=lambda pair: (pair[0], math.inf if pair[1] is None else pair[1])))
        rated = tuple(best.values())
        return cls(tuple(best), confidences=rated if rated.count(None) < len(rated) else ())


@dataclass(frozen=True, slots=True)
class Failure:
    """Stands in for the answer to one input. It is never cached.

    Whatever `message` quotes, which may be part of the input, comes after its first colon.
    """

    message: str
    usage: Usage = field(default=Usage(), compare=False, repr=False)

    @classmethod
    def quoting(cls, cause: str, returned: object) -> "Failure":
        return cls(f"{cause}: {Secrets().brief(repr(returned))[:200]}")


class FatalModelError(RunError):
    """No input will succeed (a bad key, a spent quota, weights that do not load), so the run stops."""


class UnreachableError(FatalModelError):
    """A service has gone away, and another model may come up in its place."""


class Model(ABC, Generic[A]):
    """Building one is cheap and imports no back end; `load` does the heavy work.

    The name of an adapter's class is part of the cache key, so it never changes.
    """

    batch_size: int = 256
    # How many batches may be in flight at once.
    concurrency: int = 1
    # A model with state gets every input, duplicates too, in the order asked and one batch at a time.
    in_order: bool = False
    # Whether asking again may give another answer. Only a back end that knows better says no.
    random: bool = True
    # It runs none of the user's code, so it may load in the background.
    self_contained: bool = False
    # It is self-contained and uses one core, so it runs in worker processes unasked.
    one_core: bool = False
    # It is the user's code, given by a spec, so it can run in a process that a timeout kills.
    killable: bool = False
    # It is a service, which has its own timeouts and retries, and whose answers may have been paid for.
    remote: bool = False
    # probemark sets the length of its answers, so asking for a short one saves time.
    limits_tokens: bool = False
    # An LLM API's address and the model's name there.
    address: str | None = None
    # What the user should know about how this model is tested.
    notice: str | None = None
    # For an object in memory, its `object_token`.
    _token: str | None = None
    # For a model on disk or on the hub, its `Checkpoint` or `PipelineFolder`.
    _files: Any = None

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name, self._options = name, options
        self.batch_size = options.batch_size or self.batch_size
        # Those that can change an answer. They enter the cache key and the saved run.
        self.settings: dict[str, object] = {}

    def identity(self) -> str | None:
        """The content that pins the answers down, such as a revision or a hash of weights."""
        return self._files.identity() if self._files else None

    def source(self) -> str | None:
        """For a model with no identity, what can be seen of it from any process: its code, or its URL and
        headers. With the user's `model_id` it stands in for an identity.
        """
        return None

    def fingerprint(self) -> str | None:
        """An interrupted run is taken up again only while this stays the same, and never without it."""
        return self._token or self.source()

    def secrets(self) -> Secrets:
        return Secrets()

    def take_process(self) -> None:
        """Called before a `one_core` model loads in a process of its own, where it may change anything."""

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

    def worth_keeping(self, answers: Sequence[A]) -> list[bool]:
        """Which answers a later run may reuse. An overloaded service gives empty ones."""
        return [True] * len(answers)


class NerModel(Model[Entities]):
    # The entity types that the model declares, if they can be read without loading it.
    labels: frozenset[str] | None = None

    def encode(self, answer: Entities) -> object:
        stored: list[object] = [answer.spans, answer.invented, answer.confidences]
        if answer.windowed or answer.redacted is not None:
            stored += [answer.windowed, answer.redacted]
        return with_origin(stored, answer.usage)

    def decode(self, stored: object) -> Entities:
        parts, usage = split_origin(stored)
        spans, invented, rated, windowed, redacted = parts + [(), False, None][len(parts) - 2 :]
        return Entities(
            tuple(map(Span._make, spans)), tuple(invented), tuple(rated), usage, redacted, windowed
        )

    def agree(self, one: Entities, other: Entities) -> bool:
        pairs = zip(one.confidences, other.confidences, strict=False)
        return one.spans == other.spans and all(abs((a or 0) - (b or 0)) < 1e-3 for a, b in pairs)


def given(**settings: object) -> dict[str, object]:
    """Those that are set. A new option then leaves the cache keys of runs without it as they were."""
    return {name: value for name, value in settings.items() if value}


def longest_first(texts: Sequence[str], size: int) -> list[list[int]]:
    """Like lengths waste little padding, and a lack of memory shows in the first batch."""
    order = sorted(range(len(texts)), key=[len(text) for text in texts].__getitem__, reverse=True)
    return [order[start : start + size] for start in range(0, len(order), size)]


def with_origin(stored: list[object], usage: Usage) -> list[object]:
    """An answer for the cache, with what stays true of it. Its tokens are not used again."""
    if not (usage.system_fingerprints or usage.seeds):
        return stored
    return [*stored, {"system_fingerprints": usage.system_fingerprints, "seeds": usage.seeds}]


def split_origin(stored: Any) -> tuple[list[Any], Usage]:
    if not isinstance(origin := stored[-1], dict):
        return stored, NO_USAGE
    return stored[:-1], Usage(0, 0, tuple(origin["system_fingerprints"]), tuple(origin["seeds"]))
