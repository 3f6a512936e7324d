"""Slices: the ways of sorting gold entities whose recall `error_analysis` compares."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TypeVar

from probemark.data.types import Sentence
from probemark.errors import InputError, ProbemarkError
from probemark.tasks.ner import WORDING
from probemark.text import Span
from probemark.text.scripts import word_spans

SliceFunction = Callable[[Sentence, Span], object]
F = TypeVar("F", bound=SliceFunction)
USER_SLICES: dict[str, SliceFunction] = {}
# Within this many characters an entity is near: all of a sentence, or a paragraph of a document.
_NEAR = 250
_MOST_VALUES = 50
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_DESCRIPTIONS: dict[str, dict[str, str]] = WORDING["slices"]


def entity_slice(function: F) -> F:
    """Add an attribute, named after the function, to `error_analysis`.

    The function takes a sentence and one of its gold entities, and returns that entity's value:
    a string, a number, True or False. None leaves the entity out.
    """
    name = function.__name__
    if name in _DESCRIPTIONS or name == "type" or not name.isidentifier():
        raise InputError(f"A slice cannot be called {name}: give the function a name of its own")
    USER_SLICES[name] = function
    return function


def describe(group: str) -> str:
    attribute, _, value = group.partition("=")
    if attribute == "type":
        return f"{value} entities"
    return _DESCRIPTIONS.get(attribute, {}).get(value, f"entities whose {attribute} is {value}")


def mentions(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(each.text[start:end] for each in sentences for start, end, _ in each.entities or ())


class Slicer:
    """Gives each gold entity its groups, one `ATTRIBUTE=VALUE` for each attribute."""

    def __init__(self, data: Iterable[Sentence], train: Iterable[Sentence] | None) -> None:
        self._frequency = mentions(data)
        self._seen = None if train is None else {spelling(mention) for mention in mentions(train)}
        self._own = dict(USER_SLICES)
        self._values: dict[str, set[str]] = {name: set() for name in self._own}

    def groups(self, sentence: Sentence) -> list[list[str]]:
        """Parallel to the sentence's entities."""
        text, entities = sentence.text, sentence.entities or ()
        words = word_spans(text) if entities else []
        starts = sorted(entity.start for entity in entities)
        mostly_ascii = 2 * len(text.encode("ascii", "ignore")) > len(text)
        all_groups = []
        for entity in entities:
            mention = text[entity.start : entity.end]
            near = bisect_right(starts, entity.start + _NEAR) - bisect_left(starts, entity.start - _NEAR)
            groups = [
                f"case={_case(mention)}",
                _range("words", len(word_spans(mention))),
                f"characters={_characters(mention, mostly_ascii)}",
                f"position={_position(entity, words)}",
                _range("text_length", len(words)),
                _range("density", near),
                _range("frequency", self._frequency[mention]),
            ]
            if self._seen is not None:
                groups.append("seen=yes" if spelling(mention) in self._seen else "seen=no")
            own = (self._own_group(name, sentence, entity) for name in self._own)
            all_groups.append([*groups, *filter(None, own)])
        return all_groups

    def _own_group(self, name: str, sentence: Sentence, entity: Span) -> str | None:
        try:
            value = self._own[name](sentence, entity)
        except ProbemarkError:
            raise
        except Exception as error:
            where = (
                f"line {sentence.line}" if sentence.line else f"a text of {len(sentence.text):,} characters"
            )
            raise InputError(f"the slice {name} raised an error on {where}: {error!r}") from error
        if value is None:
            return None
        group = f"{name}={('no', 'yes')[value] if isinstance(value, bool) else value}"
        self._values[name].add(group)
        if len(self._values[name]) > _MOST_VALUES:
            raise InputError(
                f"the slice {name} gives over {_MOST_VALUES} values; return fewer, such as ranges"
            )
        return group


def spelling(mention: str) -> str:
    """Files differ in how they space tokens, so white space is left out."""
    return "".join(mention.split())


@cache
def _range(attribute: str, number: int) -> str:
    """The last range that the number reaches, such as `density=2-3`, or else the first."""
    first, *others = _DESCRIPTIONS[attribute]
    reached = [each for each in others if int(re.split("[-+]", each)[0]) <= number]
    return f"{attribute}={[first, *reached][-1]}"


def _case(mention: str) -> str:
    if mention.islower():
        return "lower"
    if mention.isupper():
        return "upper"
    first = next((letter for letter in mention if letter.islower() or letter.isupper()), None)
    return "none" if first is None else "title" if first.isupper() else "mixed"


def _characters(mention: str, mostly_ascii: bool) -> str:
    if any(map(str.isdigit, mention)):
        return "digits"
    # In Chinese or Russian text every name is outside ASCII, which then tells nothing.
    if mostly_ascii and not mention.isascii():
        return "non_ascii"
    if _PUNCTUATION.search(mention):
        return "punctuation"
    return "short" if len(mention) <= 4 else "medium" if len(mention) <= 14 else "long"


def _position(entity: Span, words: Sequence[tuple[int, int]]) -> str:
    before = bisect_right(words, entity.start, key=lambda word: word[1])
    if not before:
        return "start"
    if words[-1][0] < entity.end:
        return "end"
    return ("early", "middle", "late")[min(2, 3 * before // len(words))]
