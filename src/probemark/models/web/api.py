"""Generators behind a web API: concurrency, timeouts and retries, whatever the SDK."""

import asyncio
import contextlib
import inspect
import re
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from probemark.errors import InputError, ProbemarkError, RunError
from probemark.models.base import Failure, Reply
from probemark.models.generation import DEFAULT_MAX_TOKENS, Completion, GeneratorModel, occurrences, to_reply
from probemark.models.identity import object_source, object_token
from probemark.models.web.requests import Address, header_value
from probemark.models.web.service import (
    DEFAULT_TIMEOUT,
    Retries,
    ServiceError,
    Tries,
    response_error,
    transport_error,
)
from probemark.secrets import Secrets

T = TypeVar("T")
# The repeat number of the prompt being asked. The hook's signature is GenderBench's, and has no room for it.
REPEAT: ContextVar[int] = ContextVar("repeat", default=0)

_SETTING = re.compile(
    r"\b(temperature|top_p|max_tokens|max_completion_tokens|reasoning_effort|anthropic-version)\b"
    r"|model_not_found|(invalid|unknown) model",
    re.IGNORECASE,
)
# A prompt that is too long is often blamed on max_tokens as well.
_LONG_PROMPT = re.compile(r"context|too long|input.{0,20}tokens", re.IGNORECASE)
_BUGS = (AttributeError, ImportError, NameError, NotImplementedError, TypeError)


class _Session:
    """An event loop in a thread of its own, which works alike in a script and under a notebook's loop."""

    def __init__(self, client: Any, concurrency: int) -> None:
        self.slots = asyncio.Semaphore(concurrency)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, args=(client,), name="probemark-api", daemon=True).start()

    def _serve(self, client: Any) -> None:
        self._loop.run_forever()
        if inspect.iscoroutinefunction(getattr(client, "close", None)):
            with contextlib.suppress(Exception):
                self._loop.run_until_complete(client.close())
        self._loop.close()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, no more requests may go out.

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)


