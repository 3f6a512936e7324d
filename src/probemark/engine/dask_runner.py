"""Runs batches on Dask workers. The cache and all counting stay in this process."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from probemark.engine import calls
from probemark.engine.calls import Fault, Runner
from probemark.errors import InputError, ProbemarkError, require
from probemark.models.base import A, Failure, FatalModelError, Model

distributed = require("distributed", "dask")

_LOGGERS = ("distributed", "distributed.client", "tornado.application")
_CONNECT_SECONDS = 10
_POLL_SECONDS = 2
_NO_WORKER_SECONDS = 60


class _Host(distributed.WorkerPlugin):  # type: ignore[name-defined,misc]
    """Holds the model on a worker. The scheduler also gives it to workers that join later."""

    def __init__(self, model: Model[Any], identity: str | None, timeout: float | None) -> None:
        self.model, self._timeout = model, timeout
        self._seen = identity or model.fingerprint()
        self._loaded = False

    def setup(self, worker: Any) -> None:
        self._loading = threading.Lock()
        self._turns = threading.Semaphore(self.model.concurrency)

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Any] | Fault:
        with self._loading:
            if not self._loaded:
                if (self.model.identity() or self.model.fingerprint()) != self._seen:
                    raise FatalModelError(
                        f"A Dask worker's copy of {self.model.name} differs from this machine's. "
                        "Workers need the same model files and library versions."
                    )
                calls.load(self.model)
                self._loaded = True
        with self._turns:
            return calls.attempt(self.model, texts, repeats, self._timeout)


def _on_worker(host: str, texts: Sequence[str], repeats: Sequence[int]) -> list[Any] | Fault | BaseException:
    try:
        outcome: list[Any] | Fault = distributed.get_worker().plugins[host].call(texts, repeats)
    except ProbemarkError as error:
        # Returned, since a worker logs the inputs of a task that raises.
        return calls.portable(error)
    return outcome


class DaskRunner(Runner[A]):
    def __init__(self, model: Model[A], identity: str | None, timeout: float | None, scheduler: str) -> None:
        self.model = model
        self._host = f"probemark-{uuid.uuid4().hex}"
        with ExitStack() as cleanup:
            # Dask logs, with tracebacks, the faults that are reported here in a line.
            for logger in map(logging.getLogger, _LOGGERS):
                cleanup.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL + 1)
            self._client = cleanup.enter_context(_connect(scheduler))
            cleanup.callback(self._unload)
            try:
                self._client.register_plugin(_Host(model, identity, timeout), name=self._host)
            except Exception as error:
                raise InputError(
                    f"{model.name} cannot be sent to Dask workers: {calls.describe(error)}"
                ) from error
            self._count_workers()
            self._cleanup = cleanup.pop_all()

    def call(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure] | Fault:
        try:
            # Bound to the function, so that Dask does not search the texts for names of tasks.
            task = self._client.submit(partial(_on_worker, self._host, texts, repeats), pure=False)
            outcome: list[A | Failure] | Fault | BaseException = self._wait(task)
        except distributed.KilledWorker:
            return Fault("crash", "the Dask workers that ran it died")
        except FatalModelError:
            raise
        except (Exception, CancelledError) as error:
            raise FatalModelError(f"The Dask cluster failed: {calls.describe(error)}") from error
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def close(self) -> None:
        self._cleanup.close()

    def _wait(self, task: Any) -> Any:
        """Dask itself moves a lost worker's batch to another, but would wait for ever if none is left."""
        manned = time.monotonic()
        while True:
            with suppress(TimeoutError):
                return task.result(timeout=_POLL_SECONDS)
            if self._count_workers():
                manned = time.monotonic()
            elif time.monotonic() - manned > _NO_WORKER_SECONDS:
                raise FatalModelError(f"The Dask scheduler has had no worker for {_NO_WORKER_SECONDS} s.")

    def _count_workers(self) -> int:
        workers = len(self._client.nthreads())
        # One batch more than a worker can run, so that it never waits for the next.
        self.slots = max(1, workers) * (self.model.concurrency + 1)
        return workers

    def _unload(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._host)


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({calls.describe(error)})") from error
