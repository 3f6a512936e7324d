"""Where batches run."""

from collections.abc import Iterable, Sequence
from functools import partial
from queue import SimpleQueue
from typing import Generic, Protocol

from probemark.engine import calls
from probemark.engine.calls import Fault
from probemark.models.base import A, Failure, Model, longest_first

_SMALLEST_SHARE = 16


class Runner(Protocol[A]):
    @property
    def slots(self) -> int:
        """How many calls to keep in flight."""

    def prepare(self, characters: int, expected: int) -> None:
        """Wait until the model can answer. This much text comes now, and about `expected` more later."""

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]: ...

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault: ...

    def close(self) -> None: ...


class LocalRunner(Generic[A]):
    """With `background`, the model loads in a thread until `prepare`."""

    def __init__(self, model: Model[A], timeout: float | None, *, background: bool = False) -> None:
        self._model, self._timeout = model, timeout
        self.slots = model.concurrency
        self._errors: SimpleQueue[BaseException | None] = SimpleQueue()
        self._loading = calls.in_thread(partial(calls.load, model), self._errors.put) if background else None
        if not background:
            calls.load(model)

    def prepare(self, characters: int, expected: int) -> None:
        if self._loading:
            self._loading = None
            if error := self._errors.get():
                raise error

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        try:
            return list(self._model.batches(texts))
        except Exception:
            # A text that the tokenizer refuses will fail again in its batch, and be isolated there.
            return longest_first(texts, self._model.batch_size)

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault:
        return calls.attempt(self._model, texts, repeats, self._timeout)

    def close(self) -> None:
        # A thread that is inside torch when Python exits can abort the process.
        if self._loading:
            self._loading.join()


def shared_batches(texts: Sequence[str], size: int, slots: int) -> list[list[int]]:
    """Small enough that all workers finish at about the same time."""
    return longest_first(texts, min(size, max(_SMALLEST_SHARE, len(texts) // (8 * slots))))
