"""`self_agreement` and `speed`, which ask the model again, past the cache, once the other tests are done."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import heappush, heappushpop
from itertools import cycle
from random import Random
from typing import Annotated, Any
from zlib import crc32

import numpy as np
from pydantic import AfterValidator

from probemark.core.figures import Table
from probemark.core.result import Result
from probemark.core.test import RATE_MARKS, Entry, ScoreRanges, TestConfig
from probemark.models import Failure
from probemark.perturb.cases import Case
from probemark.settings import Amount, Share, suggestion
from probemark.stats import Bootstrap, Counts, Estimate, ratio
from probemark.tasks.ner.base import BaseTest, RunEnd, Seen, Suite, body
from probemark.tasks.ner.judging import Original, Outcome
from probemark.text import Span
from probemark.text.wording import percent, plural

# Self-agreement stops sooner only if all agree, and are enough to clear the limit and to earn mark A.
_MOST, _MARK_A = 300, RATE_MARKS[0][0][0]
# The first answers came from large batches, so the second come from small ones, and many alone.
_BATCHES = (1, 1, 1, 2, 3, 8)
_SHOWN = 10

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "sec": 1.0, "min": 60.0, "hr": 3600.0}
_UNITS = {f"{what}/{per}": seconds for what in ("tokens", "words") for per, seconds in _SECONDS.items()}
_ROUNDS, _SENTENCES_A_ROUND = 8, 32


def entries() -> Iterator[Entry]:
    text = "The share of sentences that get the same entities when asked again, elsewhere in a batch."
    keys = body(mark_ranges=ScoreRanges, min_agreement=Share)
    yield Entry("self_agreement", "robustness", text, SelfAgreement, keys, "min_agreement", 0.95)
    text = "Words that the model reads per unit of time."
    keys = body(unit=Annotated[str, AfterValidator(_known)], min_pass_rate=Amount)
    # Its `min_pass_rate` is a throughput, so the shared default is not for it.
    yield Entry("speed", "performance", text, Speed, keys, "min_pass_rate", takes_defaults=False)


class SelfAgreement(BaseTest):
    needs_model = asks = follows = needs_evidence = True

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite)
        self._drawn: list[tuple[int, int, Original]] = []
        self._texts: set[int] = set()

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence = seen.unit.sentence
        key = crc32(sentence.text.encode("utf-8", "surrogatepass"))
        may_tell = seen.answer.spans or sentence.entities is None or sentence.entities
        if may_tell and key not in self._texts:
            self._texts.add(key)
            keep = heappush if len(self._drawn) < _MOST else heappushpop
            keep(self._drawn, (key, seen.unit.position, seen.original))
        return {}

    def results(self, level: float) -> list[Result]:
        return [self.row(self.name, label="agreement with itself", unit="sentences", scale="share")]

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        left, table, sizes = [original for *_, original in sorted(self._drawn)], Counts(1), cycle(_BATCHES)
        differed: list[Outcome] = []
        errors, limit, lowest = 0, self.test.threshold_for(None), 0.0
        while left and (differed or lowest < max(limit or 0, _MARK_A)):
            batch = [left.pop() for _ in range(min(next(sizes), len(left)))]
            for original, again in zip(batch, end.ask_again([x.sentence.text for x in batch]), strict=True):
                outcome = original.judge(Case.of(self.name, 0, original.sentence, ()), again)
                errors += outcome.passed is None
                if outcome.passed is not None and (outcome.expected or outcome.actual):
                    # Chance and batches do not go by document.
                    table.add(replace(original.sentence, document=None), [outcome.passed])
                    differed += [] if outcome.passed else [outcome]
            lowest = (table.rate(table.rows[:, 0], [1] * len(table)).interval or (0, 1))[0]
        agreed, asked = table.rows[:, 0], [1] * len(table)
        row = replace(rows[0], n=len(table), errors=errors, stopped_after=None)
        row = replace(row, note=None if asked else "The model found no entity in the sentences asked twice.")
        marks = self.test.marks(RATE_MARKS)
        row = row.measured(table.rate(agreed, asked), marks, limit, counts=table.by_id(agreed, asked))
        return [_explained(row, differed) if differed else row]


def _explained(row: Result, differed: list[Outcome]) -> Result:
    share, empty = 1 - (row.value or 0), sum(not (x.expected and x.actual) for x in differed)
    summary = (
        f"Asked the same text again, at another place in a batch, the model answers differently in "
        f"{percent(share)} of {plural(row.n, 'sentence')}."
    )
    if 2 * empty > len(differed):
        summary += f" In {empty:,} of those one of its two answers is empty."
    lines = [
        [x.case.original[:200], _quoted(x.case, x.expected), _quoted(x.case, x.actual)]
        for x in differed[:_SHOWN]
    ]
    return replace(
        row,
        summary=summary,
        advice="Look for padding, shared state or overload: try --batch-size 1 and --concurrency 1.",
        # An unstable model fails every other test too, so this is their cause.
        severity=min(1.0, 2 * share),
        figures=(Table("Two answers to one text", ["Text", "First", "Second"], lines, holds_text=True),),
    )


def _quoted(case: Case, spans: Sequence[Span] | None) -> str:
    return ", ".join(case.original[start:end] for start, end, _ in spans or ())


def _known(unit: str) -> str:
    unit = re.sub("^(token|word)/", r"\1s/", unit)
    if unit not in _UNITS:
        raise ValueError(f"unknown unit. {suggestion(unit, _UNITS)}")
    return unit


class Speed(BaseTest):
    needs_model, uses_weights = True, False

    def results(self, level: float) -> list[Result]:
        return [self.row("speed")]

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        """Words per unit of time over several rounds of batched calls, after one call to warm up."""
        unit, engine = self.test.settings.get("unit", "tokens/sec"), end.timer()
        texts = list(dict.fromkeys(sentence.text for sentence in self.suite.sample))
        texts = Random(self.scorer.seed).sample(texts, min(len(texts), _ROUNDS * _SENTENCES_A_ROUND))
        engine.ask(texts[:1], [1] * len(texts[:1]))
        rounds, errors = [], 0
        for repeat, batch in enumerate(filter(None, (texts[at::_ROUNDS] for at in range(_ROUNDS))), 2):
            # Each call has its own repeat number, or the engine would answer from memory.
            started = engine.seconds
            failed = sum(isinstance(answer, Failure) for answer in engine.ask(batch, [repeat] * len(batch)))
            seconds = engine.seconds - started
            errors += failed
            if not failed:
                rounds.append((sum(len(text.split()) for text in batch), seconds / _UNITS[unit]))
        estimate, summary = Estimate(), None
        if rounds:
            fastest = max(words / time for words, time in rounds)
            bootstrap = Bootstrap(np.array(rounds), [])
            estimate = bootstrap.estimate(lambda sums: ratio(sums[:, 0], sums[:, 1]), (0, 2 * fastest))
            summary = f"The model reads {estimate.value:,.4g} {unit}."
        row = self.row("speed", n=len(texts) - errors, errors=errors, details={"unit": unit}, summary=summary)
        row = replace(row, label=f"speed in {unit}", unit="sentences", advice="Try a larger --batch-size.")
        return [row.measured(estimate, None, self.test.threshold_for(None), "min")]
