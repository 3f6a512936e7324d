"""Safe YAML. A module of its own, so that only those who read YAML pay for importing it."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import yaml

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.errors import InputError

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse_yaml(text: str, source: StrPath) -> Any:
    if len(text) > limits.YAML_CHARACTERS:
        cause = f"it is longer than the limit for YAML, {limits.YAML_CHARACTERS:,} characters. Use JSON."
        raise InputError.at(source, None, cause)
    try:
        _check_events(text, source)
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(text, source, error) from None
    # PyYAML's constructors let built-in errors out for values such as 2024-13-45 and `!!int x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        raise InputError.at(source, None, f"not valid YAML: {str(error).splitlines()[0][:200]}") from None
    if len(documents) > 1:
        raise InputError.at(source, None, "it holds several YAML documents. Remove the --- between them.")
    return documents[0] if documents else None


def _syntax_error(text: str, source: StrPath, error: yaml.MarkedYAMLError) -> InputError:
    mark = error.problem_mark or error.context_mark
    line = mark.line + 1 if mark else None
    if "nesting depth" in str(error.problem):  # newer PyYAML has a limit of its own
        return InputError.at(source, line, limits.TOO_DEEP)
    if line and re.match(r" *\t", "".join(text.split("\n")[line - 1 : line])):
        return InputError.at(source, line, "YAML is indented with spaces, and this line has a tab")
    return InputError.at(source, line, f"not valid YAML: {str(error.problem or error.context)[:200]}")


@dataclass
class _Node:
    """What a value would expand to. `keys` holds those of a mapping that is still open."""

    anchor: str | None = None
    keys: set[str] | None = None
    size: int = 1
    height: int = 1
    children: int = 0


def _check_events(text: str, source: StrPath) -> None:
    """Measure the document from its events, before anything is built. PyYAML lets a key repeat."""
    parents, aliased = [_Node()], 0
    anchors: dict[str | None, _Node] = {}
    for event in yaml.parse(text, _Loader):
        refused = partial(InputError.at, source, event.start_mark.line + 1 if event.start_mark else None)
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append(_Node(event.anchor, set() if isinstance(event, yaml.MappingStartEvent) else None))
            if len(parents) - 1 > limits.NESTING:
                raise refused(limits.TOO_DEEP)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node = parents.pop()
        elif isinstance(event, yaml.ScalarEvent):
            node = _Node(event.anchor, size=1 + len(event.value) // 100, height=0)
            if _is_repeated_key(event.value, parents[-1]):
                raise refused(f"the key {event.value[:60]!r} appears twice")
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise refused(f"the alias *{event.anchor} names no finished anchor. Quote it if it is text.")
            node = anchors[event.anchor]
            aliased += node.size
        else:
            continue
        if aliased > limits.YAML_ALIASED_VALUES:
            raise refused(f"its aliases expand past the limit of {limits.YAML_ALIASED_VALUES:,} values")
        if len(parents) - 1 + node.height > limits.NESTING:
            raise refused(limits.TOO_DEEP)
        anchors[node.anchor], parent = node, parents[-1]
        parent.children += 1
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)


def _is_repeated_key(value: str, parent: _Node) -> bool:
    if parent.keys is None or parent.children % 2 or value == "<<":
        return False
    repeated = value in parent.keys
    parent.keys.add(value)
    return repeated
