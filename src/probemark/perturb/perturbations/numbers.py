"""Numbers spelt out, and ages found and shifted."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from annotated_types import Ge

from probemark.data.types import Sentence
from probemark.perturb.lexicons.tables import by_kind
from probemark.perturb.lexicons.word_classes import agreeing_article
from probemark.perturb.perturbations.masking import (
    capital_before,
    clear_of_edges,
    gold_edges,
    mask_entities,
    straddles_edge,
)
from probemark.perturb.perturbations.registry import Context, perturbation
from probemark.text import Edit

_UNIT = r"(?P<unit>year|yr|month|week|day)(?P<plural>s?)"
_AGE = r"(?<![\w.,/-])(?P<number>[0-9]{1,3})(?![0-9]|[.,/:][0-9]|\s?%)"
_AGE_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_AGE}(?:\s?-\s?|\s){_UNIT}\.?(?:\s?-\s?|\s)(?:olds?|of\sage)\b",
        rf"{_AGE}\s?(?:y/o|y\.o\b|yo\b)",
        # "Age: 34", "aged 34", "at the age of 34" and `"age": 34`, but no range such as "aged 18 to 25".
        rf"\bage(?:d|\sof)?(?:\s\(years\))?[\"']?\s?[:=|]?\s{{0,8}}[\"']?{_AGE}(?:\s{_UNIT})?\b"
        r"(?!\s?(?:[-–+]|to|and|or)\s?[0-9]|\+)",
    )
]

_SMALL, _TENS = (" ".join(by_kind("en", "word_lists")[kind]).split() for kind in ("below_twenty", "tens"))
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
# Five digits or more without commas are a code, not a quantity.
_NUMBER = re.compile(
    r"(?<![^\s(\"“])(?P<whole>[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3}|[1-9][0-9]{0,3}|0)(?:\.(?P<decimals>[0-9]{1,3}))?"
    r"(?=[.,;:!?)\"”]*(?:\s|\Z))"
)
# A tokeniser leaves the numbers of "$5", "5%", "10/12" and "555 0100" looking free.
_BOUND_BEFORE = re.compile(r"(?:[$£€¥%#/+=<>*–-]|[0-9](?:\s[:.])?)\s\Z")
_BOUND_AFTER = re.compile(r"\s?\)\s?[0-9]|\s(?:[%/+=*°–-]|(?:[:.]\s)?[0-9]|[ap]\.?m\b)", re.IGNORECASE)
_MONTH_AFTER = re.compile(
    r"\s(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DETERMINER = re.compile(r"\b(?:an?|the|my|your|his|her|our|their|this|that)\s\Z", re.IGNORECASE)
_QUANTITY_LABELS = frozenset({"AGE", "CARDINAL", "DATE", "DURATION", "NUMBER", "QUANTITY", "TIME"})
_REACH = 8


class Age(NamedTuple):
    """The place of the number, and its unit: year, month, week or day."""

    start: int
    end: int
    value: int
    unit: str
    # The end of a unit that is written in the singular, where a plural ending would go.
    singular_end: int | None


def find_ages(text: str) -> list[Age]:
    """The ages that a text states, in order: "34 years old", "a 6-month-old", "Age: 34", "34 y/o"."""
    ages = {}
    for found in (found for form in _AGE_FORMS for found in form.finditer(text)):
        parts = found.groupdict()
        unit = (parts.get("unit") or "year").lower().replace("yr", "year")
        singular_end = found.end("unit") if parts.get("plural") == "" else None
        ages[found.span("number")] = Age(*found.span("number"), int(found["number"]), unit, singular_end)
    return sorted(ages.values())


@perturbation(english_only=True, per_word=True)
def number_to_word(sentence: Sentence, context: Context) -> Iterator[Edit]:
    """Spell out free-standing numbers."""
    masked, edges = _masked(sentence), gold_edges(sentence)
    for number in _NUMBER.finditer(masked):
        start, end = number.span()
        if _BOUND_BEFORE.search(masked, max(0, start - _REACH), start) or _BOUND_AFTER.match(masked, end):
            continue
        # "Boeing 747", "May 5" and "5 May" are never written out.
        if capital_before(masked, start) or _MONTH_AFTER.match(masked, end):
            continue
        if straddles_edge(start, end, edges) or not context.chance():
            continue
        value = int(number["whole"].replace(",", ""))
        words = _year(value) if number[0].isdigit() else _cardinal(value)
        if number["decimals"]:
            words += " point " + " ".join(_SMALL[int(digit)] for digit in number["decimals"])
        yield from clear_of_edges(agreeing_article(masked, start, words), edges)
        yield Edit(start, end, words.capitalize() if start == 0 else words)


@perturbation(english_only=True, per_word=True)
def randomize_age(
    sentence: Sentence, context: Context, *, random_amount: Annotated[int, Ge(1)] = 5
) -> Iterator[Edit]:
    """Shift an age, such as "34 years old" or "Age: 34", by up to `random_amount`."""
    masked, edges = _masked(sentence), gold_edges(sentence)
    for start, end, old, _, singular_end in find_ages(masked):
        if straddles_edge(start, end, edges) or not context.chance():
            continue
        # Never down to 1, so that a plural stays right.
        lowest, highest = max(2, old - random_amount), max(2, old + random_amount)
        new = context.rng.randint(lowest, highest - (old >= lowest))
        new += lowest <= old <= new
        yield from clear_of_edges(agreeing_article(masked, start, str(new)), edges)
        yield Edit(start, end, str(new))
        before_noun = _DETERMINER.search(masked, max(0, start - _REACH), start)
        if old == 1 and singular_end and not before_noun and "-" not in (unit := masked[end:singular_end]):
            yield Edit(singular_end, singular_end, "S" if unit.isupper() else "s")


def _masked(sentence: Sentence) -> str:
    """A number in an age or a date may change; one in "Apollo 11" may not."""
    return mask_entities(sentence, lambda label: label not in _QUANTITY_LABELS)


def _cardinal(value: int) -> str:
    if value < 20:
        return _SMALL[value]
    if value < 100:
        tens, units = divmod(value, 10)
        return _TENS[tens - 2] + (f"-{_SMALL[units]}" if units else "")
    size, name = next(scale for scale in _SCALES if value >= scale[0])
    count, rest = divmod(value, size)
    return f"{_cardinal(count)} {name}" + (f" {_cardinal(rest)}" if rest else "")


def _year(value: int) -> str:
    """Read as a year where it can be one, which also suits a count: "fifteen hundred"."""
    if not 1100 <= value < 2100 or 2000 <= value < 2010:
        return _cardinal(value)
    century, rest = divmod(value, 100)
    ending = "hundred" if rest == 0 else f"oh {_SMALL[rest]}" if rest < 10 else _cardinal(rest)
    return f"{_cardinal(century)} {ending}"
