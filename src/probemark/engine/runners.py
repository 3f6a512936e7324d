"""Where batches run."""

from collections.abc import Iterable, Sequence
from typing import Generic, Protocol

from probemark.engine import calls
from probemark.engine.calls import Fault
from probemark.models.base import A, Failure, Model, longest_first


class Runner(Protocol[A]):
    @property
    def slots(self) -> int:
        """How many calls to keep in flight."""

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]: ...

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault: ...

    def close(self) -> None: ...


class LocalRunner(Generic[A]):
    def __init__(self, model: Model[A], timeout: float | None) -> None:
        calls.load(model)
        self._model, self._timeout = model, timeout
        self.slots = model.concurrency

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        try:
            return list(self._model.batches(texts))
        except Exception:
            # A text that the tokenizer refuses will fail again in its batch, and be isolated there.
            return longest_first(texts, self._model.batch_size)

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault:
        return calls.attempt(self._model, texts, repeats, self._timeout)

    def close(self) -> None:
        pass
