"""Safe YAML. A module of its own, so that only those who read YAML pay for importing it."""

import re
from typing import Any

import yaml

from probemark.errors import InputError
from probemark.files import limits
from probemark.files.paths import StrPath

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Text pasted from a web page is indented with no-break spaces, which YAML would take into the key.
_PASTED_SPACE = re.compile(r"^[ \xa0]+|(?<=[:-])\xa0", re.MULTILINE)


def parse_yaml(text: str, source: StrPath) -> Any:
    if len(text) > limits.YAML_CHARACTERS:
        cause = f"it is longer than the limit for YAML, {limits.YAML_CHARACTERS:,} characters. Use JSON."
        raise InputError.at(source, None, cause)
    if "\xa0" in text:
        text = _PASTED_SPACE.sub(lambda found: " " * len(found[0]), text)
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


class _Collection:
    """A list or mapping that has been opened and not yet closed."""

    def __init__(self, anchor: str | None, is_mapping: bool) -> None:
        self.anchor = anchor
        self.is_mapping = is_mapping
        self.keys: set[str] = set()
        self.children = 0
        self.size = 1
        self.height = 1

    def add(self, size: int, height: int) -> None:
        self.children += 1
        self.size += size
        self.height = max(self.height, height + 1)

    def note_key(self, event: yaml.ScalarEvent) -> None:
        if self.is_mapping and self.children % 2 == 0 and event.value != "<<":
            if event.value in self.keys:
                raise ValueError(f"the key {event.value[:60]!r} appears twice")
            self.keys.add(event.value)


class _Checker:
    """Measures what the document would expand to from its events, before anything is built."""

    def __init__(self) -> None:
        self.open = [_Collection(None, is_mapping=False)]
        self.anchors: dict[str | None, tuple[int, int]] = {}
        self.aliased = 0

    def see(self, event: yaml.Event) -> None:
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            self.open.append(_Collection(event.anchor, isinstance(event, yaml.MappingStartEvent)))
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self.open.pop()
            self.anchors[closed.anchor] = closed.size, closed.height
            self.open[-1].add(closed.size, closed.height)
        elif isinstance(event, yaml.ScalarEvent):
            self.open[-1].note_key(event)
            size = 1 + len(event.value) // 100
            self.anchors[event.anchor] = size, 0
            self.open[-1].add(size, 0)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise ValueError(
                    f"the alias *{event.anchor} names no finished anchor. Quote it if it is text."
                )
            size, height = self.anchors[event.anchor]
            self.open[-1].add(size, height)
            self.aliased += size
        if self.aliased > limits.YAML_ALIASED_VALUES:
            raise ValueError(f"its aliases expand past the limit of {limits.YAML_ALIASED_VALUES:,} values")
        if len(self.open) - 1 + height > limits.NESTING:
            raise ValueError(limits.TOO_DEEP)


def _check_events(text: str, source: StrPath) -> None:
    checker = _Checker()
    for event in yaml.parse(text, _Loader):
        try:
            checker.see(event)
        except ValueError as error:
            line = event.start_mark.line + 1 if event.start_mark else None
            raise InputError.at(source, line, str(error)) from None
