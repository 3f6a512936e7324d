"""Errors by kind, and the edge errors that recur."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.word_classes import FUNCTION_WORDS, word_set
from probemark.text import Span
from probemark.text.masks import Mask
from probemark.text.matching import Difference, Kind, Match
from probemark.text.scripts import word_spans

_LONGEST_AFFIX = 20
_FEWEST_MENTIONS = 3
# The share of the misses from which one pattern is the thing to tell about them.
EXPLAINS = 0.4
CONVENTION_ADVICE = "Make the labels and the model follow one convention, or score with --match overlap."
# A result quotes no other word, since that could be personal data.
_QUOTABLE = FUNCTION_WORDS | ENGLISH.titles | word_set("'s inc ltd corp co llc plc gmbh jr sr")


class Mistake(NamedTuple):
    """A difference from gold. `patterns` say what is wrong with its edges, where they alone are wrong."""

    kind: Kind
    expected: Span | None
    actual: Span | None
    patterns: tuple[str, ...] = ()


def classify(
    text: str, wrong: Sequence[Difference], predicted: Sequence[Span], match: Match
) -> list[Mistake]:
    mask = Mask(text, predicted)
    found = []
    for kind, gold, actual in wrong:
        if gold and match == "masked" and mask.showing(*gold[:2]) < mask.size(*gold[:2]):
            found.append(Mistake("boundary_moved", gold, None))
        elif gold and actual and gold.label == actual.label:
            affixes = [
                ("adds", text[actual.start : gold.start], "before"),
                ("adds", text[gold.end : actual.end], "after"),
                ("leaves out", text[gold.start : actual.start], "before"),
                ("leaves out", text[actual.end : gold.end], "after"),
            ]
            found.append(Mistake(kind, gold, actual, _patterns(affixes)))
        else:
            found.append(Mistake(kind, gold, actual))
    return found


def _patterns(affixes: Sequence[tuple[str, str, str]]) -> tuple[str, ...]:
    """None, unless a word or a mark at either edge is the whole error."""
    if any(len(affix) > _LONGEST_AFFIX or len(word_spans(affix)) > 1 for _, affix, _ in affixes):
        return ()
    plain = ((verb, " ".join(affix.lower().replace("’", "'").split()), side) for verb, affix, side in affixes)
    return tuple(dict.fromkeys(f'{verb} "{affix}" {side}' for verb, affix, side in plain if affix))


def is_quotable(pattern: str) -> bool:
    word = pattern.partition('"')[2].rpartition('"')[0].rstrip(". ")
    return word in _QUOTABLE or not any(map(str.isalnum, word))


def pattern_words(pattern: str) -> str:
    """Such as `adds "the" before the name`, with no word of the data but a common one."""
    verb, side = pattern.partition(' "')[0], pattern.rpartition('" ')[2]
    return f"{pattern} the name" if is_quotable(pattern) else f"{verb} one same word {side} the name"


class EdgePatterns:
    """One name that is always cut short is that name's trouble. A pattern holds for several."""

    def __init__(self) -> None:
        # The misses, and each pattern's errors: for each label, and under None for all.
        self._misses: Counter[str | None] = Counter()
        self.errors: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        # Each pattern's gold mentions, with what the model marked in the first of each.
        self.examples: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def add(self, text: str, mistakes: Sequence[Mistake]) -> None:
        for _, gold, actual, patterns in mistakes:
            for label in (None, gold.label) if gold else ():
                self._misses[label] += 1
                self.errors[label].update(patterns)
            for pattern in patterns:
                assert gold and actual
                self.examples[pattern].setdefault(text[slice(*gold[:2])], text[slice(*actual[:2])])

    def recurring(self, label: str | None = None) -> list[str]:
        """The commonest first."""
        ranked = self.errors[label].most_common()
        return [each for each, _ in ranked if len(self.examples[each]) >= _FEWEST_MENTIONS]

    def explaining(self, label: str | None) -> str:
        """A sentence to add to a score's summary if one pattern is behind many of its misses."""
        pattern, misses = next(iter(self.recurring(label)), ""), self._misses[label]
        if not pattern or (errors := self.errors[label][pattern]) < EXPLAINS * misses:
            return ""
        return (
            f" In {errors:,} of {'its' if label else 'all'} {misses:,} misses it {pattern_words(pattern)}, "
            "which points to another labelling convention."
        )
