"""Letters that a reader takes for the same ones."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import read_table
from probemark.perturb.perturbations.masking import ACCENTS, WORD, gold_edges, mask_addresses, straddles_edge
from probemark.perturb.perturbations.picking import WORDS_PER_CHANGE, change_some
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit

# Latin and Greek only: the marks of Cyrillic "й", Japanese "が" or Hindi vowels make other letters.
_MAY_HAVE_ACCENT = re.compile(rf"[À-ÖØ-öø-ɏΆ-ώḀ-ῼёЁ][{ACCENTS}]*|[A-Za-z][{ACCENTS}]+|[еЕ]\u0308")
_ACCENT = re.compile(f"[{ACCENTS}]")
# Unicode does not decompose a stroke.
_WITHOUT_STROKES = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")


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

    words = list(WORD.finditer(mask_addresses(sentence.text)))
    return change_some(words, disguise, round(len(words) / WORDS_PER_CHANGE), rng)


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
