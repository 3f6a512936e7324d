"""JSON and YAML, with limits, and with a repeated key refused instead of overwritten."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.data.files.text import read_text
from probemark.errors import BadRow, InputError
from probemark.text.wording import Notify


def read_json(path: StrPath, notify: Notify = warnings.warn) -> Any:
    return parse_json(read_text(path, notify=notify), path)


def parse_json(text: str, source: StrPath, line: int | None = None) -> Any:
    """Parse a whole file, or the one `line` of it that `text` holds."""
    try:
        return load_json(text)
    except BadRow as error:
        raise InputError.at(source, line or error.line, str(error)) from None


def load_json(text: str) -> Any:
    value, end = next_json(text, len(text) - len(text.lstrip()))
    if rest := text[end:].lstrip():
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise BadRow("not valid JSON: more follows the end of the value", line=line)
    return value


def next_json(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise BadRow(f"not valid JSON: {_json_cause(text, error)}", line=error.lineno) from None
    except RecursionError:
        raise BadRow(limits.TOO_DEEP) from None
    except ValueError:
        raise BadRow("it holds a number with thousands of digits") from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.NESTING and _too_deep(value):
        raise BadRow(limits.TOO_DEEP)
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
        raise BadRow(f"the key {key[:60]!r} appears twice")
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
    import yaml

    text, refused = read_text(path, notify=notify), partial(InputError.at, path)
    if len(text) > limits.YAML_CHARACTERS:
        raise refused(
            None, f"it is longer than the limit of {limits.YAML_CHARACTERS:,} characters. Use JSON."
        )
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        _check_events(yaml.parse(text, loader), refused)
        documents = [document for document in yaml.load_all(text, loader) if document is not None]
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        mark, cause = error.problem_mark or error.context_mark, str(error.problem or error.context)[:200]
        if mark and re.match(r" *\t", "".join(text.split("\n")[mark.line : mark.line + 1])):
            cause = "it is indented with spaces, and this line has a tab"
        # Newer PyYAML has a limit of its own.
        cause = limits.TOO_DEEP if "nesting depth" in cause else f"not valid YAML: {cause}"
        raise refused(mark.line + 1 if mark else None, cause) from None
    # PyYAML's constructors let built-in errors out for values such as 2024-13-45 and `!!int x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        raise refused(None, f"not valid YAML: {str(error).splitlines()[0][:200]}") from None
    if len(documents) > 1:
        raise refused(None, "it holds several YAML documents. Remove the --- between them.")
    if any(map(_too_deep, documents)):  # through aliases
        raise refused(None, limits.TOO_DEEP)
    return documents[0] if documents else None


def _check_events(events: Iterable[Any], refused: Callable[[int, str], InputError]) -> None:
    """Measure the document before anything is built. PyYAML lets a key repeat, and aliases multiply."""
    import yaml

    # For each open collection: its first event, the size before it, its keys, and a count of its children.
    parents: list[tuple[Any, int, set[str], Iterator[int]]] = [(None, 0, set(), count())]
    sizes: dict[str, int] = {}
    size = aliased = 0
    for event in events:
        line, (opening, before, keys, children) = event.start_mark.line + 1, parents[-1]
        is_key = isinstance(event, yaml.NodeEvent) and next(children) % 2 == 0
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append((event, size, set(), count()))
        elif isinstance(event, yaml.CollectionEndEvent):
            sizes[parents.pop()[0].anchor] = (size := size + 1) - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor or ""] = weight = 1 + len(event.value) // 100
            size += weight
            if is_key and isinstance(opening, yaml.MappingStartEvent) and event.value != "<<":
                if event.value in keys:
                    raise refused(line, f"the key {event.value[:60]!r} appears twice")
                keys.add(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                raise refused(
                    line, f"the alias *{event.anchor} names no finished anchor. Quote it if it is text."
                )
            size, aliased = size + sizes[event.anchor], aliased + sizes[event.anchor]
        if aliased > limits.YAML_ALIASED_VALUES:
            raise refused(line, f"its aliases expand past the limit of {limits.YAML_ALIASED_VALUES:,} values")
        if len(parents) - 1 > limits.NESTING:
            raise refused(line, limits.TOO_DEEP)
