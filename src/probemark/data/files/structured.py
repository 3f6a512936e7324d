"""JSON and YAML, with limits, and with a repeated key refused instead of overwritten."""

import json
import warnings
from collections import Counter
from typing import Any

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.data.files.text import Notify, read_text
from probemark.errors import InputError


class JsonError(ValueError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def read_json(path: StrPath, notify: Notify = warnings.warn) -> Any:
    return parse_json(read_text(path, notify=notify), path)


def parse_json(text: str, source: StrPath, line: int | None = None) -> Any:
    """Parse a whole file, or the one `line` of it that `text` holds."""
    try:
        return load_json(text)
    except JsonError as error:
        raise InputError.at(source, line or error.line, str(error)) from None


def load_json(text: str) -> Any:
    value, end = next_json(text, len(text) - len(text.lstrip()))
    if rest := text[end:].lstrip():
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise JsonError("not valid JSON: more follows the end of the value", line)
    return value


def next_json(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise JsonError(f"not valid JSON: {_json_cause(text, error)}", error.lineno) from None
    except RecursionError:
        raise JsonError(limits.TOO_DEEP) from None
    except JsonError:
        raise
    except ValueError:
        raise JsonError("it holds a number with thousands of digits") from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.NESTING and _too_deep(value):
        raise JsonError(limits.TOO_DEEP)
    return value, end


def _json_cause(text: str, error: json.JSONDecodeError) -> str:
    found = text[error.pos : error.pos + 1]
    if not found:
        return "it ends too early" if text.strip() else "it is empty"
    if found in "]}" and text[: error.pos].rstrip().endswith(","):
        return f"remove the comma before {found}"
    if found in "/#":
        return "JSON has no comments"
    if found in "'‘’“”":
        return f'strings need straight double quotes ("), not {found}'
    return f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise JsonError(f"the key {key[:60]!r} appears twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, strict=False)


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.NESTING):
        children = (child for item in level for child in (item.values() if type(item) is dict else item))
        level = [child for child in children if type(child) in (list, dict)]
    return bool(level)


def read_yaml(path: StrPath, notify: Notify = warnings.warn) -> Any:
    """Plain data only. An empty file gives None."""
    from probemark.data.files.yaml_loader import parse_yaml

    return parse_yaml(read_text(path, notify=notify), path)
