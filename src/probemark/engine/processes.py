"""Runs batches in worker processes on this machine.

They are fresh interpreters that never import the user's script, so it needs no `__main__` guard. Each has
its own pipe, so an input that kills one costs no other batch, where it would break a whole executor.
"""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import TIMEOUT_MAX, Lock, Timer
from typing import Any, BinaryIO

from probemark.engine import calls
from probemark.engine.calls import Fault, Runner
from probemark.errors import InputError, ProbemarkError
from probemark.models.base import A, Failure, FatalModelError, Model

# About twice the work that a small spaCy pipeline does in the time that it takes to start.
_CHARACTERS_A_WORKER = 150_000
_EXIT_SECONDS = 2
# A worker that is stuck in native code cannot notice that the run was killed, so a small process does.
_GUARD = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


class _Worker:
    def __init__(self, threads: int) -> None:
        shares = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | shares | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            # Ctrl-C is for the run, which keeps the answers in flight.
            start_new_session=True,
        )
        guard = [sys.executable, "-I", "-S", "-c", _GUARD, str(self._process.pid)]
        self._guard = subprocess.Popen(guard, stdin=subprocess.PIPE, start_new_session=True)

    def ask(self, *request: object, timeout: float | None = None) -> Any:
        """The worker is killed after `timeout`, which stops any code, a regular expression too."""
        process = self._process
        assert process.stdin and process.stdout
        started = time.monotonic()
        if timer := timeout and Timer(min(timeout, TIMEOUT_MAX), process.kill):
            timer.daemon = True
            timer.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            late = timeout and time.monotonic() - started >= timeout
            status = self.close(_EXIT_SECONDS)
            if timeout and late:
                return calls.timed_out(timeout)
            ending = f"signal {-status}" if status < 0 else f"exit status {status}"
            return Fault("crash", f"the worker process died ({ending})")
        finally:
            if timer:
                timer.cancel()

    def close(self, wait: float) -> int:
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, subprocess.TimeoutExpired):
            if wait:
                process.stdin.close()
                process.wait(wait)
        process.kill()
        self._guard.kill()
        for pipe in filter(None, (process.stdin, process.stdout, self._guard.stdin)):
            with suppress(OSError):
                pipe.close()
        self._guard.wait()
        return process.wait()


class ProcessRunner(Runner[A]):
    """Without `workers`, it starts as many as the work repays, up to one for each core."""

    def __init__(self, model: Model[A], timeout: float | None, workers: int | None) -> None:
        import cloudpickle

        try:
            self._packed = cloudpickle.dumps(model)
        except Exception as error:
            raise InputError(f"{model.name} cannot be sent to workers: {calls.describe(error)}") from error
        self.model, self._fixed, self._timeout = model, workers, None if model.remote else timeout
        self._threads = 1 if model.one_core else max(1, _cores() // (workers or 1))
        self._workers: list[_Worker] = []
        # A worker that could not load leaves its error here in its place.
        self._idle: SimpleQueue[_Worker | BaseException] = SimpleQueue()
        self._size = self._characters = 0
        self._lock, self._closed = Lock(), False
        self._grow(workers or 1)

    def prepare(self, characters: int, expected: int) -> None:
        self._characters += characters
        wanted = 1 + (self._characters + expected) // _CHARACTERS_A_WORKER
        if not self._fixed and wanted > self._size:
            self._grow(min(wanted, _cores()))
        self._idle.put(self._take())

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault:
        outcome = self._call(texts, repeats)
        # A worker can die through no fault of its input, as when the machine runs out of memory.
        blameless = isinstance(outcome, Fault) and outcome.kind == "crash" and len(texts) == 1
        return self._call(texts, repeats) if blameless else outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._idle.put(FatalModelError("The run has ended."))
        for worker in list(self._workers):
            # The user's own code may have files to flush.
            worker.close(0 if self.model.self_contained else _EXIT_SECONDS)

    def _call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault:
        worker = self._take()
        outcome: list[A | Failure] | Fault | BaseException = worker.ask(texts, repeats, timeout=self._timeout)
        if isinstance(outcome, BaseException):
            self._idle.put(outcome)
            raise outcome
        if isinstance(outcome, Fault) and outcome.kind in ("crash", "timeout"):
            self._start()
        else:
            self._idle.put(worker)
        return outcome

    def _take(self) -> _Worker:
        worker = self._idle.get()
        if isinstance(worker, BaseException):
            self._idle.put(worker)
            raise worker
        return worker

    def _grow(self, size: int) -> None:
        while self._size < size:
            self._size += 1
            self._start()
        # The next batch is waiting when a worker finishes one.
        self.slots = 2 * self._size

    def _start(self) -> None:
        calls.in_thread(self._load_worker, self._idle.put)

    def _load_worker(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise FatalModelError("The run has ended.")
            try:
                self._workers.append(worker := _Worker(self._threads))
            except OSError as error:
                raise FatalModelError(f"No worker process starts: {calls.describe(error)}") from error
        if isinstance(outcome := worker.ask(self._packed), Fault):
            advice = ". If memory is short, give fewer --workers" if self._size > 1 else ""
            raise FatalModelError(f"{self.model.name} did not load: {outcome.message}{advice}")
        if outcome:
            raise outcome
        return worker


def serve() -> None:
    """A worker's whole life: it holds a model and answers batches, until its standard input closes."""
    # Loading makes many objects and next to no garbage.
    gc.set_threshold(100_000, 20, 100)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the model reads or prints must not touch the pipes, and a child of its own must not hold them open.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, replies.fileno()))
    with suppress(EOFError, BrokenPipeError), replies:
        for outcome in _outcomes(requests):
            pickle.dump(outcome, replies)
            replies.flush()


def _outcomes(requests: BinaryIO) -> Iterator[object]:
    """None once the model has loaded, and then what became of each batch."""
    (packed,) = pickle.load(requests)
    try:
        model = pickle.loads(packed)
    except Exception as error:
        yield InputError(f"The model cannot be sent to a worker: {calls.describe(error)}")
        return
    try:
        calls.load(model, alone=True)
        gc.freeze()
        yield None
        while True:
            texts, repeats = pickle.load(requests)
            yield calls.attempt(model, texts, repeats, None)
    except ProbemarkError as error:
        yield calls.portable(error)


def _cores() -> int:
    """Unlike `os.cpu_count`, this heeds CPU affinity and a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, -(-quota // period))
    return cores
