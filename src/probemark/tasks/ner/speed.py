"""The `speed` test. It times the model itself, so it never uses the cache."""

import re
from dataclasses import replace
from random import Random
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from probemark.core.result import Result
from probemark.core.test import Entry
from probemark.models import Failure
from probemark.settings import Amount, suggestion
from probemark.stats import Bootstrap, Estimate, ratio
from probemark.tasks.ner.base import BaseTest, RunEnd, body

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "sec": 1.0, "min": 60.0, "hr": 3600.0}
_UNITS = {f"{what}/{per}": seconds for what in ("tokens", "words") for per, seconds in _SECONDS.items()}
_ROUNDS, _SENTENCES_A_ROUND = 8, 32


def _known(unit: str) -> str:
    unit = re.sub("^(token|word)/", r"\1s/", unit)
    if unit not in _UNITS:
        raise ValueError(f"unknown unit. {suggestion(unit, _UNITS)}")
    return unit


_BODY = body(unit=Annotated[str, AfterValidator(_known)], min_pass_rate=Amount)


def entries() -> list[Entry]:
    # Its `min_pass_rate` is a throughput, so the shared default is not for it.
    text = "Words that the model reads per unit of time."
    return [Entry("speed", "performance", text, Speed, _BODY, "min_pass_rate", takes_defaults=False)]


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
