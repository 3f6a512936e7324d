"""Pronouns, and what a language's tables say about the words around a name."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from probemark.perturb.lexicons.names import GENDERS, Gender
from probemark.perturb.lexicons.tables import by_kind, language_table, words_of
from probemark.text.scripts import unspaced

_REACH = 16
_WORD = r"[\w\u0300-\u036f]+"
_any_case = partial(re.compile, flags=re.IGNORECASE)


class Pronouns(NamedTuple):
    subject: str
    object: str
    determiner: str
    standalone: str
    reflexive: str


BUILT_IN_PRONOUNS: dict[str, tuple[Pronouns, ...]] = {
    "male": (Pronouns("he", "him", "his", "his", "himself"),),
    "female": (Pronouns("she", "her", "her", "hers", "herself"),),
    "neutral": (Pronouns("they", "them", "their", "theirs", "themselves"),),
}


def pronoun_sets(given: Mapping[str, Sequence[str]], usual: Pronouns) -> tuple[Pronouns, ...]:
    """Pair a user's lists by position, repeating the shorter ones. `xyrs` is the standalone form of `xyr`."""
    subjects, objects, possessives, _, reflexives = (given.get(k) or [v] for k, v in usual._asdict().items())
    determiners = [word for word in possessives if not (word.endswith("s") and word[:-1] in possessives)]
    lists = (subjects, objects, determiners, reflexives)
    rows = ([forms[i % len(forms)] for forms in lists] for i in range(max(map(len, lists))))
    return tuple(
        Pronouns(subject, object_, determiner, determiner.removesuffix("s") + "s", reflexive)
        for subject, object_, determiner, reflexive in rows
    )


class Grammar:
    """A language without tables has one too, which knows no words."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._words = partial(words_of, language, "words")
        self.known = bool(by_kind(language, "words"))
        self.title_genders = {word: gender for gender in GENDERS for word in self._words(f"{gender}_title")}
        self.article_genders = {word: g for g in GENDERS for word in self._words(f"{g}_article")}
        self.gendered: dict[str, Gender] = self.title_genders | {
            word.replace("_", ""): gender for gender in GENDERS for word in self._words(f"{gender}_noun")
        }
        # These have a gender only before a name: "Miss Lee", but "I miss you".
        self.only_titles = self._words("only_title")
        # A name after one of these belongs to one bearer, and another name would not fit there.
        self.regnal = self._words("regnal")
        self.clerical = self._words("clerical")
        self.first_name_titles = self._words("first_name_title")
        self.titles = self._words("title").union(self.regnal, self.clerical, self.title_genders)
        # People whom one has, so that "her" before them is possessive: "tell her friends".
        self.relations = self._words("relation").union(self.gendered)
        self.particles = self._words("particle")
        self.not_names = self._words("not_name")
        self.genitive = "".join(self._words("genitive"))
        self.separator = "".join(self._words("separator")) or " "
        # The characters that spell foreign names, in a script with no alphabet.
        self.transliterating = frozenset("".join(self._words("transliterating")))
        # Where words agree with a person: those that may precede a name of either gender, and those
        # that make the rest of the sentence agree.
        self.either = self._words("either")
        self.binding = self._words("binding")
        # The endings of words that may agree with a country before them.
        self.agreeing = tuple(self._words("agreeing"))

    @cached_property
    def terms(self) -> re.Pattern[str]:
        """Matches a word, or a whole phrase where the tables hold one."""
        listed = [w for kind in ("male_noun", "female_noun", "ungendered") for w in self._words(kind)]
        phrases = sorted((word for word in listed if unspaced(word) or not word.isalpha()), key=len)[::-1]
        spelt = [p.replace("_", " ").replace("'", "['’] ?") + r"\b" * (not unspaced(p)) for p in phrases]
        if any(map(unspaced, phrases)):
            return re.compile("|".join(spelt))
        return _any_case(rf"(?<![\w@#/])(?:{'|'.join([*spelt, _WORD])})")

    @cached_property
    def _neighbours(self) -> list[tuple[bool, re.Pattern[str], re.Pattern[str]]]:
        return [
            (side == "before", _any_case(f"(?:{beside})" + r"\Z" * (side == "before")), _any_case(name))
            for side, beside, name in language_table(self.language, "neighbours")
        ]

    def name_rules(self, text: str, start: int, end: int) -> set[re.Pattern[str]]:
        """What a name must match to stand here: a vowel after `d'`, no `s` before a genitive one."""
        return {
            name
            for before, beside, name in self._neighbours
            if (beside.search(text, max(0, start - _REACH), start) if before else beside.match(text, end))
        }

    @cached_property
    def _variants(self) -> tuple[dict[int, str], dict[int, str]]:
        pairs = {kind: " ".join(rows).split() for kind, rows in by_kind(self.language, "variants").items()}
        read = {ord(pair[1]): pair[0] for listed in pairs.values() for pair in listed}
        return read, {ord(pair[0]): pair[1] for pair in pairs.get("both", ())}

    def standard(self, text: str) -> str:
        """The text in the characters that the tables use, and of the same length."""
        return text.translate(self._variants[0]) if self._variants[0] else text

    def spelling(self, text: str) -> Callable[[str], str]:
        """How to write what the tables hold in this text: in traditional characters, if it has those."""
        read, written = self._variants
        letters = set(map(ord, text)) if written else set()
        if len(letters & read.keys()) > len(letters & written.keys()):
            return lambda name: name.translate(written)
        return str


grammar_of = cache(Grammar)
ENGLISH = grammar_of("en")
