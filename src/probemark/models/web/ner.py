"""An NER model behind an HTTP endpoint that takes and returns JSON."""

import json
import os
import re
import time
import weakref
from collections.abc import Mapping, Sequence

from probemark.errors import InputError, RunError
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.options import ModelOptions
from probemark.models.web.offsets import OffsetReader
from probemark.models.web.service import (
    CONNECT_TIMEOUT,
    Address,
    ErrorKind,
    Retries,
    ServiceError,
    header_value,
    response_error,
    transport_error,
)
from probemark.models.web.shapes import ReplyShape, RequestShape
from probemark.secrets import Secrets

_BATCH_SIZE = 32
_RETRIES = 3
_TIMEOUT = 120.0
_REPLY_MEGABYTES = 64
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class HttpNer(NerModel):
    own_timeout = True

    def __init__(self, url: str, options: ModelOptions) -> None:
        self._address = Address(url)
        self._options = options
        self._request = RequestShape(options.request_field or "texts")
        self._reply = ReplyShape(options.reply_field, options.entity_fields or {})
        self._offsets = OffsetReader(options.offsets)
        self._timeout = options.timeout or _TIMEOUT
        self.name = str(self._address)
        self.batch_size = 1 if self._request.single else options.batch_size or _BATCH_SIZE
        self.concurrency = options.concurrency or 1
        _expand(options.headers or {})

    def fingerprint(self) -> str:
        return f"{self._address} {self._address.query_digest}"

    def settings(self) -> Mapping[str, object]:
        options = self._options
        settings = {
            "request": options.request_field and self._request.digest,
            "reply_field": options.reply_field,
            "entity_fields": dict(options.entity_fields or {}),
            "offsets": options.offsets,
        }
        return {name: value for name, value in settings.items() if value}

    def load(self) -> None:
        import httpx

        headers = _expand(self._options.headers or {})
        url = httpx.URL(self._address.url)
        self._url = url.copy_with(username=None, password=None)
        self._client = httpx.Client(
            headers={"content-type": "application/json", "accept": "application/json", **headers},
            auth=(url.username, url.password) if url.userinfo else None,
            timeout=httpx.Timeout(self._timeout, connect=min(self._timeout, CONNECT_TIMEOUT)),
        )
        weakref.finalize(self, self._client.close)
        tries = 1 + (_RETRIES if self._options.retries is None else self._options.retries)
        self._retries = Retries(self.name, Secrets(url=self._address.url, headers=headers), tries)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[Entities | Failure]:
        tried = 0
        while True:
            while hold := self._retries.hold():
                time.sleep(hold)
            tried += 1
            try:
                return self._ask(texts)
            except ServiceError as error:
                wait = self._retries.wait(error, tried)
                message = self._retries.describe(error, tried)
            if wait is None and len(texts) == 1:
                return [Failure(message)]
            if wait is None:
                raise RunError(message)  # The engine halves the batch, to find the text that is to blame.
            time.sleep(wait)

    def _ask(self, texts: Sequence[str]) -> list[Entities | Failure]:
        body = self._post(texts)
        try:
            found = self._reply.read(json.loads(body), texts, self._request.single)
        except (ValueError, RecursionError) as error:
            cause = error if type(error) is ValueError else "the reply is not JSON"
            raise ServiceError(f"{cause}: {body.decode(errors='replace')}", "rejected") from None
        return [
            Failure(self._retries.secrets.brief(answer.message)) if isinstance(answer, Failure) else answer
            for answer in self._offsets.place(texts, found)
        ]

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


def _expand(headers: Mapping[str, str]) -> dict[str, str]:
    """Fill in each ${VARIABLE}, so that a key need not stand in a config or a shell's history."""
    expanded = {}
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InputError("A header's name is not valid. Write each header as 'Name: value'")
        for variable in _VARIABLE.findall(str(value)):
            if not os.environ.get(variable):
                raise InputError(
                    f"The header {name} needs the environment variable {variable}, which is not set"
                )
        filled = _VARIABLE.sub(lambda match: os.environ[match[1]].strip(), str(value))
        expanded[name.lower()] = header_value(filled, f"The header {name}")
    return expanded
