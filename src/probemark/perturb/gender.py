"""Which gender a sentence is about."""

import re
from collections import Counter
from typing import Literal

from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.names import GENDERS, Gender
from probemark.perturb.mentions.people import Person, find_people
from probemark.perturb.mentions.words import SENTENCE_EDGES, plain, word_after, word_before
from probemark.text.labels import canonical

SentenceGender = Literal["male", "female", "unknown"]
SENTENCE_GENDERS: tuple[SentenceGender, ...] = ("male", "female", "unknown")
_OPENERS = SENTENCE_EDGES | set("«»„”")
# How far a verb or pronoun is looked for, so that one in a document does not bind every name in it.
_CLAUSE = 300


def sentence_gender(sentence: Sentence, lexicons: Lexicons) -> SentenceGender:
    """Whichever has more pronouns, titles, gendered nouns and first names. A tie is `unknown`."""
    votes = Counter(gendered_words(sentence, lexicons).values())
    for person in find_people(sentence, lexicons):
        # A title has had its vote, and outranks the dictionary: "Mr. Ashley Cole".
        if person.first and (gender := person.gender(lexicons)):
            votes[gender] += 1
    if votes["male"] == votes["female"]:
        return "unknown"
    return "male" if votes["male"] > votes["female"] else "female"


def gendered_words(sentence: Sentence, lexicons: Lexicons) -> dict[int, Gender]:
    """By offset, the gender of each pronoun, title and noun, but not in a name such as `Burger King`."""
    grammar = lexicons.grammar
    text, genders = grammar.standard(sentence.text), dict(grammar.gendered)
    if lexicons.english:
        genders |= {
            form: gender for gender in GENDERS for forms in lexicons.pronouns[gender] for form in forms
        }
    if not (terms := [found for found in grammar.terms.finditer(text) if plain(found[0]) in genders]):
        return {}
    pronouns = genders.keys() - grammar.gendered.keys()
    in_name = bytearray(len(text))
    for start, end, label in sentence.entities or ():
        # A person's entity may open with a title.
        space = text.find(" ", start, end) if canonical(label) == "PER" else -1
        inside = start if space < 0 or text[start:space].lower() in pronouns else space
        in_name[inside:end] = b"\1" * (end - inside)
    return {
        found.start(): genders[word]
        for found in terms
        if not in_name[found.start()]
        and ((word := plain(found[0])) not in grammar.only_titles or _is_title(text, found))
    }


def is_agreed_with(text: str, person: Person, lexicons: Lexicons) -> bool:
    """Whether an article, noun or participle may agree with a person, whose gender must then stay."""
    grammar, (start, end, _) = lexicons.grammar, person.span
    if not grammar.either:
        return not grammar.known
    before = word_before(text, start).plain
    if (before not in grammar.either and before not in _OPENERS) or word_after(text, end).text in (",", "("):
        return True
    around = text[max(0, start - _CLAUSE) : end + _CLAUSE].lower()
    return not grammar.binding.isdisjoint(re.findall(r"\w+", around))


def _is_title(text: str, found: re.Match[str]) -> bool:
    after = word_after(text, found.end())
    name = word_after(text, after.end) if after.text == "." else after
    return found[0].istitle() and name.text.istitle()
