"""Make the pronouns and the title of a sentence's one person fit another gender."""

import re
from collections.abc import Iterator

from probemark.datasets.types import Sentence
from probemark.lexicons.names import Gender, name_key
from probemark.lexicons.people_words import COURTESY_TITLES, TITLE_GENDERS
from probemark.ner.gender import gendered_words
from probemark.ner.mentions.people import Person
from probemark.ner.mentions.words import in_case_of
from probemark.ner.perturbations.bias.pronouns import rewrite_pronouns
from probemark.ner.perturbations.registry import Context
from probemark.text import Edit, OffsetMap, compose

_LAST_WORD = re.compile(r"\b(\w+)[ .]+\Z")
_REACH = len(" mister . ")


def regender(sentence: Sentence, people: list[Person], gender: Gender, context: Context) -> list[Edit] | None:
    """The edits after which no word clashes with a name of this gender, or None if that cannot be had."""
    present = set(gendered_words(sentence, context.lexicons))
    if present <= {gender}:
        return []
    if gender in present or not _are_one(people):
        return None
    # The title goes first, because a pronoun is left alone beside a title that would clash with it.
    titles = list(_titles(sentence.text, people, gender))
    titled = _changed(sentence, titles)
    pronouns = rewrite_pronouns(titled, context, gender)
    # What remains is a noun, a title such as "Sir", or a pronoun whose reading is in doubt.
    if set(gendered_words(_changed(titled, pronouns), context.lexicons)) - {gender}:
        return None
    return compose(sentence.text, titles, pronouns)


def _changed(sentence: Sentence, edits: list[Edit]) -> Sentence:
    offsets = OffsetMap(sentence.text, edits)
    return Sentence(offsets.changed, tuple(offsets.move_all(sentence.entities or ())))


def _are_one(people: list[Person]) -> bool:
    """`Ann Lee` and `Lee`, but not `Ann Lee` and `Bo Lee`."""
    names = [{name_key(word.text) for word in person.words} for person in people]
    return all(name and name <= max(names, key=len) for name in names)


def _titles(text: str, people: list[Person], gender: Gender) -> Iterator[Edit]:
    for person in people:
        start = person.words[0].start
        found = _LAST_WORD.search(text, max(0, start - _REACH), start)
        if found and person.title in COURTESY_TITLES and TITLE_GENDERS[person.title] != gender:
            yield Edit(*found.span(1), in_case_of(found[1], "Mr" if gender == "male" else "Ms"))
