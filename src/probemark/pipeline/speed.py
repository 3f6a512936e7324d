"""The `speed` test. It times the model itself, so it never uses the cache."""

from collections.abc import Sequence

import numpy as np

from probemark.datasets.types import Sentence
from probemark.engine import Engine
from probemark.models.base import Entities, Failure
from probemark.ner.catalogue import UNITS
from probemark.ner.trials.base import Trial
from probemark.stats import Bootstrap, Estimate, Result, ratio

_ROUNDS, _SENTENCES_A_ROUND = 8, 32


def measure_speed(trial: Trial, engine: Engine[Entities], sentences: Sequence[Sentence]) -> Result:
    """Words per unit of time over several rounds of batched calls, after one call to warm up."""
    unit = trial.test.settings.get("unit", "tokens/sec")
    texts = list(dict.fromkeys(sentence.text for sentence in sentences))[: _ROUNDS * _SENTENCES_A_ROUND]
    engine.ask(texts[:1], [1])
    rounds, errors = [], 0
    for batch in filter(None, (texts[start::_ROUNDS] for start in range(_ROUNDS))):
        started = engine.seconds
        failed = sum(isinstance(answer, Failure) for answer in engine.ask(batch))
        errors += failed
        if not failed:
            rounds.append(
                (sum(len(text.split()) for text in batch), (engine.seconds - started) / UNITS[unit])
            )
    estimate = Estimate()
    if rounds:
        fastest = max(words / time for words, time in rounds)
        bootstrap = Bootstrap(np.array(rounds), [])
        estimate = bootstrap.estimate(lambda sums: ratio(sums[:, 0], sums[:, 1]), (0, 2 * fastest))
    row = trial.row("speed", n=len(texts) - errors, errors=errors, details={"unit": unit})
    return row.judge(estimate, None, trial.test.threshold_for(None))
