"""Errors by kind, what each kind costs in F1, and the edge errors that recur."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from probemark.tasks.ner.diagnosis.words import word_spans
from probemark.text import Span
from probemark.text.masks import Mask
from probemark.text.matching import Difference, Kind, Match

KINDS: dict[Kind, str] = {
    "lost": "missed entities",
    "spurious": "spurious entities",
    "label_changed": "entities of the wrong type",
    "boundary_moved": "entities with wrong edges",
}
MASKED_KINDS: dict[Kind, str] = {
    "lost": "entities that leak whole",
    "boundary_moved": "entities that leak in part",
    "spurious": "masks on no entity",
}
_LONGEST_AFFIX = 20
_FEWEST_MENTIONS = 3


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
            leaks = mask.leaks(*gold[:2])
            sides = [("after" if mask.size(gold.start, start) else "before") for start, _ in leaks]
            affixes = [
                ("leaves out", text[slice(*leak)], side) for leak, side in zip(leaks, sides, strict=True)
            ]
            found.append(Mistake("boundary_moved", gold, None, _patterns(affixes)))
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


class EdgePatterns:
    """One name that is always cut short is that name's trouble. A pattern holds for several."""

    def __init__(self) -> None:
        self.errors: Counter[str] = Counter()
        # Each pattern's gold mentions, with what the model marked in the first of each.
        self.examples: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def add(self, text: str, mistake: Mistake) -> None:
        _, gold, actual, patterns = mistake
        for pattern in patterns if gold else ():
            self.errors[pattern] += 1
            marked = text[actual.start : actual.end] if actual else ""
            self.examples[pattern].setdefault(text[gold.start : gold.end] if gold else "", marked)

    def recurring(self) -> list[str]:
        """The commonest first."""
        return [each for each, _ in self.errors.most_common() if len(self.examples[each]) >= _FEWEST_MENTIONS]
