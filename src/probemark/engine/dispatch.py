"""Sends batches, and narrows each fault down to the input that causes it."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from queue import Empty, SimpleQueue
from typing import Generic, NamedTuple

from probemark.engine.calls import Fault, Runner, in_thread
from probemark.models.base import A, Failure, FatalModelError

# After this many failures in a row, find out whether the model answers anything at all.
_PATIENCE = 20
# A timeout or a crash counts as several failures, since each is waited for.
_SLOW_WEIGHT = 7
_CHECKS = 5
# After Ctrl-C, how long the next answer in flight is waited for.
_GRACE_SECONDS = 2


class Input(NamedTuple):
    key: bytes
    text: str
    repeat: int


Batch = list[Input]
Record = Callable[[Batch, Sequence[A | Failure]], None]


class Dispatcher(Generic[A]):
    """`record` gets each answer as it arrives, always on the caller's thread."""

    def __init__(self, runner: Runner[A], record: Record[A], shown: Callable[[str], str]) -> None:
        self._runner, self._record, self._shown = runner, record, shown
        self._answered: Input | None = None
        self._waiting: deque[Batch] = deque()
        self._done: SimpleQueue[tuple[Batch, list[A | Failure] | Fault | BaseException]] = SimpleQueue()
        self._in_flight = self._streak = 0
        self._patience = _PATIENCE
        self._largest = sys.maxsize
        self._last_failure = ""

    def send(self, batches: Iterable[Batch], answered: Input | None) -> None:
        """`answered` is an input that the model has answered before, if there is one."""
        self._answered = self._answered or answered
        self._waiting, self._done, self._in_flight = deque(batches), SimpleQueue(), 0
        try:
            while self._waiting or self._in_flight:
                self._step()
        except BaseException as error:
            self._drain(_GRACE_SECONDS if isinstance(error, KeyboardInterrupt) else None)
            raise

    def _step(self) -> None:
        suspect = self._streak >= self._patience
        slots, done = self._runner.slots, self._done
        if self._waiting and self._in_flight < slots and not suspect:
            batch = self._next_batch()
            if slots == 1:
                self._settle(batch, self._call(batch))
            else:
                in_thread(partial(self._call, batch), lambda outcome: done.put((batch, outcome)))
                self._in_flight += 1
        elif self._in_flight:
            batch, outcome = self._done.get()
            self._in_flight -= 1
            if isinstance(outcome, BaseException):
                raise outcome
            self._settle(batch, outcome)
        else:
            self._check_alive()

    def _next_batch(self) -> Batch:
        batch = self._waiting.popleft()
        if len(batch) > self._largest:
            self._waiting.appendleft(batch[self._largest :])
        return batch[: self._largest]

    def _call(self, batch: Batch) -> list[A | Failure] | Fault:
        return self._runner.call([item.text for item in batch], [item.repeat for item in batch])

    def _settle(self, batch: Batch, outcome: list[A | Failure] | Fault) -> None:
        if isinstance(outcome, Fault):
            self._narrow(batch, outcome)
            return
        self._record(batch, outcome)
        for item, answer in zip(batch, outcome, strict=True):
            if not isinstance(answer, Failure):
                self._streak, self._answered = 0, item
                return
            self._streak += 1
            self._last_failure = answer.message

    def _narrow(self, batch: Batch, fault: Fault) -> None:
        half = (len(batch) + 1) // 2
        if fault.kind != "error":
            # Later batches are kept smaller, unless one input turns out to be to blame.
            self._largest = min(self._largest, half) if len(batch) > 1 else sys.maxsize
        if len(batch) == 1:
            self._settle(batch, [Failure(fault.message)])
            self._streak += _SLOW_WEIGHT - 1 if fault.kind in ("timeout", "crash") else 0
        elif fault.kind == "timeout":
            # Halving would wait out the timeout once more at each level.
            self._waiting.extendleft([item] for item in reversed(batch))
        else:
            self._waiting.extendleft((batch[half:], batch[:half]))

    def _check_alive(self) -> None:
        """The longest inputs go first and may all fail alike, so try others before giving up."""
        left = [item for batch in self._waiting for item in batch]
        tried = set()
        for item in left[:: -(len(left) // _CHECKS + 1)]:
            tried.add(item.key)
            self._settle([item], self._call([item]))
            if not self._streak:
                break
        if self._streak and len(tried) < len(left) and not self._answers_again():
            raise FatalModelError(
                f"{self._runner.model.name} fails on every input, so the run was stopped. "
                f"The last failure: {self._shown(self._last_failure)}"
            )
        kept = ([item for item in batch if item.key not in tried] for batch in self._waiting)
        self._waiting = deque(filter(None, kept))
        self._streak, self._patience = 0, self._patience * 2

    def _answers_again(self) -> bool:
        outcome = self._call([self._answered]) if self._answered else None
        return isinstance(outcome, list) and not isinstance(outcome[0], Failure)

    def _drain(self, wait: float | None) -> None:
        """Answers in flight are paid for, so keep those that still arrive."""
        for _ in range(self._in_flight):
            try:
                batch, outcome = self._done.get(timeout=wait)
            except Empty:
                return
            if isinstance(outcome, list):
                self._record(batch, outcome)
