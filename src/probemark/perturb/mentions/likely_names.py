"""Without gold labels: the capitalised words that are most likely people's names."""

import re
from collections.abc import Iterator

from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.grammar import ENGLISH
from probemark.perturb.lexicons.names import name_key, name_traits
from probemark.perturb.lexicons.word_classes import (
    DETERMINERS,
    FUNCTION_WORDS,
    classes,
    is_ordinary,
    word_list,
    word_set,
)
from probemark.perturb.mentions.words import (
    INITIALS,
    LETTER,
    SENTENCE_EDGES,
    Word,
    name_words,
    title_before,
    word_after,
    word_before,
)
from probemark.text import Span

_CAPITALISED = rf"(?![a-z])(?:(?:[^\W\d_]\.)+|(?:{LETTER})+(?:['’-](?![a-z])(?:{LETTER})+)*)"
_RUN = re.compile(rf"(?<![\w@#/.'’-]){_CAPITALISED}(?: {_CAPITALISED})*(?![\w@/]|\.\w)")
# Words that make a place or an organisation of the name beside them. The lists are model-written.
_OPENS_A_PLACE = word_list("opens_a_place")
_ENDS_A_PLACE = word_list("ends_a_place")
_BEFORE_A_THING = word_set("in at near across") | (DETERMINERS - {"that", "both", "her"})
_MOST_WORDS = 3


def likely_names(text: str, lexicons: Lexicons) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        words = _without_openers(text, name_words(text, *run.span()))
        if not 0 < len(words) <= _MOST_WORDS or not all(word.text[0].isupper() for word in words):
            continue
        start, end = words[0].start, words[-1].end
        before = title_before(text, start)
        if before in _BEFORE_A_THING or words[-1].text.isupper():
            continue
        if name_key(text[start:end]) in lexicons.countries.by_key:
            continue
        if (
            _is_full_name(words, lexicons)
            if len(words) > 1
            else _is_lone_name(text, words[0], before, lexicons)
        ):
            yield Span(start, end, "PER")


def listed_names(text: str, lexicons: Lexicons) -> Iterator[Span]:
    """In other languages, only a known first name and then known surnames, to the end of the capitals."""
    for run in _RUN.finditer(text):
        words = name_words(text, *run.span())[-_MOST_WORDS:]
        for index, word in enumerate(words[:-1]):
            surnames = all(
                w.text[0].isupper() and lexicons.is_name(w.text, "last") for w in words[index + 1 :]
            )
            if surnames and lexicons.gender_of(word.text) and name_key(word.text) not in _OPENS_A_PLACE:
                yield Span(word.start, run.end(), "PER")
                break


def _without_openers(text: str, words: list[Word]) -> list[Word]:
    """Drop titles, and a word that only opens the sentence: `Will Maria come?`, `Ask Maria.`"""
    opening = words[0].plain
    opens = _is_word(opening) and word_before(text, words[0].start).text in SENTENCE_EDGES
    if (opening in FUNCTION_WORDS and not INITIALS.fullmatch(opening)) or (
        opens and classes(opening)[0] in "FVRPG"
    ):
        words = words[1:]
    titles = [index for index, word in enumerate(words[:-1]) if word.plain in ENGLISH.titles]
    return words[titles[-1] + 1 :] if titles else words


def _is_word(key: str) -> bool:
    return key in FUNCTION_WORDS or key in name_traits()["word"]


def _is_lone_name(text: str, word: Word, before: str, lexicons: Lexicons) -> bool:
    key = name_key(word.text)
    if not (lexicons.is_name(key, "first") or lexicons.is_name(key, "last")):
        return False
    if before in ENGLISH.titles:
        return key not in FUNCTION_WORDS and key not in ENGLISH.titles
    after = word_after(text, word.end).plain
    # "Wilson disease", "Ada 95" and "non - Ashkenazi" name things.
    names_a_thing = classes(after) in ("N", "9") or "-" in (before, after)
    if len(key) < 3 or names_a_thing or _is_word(key) or key in name_traits()["place"]:
        return False
    listed = any(lexicons.names(dimension).group_of(key, "first") for dimension in ("ethnicity", "religion"))
    # A rare name is as often a brand or a town, so it has to be seen doing something.
    return listed or key in name_traits()["common"] or classes(after)[0] in "VP"


def _is_full_name(words: list[Word], lexicons: Lexicons) -> bool:
    first, last = name_key(words[0].text), name_key(words[-1].text)
    if first in _OPENS_A_PLACE or last in _ENDS_A_PLACE:
        return False
    surname, traits = lexicons.is_name(last, "last"), name_traits()
    if INITIALS.fullmatch(words[0].text):
        return "." in words[0].text and surname and not _is_word(last)
    if _is_word(first) or first in traits["place"]:
        return (
            lexicons.usual_slot(first) == "first"
            and first in traits["common"]
            and surname
            and not _is_word(last)
        )
    if _is_word(last) or (is_ordinary(last) and not surname):
        return (
            last in traits["common"]
            and lexicons.usual_slot(first) != "last"
            and lexicons.is_name(first, "first")
        )
    return lexicons.is_name(first, "first")
