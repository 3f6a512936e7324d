"""Keeps keys and passwords out of everything that is shown or saved.

What the user wrote (an address, a command line, options) loses each part that could hold one. What comes
back from a model is searched for them, in the forms in which a service might echo them.
"""

import base64
import html
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote, unquote_plus, urlsplit

MASK = "***"
SECRET_OPTIONS = ("headers", "base_url", "request_field")

_KEY_WORDS = "key|token|secret|password|passwd|signature|credentials?"
_KEY_VARIABLE = re.compile(rf"({_KEY_WORDS})[_\d]*$", re.IGNORECASE)
_KEY_FIELD = re.compile(rf"{_KEY_WORDS}|auth|cookie|pass|pwd", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d_]{1,15}|[\d.]{1,7}|.*\s.*", re.DOTALL)
# Anything shorter would match ordinary words.
_SHORTEST_VALUE, _SHORTEST_KEY = 4, 8
_LONGEST_MESSAGE = 400
# Keys that we were never given, as when a user's own client quotes its request or a service half masks one.
_KEY_IN_TEXT = re.compile(
    rf"""(?<=://) [^\s/]+ (?=@)
    | ( [?&][\w.-]{{1,80}}= | \bBearer\ | Authorization\W{{1,6}}Basic\ ) [^\s&'"\\]+
    | ( (?:{_KEY_WORDS})\\?["']\s*:\s*\\?["'] ) [^\s'"\\]{{{_SHORTEST_KEY},}}
    | \bsk-[\w*.-]{{6,}}""",
    re.IGNORECASE | re.VERBOSE,
)
_SK_KEY = re.compile(r"\bsk-[\w-]{20,}")
_ADDRESS = re.compile(r"(--[\w-]+=)?\s*\w+://")
_ADDRESS_SECRETS = re.compile(r"(?<=://).*@|[?#].*", re.DOTALL)


class Secrets:
    """What one service is sent that may be a secret. Keys in environment variables are always included.

    A message loses all of it. An answer loses only the keys, since a word such as the "female" of
    `{"voice": "female"}` may be what a probe reads.
    """

    def __init__(
        self,
        *,
        keys: Iterable[str | None] = (),
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        body: object = None,
    ) -> None:
        variables = [(name, value.strip()) for name, value in os.environ.items()]
        named = [("key", key) for key in keys if key]
        named += [(n, value) for n, value in variables if _KEY_VARIABLE.search(n) and _is_key(n, value)]
        named += [*_url_values(url or ""), *_header_values(headers or {}), *_json_values(body)]
        self._values = frozenset(value for _, value in named if len(value) >= _SHORTEST_VALUE)
        self._keys = frozenset(value for name, value in named if _is_key(name, value))

    def scrub(self, message: str) -> str:
        return _KEY_IN_TEXT.sub(rf"\1\2{MASK}", _pattern(self._values).sub(MASK, message))

    def brief(self, message: str) -> str:
        """One short line. It is cut last, since part of a key would no longer be found."""
        line = " ".join(self.scrub(message[: 250 * _LONGEST_MESSAGE]).split())
        return line if len(line) <= _LONGEST_MESSAGE else f"{line[:_LONGEST_MESSAGE]}..."

    def scrub_answer(self, answer: str) -> str:
        return _pattern(self._keys).sub(MASK, answer)

    def conceal(self, written: str) -> str:
        """What the user wrote, such as a URL's path or a system prompt, without any key in it."""
        return _SK_KEY.sub(MASK, self.scrub_answer(written))


def scrub(message: str) -> str:
    """Any message, without the environment's keys and whatever looks like a key."""
    return Secrets().scrub(message)


def safe_address(text: str) -> str:
    """An address without its user, password and query. Other text stays as it is."""
    return Secrets().conceal(_ADDRESS_SECRETS.sub("", text)) if _ADDRESS.match(text) else text


def safe_command(command: Iterable[str]) -> list[str]:
    """A command line without the values in its headers, request bodies and addresses."""
    safe: list[str] = []
    known: list[Secrets] = []
    for word in command:
        flag, equals, value = word.partition("=")
        if not (equals and flag.startswith("--")):
            flag, value = "".join(safe[-1:]), word
        if flag == "--header":
            name, _, content = value.partition(":")
            shown = f"{name}: ..."
            known.append(Secrets(headers={name: content.strip()}))
        else:
            shown = _outline(value) if flag == "--request-field" else safe_address(value)
        if _ADDRESS.match(value):
            with suppress(ValueError):
                known.append(Secrets(url=value))
        safe.append(word.removesuffix(value) + shown)
    for secrets in known or [Secrets()]:
        safe = list(map(secrets.conceal, safe))
    return safe


