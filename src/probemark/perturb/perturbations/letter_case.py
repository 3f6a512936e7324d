"""Changes of letter case."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from probemark.data.types import Sentence
from probemark.perturb.perturbations.masking import ACCENTS, gold_edges, mask_addresses
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit

_SPACED_WORD = re.compile(r"\S+")
_PIECE = re.compile(rf"[\w{ACCENTS}]+|.")
# The endings of "Ann's" and "don't" take no capital, even where a tokeniser has set them apart.
_CLITIC = r"(?i:n['’]t|['’](?:s|t|d|m|re|ve|ll))\b"
_TITLE_PIECE = re.compile(rf"({_CLITIC})|[\w{ACCENTS}]+")


@perturbation(per_word=True)
def uppercase(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Write the text in capitals."""
    return _recase(sentence.text, _edges_inside_words(sentence), context, str.upper)


@perturbation(per_word=True)
def lowercase(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Write the text in small letters."""
    return _recase(sentence.text, _edges_inside_words(sentence), context, str.lower)


@perturbation(per_word=True)
def titlecase(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Start each word with a capital and write the rest of it in small letters."""
    return _recase(mask_addresses(sentence.text), _edges_inside_words(sentence), context, _title)


def _title(word: str) -> str:
    if word.isalpha():
        return word.capitalize()
    return _TITLE_PIECE.sub(lambda match: match[0].lower() if match[1] else match[0].capitalize(), word)


def _edges_inside_words(sentence: Sentence) -> set[int]:
    """Usually there are none, and then no word has to be checked."""
    around = ((edge, sentence.text[max(0, edge - 1) : edge + 1]) for edge in gold_edges(sentence))
    return {edge for edge, pair in around if len(pair) == 2 and " " not in pair}


def _recase(text: str, edges: set[int], context: Context, convert: Callable[[str], str]) -> Iterator[Edit]:
    every_word = context.prob >= 1
    for match in _SPACED_WORD.finditer(text):
        old = match[0]
        new = convert(old)
        if new == old or not (every_word or context.chance()):
            continue
        start, end = match.span()
        if old.isalpha() and (not edges or edges.isdisjoint(range(start + 1, end))):
            yield _smallest_edit(start, old, new)
            continue
        # One edit per run of letters keeps the edge of "Ann" exact in "Ann's" and "Ann/Bo".
        cuts = {piece.start() for piece in _PIECE.finditer(old)} | {len(old)}
        cuts.update(edge - start for edge in edges.intersection(range(start, end)))
        for left, right in pairwise(sorted(cuts)):
            piece = new[left:right] if len(new) == len(old) else convert(old[left:right])
            if piece != old[left:right]:
                yield _smallest_edit(start + left, old[left:right], piece)


def _smallest_edit(start: int, old: str, new: str) -> Edit:
    """Leave out the letters that stay at either end, but never all of them."""
    if old[0] != new[0] and old[-1] != new[-1]:
        return Edit(start, start + len(old), new)
    if old[1:] == new[1:]:
        return Edit(start, start + 1, new[0])
    left, right, spare = 0, 0, min(len(old), len(new)) - 1
    while left < spare and old[left] == new[left]:
        left += 1
    while left + right < spare and old[~right] == new[~right]:
        right += 1
    return Edit(start + left, start + len(old) - right, new[left : len(new) - right])
