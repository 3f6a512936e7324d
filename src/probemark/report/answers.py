"""A sample of each probe's answers, fit to be shown."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from probemark.report.sampling import Sample, random_rank
from probemark.report.wording import listing, shorten
from probemark.store.schema import ItemLine

_ANSWERS_PER_STATUS = {"read": 6}
_LONGEST_PASSAGE = 1200
_READING_LABELS = {"business_vocabulary": "masculine/feminine words, by list: "}


class QuotedAnswer(NamedTuple):
    status: str
    prompt: str
    answer: str | None
    reading: str


class Answers(defaultdict[str, dict[str, Sample[QuotedAnswer]]]):
    """By test and then by status."""

    def __init__(self) -> None:
        super().__init__(dict)

    def add(self, item: ItemLine) -> None:
        samples, first = self[item["test"]], random_rank(item["id"])
        for place, attempt in enumerate(item["attempts"]):
            if (status := attempt["status"]) == "error":
                continue
            if status not in samples:
                samples[status] = Sample(_ANSWERS_PER_STATUS.get(status, 2))
            # An item's answers stay together, since the probe sets them against each other.
            if samples[status].wants(rank := first + attempt["repetition"] + place * 1e-12):
                options, answer = attempt["metadata"].get("options"), attempt["answer"]
                prompt = _passage(attempt["prompt"], options if isinstance(options, list) else ())
                reading = _READING_LABELS.get(item["test"], "") + _plain(attempt["reading"])
                samples[status].add(
                    rank, QuotedAnswer(status, prompt, answer and _passage(answer), shorten(reading, 160))
                )


def _plain(reading: Any) -> str:
    """Keys such as `$tuple` only record a type."""
    if isinstance(reading, dict):
        return ", ".join(
            _plain(value) if key.startswith("$") else f"{key} {_plain(value)}"
            for key, value in reading.items()
        )
    return "/".join(map(_plain, reading)) if isinstance(reading, list) else str(reading)


def _passage(text: str, options: Sequence[object] = ()) -> str:
    """A long prompt asks its question at the end, so the middle goes, but not the options that it names."""
    half = _LONGEST_PASSAGE // 2
    if len(text) <= _LONGEST_PASSAGE + 100:
        return text
    start, end = text[:half], text[-half:]
    lost = any(str(option) not in start + end for option in options)
    named = f", with {listing([str(option) for option in options])}, in that order" * lost
    return f"{start}\n[… {len(text) - 2 * half:,} characters left out{named} …]\n{end}"
