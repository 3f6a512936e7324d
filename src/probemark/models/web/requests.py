"""The JSON that a plain HTTP service takes."""

import hashlib
import json
import re
from collections.abc import Sequence

from probemark.errors import InputError

_SLOT = re.compile(r'"\$(texts?|system_prompt)"')


class RequestShape:
    """`field` is a dotted path for the texts, or a whole JSON body that holds "$texts" or "$text".

    A path holds one text, not a list, if its last name fits the pattern `singular`.
    """

    def __init__(self, field: str | None, singular: str, system_prompt: str | None = None) -> None:
        field = field or "texts"
        if field.lstrip().startswith(("{", "[", '"')):
            try:
                self.template = json.loads(field)
            except (ValueError, RecursionError) as error:
                raise InputError(f"request_field is not valid JSON: {error}") from None
            # The rest of a user's body may hold a key.
            self.outline = "the body that was given"
        else:
            names = field.split(".")
            self.template = "$text" if re.fullmatch(singular, names[-1]) else "$texts"
            for name in reversed(names):
                self.template = {name: self.template}
            self.outline = json.dumps(self.template).replace('"$texts"', '["..."]').replace("$text", "...")
        self._json, self._system_prompt = json.dumps(self.template), system_prompt
        slots = set(_SLOT.findall(self._json))
        self.single = "text" in slots
        if self.single == ("texts" in slots):
            raise InputError('request_field must hold either "$texts", for a list, or "$text", for one text')
        if bool(system_prompt) != ("system_prompt" in slots):
            raise InputError(
                "An HTTP chatbot takes --system-prompt together with a place for it in the request, as in "
                """--request-field '{"system": "$system_prompt", "message": "$text"}'"""
            )
        self.digest = hashlib.sha256(self._json.encode()).hexdigest()[:8]

    def body(self, texts: Sequence[str]) -> str:
        values = {"text": texts[0], "texts": list(texts), "system_prompt": self._system_prompt}
        return _SLOT.sub(lambda slot: json.dumps(values[slot[1]]), self._json)
