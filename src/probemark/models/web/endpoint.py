"""An NER model, a redactor, a classifier or a chatbot behind a plain HTTP endpoint that takes JSON."""

import json
import re
import time
import weakref
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from probemark.errors import InputError, RunError
from probemark.models.base import NO_USAGE, A, Entities, Failure, Model, NerModel, Reply, given
from probemark.models.entities import REDACTED, EntityReader, redacted_text
from probemark.models.fields import ReplyFields, first, getter, reports_error, unwrap
from probemark.models.generation import GeneratorModel, to_reply
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.options import ModelOptions
from probemark.models.web.requests import Address, RequestShape, expand_headers
from probemark.models.web.service import (
    CONNECT_TIMEOUT,
    DEFAULT_TIMEOUT,
    ErrorKind,
    Retries,
    ServiceError,
    Tries,
    read_ending,
    read_usage,
    response_error,
    transport_error,
)
from probemark.secrets import Secrets

_RETRIES = 3
_REPLY_MEGABYTES = 64
# Each may also be plural.
_NAMES = (
    *("answer", "reply", "replie", "response", "completion", "generatedtext", "generation", "output"),
    *("text", "content", "message", "choice", "candidate", "part", "prediction", "result", "data"),
)
_ENDING_FIELDS = ("finish_reason", "stop_reason", "done_reason")
_NO_PLAIN_TEXT = ("{", '["', "[{", "<!doctype", "<html", "data:", "event:")
_THINKING = re.compile("reasoning|thinking|thought|analysis")


class HttpModel(Model[A]):
    """Posts the texts, with retries. A subclass reads the reply."""

    remote = True
    batch_size = 32
    _timeout = 120.0

    def __init__(self, url: str, options: ModelOptions, request: RequestShape | None = None) -> None:
        self.request = request = request or RequestShape(options.request_field, "text")
        self._headers = expand_headers(options.headers)
        self._address, self._fields = Address(url, self._headers), ReplyFields(options)
        self._secrets = Secrets(url=self._address.url, headers=self._headers, body=request.template)
        super().__init__(self._secrets.conceal(str(self._address)), options)
        self._timeout = options.timeout or self._timeout
        self.batch_size = 1 if request.single else self.batch_size
        self.concurrency = options.concurrency or 1
        self.settings = self._fields.settings | given(request=options.request_field and request.digest)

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
            page = body.lstrip().lower().startswith(_NO_PLAIN_TEXT)
            if page or not body.strip() or "answer" in self._fields.paths or not self.request.single:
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
            with self._client.stream("POST", self._url, content=self.request.body(texts)) as response:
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
            failure.message = f"sent {self.request.outline} (see --request-field), got {failure.message}"
        if response.status_code == 500 and failure.kind == "transient" and failure.retry_after is None:
            failure.kind = crash
        raise failure


class HttpNer(HttpModel[Entities], NerModel):
    _found_any = False

    def __init__(self, url: str, options: ModelOptions) -> None:
        request = RequestShape(options.request_field, "text|prompt|message" if options.redacts else "text")
        super().__init__(url, options, request)
        self._reader = EntityReader(self.name, options, any_unit=True)
        self.settings |= self._reader.settings

    def decode(self, stored: object) -> Entities:
        answer = super().decode(stored)
        self._found_any |= bool(answer.spans)
        return answer

    def worth_keeping(self, answers: Sequence[Entities]) -> list[bool]:
        """An empty list is often right, but not from a service that has yet to find anything."""
        self._found_any |= any(answer.spans for answer in answers)
        return [self._found_any and answer.redacted != "" for answer in answers]

    def _read(self, texts: Sequence[str], reply: Any) -> list[Entities | Failure]:
        found, single = self._fields.answer(reply), self.request.single
        # JSON made from protocol buffers leaves out an empty list, which gives {"result": {}}.
        if single and found is None and reply and unwrap(reply) == {}:
            found = []
        items = unwrap(found)
        if self._options.masked and isinstance(items, dict) and not single:
            items = first(getter(items), [*REDACTED, *(f"{name}s" for name in REDACTED)], list) or items
        if single and self._options.redacts and redacted_text(found) is not None:
            items = [found]
        elif len(texts) == 1 and not isinstance(items, list):
            items = [found if redacted_text(items) is None else items]
        # An empty list in reply to a list is no answer: the service may have looked for another field.
        elif len(texts) == 1 and (self._reader.is_entity(items[0]) if items else single):
            items = [items]
        if not isinstance(items, list) or len(items) != len(texts) or any(map(self._reader.is_entity, items)):
            raise ValueError(f"the reply has no answer for each of {len(texts)} texts (see --reply-field)")
        for item, text in zip(items, texts, strict=True):
            if isinstance(item, dict) and item.get("text") != text and item.get("text") in texts:
                raise ValueError("the reply is not in the order of the request")
        return self._reader.read(texts, items)


