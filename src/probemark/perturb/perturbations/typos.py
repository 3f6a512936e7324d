"""Slips of the keyboard and of the scanner."""

import re
import unicodedata
from functools import cache
from random import Random

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import language_table, read_table
from probemark.perturb.perturbations.masking import gold_edges, mask_addresses, straddles_edge
from probemark.perturb.perturbations.registry import Context, change_some, in_random_order, perturbation
from probemark.text import Edit

_KEYBOARDS = (
    ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    ("..ερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
)
_SWAP_SHARE = 0.1
# A wrong letter in "US" or "Al" leaves too little for a reader to recognise.
_LONG_WORD = re.compile(r"[^\W\d_]{3,}")


@perturbation()
def add_typo(sentence: Sentence, context: Context) -> list[Edit]:
    """Hit a neighbouring key once (90%) or swap two adjacent letters (10%)."""
    rng, edges = context.rng, gold_edges(sentence)
    words = list(_LONG_WORD.finditer(mask_addresses(sentence.text)))
    if rng.random() < _SWAP_SHARE and (swap := change_some(words, lambda w: _swap(w, edges, rng), rng, 1)):
        return swap
    return change_some(words, lambda word: _wrong_letter(word, context), rng, 1)


@perturbation()
def add_ocr_typo(sentence: Sentence, context: Context) -> list[Edit]:
    """Misread one word in five as a scanner would, such as "rn" for "m"."""
    rng, edges = context.rng, gold_edges(sentence)
    readings, pattern = _ocr_confusions()

    def misread(word: re.Match[str]) -> Edit | None:
        for shape in in_random_order(pattern.finditer(word.string, *word.span()), rng):
            if not straddles_edge(*shape.span(), edges):
                return Edit(*shape.span(), rng.choice(readings[shape[0]]))
        return None

    return change_some(_LONG_WORD.finditer(mask_addresses(sentence.text)), misread, rng)


def _swap(word: re.Match[str], edges: set[int], rng: Random) -> Edit | None:
    text = word.string
    for at in in_random_order(range(word.start(), word.end() - 1), rng):
        first, second = text[at], text[at + 1]
        if first.lower() != second.lower() and at + 1 not in edges:
            return Edit(at, at + 2, _cased_as(first, second) + _cased_as(second, first))
    return None


def _wrong_letter(word: re.Match[str], context: Context) -> Edit | None:
    rng, grammar = context.rng, context.lexicons.grammar
    at = rng.randrange(*word.span())
    letter = word.string[at]
    key = grammar.standard(letter.lower())
    keys = _neighbouring_keys(context.language)
    # For a script with no keyboard here, a letter from nearby is at least of the right script.
    wrong = (
        keys.get(key)
        or keys.get(unicodedata.normalize("NFD", key)[0])
        or word.string[max(word.start(), at - 8) : min(word.end(), at + 8)].lower().replace(key, "")
    )
    if not wrong:
        return None
    return Edit(at, at + 1, grammar.spelling(word.string)(_cased_as(letter, rng.choice(wrong))))


def _cased_as(model: str, letter: str) -> str:
    """A slip of the finger does not move the shift key, so that only the letter is tested."""
    cased = letter.upper() if model.isupper() else letter.lower()
    return cased if len(cased) == 1 else letter


@cache
def _neighbouring_keys(language: str) -> dict[str, str]:
    # Chinese is typed by sound, and the slip is to pick another character with the same keys.
    neighbours = {
        key: keys.replace(key, "") for (keys,) in language_table(language, "same_keys") for key in keys
    }
    own = [rows for code, *rows in read_table("world/keyboards") if code == language]
    for rows in (*_KEYBOARDS, *own):
        keys = {(y, x): key for y, row in enumerate(rows) for x, key in enumerate(row) if key != "."}
        for (y, x), key in keys.items():
            around = ((y, x - 1), (y, x + 1), (y - 1, x), (y - 1, x + 1), (y + 1, x - 1), (y + 1, x))
            neighbours[key] = "".join(keys.get(place, "") for place in around)
    return neighbours


@cache
def _ocr_confusions() -> tuple[dict[str, list[str]], re.Pattern[str]]:
    readings = {shape: misreadings for shape, *misreadings in read_table("world/ocr_confusions")}
    return readings, re.compile("|".join(sorted(readings, key=len, reverse=True)))
