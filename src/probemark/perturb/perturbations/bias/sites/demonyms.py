"""The words for a country's people, which change when the country does."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from probemark.data.types import Sentence
from probemark.perturb.lexicons.countries import Country
from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.word_classes import COPULAS, classes, word_list, word_set
from probemark.perturb.mentions.words import Word, entity_mask, word_after, word_before
from probemark.text import isolated

# These lists are model-written.
_ORDINARY_IN_LOWER_CASE = word_set("polish pole poles swede swedes danish")
_BEFORE_ANOTHER_PEOPLE = word_set("latin north south central native african west east anglo")
_BEFORE_A_LANGUAGE = word_list("before_a_language")
# After these the word names a language or a thing, which no other country's adjective can.
_FIXED_PHRASES = word_set("language languages word words translation speaking speaker speakers ocean fries")


class Demonym(NamedTuple):
    word: Word
    is_noun: bool
    plural: bool


class Demonyms:
    """The demonyms of one text, outside the country `names` and longer entities such as `Syrian Army`."""

    def __init__(self, sentence: Sentence, names: list[Word]) -> None:
        self._sentence = sentence
        self._lowered = sentence.text.lower()
        self._whole = {span[:2] for span in isolated(sentence.entities or ())}
        self._in_entity = entity_mask(sentence)
        self._taken = bytearray(len(sentence.text))
        for name in names:
            self._take(name)

    def claim(self, country: Country) -> list[Demonym] | None:
        """Those that must change with a country, or None if one cannot. `Korean` goes to the first Korea."""
        forms = (*country.adjectives, *country.inhabitants)
        if not any(form.lower() in self._lowered for form in forms):
            return []
        demonyms = []
        for found in _pattern(forms).finditer(self._sentence.text):
            word, plural = Word(*found.span(), found[0]), bool(found[2])
            if not self._is_free(word):
                continue
            use = _use(self._sentence, word, plural or found[1].title() in country.inhabitants)
            if use == "fixed":
                return None
            if use != "unrelated":
                demonyms.append(Demonym(word, use == "noun", plural))
        for demonym in demonyms:
            self._take(demonym.word)
        return demonyms

    def _is_free(self, word: Word) -> bool:
        start, end, text = word
        in_longer_name = 1 in self._in_entity[start:end] and (start, end) not in self._whole
        return not (in_longer_name or 1 in self._taken[start:end] or text in _ORDINARY_IN_LOWER_CASE)

    def _take(self, word: Word) -> None:
        self._taken[word.start : word.end] = b"\1" * len(word.text)


@lru_cache(maxsize=512)
def _pattern(forms: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.compile(rf"(?<![\w@#/.])({longest_first})(s?)(?![\w/]|\.\w)", re.IGNORECASE)


def _use(sentence: Sentence, word: Word, noun: bool) -> Literal["adjective", "noun", "unrelated", "fixed"]:
    text = sentence.text
    before, after = word_before(text, word.start), word_after(text, word.end)
    if before.text == "-":
        before = word_before(text, before.start)
    if before.plain in _BEFORE_ANOTHER_PEOPLE:
        return "unrelated"
    if after.text == "-":
        after = word_after(text, after.end)
    # Without gold, a capital beside it may make it part of a name: "French Open".
    in_name = sentence.entities is None and any(
        other.text.istitle() and other.plain not in ENGLISH.titles and classes(other.plain) not in ("F", ".")
        for other in (before, after)
    )
    if after.plain in _FIXED_PHRASES or in_name:
        return "fixed"
    if noun:
        return "noun"
    kinds = classes(after.plain)
    if before.plain == "the" and kinds[0] == "V" and not word.plain.endswith(("an", "i")):
        return "fixed"
    if kinds[0] in "NAG9" or "N" in kinds or before.plain in COPULAS:
        return "adjective"
    if before.plain in _BEFORE_A_LANGUAGE:
        return "unrelated"
    # "a Syrian who" has a counterpart; "the French" has none that works for every country.
    return "noun" if word.plain.endswith(("an", "i")) else "fixed"
