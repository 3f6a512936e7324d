"""Sampling with unequal chances: higher where a label tells more for each word read."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from probemark.stats import LEVEL, Array
from probemark.stats.rates import z_score
from probemark.text import Span
from probemark.text.masks import Mask
from probemark.text.scripts import word_spans

# What a word that looks like an entity, and was not predicted, counts beside a prediction.
_UNPREDICTED = 0.25
# No text's chance is much under this share of the mean, so what the model never finds is still drawn.
_FLOOR = 0.3
# A classifier is wrong about this often even when it is sure.
_SURE_BUT_WRONG = 0.1
# How alike the errors in one text are, for the expected width.
_CORRELATION = 0.3
# Types that general models give, and that few people label.
_NUMBERS = frozenset(["CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"])


@dataclass(frozen=True)
class Design:
    """For each candidate: a score that its chance is proportional to, and its predicted entities."""

    scores: Array
    sizes: Array

    @classmethod
    def for_entities(cls, texts: Sequence[str], predictions: Sequence[Sequence[Span]], wanted: bool) -> Self:
        """`wanted` says that every predicted type will be labelled. Otherwise numbers count for less."""
        kept = ([span for span in spans if wanted or span.label not in _NUMBERS] for spans in predictions)
        words, predicted, unpredicted = np.array([*map(_count, texts, kept)], dtype=float).T
        # A text's errors tend to come together, so their variance grows faster than its entities.
        likely = predicted + _UNPREDICTED * unpredicted
        return cls(_scores(likely * (1 + likely), words), predicted if predicted.any() else likely)

    @classmethod
    def for_classes(cls, texts: Sequence[str], labels: Sequence[object], scores: Sequence[float]) -> Self:
        """Unsure answers tell most, and so do those of a rare class, whose own scores rest on few texts."""
        counts = Counter(labels)
        doubt = _SURE_BUT_WRONG + 1 - np.clip(scores, 0, 1)
        words = np.array([len(word_spans(text)) for text in texts], dtype=float)
        return cls(_scores(doubt / [counts[label] for label in labels], words), np.ones(len(texts)))

    def chances(self, size: int) -> Array:
        """Each candidate's chance of being in a sample of this size. They sum to it, and none is over 1."""
        if size >= len(self.scores):
            return np.ones(len(self.scores))
        highest = np.sort(self.scores)[::-1]
        # The factor on the scores if the first 0, 1, 2... candidates are taken for certain.
        factors = (size - np.arange(size)) / np.cumsum(highest[::-1])[::-1][:size]
        chances: Array = np.minimum(1, self.scores * factors[np.argmax(factors * highest[:size] <= 1)])
        return chances

    def draw(self, size: int, seed: int) -> tuple[NDArray[np.intp], Array]:
        """Positions and weights of a systematic sample, in a random order so that any start is one too."""
        rng, chances = np.random.default_rng([abs(seed), seed < 0]), self.chances(size)
        order = np.lexsort((rng.random(len(chances)), chances))
        steps = rng.random() + np.arange(min(size, len(chances)))
        drawn = rng.permutation(order[np.searchsorted(np.cumsum(chances[order])[:-1], steps, "right")])
        return drawn, 1 / chances[drawn]

    def width(self, size: int) -> float:
        """About how wide the interval of a rate near one half will be. One nearer 0 or 1 is narrower."""
        if not self.sizes.any():
            return 1.0
        together = self.sizes * (1 + _CORRELATION * np.maximum(self.sizes - 1, 0))
        effective = self.sizes.sum() ** 2 / (together / self.chances(size)).sum()
        return float(z_score(LEVEL) / np.sqrt(effective + z_score(LEVEL) ** 2))

    def size_for(self, width: float) -> int:
        """The smallest sample whose interval is no wider, or else all the candidates."""
        sizes = range(1, len(self.scores))
        return 1 + bisect_left(sizes, True, key=lambda size: self.width(size) <= width)


def _count(text: str, predicted: Sequence[Span]) -> tuple[int, int, int]:
    """Its words, its predicted entities, and the other words that look like one."""
    mask, words = Mask(text, predicted), word_spans(text)
    unpredicted = sum(
        _looks_like_an_entity(text[start:end], at == 0) and not mask.touches(Span(start, end, ""))
        for at, (start, end) in enumerate(words)
    )
    return len(words), len(mask.parts), unpredicted


def _looks_like_an_entity(word: str, opens_text: bool) -> bool:
    capital = len(word) > 1 and not opens_text and word != word.lower()
    return capital or "@" in word or any(map(str.isdigit, word))


def _scores(variances: Array, words: Array) -> Array:
    """Neyman's allocation: the root of what a text adds to the variance over what it costs to read."""
    scores = np.sqrt(variances / np.maximum(words, 1))
    floored: Array = np.hypot(scores, _FLOOR * scores.mean() or 1)
    return floored
