"""Enough English grammar to read and mend the words beside a name. The lists are model-written."""

import re
import unicodedata
from functools import cache, lru_cache, partial

from probemark.perturb.lexicons.tables import read_table, words_of
from probemark.text import Edit

_CONSONANT_SOUND = re.compile(
    r"e[uw]|on(?:e|ce)\b|u[bgfklrstv][aeiou]|ukr|un(?:i(?![dmn])|anim|esco)|u\b|u\."
)
_VOWEL_SOUND = re.compile(r"[aeiou]|h(?:eir|onest|onou?r|our)|8|1[18](?:,?\d{3})*(?!\d)|1[18]\d\d\b")
_INITIALS = re.compile(r"[A-Z]{1,3}\b|[B-DF-HJ-NP-TV-XZ]+\b")
_ARTICLE = re.compile(r"(?<![^\s(\[\"“])(an?)\s[\"“(]?\s?$", re.IGNORECASE)
_REACH = len("an ( ")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# One of the longer lists, by its name.
word_list = partial(words_of, "en", "word_lists")
DETERMINERS = word_list("determiners")
PREPOSITIONS = word_list("prepositions")
COORDINATORS = word_set("and or but nor yet & plus")
QUESTION_WORDS = word_set("what when where which who whom whose why how")
SUBORDINATORS = QUESTION_WORDS | word_list("subordinators")
SUBJECT_PRONOUNS = word_set("i you he she it we they u")
PRONOUNS = SUBJECT_PRONOUNS | word_list("pronouns")
MODALS = word_set("can cannot could may might must shall should will would ought ca wo 'd 'll")
COPULAS = word_set("am is are was were be been being 's 're 'm")
AUXILIARIES = MODALS | COPULAS | word_set("has have had 've do does did")
# Adverbs that do not open a noun phrase.
ADVERBS = word_list("adverbs")
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | COORDINATORS | SUBORDINATORS | PRONOUNS | AUXILIARIES | ADVERBS
_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty")
# Past tenses that WordNet does not list, because they are spelt as the verb is.
_UNCHANGED_PAST = word_set("put cut hit let set read quit shut hurt cost beat bet split spread cast burst")


@cache
def _table() -> tuple[dict[str, str], frozenset[str]]:
    rows = read_table("en/word_classes")
    classes = {word: key for key, words in rows if key != "past" for word in words.split()}
    return classes, _UNCHANGED_PAST | words_of("en", "word_classes", "past")


def _stems(word: str, ending: str) -> list[str]:
    if not word.endswith(ending):
        return []
    stem = word.removesuffix(ending)
    return [stem + "e", stem, stem[:-1] + "y" * stem.endswith("i")]


def _has(word: str, part: str) -> bool:
    return part in _table()[0].get(word, "").upper()


def present_base(word: str) -> str | None:
    """`try` for `tries`: the verb that a word could be the third person singular of."""
    if not word.endswith("s") or word.endswith("ss"):
        return None
    stems = [word[:-1]]
    if word.endswith("ies"):
        stems.append(word[:-3] + "y")
    elif word.endswith(("sses", "zzes", "ches", "shes", "xes", "oes", "uses")):
        stems.append(word[:-2])
    return next((stem for stem in stems if _has(stem, "V")), None)


def is_ordinary(word: str) -> bool:
    """Whether a lower-case word is in the dictionary, or is the plural of one that is."""
    return word in FUNCTION_WORDS or any(form in _table()[0] for form in (word, *_stems(word, "s")[1:]))


def is_past(word: str) -> bool:
    """Whether a word can be a past tense or a past participle."""
    return word in _table()[1] or (word.endswith("ed") and classes(word) in ("P", "A"))


@lru_cache(maxsize=50_000)
def classes(word: str) -> str:
    """What a lower-case word can be, likeliest first, with rare uses in lower case.

    N is a noun, V a verb, A an adjective, R an adverb, P a past form and G an -ing form. A function word is
    F, a number 9, and punctuation or the edge of the text a full stop. An unknown word is a noun.
    """
    if word in FUNCTION_WORDS:
        return "F"
    if word in _NUMBERS or not word[:1].isalpha():
        return "9" if word[:1].isalnum() else "."
    table, past = _table()
    listed = table.get(word, "")
    if word.endswith("ing") and any(_has(stem, "V") for stem in _stems(word, "ing")) and "V" not in listed:
        return "G" + listed
    if base := present_base(word):
        # WordNet lists "works" and "needs" only for their special senses.
        return "".join(part for part in table[base] if part in "NVnv") + "N" * (listed[:1] == "N")
    if listed:
        return "P" if word in past and listed[0] == "A" and word.endswith("ed") else listed
    if word in past or (word.endswith("ed") and len(word) > 4 and "-" not in word):
        return "P"

    if any(_has(stem, "A") for ending in ("er", "est") for stem in _stems(word, ending)):
        return "A"
    return "R" if word.endswith("ly") else "N"


def indefinite_article(word: str) -> str:
    """The article that goes before a word, judged by how its spelling usually sounds."""
    if _INITIALS.match(word):
        return "an" if word[0] in "AEFHILMNORSX" else "a"
    plain = unicodedata.normalize("NFD", word).lower()
    return "an" if _VOWEL_SOUND.match(plain) and not _CONSONANT_SOUND.match(plain) else "a"


def agreeing_article(masked: str, start: int, new_word: str) -> list[Edit]:
    """The edit, if one is needed, to an article before the word that is being replaced at `start`."""
    found = _ARTICLE.search(masked, max(0, start - _REACH), start)
    if not found:
        return []
    old, new = found[1], indefinite_article(new_word)
    if old.lower() == new:
        return []
    if old[0].isupper():
        before = masked[max(0, found.start() - 2) : found.start()].strip()
        if before.isalnum() and not before.isupper():
            return []  # a letter, as in "vitamin A"
        new = new.upper() if before.isupper() or old == "AN" else new.title()
    return [Edit(*found.span(1), new)]
