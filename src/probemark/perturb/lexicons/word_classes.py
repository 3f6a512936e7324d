"""Enough English grammar to read the words next to a pronoun or a name. The lists are model-written."""

from functools import cache, lru_cache

from probemark.perturb.lexicons.tables import by_kind, read_table


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def word_list(name: str) -> frozenset[str]:
    """One of the longer lists, which are kept in `en/word_lists.tsv`."""
    return word_set(" ".join(by_kind("en", "word_lists")[name]))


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
    classes: dict[str, str] = {}
    past = set(_UNCHANGED_PAST)
    for key, words in read_table("en/word_classes"):
        if key == "past":
            past.update(words.split())
        else:
            classes.update(dict.fromkeys(words.split(), key))
    return classes, frozenset(past)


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
