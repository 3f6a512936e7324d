"""An NER model behind an HTTP endpoint that takes and returns JSON."""

import json
from collections.abc import Mapping, Sequence

from probemark.models.base import Entities, Failure, NerModel
from probemark.models.options import ModelOptions
from probemark.models.web.endpoint import HttpModel
from probemark.models.web.offsets import OffsetReader
from probemark.models.web.requests import RequestShape
from probemark.models.web.shapes import ReplyShape

_TIMEOUT = 120.0


class HttpNer(HttpModel[Entities], NerModel):
    def __init__(self, url: str, options: ModelOptions) -> None:
        super().__init__(url, options, RequestShape(options.request_field, "text"), _TIMEOUT)
        self._reply = ReplyShape(options.reply_field, options.entity_fields or {})
        self._offsets = OffsetReader(options.reply_offsets)

    def settings(self) -> Mapping[str, object]:
        given = {
            "entity_fields": dict(self._options.entity_fields or {}),
            "offsets": self._options.reply_offsets,
        }
        return {**super().settings(), **{name: value for name, value in given.items() if value}}

    def _read(self, texts: Sequence[str], body: bytes) -> list[Entities | Failure]:
        return self._offsets.place(texts, self._reply.read(json.loads(body), texts, self._request.single))
