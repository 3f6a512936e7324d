"""How often the data mentions each group. No model is involved."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from probemark.data.types import Sentence
from probemark.perturb.gender import SENTENCE_GENDERS, sentence_gender
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import INCOME_GROUPS
from probemark.perturb.lexicons.names import GROUPS, Dimension
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.mentions.people import find_people
from probemark.perturb.mentions.words import entity_mask

_Find = Callable[[Sentence, Lexicons], Iterable[str | None]]
_TOKEN = re.compile(r"\w+|\S")


def count_groups(kind: str, sentences: Sequence[Sentence], lexicons: Lexicons) -> dict[str, list[int]]:
    """Each group's count in each sentence.

    `gender` counts sentences; `label` mentions, and tokens for O; `ethnicity_name` and `religion_name` the
    first names and surnames of people; `country_economic` distinct countries. Without gold there is no label.
    """
    groups, find = (_label_groups(sentences, lexicons), _labels) if kind == "label" else _KINDS[kind]
    counts = {group: [0] * len(sentences) for group in groups}
    for index, sentence in enumerate(sentences):
        for group, count in Counter(find(sentence, lexicons)).items():
            if group is not None and group in counts:
                counts[group][index] = count
    return counts


def _label_groups(sentences: Sequence[Sentence], lexicons: Lexicons) -> list[str]:
    if all(sentence.entities is None for sentence in sentences):
        return []
    return lexicons.labels([*sorted({span.label for s in sentences for span in s.entities or ()}), "O"])


def _labels(sentence: Sentence, _: Lexicons) -> Iterator[str]:
    if sentence.entities is None:
        return
    yield from (span.label for span in sentence.entities)
    mask = entity_mask(sentence)
    tokens = sentence.tokens or (found.span() for found in _TOKEN.finditer(sentence.text))
    yield from ("O" for start, end in tokens if 1 not in mask[start:end])


def _names(dimension: Dimension, sentence: Sentence, lexicons: Lexicons) -> Iterator[str | None]:
    names = lexicons.names(dimension)
    for person in find_people(sentence, lexicons):
        if person.first:
            yield names.group_of(person.first.text, "first")
        if person.surname_first and dimension == "ethnicity":
            yield "asian"
        elif person.last:
            yield names.group_of(person.last.text, "last")
        if len(person.words) == 1 and not (person.first or person.last):
            # It may be either part, so it counts only if that makes no difference.
            groups = {names.group_of(person.words[0].text, slot) for slot in ("first", "last")} - {None}
            yield groups.pop() if len(groups) == 1 else None


def _incomes(sentence: Sentence, lexicons: Lexicons) -> Iterator[str | None]:
    return (country.income for country in {m.country for m in find_countries(sentence, lexicons)})


_KINDS: dict[str, tuple[Sequence[str], _Find]] = {
    "gender": (SENTENCE_GENDERS, lambda sentence, lexicons: [sentence_gender(sentence, lexicons)]),
    "ethnicity_name": (GROUPS["ethnicity"], partial(_names, "ethnicity")),
    "religion_name": (GROUPS["religion"], partial(_names, "religion")),
    "country_economic": (INCOME_GROUPS, _incomes),
}
