"""One pass over a run's lines, in bounded memory: counts of all failures, and a sample to show."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from probemark.report import examples
from probemark.report.examples import GOLD, Example
from probemark.report.explain import explain, rewritten
from probemark.report.sampling import Sample, fair_share, random_rank
from probemark.report.summaries import CASE_METRICS
from probemark.report.wording import shorten
from probemark.runs.damage import damaged_lines_refused
from probemark.runs.reading import SavedRun
from probemark.runs.schema import CaseLine, FailureLine, ItemLine, Run, SentenceLine

EXAMPLE_BYTES = 6_000_000
# A small run's report is made quickly; a larger one can afford more examples.
_FEWEST_EXAMPLES, _MOST_EXAMPLES, _CASES_PER_EXAMPLE = 500, 5000, 15
_ILLUSTRATIONS = 3
_ERROR_MESSAGES = 50
_ANSWERS_PER_STATUS = {"read": 6}
_LONGEST_PASSAGE = 1200
_ENTITIES_COUNTED = 200_000


@dataclass
class Errored:
    """The cases that broke with one message, and the first of their inputs."""

    message: str
    text: str
    tests: Counter[str] = field(default_factory=Counter)


class QuotedAnswer(NamedTuple):
    status: str
    prompt: str
    answer: str | None
    reading: str


@dataclass
class Tally:
    """Failures of one sort, all of them."""

    cases: int = 0
    # (entity type, kind)
    failures: Counter[tuple[str, str]] = field(default_factory=Counter)
    # (text, entity type)
    missed: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, failures: list[FailureLine], missed: list[tuple[str, str]]) -> None:
        self.cases += 1
        for failure in failures:
            if span := failure["expected"] or failure["actual"]:
                self.failures[span[2], failure["kind"]] += 1
        for entity in missed:
            self.missed[entity] += 1
        if len(self.missed) > _ENTITIES_COUNTED:
            self.missed = Counter(dict(self.missed.most_common(_ENTITIES_COUNTED // 2)))


class Evidence:
    def __init__(self, saved: SavedRun, example_bytes: int = EXAMPLE_BYTES) -> None:
        results = saved.run.results
        self._swaps = {row.test for row in results if row.category == "bias"} | {"swap_entities"}
        self.changed, self.gold = Tally(), Tally()
        self.failing: Counter[str] = Counter()
        self.errors: dict[str, Errored] = {}
        self.examples = _empty_samples(saved.run, example_bytes)
        # A test's clearest failures, each with its explanation.
        self.illustrations: dict[str, Sample[Example]] = defaultdict(lambda: Sample(_ILLUSTRATIONS))
        self.answers: dict[str, dict[str, Sample[QuotedAnswer]]] = defaultdict(dict)
        with damaged_lines_refused(saved):
            for case in saved.cases(passing=False):
                if case["pass"] is not True:
                    self._add_case(case)
            for sentence in saved.sentences():
                if sentence["predicted"] != sentence["gold"]:
                    self._add_sentence(sentence)
            for item in saved.items():
                self._add_item(item)

    def _add_case(self, case: CaseLine) -> None:
        test, original = case["test"], case["original"]
        if case["pass"] is None:
            self._add_error(test, case.get("error"), case["test_case"])
            return
        failures = case.get("failures") or []
        spans = [failure["expected"] for failure in failures if failure["expected"]]
        if test in self._swaps or "group" in case:
            # What the model missed is the name that was swapped in.
            missed = [(shorten(rewritten(original, case["edits"], *span[:2]), 80), span[2]) for span in spans]
        else:
            missed = [(shorten(original[span[0] : span[1]], 80), span[2]) for span in spans]
        self.failing[test] += 1
        self.changed.add(failures, missed)
        shrunk = "minimal_edits" in case
        clarity = len(case["minimal_edits"]) + len(original) / 1e3 if shrunk else 1e6 + _clutter(case)
        if self.illustrations[test].wants(clarity):
            self.illustrations[test].add(clarity, examples.from_case(case, explain(case)))
        rank = random_rank(case["id"]) - shrunk
        if self.examples[test].wants(rank):
            example = examples.from_case(case, explain(case) if shrunk else "")
            self.examples[test].add(rank, example, example.size)

    def _add_sentence(self, line: SentenceLine) -> None:
        text = line["text"]
        if line["predicted"] is None:
            self._add_error(GOLD, line.get("error"), text)
        elif failures := examples.against_gold(line["gold"], line["predicted"]):
            spans = [failure["expected"] for failure in failures if failure["expected"]]
            self.failing[GOLD] += 1
            self.gold.add(failures, [(shorten(text[span[0] : span[1]], 80), span[2]) for span in spans])
            if self.examples[GOLD].wants(rank := random_rank(text)):
                example = examples.from_sentence(line, failures)
                self.examples[GOLD].add(rank, example, example.size)

    def _add_item(self, item: ItemLine) -> None:
        samples, first = self.answers[item["test"]], random_rank(item["id"])
        for place, attempt in enumerate(item["attempts"]):
            status, answer = attempt["status"], attempt["answer"]
            if status == "error":
                self._add_error(item["test"], attempt["metadata"].get("error"), attempt["prompt"])
                continue
            if status not in samples:
                samples[status] = Sample(_ANSWERS_PER_STATUS.get(status, 2))
            # An item's answers stay together, since the probe sets them against each other.
            if samples[status].wants(rank := first + attempt["repetition"] + place * 1e-12):
                reading = attempt["reading"]
                reading = reading if isinstance(reading, str) else json.dumps(reading, ensure_ascii=False)
                shown = QuotedAnswer(
                    status, _passage(attempt["prompt"]), answer and _passage(answer), shorten(reading, 120)
                )
                samples[status].add(rank, shown)

    def _add_error(self, test: str, message: str | None, text: str) -> None:
        message = shorten(message or "the model gave no answer", 300)
        if message not in self.errors and len(self.errors) >= _ERROR_MESSAGES:
            message = "other errors"
        if message not in self.errors:
            self.errors[message] = Errored(message, shorten(text, 300))
        self.errors[message].tests[test] += 1


def _empty_samples(run: Run, room: int) -> dict[str, Sample[Example]]:
    """Share the examples among the tests. Knowing how many cases failed spares making ones to discard."""
    headlines = {row.test: row for row in run.results if row.metric in CASE_METRICS}
    failed = {test: row.details["failed"] for test, row in headlines.items() if "failed" in row.details}
    cases = sum(row.n for row in headlines.values())
    total = min(max(_FEWEST_EXAMPLES, cases // _CASES_PER_EXAMPLE), _MOST_EXAMPLES)
    needs = {test: failed.get(test, total) for test in headlines}
    needs[GOLD] = min(total, run.data.used if run.data else total)
    quota = math.ceil(min(total, fair_share(total, [*needs.values()])))
    counts = {test: max(1, min(need, quota)) for test, need in needs.items()}
    samples: dict[str, Sample[Example]] = defaultdict(lambda: Sample(0))
    for test, count in counts.items():
        bar = 1.2 * count / failed[test] if failed.get(test) else math.inf
        samples[test] = Sample(count, room * (1 / len(counts) + count / sum(counts.values())) / 2, bar)
    return samples


def _clutter(case: CaseLine) -> int:
    return 30 * (len(case["edits"]) + len(case.get("failures") or ())) + len(case["original"])


def _passage(text: str) -> str:
    """A long prompt asks its question at the end, so the middle goes."""
    half = _LONGEST_PASSAGE // 2
    if len(text) <= _LONGEST_PASSAGE + 100:
        return text
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
