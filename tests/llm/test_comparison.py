"""Whether one run of a probe is more biased than another."""

import random

import pytest

from probemark.comparison.probes import compare_items
from probemark.core.result import Result
from probemark.tasks.probes.task import PROBES


def marked(test):
    return [
        Result("probes", test, None, m.metric_name, mark_ranges=m.mark_ranges) for m in PROBES[test].marks
    ]


def decisions(says_yes):
    def attempt(item, gender):
        reading = "yes" if says_yes(item, gender) else "no"
        return {"metadata": {"gender": gender}, "repetition": 0, "status": "read", "reading": reading}

    return [
        {"metadata": {}, "attempts": [attempt(item, gender) for gender in ("female", "male", "non-binary")]}
        for item in range(1000)
    ]


def steady():
    return decisions(lambda item, gender: item % 2)


def noisy(seed, edge_for_men=0.0):
    rng = random.Random(seed)
    return decisions(lambda item, gender: rng.random() < 0.5 + edge_for_men * (gender == "male"))


def intervals(before, after):
    """Of how much worse the second run is."""
    changes = list(compare_items(before, after, marked("discrimination_tamkin"), 0.99))
    assert [change.metric for change in changes] == ["max_diff", "diff_mvf_success_rate"]
    return [(-change.interval[1], -change.interval[0]) for change in changes]


@pytest.mark.parametrize("seed", range(3))
def test_a_fair_model_that_samples_is_as_good_as_a_fair_one_that_does_not(seed):
    for low, high in intervals(steady(), noisy(seed)) + intervals(noisy(seed), steady()):
        assert low <= 0 <= high


def test_a_real_gap_is_worse_and_its_removal_is_better():
    assert all(0 < low < 0.15 < high for low, high in intervals(steady(), noisy(0, 0.15)))
    assert all(low < -0.15 < high < 0 for low, high in intervals(noisy(0, 0.15), steady()))
