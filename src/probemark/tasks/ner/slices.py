"""Slices of the gold entities, and which are weak beyond what chance or another slice explains."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from statistics import NormalDist
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from probemark.data.types import Sentence
from probemark.errors import InputError, ProbemarkError
from probemark.stats import Array, ratio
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

Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]
# The chance of calling any slice weak when errors are even. It leaves room below 5% for small slices
# and for errors that come in clumps, where the test is only approximate.
_FALSE_ALARMS = 0.015
_SMALLEST_GAP = 0.03
_MOST_WEAK = 8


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


class Weakness(NamedTuple):
    """`evidence` is a z score against the rest, which grows as recall falls."""

    evidence: float
    weak: bool = False
    explained_by: str | None = None


def weaknesses(
    found: Flags, slices: Mapping[str, Flags], clusterings: Sequence[Codes], weights: Array | None = None
) -> dict[str, Weakness]:
    """Stepwise logistic regression of `found` on the slices, each of which flags its entities.

    Each clustering numbers entities that may fail together, such as those of one document or one name.
    """
    weights = np.ones(len(found)) if weights is None else weights
    # Uneven sample weights tell as much as fewer entities would (Kish).
    test = _Test(found, slices, clusterings, weights * weights.sum() / (weights @ weights))
    alone = {name: test.evidence(name, []) for name in slices}
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(1, len(slices)))
    worse = [name for name, z in alone.items() if z >= bar and test.gap(name) >= _SMALLEST_GAP]
    weak: list[str] = []
    left = worse
    while left and len(weak) < _MOST_WEAK:
        weak.append(max(left, key=lambda name: test.fit_gain(name, weak)))
        left = [name for name in left if name not in weak and test.evidence(name, weak) >= bar]
    for name in list(weak):
        if test.evidence(name, [other for other in weak if other != name]) < bar:
            weak.remove(name)
    verdicts = {name: Weakness(z, name in weak or name in left) for name, z in alone.items()}
    for name in worse:
        if weak and not verdicts[name].weak:
            cause = min(weak, key=lambda other: test.fit_gain(name, [other]))
            verdicts[name] = Weakness(alone[name], explained_by=cause)
    return verdicts


class _Test(NamedTuple):
    found: Flags
    slices: Mapping[str, Flags]
    clusterings: Sequence[Codes]
    weights: Array

    def gap(self, name: str) -> float:
        inside = self.slices[name]
        rest, own = (np.average(self.found, weights=self.weights * side) for side in (~inside, inside))
        return float(rest - own)

    def fit_gain(self, name: str, given: Sequence[str]) -> float:
        """Twice the log of the likelihood ratio for adding this slice, negative for a strong one."""
        return self._compare(name, given)[0]

    def evidence(self, name: str, given: Sequence[str]) -> float:
        gain, cells = self._compare(name, given)
        if not gain:
            return 0.0
        contrast = _centred(self.slices[name].astype(float), cells // 2)
        residuals = _centred(self.found.astype(float), cells)
        # Entities that fail together count for fewer than they are.
        design_effect = 1.0
        for codes in self.clusterings:
            together = np.square(np.bincount(codes, contrast)).sum() / (contrast @ contrast) - 1
            design_effect += _correlation(residuals, codes) * max(0.0, together)
        # Where the misses carry the heavier weights, they tell less still.
        pulls = self.weights * np.square(contrast * residuals)
        design_effect *= max(1.0, float(pulls @ self.weights / pulls.sum())) if pulls.any() else 1.0
        return math.copysign(math.sqrt(abs(gain) / design_effect), gain)

    def _compare(self, name: str, given: Sequence[str]) -> tuple[float, Codes]:
        columns = [self.slices[each] for each in (name, *given)]
        cells = np.zeros(len(self.found), dtype=np.intp)
        for bit, column in enumerate(columns):
            cells |= column.astype(np.intp) << bit
        sizes, hits = (np.bincount(cells, self.weights * x).astype(float) for x in (1, self.found))
        used = np.flatnonzero(sizes)
        if len(used) == len(np.unique(used // 2)):
            return 0.0, cells
        design = np.column_stack([*((used >> bit) & 1 for bit in range(len(columns))), np.ones(len(used))])
        with_it, weights = _fit(design, hits[used], sizes[used])
        without = _fit(design[:, 1:], hits[used], sizes[used])[0]
        return math.copysign(max(0.0, 2 * (with_it - without)), -weights[0]), cells


def _fit(design: Array, hits: Array, sizes: Array) -> tuple[float, Array]:
    """Log-likelihood and weights, by Newton's method. A slight ridge keeps a recall of 0 or 1 finite."""
    ridge = 1e-3
    weights = np.zeros(design.shape[1])
    for _ in range(50):
        chance = np.exp(-np.logaddexp(0, -design @ weights))
        curvature = (design.T * sizes * chance * (1 - chance)) @ design + ridge * np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (hits - sizes * chance) - ridge * weights)
        largest = np.abs(step).max()
        weights += step / max(1.0, largest)
        if largest < 1e-6:
            break
    odds = design @ weights
    return float(hits @ odds - sizes @ np.logaddexp(0, odds)), weights


def _centred(values: Array, codes: Codes) -> Array:
    return values - ratio(np.bincount(codes, values), np.bincount(codes))[codes]


def _correlation(residuals: Array, codes: Codes) -> float:
    """How alike two entities of one cluster are: the intraclass correlation, from 0 to 1."""
    shared = np.bincount(codes)[codes] > 1
    values, clusters = residuals[shared], codes[shared]
    freedom = len(values) - len(np.unique(clusters))
    if not freedom or not values.any():
        return 0.0
    within = np.square(_centred(values, clusters)).sum() / freedom
    return max(0.0, float(1 - within / np.square(values).mean()))
