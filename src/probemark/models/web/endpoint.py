"""A model behind a plain HTTP endpoint that takes JSON."""

import json
import time
import weakref
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from probemark.errors import InputError, RunError
from probemark.models.base import A, Failure, Model
from probemark.models.fields import ReplyFields, reports_error
from probemark.models.options import ModelOptions
from probemark.models.web.address import Address, expand_headers
from probemark.models.web.requests import RequestShape
from probemark.models.web.service import (
    CONNECT_TIMEOUT,
    ErrorKind,
    Retries,
    ServiceError,
    Tries,
    response_error,
    transport_error,
)
from probemark.secrets import Secrets

_BATCH_SIZE = 32
_RETRIES = 3
_REPLY_MEGABYTES = 64


class HttpModel(Model[A]):
    """Posts the texts, with retries. A subclass reads the reply."""

    own_timeout = remote = True

    def __init__(self, url: str, options: ModelOptions, request: RequestShape, timeout: float) -> None:
        self._headers = expand_headers(options.headers)
        self._address, self._options, self._request = Address(url, self._headers), options, request
        self._fields = ReplyFields(options)
        self._secrets = Secrets(url=self._address.url, headers=self._headers, body=request.template)
        self._timeout = options.timeout or timeout
        self.name = self._secrets.conceal(str(self._address))
        self.batch_size = 1 if request.single else options.batch_size or _BATCH_SIZE
        self.concurrency = options.concurrency or 1

    @abstractmethod
    def _read(self, texts: Sequence[str], reply: Any) -> Sequence[A | Failure]:
        """Raises ValueError if the reply as a whole does not fit the request."""

    def _in_place_of(self, error: ServiceError) -> A | None:
        """The answer that an error on one text stands for, if it is one."""
        return None

    def source(self) -> str:
        return self._address.digest

    def secrets(self) -> Secrets:
        return self._secrets

    def settings(self) -> Mapping[str, object]:
        return self._fields.settings | (
            {"request": self._request.digest} if self._options.request_field else {}
        )

    def load(self) -> None:
        import httpx

        self._address.keep_out_of_logs()
        url = httpx.URL(self._address.url)
        self._url = url.copy_with(username=None, password=None)
        self._client = httpx.Client(
            headers={"content-type": "application/json", "accept": "application/json", **self._headers},
            auth=(url.username, url.password) if url.userinfo else None,
            timeout=httpx.Timeout(self._timeout, connect=min(self._timeout, CONNECT_TIMEOUT)),
            # A proxy would see the keys.
            trust_env=not self._address.plain_loopback,
        )
        weakref.finalize(self, self._client.close)
        tries = 1 + (_RETRIES if self._options.retries is None else self._options.retries)
        self._retries = Retries(self.name, self._secrets, tries)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[A | Failure]:
        tries = Tries(divisible=len(texts) > 1)
        while True:
            while hold := self._retries.hold():
                time.sleep(hold)
            try:
                return self._ask(texts)
            except ServiceError as error:
                if len(texts) == 1 and (answer := self._in_place_of(error)):
                    return [answer]
                wait = self._retries.wait(error, tries)
                message = self._retries.describe(error, tries)
            if wait is None and len(texts) == 1:
                return [Failure(message)]
            if wait is None:
                raise RunError(message)  # The engine halves the batch, to find the text that is to blame.
            time.sleep(wait)

    def _ask(self, texts: Sequence[str]) -> list[A | Failure]:
        body = self._post(texts)
        self._retries.succeeded()
        try:
            reply = self._parse(body.decode("utf-8-sig", "replace"))
            if reports_error(reply):
                raise ValueError("the reply reports an error")
            answers = self._read(texts, reply)
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            cause = error if type(error) is ValueError else "the reply cannot be read as JSON"
            raise ServiceError(f"{cause}: {body.decode(errors='replace')}", "rejected") from None
        return [Failure(self._secrets.brief(a.message)) if isinstance(a, Failure) else a for a in answers]

    def _parse(self, body: str) -> Any:
        """One answer may come as plain text. A page or a stream is not one, nor is broken JSON."""
        try:
            reply = json.loads(body)
        except ValueError:
            page = (
                body.lstrip().lower().startswith(("{", '["', "[{", "<!doctype", "<html", "data:", "event:"))
            )
            if page or not body.strip() or "answer" in self._fields or not self._request.single:
                raise
            return body
        return reply if isinstance(reply, str | list | dict | None) else body

    def _post(self, texts: Sequence[str]) -> bytes:
        import httpx

        # A crash or a hang is often one text's doing, and halving the batch finds it sooner than retrying.
        crash: ErrorKind = "rejected" if len(texts) > 1 else "transient"
        too_slow = ServiceError(f"no answer within {self._timeout:g} s", crash)
        deadline, body = time.monotonic() + self._timeout, bytearray()
        try:
            with self._client.stream("POST", self._url, content=self._request.body(texts)) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _REPLY_MEGABYTES << 20:
                        raise ServiceError(f"the reply is larger than {_REPLY_MEGABYTES} MB", "rejected")
                    if time.monotonic() > deadline:
                        raise too_slow
        except httpx.ReadTimeout:
            raise too_slow from None
        except httpx.HTTPError as error:
            raise transport_error(error) from None
        if response.is_success:
            return bytes(body)
        # Redirects are not followed, because the headers and their keys would go along.
        detail = response.headers.get("location") or body.decode(errors="replace")
        failure = response_error(response.status_code, response.headers, detail)
        if response.status_code in (400, 415, 422):
            failure.message = f"sent {self._request.outline} (see --request-field), got {failure.message}"
        if response.status_code == 500 and failure.kind == "transient" and failure.retry_after is None:
            failure.kind = crash
        raise failure
