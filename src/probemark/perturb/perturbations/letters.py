"""Letters that a reader takes for the same ones: in another case or alphabet, or with no accent."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

from rapidfuzz.distance import Postfix, Prefix

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.perturbations.masking import ACCENTS, WORD, gold_edges, mask_addresses, straddles_edge
from probemark.perturb.perturbations.registry import Context, change_some, perturbation
from probemark.text import Edit

_SPACED_WORD = re.compile(r"\S+")
_PIECE = re.compile(rf"[\w{ACCENTS}]+|.")
# The endings of "Ann's" and "don't" take no capital, even where a tokeniser has set them apart.
_CLITIC = r"(?i:n['’]t|['’](?:s|t|d|m|re|ve|ll))\b"
_TITLE_PIECE = re.compile(rf"({_CLITIC})|[\w{ACCENTS}]+")

# Latin and Greek only: the marks of Cyrillic "й", Japanese "が" or Hindi vowels make other letters.
_MAY_HAVE_ACCENT = re.compile(rf"[À-ÖØ-öø-ɏΆ-ώḀ-ῼёЁ][{ACCENTS}]*|[A-Za-z][{ACCENTS}]+|[еЕ]\u0308")
_ACCENT = re.compile(f"[{ACCENTS}]")
# Unicode does not decompose a stroke.
_WITHOUT_STROKES = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")


@perturbation(per_word=True)
def uppercase(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Write the text in capitals."""
    return _recase(sentence.text, gold_edges(sentence), context, str.upper)


@perturbation(per_word=True)
def lowercase(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Write the text in small letters."""
    return _recase(sentence.text, gold_edges(sentence), context, str.lower)


@perturbation(per_word=True)
def titlecase(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Start each word with a capital and write the rest of it in small letters."""
    return _recase(mask_addresses(sentence.text), gold_edges(sentence), context, _title)


def _title(word: str) -> str:
    if word.isalpha():
        return word.capitalize()
    return _TITLE_PIECE.sub(lambda match: match[0].lower() if match[1] else match[0].capitalize(), word)


def _recase(text: str, edges: set[int], context: Context, convert: Callable[[str], str]) -> Iterator[Edit]:
    # Usually no edge lies inside a word, and then no word has to be checked.
    edges = {edge for edge in edges if 0 < edge < len(text) and " " not in text[edge - 1 : edge + 1]}
    for match in _SPACED_WORD.finditer(text):
        old = match[0]
        new = convert(old)
        if new == old or not context.chance():
            continue
        start, end = match.span()
        if old.isalpha() and not straddles_edge(start, end, edges):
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
    spare = min(len(old), len(new)) - 1
    left = min(spare, Prefix.similarity(old, new))
    right = min(spare - left, Postfix.similarity(old, new))
    return Edit(start + left, start + len(old) - right, new[left : len(new) - right])


@perturbation()
def add_homoglyphs(sentence: Sentence, context: Context) -> list[Edit]:
    """In one word in five, replace a letter with its look-alike from another alphabet."""
    rng, look_alikes = context.rng, _look_alikes()

    def disguise(word: re.Match[str]) -> Edit | None:
        places = [at for at, letter in enumerate(word[0], word.start()) if letter in look_alikes]
        if not places:
            return None
        at = rng.choice(places)
        return Edit(at, at + 1, rng.choice(look_alikes[word.string[at]]))

    return change_some(WORD.finditer(mask_addresses(sentence.text)), disguise, rng)


@perturbation(per_word=True)
def strip_accents(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Drop accents, such as "Zurich" for "Zürich"."""
    if sentence.text.isascii():
        return
    masked, edges = mask_addresses(sentence.text), gold_edges(sentence)
    for word in WORD.finditer(masked):
        if word[0].isascii() or not context.chance():
            continue
        for letter in _MAY_HAVE_ACCENT.finditer(masked, *word.span()):
            plain = _ACCENT.sub("", unicodedata.normalize("NFD", letter[0])).translate(_WITHOUT_STROKES)
            if plain != letter[0] and not straddles_edge(*letter.span(), edges):
                yield Edit(*letter.span(), plain)


@cache
def _look_alikes() -> dict[str, list[str]]:
    return {letter: others for letter, *others in read_table("world/confusables")}