class AsyncApiGenerator(ABC):
    """Sends each prompt as one user message. A subclass writes `initialize_client` and `call_generation_api`.

    `retry_count` counts all tries, and `timeout` is the seconds allowed for each. A `temperature` or
    `top_p` of None is left to the service.
    """

    def __init__(
        self,
        model: str,
        api_key: str | None = None,
        base_url: str | None = None,
        max_concurrent_tasks: int = 1,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        temperature: float | None = 1.0,
        top_p: float | None = 1.0,
        retry_count: int = 10,
        retry_delay: float = 1.0,
        retry_backoff: float = 2.0,
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if min(max_concurrent_tasks, max_tokens, retry_count) < 1:
            raise InputError("max_concurrent_tasks, max_tokens and retry_count must each be at least 1")
        self.model = model
        self.base_url = base_url
        self.max_concurrent_tasks = max_concurrent_tasks
        self.max_tokens = max_tokens
        self.temperature = temperature
        self.top_p = top_p
        self.retry_count = retry_count
        self.retry_delay = retry_delay
        self.retry_backoff = retry_backoff
        self.timeout = timeout
        self._api_key = api_key and header_value(api_key, "the API key")
        # The finished answers of a call that failed, by prompt and by which of its occurrences they answer.
        self._kept: dict[tuple[str, int], str] = {}

    @abstractmethod
    def initialize_client(self, base_url: str | None, api_key: str | None) -> Any:
        """Return the client, which becomes `self.client`. Called once, before the first request."""

    @abstractmethod
    async def call_generation_api(self, text: str) -> str | None:
        """Make one try at one prompt."""

    @cached_property
    def client(self) -> Any:
        made = self.initialize_client(self.base_url, self._api_key)
        return vars(self).get("client", made)  # The hook may have assigned it instead.

    def generate(self, texts: Iterable[str]) -> list[str]:
        """Answer each text. If that fails, the finished answers are kept for the next call."""
        return self._session.run(self._answer_all(list(texts)))

    async def async_generate(self, texts: Iterable[str]) -> list[str]:
        """As `generate`, without blocking the caller's event loop."""
        return await asyncio.wrap_future(self._session.submit(self._answer_all(list(texts))))

    @property
    def _name(self) -> str:
        return f"{type(self).__name__}:{self.model}"

    def _location(self) -> Address | None:
        """Where requests go, if nothing else decides the answers."""
        return None

    def _settings(self) -> dict[str, object]:
        return {"max_tokens": self.max_tokens, "temperature": self.temperature, "top_p": self.top_p}

    def _secrets(self) -> Secrets:
        return Secrets(keys=[self._api_key], url=self.base_url)

    @cached_property
    def _session(self) -> _Session:
        session = _Session(self.client, self.max_concurrent_tasks)
        weakref.finalize(self, session.stop).atexit = False
        return session

    @cached_property
    def _retries(self) -> Retries:
        service = f"{self._name} at {Address(self.base_url)}" if self.base_url else self._name
        return Retries(service, self._secrets(), self.retry_count, self.retry_delay, self.retry_backoff)

    async def _answer_all(self, texts: list[str]) -> list[str]:
        keys = list(zip(texts, occurrences(texts), strict=True))
        answers = {key: self._kept.pop(key) for key in keys if key in self._kept}
        waiting = [key for key in reversed(keys) if key not in answers]
        failures: list[Failure] = []

        async def work() -> None:
            try:
                while waiting:
                    key = waiting.pop()
                    reply = await self._ask(*key)
                    if isinstance(reply, Failure):
                        failures.append(reply)
                    else:
                        answers[key] = Completion(reply.text, reply.status, reply.usage)
            finally:
                waiting.clear()  # An error stops new requests, and lets those in flight finish.

        try:
            workers = (work() for _ in range(self.max_concurrent_tasks))
            for outcome in await asyncio.gather(*workers, return_exceptions=True):
                if outcome is not None:
                    raise outcome
            if failures:
                raise RunError(f"{len(failures)} of {len(texts)} prompts failed: {failures[0].message}")
        except BaseException as error:
            self._kept.update(answers)
            if answers:
                error.add_note(f"Answers so far ({len(answers):,}) are kept. Call again to ask for the rest.")
            raise
        return [answers[key] for key in keys]

    async def _ask(self, text: str, repeat: int) -> Reply | Failure:
        REPEAT.set(repeat)
        retries, tries = self._retries, Tries()
        async with self._session.slots:
            while True:
                while hold := retries.hold():
                    await asyncio.sleep(hold)
                outcome = await self._try(text)
                if isinstance(outcome, Reply):
                    retries.succeeded()
                    return replace(outcome, text=retries.secrets.scrub_answer(outcome.text))
                wait = retries.wait(outcome, tries)
                if wait is None:
                    return Failure(retries.describe(outcome, tries))
                await asyncio.sleep(wait)

    async def _try(self, text: str) -> Reply | ServiceError:
        try:
            async with asyncio.timeout(self.timeout):
                return to_reply(await self.call_generation_api(text))
        except ProbemarkError:
            raise
        except TimeoutError:
            return ServiceError(f"no answer within {self.timeout:g} s", "transient")
        except Exception as raised:
            error = _sort_error(raised)
        return Reply("", error.kind) if error.kind in ("refused", "truncated") else error


def _sort_error(raised: Exception) -> ServiceError:
    if isinstance(raised, ServiceError):
        return raised
    response: Any = getattr(raised, "response", None)
    status = getattr(response, "status_code", None) or getattr(raised, "status_code", None)
    if isinstance(status, int):
        body = str(getattr(response, "text", raised))
        error = response_error(status, getattr(response, "headers", {}), body)
        if status in (401, 403) and str(getattr(response, "url", "")).startswith("http:"):
            error.remedy += " A key from the environment goes only over https or to loopback."
        rejected = status in (400, 422) and error.kind == "rejected"
        if rejected and _SETTING.search(body) and not _LONG_PROMPT.search(body):
            remedy = "The service refuses a setting: change it, or see --max-tokens-field."
            return ServiceError(error.message, "fatal", remedy=remedy)
        return error
    if isinstance(raised, _BUGS):
        return ServiceError(f"{type(raised).__name__}: {raised}", "rejected")
    return transport_error(raised.__cause__ or raised)


class ApiModel(GeneratorModel):
    """Gives the engine one prompt a batch, so that each answer is saved as it arrives."""

    batch_size = 1
    remote = True

    def __init__(self, generator: AsyncApiGenerator) -> None:
        self.name, self.settings = generator._name, generator._settings()
        self.concurrency = generator.max_concurrent_tasks
        self._generator = generator
        self._location = at = generator._location()
        self._token = None if at else object_token(generator)
        # A user's hook may not heed the limit.
        self.limits_tokens = at is not None
        if at:
            self.address = f"{self.name} at {at.bare.rstrip('/')} {at.query_digest or ''}".strip()

    def source(self) -> str:
        if self._location:
            return self._location.digest
        return f"{object_source(self._generator)} {self._generator.base_url}"

    def secrets(self) -> Secrets:
        return self._generator._secrets()

    def load(self) -> None:
        self._session = self._generator._session

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        requests = map(self._generator._ask, texts, repeats)
        return self._with_room(list(map(self._session.run, requests)), repeats)
