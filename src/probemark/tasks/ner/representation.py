"""Representation: who and what the data holds. No model takes part."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator

from probemark.core.result import Result
from probemark.core.test import Entry, TestConfig
from probemark.data.types import Sentence
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.lexicons.countries import INCOME_GROUPS
from probemark.perturb.lexicons.names import GROUPS, Dimension
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.mentions.people import SENTENCE_GENDERS, find_people, sentence_gender
from probemark.perturb.mentions.words import entity_mask
from probemark.settings import Amounts, Shares
from probemark.stats import Estimate, rate
from probemark.tasks.ner.base import BaseTest, Suite, Unsupported, body, check_groups
from probemark.text.wording import percent

_Find = Callable[[Sentence, Lexicons], Iterable[str | None]]
_TOKEN = re.compile(r"\w+|\S")
_SHARE_OF_EVEN = 0.8
# What is counted and how it is grouped, and the default count and proportion. A proportion is 0.8 of an
# even share, so for labels it depends on the data.
_SUBJECTS: dict[str, tuple[str, str, int, float | None]] = {
    "label": ("entities", "of each label", 10, None),
    "gender": ("sentences", "about each gender", 10, 0.26),
    "ethnicity_name": ("names", "associated with each ethnicity", 10, 0.13),
    "religion_name": ("names", "associated with each religion", 5, 0.11),
    "country_economic": ("countries", "of each income group", 10, 0.2),
}


def _can_be_met(limits: Shares) -> Shares:
    if isinstance(limits, dict) and sum(limits.values()) > 1 + 1e-9:
        raise ValueError("the proportions add up to more than 1, so no data can meet them")
    return limits


_COUNT_BODY = body(min_count=Amounts)
_PROPORTION_BODY = body(min_proportion=Annotated[Shares, AfterValidator(_can_be_met)])


def entries() -> Iterator[Entry]:
    for subject, (noun, grouped, count, share) in _SUBJECTS.items():
        for metric, word, keys, default in (
            ("count", "number", _COUNT_BODY, count),
            ("proportion", "share", _PROPORTION_BODY, share),
        ):
            name, make = f"min_{subject}_representation_{metric}", partial(Representation, subject, metric)
            text = f"The {word} of {noun} {grouped} in the data."
            yield Entry(name, "representation", text, make, keys, f"min_{metric}", default)


def _counts(suite: Suite, subject: str) -> Mapping[str, ArrayLike]:
    """Each group's count in each sentence. A column that the user named replaces the guess at gender."""
    if subject == "gender" and suite.named_groups:
        numbers = {group: number for number, group in enumerate(suite.named_groups)}
        membership = np.array([numbers[suite.group_of(sentence)] for sentence in suite.sample])
        return {group: membership == number for group, number in numbers.items()}
    return count_groups(subject, suite.sample, suite.lexicons)


class Representation(BaseTest):
    uses_weights = False

    def __init__(self, subject: str, metric: str, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite)
        self._metric, self._noun = metric, _SUBJECTS[subject][0]
        from_tables = subject != "label" and not (subject == "gender" and suite.named_groups)
        if from_tables and (reason := suite.lexicons.unsupported(subject.partition("_")[0])):
            raise Unsupported(metric, reason)
        counts = suite.shared(_counts, subject)
        if subject == "label":
            suite.require_gold(metric)
        else:
            # A label that the data lacks is a finding; a group that does not exist is a slip.
            check_groups(test, counts)
        named = test.threshold if isinstance(test.threshold, Mapping) else ()
        # `O` counts tokens, which would swamp the entities' shares, so it takes part only if asked for.
        with_outside = (metric == "count" and not test.default) or "O" in named
        rows = {group: np.asarray(row) for group, row in counts.items()}
        nothing = np.zeros(len(next(iter(rows.values()), ())), dtype=int)
        self._counts = {group: row for group, row in rows.items() if with_outside or group != "O"}
        self._counts |= {group: nothing for group in named if group not in self._counts}
        self._totals = sum(self._counts.values(), nothing)

    def results(self, level: float) -> list[Result]:
        rows = [self._result(group, counts) for group, counts in self._counts.items()]
        return rows or [self.row(self._metric, note="The data has no entities.")]

    def _result(self, group: str, counts: np.ndarray) -> Result:
        limit, count, total = self.test.threshold_for(group), int(counts.sum()), int(self._totals.sum())
        noun = "tokens outside any entity" if group == "O" else self._noun
        what = noun if group == "O" else f"{noun} of the group {group}"
        if self._metric == "count":
            row = self.row("count", group, n=len(counts), label=noun, unit="sentences", scale="count")
            estimate, summary = Estimate(count), f"The number of {what} in the test data is {count:,}."
        else:
            limit = round(_SHARE_OF_EVEN / len(self._counts), 4) if self.test.threshold is None else limit
            note = None if total else "The data has no mention of any group."
            row = self.row("proportion", group, n=total, note=note, details={"count": count}, scale="share")
            row = replace(row, label=f"share of {noun}", unit=self._noun)
            estimate = rate(counts, self._totals)
            summary = f"The {what} make up {percent(count / max(1, total))} of those in the test data."
        # The default suite only advises.
        row = row.measured(estimate, None, limit, rule="advice" if self.test.default else "value")
        if not limit or estimate.value is None or estimate.value >= limit:
            return row
        return replace(
            row,
            summary=f"{summary} That is too few to judge the model on.",
            advice="Add test data for this group.",
            # A fault of the model matters more than any gap in the data.
            severity=0.01 * (1 - estimate.value / limit),
        )


def count_groups(kind: str, sentences: Sequence[Sentence], lexicons: Lexicons) -> dict[str, list[int]]:
    """Each group's count in each sentence.

    `gender` counts sentences; `label` mentions, and tokens for O; `ethnicity_name` and `religion_name` the
    first names and surnames of people; `country_economic` distinct countries. Without gold there is no label.
    """
    groups, find = (_label_groups(sentences, lexicons), _labels) if kind == "label" else _KINDS[kind]
    counts = {group: [0] * len(sentences) for group in groups}
    for index, sentence in enumerate(sentences):
        for group in find(sentence, lexicons):
            if group is not None and group in counts:
                counts[group][index] += 1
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
