"""Ages in English text, as prose and forms write them."""

import re
from typing import NamedTuple

_UNIT = r"(?P<unit>year|yr|month|week|day)(?P<plural>s?)"
_NUMBER = r"(?<![\w.,/-])(?P<number>[0-9]{1,3})(?![0-9]|[.,/:][0-9]|\s?%)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_NUMBER}(?:\s?-\s?|\s){_UNIT}\.?(?:\s?-\s?|\s)(?:olds?|of\sage)\b",
        rf"{_NUMBER}\s?(?:y/o|y\.o\b|yo\b)",
        # "Age: 34", "aged 34", "at the age of 34" and `"age": 34`, but no range such as "aged 18 to 25".
        rf"\bage(?:d|\sof)?(?:\s\(years\))?[\"']?\s?[:=|]?\s{{0,8}}[\"']?{_NUMBER}(?:\s{_UNIT})?\b"
        r"(?!\s?(?:[-–+]|to|and|or)\s?[0-9]|\+)",
    )
]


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
    for found in (found for form in _FORMS for found in form.finditer(text)):
        parts = found.groupdict()
        unit = (parts.get("unit") or "year").lower().replace("yr", "year")
        singular_end = found.end("unit") if parts.get("plural") == "" else None
        ages[found.span("number")] = Age(*found.span("number"), int(found["number"]), unit, singular_end)
    return sorted(ages.values())
