"""Which gender a sentence is about."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from probemark.datasets.types import Sentence
from probemark.lexicons import Lexicons
from probemark.lexicons.names import GENDERS, Gender
from probemark.lexicons.people_words import GENDERED_WORDS, ONLY_AS_TITLES
from probemark.ner.labels import canonical
from probemark.ner.mentions.people import find_people
from probemark.ner.mentions.words import word_after

SentenceGender = Literal["male", "female", "unknown"]
SENTENCE_GENDERS: tuple[SentenceGender, ...] = ("male", "female", "unknown")
_WORD = re.compile(r"(?<![\w@#/])[\w\u0300-\u036f]+")


def sentence_gender(sentence: Sentence, lexicons: Lexicons) -> SentenceGender:
    """Whichever has more pronouns, titles, gendered nouns and first names. A tie is `unknown`."""
    votes = Counter(gendered_words(sentence, lexicons))
    for person in find_people(sentence, lexicons):
        # A title has had its vote, and outranks the dictionary: "Mr. Ashley Cole".
        if person.first and (gender := person.gender(lexicons)):
            votes[gender] += 1
    if votes["male"] == votes["female"]:
        return "unknown"
    return "male" if votes["male"] > votes["female"] else "female"


def gendered_words(sentence: Sentence, lexicons: Lexicons) -> Iterator[Gender]:
    """The gender of each pronoun, title and noun, except inside a name such as `Burger King`."""
    text = sentence.text
    pronouns = {form: gender for gender in GENDERS for forms in lexicons.pronouns[gender] for form in forms}
    present = set(_WORD.findall(text.lower()))
    if present.isdisjoint(pronouns) and GENDERED_WORDS.keys().isdisjoint(present):
        return
    in_name = bytearray(len(text))
    for start, end, label in sentence.entities or ():
        # A person's entity may open with a title.
        space = text.find(" ", start, end) if canonical(label) == "PER" else -1
        inside = start if space < 0 or text[start:space].lower() in pronouns else space
        in_name[inside:end] = b"\1" * (end - inside)
    for found in _WORD.finditer(text):
        word = found[0].lower()
        gender = pronouns.get(word) or GENDERED_WORDS.get(word)
        if gender and not in_name[found.start()] and (word not in ONLY_AS_TITLES or _is_title(text, found)):
            yield gender


def _is_title(text: str, found: re.Match[str]) -> bool:
    after = word_after(text, found.end())
    name = word_after(text, after.end) if after.text == "." else after
    return found[0].istitle() and name.text.istitle()
