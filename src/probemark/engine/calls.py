"""One call to a model: where it runs, and what became of it."""

import contextlib
import os
import re
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic, Literal, TypeVar

from probemark.errors import InputError, ProbemarkError
from probemark.models.base import A, Failure, FatalModelError, Model, UnreachableError, longest_first
from probemark.secrets import scrub

T = TypeVar("T")
_OUT_OF_MEMORY = re.compile(r"out ?of ?memory|(can't|cannot|failed to) allocate|ResourceExhausted", re.I)
_MESSAGE_LENGTH = 300
_SMALLEST_SHARE = 16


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
    # Reuse what was saved under the model's name and address. Here too the caller vouches for it.
    reuse: bool = False
    # Whether messages may quote what the model said, and so perhaps its input.
    show_text: bool = True

    def __post_init__(self) -> None:
        if self.scheduler and self.workers is not None:
            raise InputError(
                "Give --scheduler for a cluster that is running or --workers for processes here, not both"
            )
        for name, value in (("workers", self.workers), ("timeout", self.timeout)):
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}")


@dataclass(frozen=True, slots=True)
class Fault:
    """A call that gave no answer for any of its inputs."""

    kind: Literal["error", "memory", "timeout", "crash"]
    message: str


class Runner(ABC, Generic[A]):
    """Where a model's batches run."""

    model: Model[A]
    # How many calls to keep in flight.
    slots: int

    def prepare(self, characters: int, expected: int) -> None:
        """Wait until the model can answer. This much text comes now, and about `expected` more later."""

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        """Small enough that all workers finish at about the same time."""
        share = max(_SMALLEST_SHARE, len(texts) // (8 * self.slots))
        return longest_first(texts, min(self.model.batch_size, share))

    @abstractmethod
    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault: ...

    @abstractmethod
    def close(self) -> None: ...


class LocalRunner(Runner[A]):
    """In this process. With `background`, the model loads in a thread until `prepare`."""

    def __init__(self, model: Model[A], timeout: float | None, *, background: bool = False) -> None:
        self.model, self._timeout = model, timeout
        self.slots = 1 if model.in_order else model.concurrency
        self._errors: SimpleQueue[BaseException | None] = SimpleQueue()
        self._loading = in_thread(partial(load, model), self._errors.put) if background else None
        if not background:
            load(model)

    def prepare(self, characters: int, expected: int) -> None:
        if self._loading:
            self._loading = None
            if error := self._errors.get():
                raise error

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        size = self.model.batch_size
        if self.model.in_order:
            return [range(len(texts))[start : start + size] for start in range(0, len(texts), size)]
        try:
            return list(self.model.batches(texts))
        except Exception:
            # A text that the tokenizer refuses will fail again in its batch, and be isolated there.
            return longest_first(texts, size)

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault:
        return attempt(self.model, texts, repeats, self._timeout)

    def close(self) -> None:
        # A thread that is inside torch when Python exits can abort the process.
        if self._loading:
            self._loading.join()


def timed_out(seconds: float) -> Fault:
    return Fault("timeout", f"no answer within the timeout of {seconds:g} s")


def load(model: Model[Any], *, alone: bool = False) -> None:
    """`alone` is for a process that serves nothing else."""
    try:
        with _no_clones():
            if alone and model.one_core:
                model.take_process()
            model.load()
    except ProbemarkError:
        raise
    except (Exception, SystemExit) as error:
        raise FatalModelError(f"{model.name} did not load: {describe(error)}") from error


def portable(error: ProbemarkError) -> ProbemarkError:
    """The error as one that can be pickled, whatever its class's arguments and its causes."""
    kinds = (kind for kind in (InputError, UnreachableError) if isinstance(error, kind))
    return next(kinds, FatalModelError)(str(error))


def attempt(
    model: Model[T], texts: Sequence[str], repeats: Sequence[int], timeout: float | None
) -> list[T | Failure] | Fault:
    """Raises only what should stop the whole run."""
    if timeout is None or model.remote:
        return _predict(model, texts, repeats)
    done: SimpleQueue[list[T | Failure] | Fault | BaseException] = SimpleQueue()
    thread = in_thread(lambda: _predict(model, texts, repeats), done.put)
    try:
        outcome = done.get(timeout=min(timeout, threading.TIMEOUT_MAX))
    except Empty:
        if thread.is_alive():
            _abandon(thread)
        return timed_out(timeout)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def in_thread(work: Callable[[], T], deliver: Callable[[T | BaseException], None]) -> threading.Thread:
    """A daemon thread, since the process waits at exit for those of a pool, hung or not."""

    def run() -> None:
        try:
            deliver(work())
        except BaseException as error:
            deliver(error)

    thread = threading.Thread(target=run, daemon=True, name="probemark-model")
    thread.start()
    return thread


def describe(error: BaseException) -> str:
    if isinstance(error, SystemExit) and isinstance(error.code, int | None):
        return f"the model called sys.exit({error.code})"
    text = " ".join(scrub(str(error)).split())[:_MESSAGE_LENGTH]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def cause_of(message: str) -> str:
    """A failure's message without what it quotes."""
    cause, *quoted = re.split(r'(?<!"): ', message.removeprefix("RunError: "), maxsplit=1)
    return f"{cause} (--show-text prints the rest)" if quoted else cause


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Standard output is for results, so what a model prints, from C too, goes with the progress."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(OSError, ValueError, AttributeError):
            sys.stdout.flush()
            saved = os.dup(1)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 1)
            os.dup2(2, 1)
            undo.callback(sys.stdout.flush)
        undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield


def _predict(model: Model[T], texts: Sequence[str], repeats: Sequence[int]) -> list[T | Failure] | Fault:
    try:
        with _no_clones():
            answers = list(model.predict(texts, repeats))
    except (FatalModelError, InputError, KeyboardInterrupt):
        raise
    except BaseException as error:
        message = describe(error)
        memory = isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(message)
        return Fault("memory" if memory else "error", message)
    if len(answers) != len(texts):
        return Fault("error", f"returned {len(answers)} answers for {len(texts)} texts")
    return answers


@contextlib.contextmanager
def _no_clones() -> Iterator[None]:
    """A child that the model forked ends when it leaves the model's code, or it would go on with the run."""
    parent, ending = os.getpid(), None
    try:
        yield
    except BaseException as error:
        ending = error.code if isinstance(error, SystemExit) else error
        raise
    finally:
        if os.getpid() != parent:
            os._exit(ending or 0 if isinstance(ending, int | None) else 1)


def _abandon(thread: threading.Thread) -> None:
    """End the thread when it next runs Python code, so that an endless loop stops taking the CPU."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )
