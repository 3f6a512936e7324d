"""The engine: asks each distinct input once in a run, and once ever if the model has an identity."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Generic, Self

from probemark.engine.cache import AnswerCache
from probemark.engine.calls import stdout_to_stderr
from probemark.engine.dispatch import Batch, Dispatcher, Input
from probemark.engine.progress import Progress
from probemark.engine.runners import LocalRunner, Runner
from probemark.engine.store import input_key
from probemark.errors import InputError
from probemark.llm.reply import Usage
from probemark.models.base import A, Failure, FatalModelError, Model

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    cache: bool = True
    model_id: str | None = None
    timeout: float | None = None
    scheduler: str | None = None
    workers: int | None = None
    progress: bool = False
    # Where to keep the answers of a model with no identity. The caller vouches that it is the same model.
    checkpoint: Path | None = None
    # Ask again where an earlier release cached an answer without its confidences.
    whole_answers: bool = False

    def __post_init__(self) -> None:
        if self.scheduler and self.workers is not None:
            raise InputError(
                "Give --scheduler for a cluster that is running or --workers to start one, not both"
            )
        for name, value in (("workers", self.workers), ("timeout", self.timeout)):
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}")


class Engine(Generic[A]):
    """One run's calls to one model. Use it in a `with` block, which marks the run as finished.

    `sent`, `cached` and `failed` count distinct inputs; those that failed were also sent.
    `seconds` is the time spent waiting for the model, without its loading.
    """

    def __init__(self, model: Model[A], options: EngineOptions | None = None) -> None:
        self.model = model
        self.identity = model.identity()
        self.sent = self.cached = 0
        self.seconds = 0.0
        self.usage = Usage()
        self.notices = list(model.notices())
        self._options = options = options or EngineOptions()
        self._cleanup = ExitStack()
        self._progress = Progress(model.name) if options.progress else None
        self._runner: Runner[A] | None = None
        self._dispatcher: Dispatcher[A] | None = None
        # Not a set, which the garbage collector would walk again and again.
        self._seen: dict[bytes, None] = {}
        self._occurrences: Counter[bytes] = Counter()
        self._failures: dict[bytes, Failure] = {}
        self._answers: dict[bytes, A | Failure] = {}
        self._expected = 0
        self._cache = (
            AnswerCache.of(model, self.identity, options.model_id, options.checkpoint, self._notify)
            if options.cache
            else AnswerCache(None, unfinished=False, notify=self._notify)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._cleanup:
            # Failed inputs get one rerun. An input that always fails must not keep old answers alive.
            self._cache.close(finished=kind is None and bool(self.cached or not self._failures))

    @property
    def failed(self) -> int:
        return len(self._failures)

    @property
    def causes(self) -> Counter[str]:
        """How many inputs failed with each message."""
        return Counter(failure.message for failure in self._failures.values())

    @property
    def timed_out(self) -> bool:
        """Whether a call was abandoned. Threads that it started may keep the process from exiting."""
        return bool(self._dispatcher and self._dispatcher.timed_out)

    def expect(self, inputs: int) -> None:
        """Tell the progress bar about how many inputs will follow those of the next `ask`."""
        self._expected = inputs

    def ask(self, texts: Sequence[str], repeats: Sequence[int] | None = None) -> list[A | Failure]:
        """One answer for each text. `repeats` numbers the samples of a text, and each is asked anew."""
        repeats = [0] * len(texts) if repeats is None else repeats
        keys = self._keys(texts, repeats)
        positions = dict(zip(keys, range(len(keys)), strict=True))
        self._answers = answers = self._recall(positions)
        missing = [
            Input(key, texts[at], int(repeats[at])) for key, at in positions.items() if key not in answers
        ]
        if missing:
            at = next((positions[key] for key in answers if key not in self._failures), None)
            answered = None if at is None else Input(keys[at], texts[at], int(repeats[at]))
            self._send(missing, answered, share=len(missing) / len(keys))
        self._answers = {}
        return [answers[key] for key in keys]

    def knows(self, texts: Sequence[str], repeats: Sequence[int]) -> list[bool]:
        """Whether each answer is in the cache. Nothing is asked or counted."""
        keys = list(map(input_key, texts, repeats))
        stored = self._cache.get(keys)
        return [key in stored for key in keys]

    def _keys(self, texts: Sequence[str], repeats: Sequence[int]) -> list[bytes]:
        keys = [input_key(text, repeat) for text, repeat in zip(texts, repeats, strict=True)]
        if self.model.in_order:
            for at, key in enumerate(keys):
                keys[at] = input_key(texts[at], repeats[at], self._occurrences[key])
                self._occurrences[key] += 1
        return keys

    def _recall(self, keys: Iterable[bytes]) -> dict[bytes, A | Failure]:
        keys = list(keys)
        stored = self._cache.get([key for key in keys if key not in self._failures])
        # One parse for all of them is several times faster than one each.
        values = json.loads(b"[" + b",".join(stored.values()) + b"]")
        answers: dict[bytes, A | Failure] = {
            key: self.model.decode(value)
            for key, value in zip(stored, values, strict=True)
            if not (self._options.whole_answers and self.model.is_partial(value))
        }
        reused = self._count_new(answers)
        self.cached += reused
        self._add_usage(answers.values())
        if reused and self._cache.unfinished:
            self._notify(
                f"Answers from an unfinished run of {self.model.name} are reused. "
                "If the model has changed since, run again with --no-cache, or in Python with a new object."
            )
        if self._failures:
            answers.update((key, self._failures[key]) for key in keys if key in self._failures)
        return answers

    def _send(self, missing: Batch, answered: Input | None, share: float) -> None:
        texts = [item.text for item in missing]
        with stdout_to_stderr():
            runner, dispatcher = self._start()
            started = time.perf_counter()
            if self._progress:
                self._progress.add(texts, self._expected * share)
            if self.model.in_order:
                size = self.model.batch_size
                batches = [missing[start : start + size] for start in range(0, len(missing), size)]
            else:
                batches = [[missing[at] for at in batch] for batch in runner.batches(texts)]
            try:
                dispatcher.send(batches, answered)
            except FatalModelError as error:
                if self._cache.saving and (kept := self.sent + self.cached - self.failed):
                    advice = f"Answers so far ({kept:,}) are saved. Run the same command again to continue."
                    error.args = (f"{error}\n{advice}",)
                raise
            finally:
                self.seconds += time.perf_counter() - started

    def _start(self) -> tuple[Runner[A], Dispatcher[A]]:
        if not self._runner or not self._dispatcher:
            options = self._options
            if self._progress:
                self._progress.loading()
            clustered = options.scheduler or options.workers
            if clustered and self.model.in_order:
                self._notify(f"{self.model.name} may have state, so it runs in this process and not on Dask.")
            if clustered and not self.model.in_order:
                from probemark.engine.dask_runner import DaskRunner

                self._runner = DaskRunner(
                    self.model, self.identity, options.timeout, options.scheduler, options.workers
                )
            else:
                self._runner = LocalRunner(self.model, options.timeout)
            self._cleanup.callback(self._runner.close)
            if self._progress:
                self._cleanup.callback(self._progress.close)
            self._dispatcher = Dispatcher(
                self.model.name, self._runner, self._record, serial=self.model.in_order
            )
        return self._runner, self._dispatcher

    def _record(self, batch: Batch, answers: Sequence[A | Failure]) -> None:
        rows = []
        for (key, _, _), answer in zip(batch, answers, strict=True):
            self._answers[key] = answer
            if isinstance(answer, Failure):
                self._failures[key] = answer
            else:
                rows.append((key, _to_json(self.model.encode(answer)).encode()))
        self._add_usage(answers)
        if rows:
            self._cache.put(rows)
        self.sent += self._count_new(item.key for item in batch)
        if self._progress:
            self._progress.advance([item.text for item in batch])

    def _add_usage(self, answers: Iterable[object]) -> None:
        for answer in answers:
            if usage := getattr(answer, "usage", None):
                self.usage += usage

    def _count_new(self, keys: Iterable[bytes]) -> int:
        before = len(self._seen)
        self._seen.update(dict.fromkeys(keys))
        return len(self._seen) - before

    def _notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
