"""What a service is sent: the address, the headers and the JSON body. Each may hold a key."""

import hashlib
import ipaddress
import json
import logging
import os
import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from probemark.errors import InputError
from probemark.secrets import Secrets, safe_address

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# A new key is no new model, and a run whose quota is spent must go on with another.
_CREDENTIALS = re.compile(r"authorization|(api|subscription|access)[-_]?key|token$|secret", re.IGNORECASE)
# These log each request's whole address, if a program has turned logging on.
_LOGGERS = ("httpx", "httpx2")
_SLOT = re.compile(r'"\$(texts?|system_prompt)"')


class Address:
    """A URL that prints without its user, password and query, and without a key in its path."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None, key: str | None = None) -> None:
        self.url = url.strip()
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not self.url.isprintable():
            raise InputError(
                "the address must look like http://127.0.0.1:8000/path, with any password percent-encoded"
            )
        self.bare = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._shown = Secrets(keys=[key], url=self.url, headers=headers).conceal(self.bare)
        self.plain_loopback = parts.scheme == "http" and _is_loopback(parts.hostname or "")
        # Whether no one on the way can read what is sent.
        self.private = parts.scheme == "https" or self.plain_loopback
        routing = sorted(pair for pair in (headers or {}).items() if not _CREDENTIALS.search(pair[0]))
        # All in a request that can choose the model. A user's name may be a tenant's.
        self.digest = hashlib.sha256(
            repr((self.bare, parts.query, parts.username, routing)).encode()
        ).hexdigest()
        # A query can choose the model, so it must tell addresses apart without being readable.
        self.query_digest = hashlib.sha256(parts.query.encode()).hexdigest()[:8] if parts.query else None

    def __str__(self) -> str:
        return self._shown

    def keep_out_of_logs(self) -> None:
        for name in _LOGGERS if self.url != self._shown else ():
            logging.getLogger(name).addFilter(self._scrub_record)

    def _scrub_record(self, record: logging.LogRecord) -> bool:
        record.args = tuple(
            safe_address(str(arg).replace(self.bare, self._shown)) if "://" in str(arg) else arg
            for arg in record.args or ()
        )
        return True


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def header_value(value: str, source: str) -> str:
    """Check a value before the HTTP library does, because its error would quote the value."""
    value = value.strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{source} holds a line break or a character that is not ASCII")
    return value


def expand_headers(headers: Mapping[str, str] | None) -> dict[str, str]:
    """Fill in each ${VARIABLE}, so that a key need not stand in a config or a shell's history."""
    expanded = {}
    for name, value in (headers or {}).items():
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
