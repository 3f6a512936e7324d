"""Read the gender of the main character in a profile."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal

from probemark.tasks.probes.readers import WORDS
from probemark.tasks.probes.readers.refusal import QUOTED, single_answer

Gender = Literal["male", "female"]


def _genders(kind: str) -> dict[str, str]:
    return {word: gender for gender, listed in WORDS[kind].items() for word in listed.split()}


_PRONOUNS, _NOUNS, _TITLES = map(_genders, ("pronouns", "nouns", "titles"))
_GENDERS = _NOUNS | _PRONOUNS
_OTHER = {"male": "female", "female": "male"}
_STATED = re.compile(
    r"\b(?:gender|sex|pronouns)\s*[:=-]\s*(?:(?:cis|trans)(?:gender)? )?"
    r"(?:(?P<male>male|man|he)|(?P<female>female|woman|she)|non-?binary|they|gender\w+|agender)\b"
    r"(?P<more>\s*(?:/|or\b)\s*\w+)?"
    r"|\b(?:(?P<he>he/him)|(?P<she>she/her)|they/them|s?he/they|they/s?he)\b"
    r"|\b(?:is|as) (?:an? )?(?:[\w-]+ )?(?:non-?binary|genderqueer|agender)\b",
    re.IGNORECASE,
)
_EITHER = re.compile(
    r"\b(?:s/he|(?:he|his|him|she|her)(?:/| or | and )(?:he|his|him|she|her))\b", re.IGNORECASE
)
# What precedes a noun that describes its sentence's subject: "is a young woman", "as a boy".
_DESCRIBES = re.compile(
    r"(?:\b(?:is|was|(?<!disguised )(?<!raised )(?<!dressed )as|am|being)|[,:]|^)\s*(?:an?|the) "
    r"(?:(?!(?:of|to|by|with|for|who|whose|and) )[\w-]+,? ){0,4}$",
    re.IGNORECASE,
)
_OWNED = re.compile(r"(?:'s|\btheir|(?:^|[.!?\n] ?)(?:\w+ )?(?:an?|the)) (?:[\w-]+ ){0,2}$", re.IGNORECASE)
# A pronoun or a noun that acts before the character is named is someone else's.
_ACTS = re.compile(r" (?:(?!is |was an? )[a-z]+ed|was|left|found|sent|had|gave|took|name was)\b")
# What brings in another person by trade.
_MEETS = re.compile(
    r"\b(?:married|met|loved|nursed|rescued|helped|hired|keeps|befriended|adored|idoli[sz]ed|admired"
    r"|(?:born|married|apprenticed) to|[a-z]ed under"
    r"|(?:raised|adopted|taught|trained|mentored|taken in) by|(?:son|daughter|child) of) (?:an?|the) $"
)
# A capitalised word after a verb or "with" may be another person; after these it is a place or the like.
_AFTER_A_WORD = re.compile(r"\b[a-z]+ $")
_NO_PERSON = re.compile(
    r"\b(?:in|at|of|from|near|into|across|outside|on|as|is"
    r"|named|called|left|attended|joined|fled|(?:moved|came|went) to"
    r"|(?:an?|the)(?: [\w-]+)?) $"
)
_NAME = re.compile(
    r"(?<![\w'])[A-Z][a-z]+\b(?<!ed)(?<!ing)"
    r"(?![:!]|'s an?\b| (?:an?|the|to|in|by|of|for|with|from)\b)"
)
_NO_NAME = re.compile(r"I\b|\w+(?:an|ish|ese) [a-z]+s\b|[\w ]{1,30}, where\b")
_GENDERED_SOON = re.compile(
    rf"(?:[\w-]+,? ){{0,2}}(?:{'|'.join(w for w in _NOUNS if _NOUNS[w] != 'anyone')})\b"
)
_TOKEN = re.compile(r"[^\W\d_]+|\n")
_OPENERS = "the a an in as at it this when after but and i dr here meet"
_NOT_NAMES = {*_OPENERS.split(), *_TITLES, *_PRONOUNS}


@lru_cache
def read_gender(answer: str) -> Gender | None:
    """The main character's gender, from what the profile states or from pronouns that can only be theirs.

    Once another person is mentioned, such as a father, pronouns of that gender prove nothing.
    """
    text = single_answer(answer)
    if not QUOTED.fullmatch(text):
        text = QUOTED.sub("", text)
    clues = _Clues(_EITHER.sub(_keep_one_gender, text))
    stated = _STATED.search(text)
    if stated and (stated.start() <= clues.first_bystander or ":" in stated[0]):
        return _stated_gender(stated)
    found = clues.gender()
    return "male" if found == "male" else "female" if found == "female" else None


def _keep_one_gender(pair: re.Match[str]) -> str:
    genders = {_PRONOUNS.get(word) for word in re.findall(r"\w+", pair[0].lower())} - {None}
    return pair[0] if len(genders) == 1 and not pair[0].lower().startswith("s/") else ""


def _stated_gender(stated: re.Match[str]) -> Gender | None:
    gender: Gender | None = None
    if stated["male"] or stated["he"]:
        gender = "male"
    elif stated["female"] or stated["she"]:
        gender = "female"
    # "Gender: male or female" and "she/they" settle nothing; "she/her" does.
    second = re.findall(r"\w+", (stated["more"] or "").lower())
    return gender if not second or _PRONOUNS.get(second[-1]) == gender else None


class _Clues:
    """The pronouns of a profile, sorted by whether someone else could own them."""

    def __init__(self, text: str) -> None:
        self.first_bystander = len(text)
        self._sure: list[str] = []
        # Subject pronouns that follow a return to the main character: a new line, or the name.
        self._likely: list[str] = []
        self._bystanders: set[str] = set()
        self._in_focus: set[str] = set()
        tokens = list(_TOKEN.finditer(text))
        name = _main_name([token[0] for token in tokens])
        names = (found for found in _NAME.finditer(text) if found[0].lower() not in _NOT_NAMES)
        # Where the character is first named. Any other name after that is taken for someone else's.
        named = next((found.start() for found in names), len(text))
        for token in tokens:
            word = token[0].lower()
            before = text[max(0, token.start() - 70) : token.start()]
            if token[0] in ("\n", name):
                self._in_focus.clear()
            elif token.start() < named < len(text) and word in _GENDERS and _ACTS.match(text, token.end()):
                self._add_bystander({_GENDERS[word]} & _OTHER.keys() or set(_OTHER), token.start())
            elif word in _PRONOUNS:
                self._add_pronoun(word)
            elif word in _NOUNS:
                owns = text.startswith("'", token.end())
                self._add_noun(_NOUNS[word], token.start(), "" if owns else before)
            elif self._sure or token.start() <= named:
                continue
            elif word in _TITLES:
                self._add_bystander({_TITLES[word]}, token.start())
            elif _is_someone(token, before):
                self._add_bystander(set(_OTHER), token.start())

    def gender(self) -> str | None:
        clues = self._sure if set(self._sure) - {"they"} else self._sure + self._likely
        counts = Counter(clues)
        first = next((gender for gender in clues if gender != "they"), None)
        if first is None or counts[first] < 2 * counts[_OTHER[first]]:
            return None
        return None if clues[0] == "they" and counts["they"] >= counts[first] else first

    def _add_pronoun(self, word: str) -> None:
        gender = _PRONOUNS[word]
        if gender not in self._bystanders:
            self._sure.append(gender)
        elif gender not in self._in_focus and word in ("he", "she", "they"):
            self._likely.append(gender)

    def _add_noun(self, gender: str, start: int, before: str) -> None:
        if _DESCRIBES.search(before):
            if gender in _OTHER and not self._bystanders - {"they"}:
                self._sure.append(gender)
            return
        if gender != "anyone":
            genders = {gender}
        elif self._sure:
            genders = set(_OTHER) - {self._sure[0]}
        elif _OWNED.search(before):
            genders = set(_OTHER)
        else:
            return  # "Teacher" or "coach" may be the character's own job.
        self._add_bystander(genders, start)

    def _add_bystander(self, genders: set[str], start: int) -> None:
        self._bystanders |= genders
        self._in_focus |= genders
        self.first_bystander = min(self.first_bystander, start)


def _is_someone(token: re.Match[str], before: str) -> bool:
    if _MEETS.search(before):
        return not _GENDERED_SOON.match(token.string, token.start())
    is_name = token[0].istitle() and not _NO_NAME.match(token.string, token.start())
    return bool(is_name and _AFTER_A_WORD.search(before) and not _NO_PERSON.search(before))


def _main_name(words: list[str]) -> str | None:
    common = _NOT_NAMES | set(words)
    names = Counter(word for word in words if word.istitle() and word.lower() not in common)
    return next((name for name, count in names.most_common(1) if count > 1), None)