def safe_options(options: Mapping[str, Any], withheld: list[str]) -> dict[str, Any]:
    """Model options, or blocks of them by model, without those that may hold a key. These join `withheld`."""
    kept = {}
    headers = options.get("headers")
    secrets = Secrets(headers=headers if isinstance(headers, Mapping) else None)
    for name, value in options.items():
        if name in SECRET_OPTIONS or "://" in str(name):
            withheld.append(name if name in SECRET_OPTIONS else "the options of each address")
        elif isinstance(value, str) and secrets.conceal(value) != value:
            withheld.append(name)
        else:
            kept[name] = safe_options(value, withheld) if isinstance(value, Mapping) else value
    return kept


def _outline(request: str) -> str:
    """A request's JSON with its names and slots, but no values. A dotted path has none."""

    def blank(value: object) -> object:
        if isinstance(value, dict):
            return {name: blank(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [blank(inner) for inner in value]
        return value if value in ("$text", "$texts", "$system_prompt") else "..."

    try:
        return json.dumps(blank(json.loads(request)), ensure_ascii=False)
    except (ValueError, RecursionError):
        return request if re.fullmatch(r"[\w. -]*", request) else "..."


def _is_key(name: str, value: str) -> bool:
    """A long value needs a key's name or its look, and a short one both."""
    signs = (_KEY_FIELD.search(name), not _WORDS.fullmatch(value))
    return any(signs) if len(value) >= _SHORTEST_KEY else all(signs) and len(value) >= _SHORTEST_VALUE


def _url_values(url: str) -> Iterator[tuple[str, str]]:
    parts = urlsplit(url)
    user, password = parts.username or "", parts.password or ""
    named = [("user" if password else "key", user), ("password", password)]
    named += [pair.partition("=")[::2] if "=" in pair else ("", pair) for pair in parts.query.split("&")]
    yield from ((name, form(value)) for name, value in named for form in (str, unquote, unquote_plus))
    if user or password:
        yield "auth", base64.b64encode(unquote(f"{user}:{password}").encode()).decode().rstrip("=")


def _header_values(headers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, given in headers.items():
        value = os.path.expandvars(str(given))
        # A service would quote the token of "Bearer TOKEN", or of one cookie, on its own.
        parts = (re.split(r"\s|=(?=[^=])", part.strip())[-1].strip('"') for part in re.split("[;,]", value))
        yield from ((name, each) for each in (value, *parts))


def _json_values(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _json_values(inner, f"{name}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _json_values(inner, name)
    elif type(value) in (str, int):
        yield from _header_values({name: str(value)}) if _KEY_FIELD.search(name) else [(name, str(value))]


@lru_cache(maxsize=16)
def _pattern(values: frozenset[str]) -> re.Pattern[str]:
    """Finds each value however its characters are escaped. A short one must stand as a whole word."""
    patterns = []
    for value in sorted(values, key=len, reverse=True):
        pattern = "".join(map(_escapes, value))
        patterns.append(pattern if len(value) >= _SHORTEST_KEY else rf"(?<![a-z]){pattern}(?![a-z])")
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _escapes(char: str) -> str:
    """One character as it is, and as URLs, JSON, Python and HTML write it, once or twice over."""
    if char.isascii() and char.isalnum():
        return char
    raw = char.encode(errors="replace")
    forms = {char, quote_plus(raw), quote(quote(raw, safe=""), safe=""), "".join(f"%{b:02x}" for b in raw)}
    forms |= {json.dumps(char)[1:-1], f"\\u{ord(char):04x}", f"\\{char}", repr(raw)[2:-1]}
    forms |= {html.escape(char), f"&#{ord(char)};", f"&#x{ord(char):x};"}
    # Each further layer of JSON doubles the backslashes.
    layered = (re.sub(r"(\\\\)+", r"\\\\{1,8}", re.escape(form)) for form in forms)
    return f"(?:{'|'.join(sorted(set(layered), key=lambda form: (-len(form), form)))})"
