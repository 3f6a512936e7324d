"""An NER model or a redactor behind an HTTP endpoint that takes and returns JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from probemark.models.base import Entities, Failure, NerModel
from probemark.models.entities import REDACTED, EntityReader, redacted_text
from probemark.models.fields import first, getter, unwrap
from probemark.models.options import ModelOptions
from probemark.models.web.endpoint import HttpModel
from probemark.models.web.requests import RequestShape

_TIMEOUT = 120.0


class HttpNer(HttpModel[Entities], NerModel):
    cache_name = "HttpNer"
    _found_any = False

    def __init__(self, url: str, options: ModelOptions) -> None:
        request = RequestShape(options.request_field, "text|prompt|message" if options.redacts else "text")
        super().__init__(url, options, request, _TIMEOUT)
        self._reader = EntityReader(self.name, options, any_unit=True)

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), **self._reader.settings}

    def decode(self, stored: object) -> Entities:
        answer = super().decode(stored)
        self._found_any |= bool(answer.spans)
        return answer

    def worth_keeping(self, answers: Sequence[Entities]) -> list[bool]:
        """An empty list is often right, but not from a service that has yet to find anything."""
        self._found_any |= any(answer.spans for answer in answers)
        return [self._found_any and answer.redacted != "" for answer in answers]

    def _read(self, texts: Sequence[str], reply: Any) -> list[Entities | Failure]:
        found, single = self._fields.answer(reply), self._request.single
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
        elif len(texts) == 1 and (not self._is_answer(items[0]) if items else single):
            items = [items]
        if not isinstance(items, list) or len(items) != len(texts) or not all(map(self._is_answer, items)):
            raise ValueError(f"the reply has no answer for each of {len(texts)} texts (see --reply-field)")
        for item, text in zip(items, texts, strict=True):
            if isinstance(item, dict) and item.get("text") != text and item.get("text") in texts:
                raise ValueError("the reply is not in the order of the request")
        return self._reader.read(texts, items)

    def _is_answer(self, item: Any) -> bool:
        """Whether this is all that was said of one text, and not one entity."""
        return not self._reader.is_entity(item)