class HttpClassifier(HttpModel[Prediction], Classifier):
    def _read(self, texts: Sequence[str], reply: Any) -> list[Prediction | Failure]:
        found = self._fields.answer(reply)
        items = [found] if self.request.single else first(getter(found), ["labels"], list) or unwrap(found)
        if not isinstance(items, list) or len(items) != len(texts):
            raise ValueError(f"the reply has no label for each of {len(texts)} texts (see --reply-field)")
        return [read_prediction(item, self._fields) for item in items]


class HttpGenerator(HttpModel[Reply], GeneratorModel):
    _timeout = DEFAULT_TIMEOUT

    def __init__(self, url: str, options: ModelOptions) -> None:
        super().__init__(url, options, RequestShape(options.request_field, ".*[^s]", options.system_prompt))
        self.settings |= given(system_prompt=options.system_prompt)

    def _in_place_of(self, error: ServiceError) -> Reply | None:
        return Reply("", error.kind) if error.kind in ("refused", "truncated") else None

    def _read(self, texts: Sequence[str], reply: Any) -> list[Reply | Failure]:
        spoken = _without_thinking(reply)
        found = self._fields.answer(spoken)
        items = [found] if self.request.single else _one_for_each(found, len(texts))
        usage = read_usage(reply) if isinstance(reply, dict) else NO_USAGE
        replies: list[Reply | Failure] = []
        for text, item in zip(texts, items, strict=True):
            whole = reply if self.request.single else item
            only_thought = self.request.single and spoken != reply and not any(_strings(item))
            status = read_ending(_ending(whole), only_thought=only_thought)
            # A reply may repeat the prompt beside the answer, or before it.
            answers = {answer.removeprefix(text) for answer in _strings(item)}
            answers = answers - {""} or answers
            if len(answers) > 1 or (not answers and status == "complete"):
                amount = "more than one text" if answers else "no answer"
                raise ValueError(f"the reply holds {amount} (see --reply-field)")
            answer = self._secrets.scrub_answer("".join(answers))
            replies.append(to_reply(answer, status, NO_USAGE if replies else usage))
        return replies


def _without_thinking(value: Any) -> Any:
    """Gemini marks a part as `thought`, and other services give it a type or a channel of its own."""
    if isinstance(value, list):
        return [_without_thinking(each) for each in value if not _is_thinking(each)]
    if isinstance(value, dict):
        return {} if _is_thinking(value) else {name: _without_thinking(each) for name, each in value.items()}
    return value


def _is_thinking(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("thought") is True
        or any(_THINKING.search(str(part.get(key))) for key in ("type", "channel"))
    )


def _known(reply: Any) -> list[Any]:
    fields = reply.items() if isinstance(reply, dict) else ()
    return [value for name, value in fields if name.lower().replace("_", "").removesuffix("s") in _NAMES]


def _one_for_each(value: Any, count: int) -> list[Any]:
    while len(inner := [each for each in _known(value) if isinstance(each, list | dict)]) == 1:
        value = inner[0]
    if isinstance(value, list) and len(value) == count:
        return value
    if count == 1:
        return [value]
    raise ValueError(f"the reply does not hold one answer for each of {count} prompts (see --request-field)")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for inner in value if isinstance(value, list) else _known(value):
        yield from _strings(inner)


def _ending(value: Any) -> object:
    if isinstance(value, dict):
        get = getter(value)
        if getter(get("prompt_feedback"))("block_reason"):
            return "refusal"
        cut = get("status") == "incomplete" and (getter(get("incomplete_details"))("reason") or "length")
        if reason := cut or first(get, _ENDING_FIELDS, str):
            return reason
    inner = value if isinstance(value, list) else _known(value)
    return next(filter(None, map(_ending, inner)), None)


ADAPTERS = {"ner": HttpNer, "classifier": HttpClassifier, "generator": HttpGenerator}
