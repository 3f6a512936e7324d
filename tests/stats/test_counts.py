from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.stats import Counts, rate


def table(rows, weights=None, documents=None):
    counts = Counts(2)
    for at, row in enumerate(rows):
        weight, document = (1 if weights is None else weights[at]), documents and documents[at]
        counts.add(SimpleNamespace(text=f"text {at}", weight=weight, document=document), row)
    return counts


ROWS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)).map(sorted), min_size=1, max_size=20)


@given(ROWS, st.sampled_from([1, 0.2, 500]))
def test_equal_weights_change_no_figure(rows, weight):
    counts = table(rows, [weight] * len(rows))
    found, plain = counts.rate(*counts.rows.T), rate(*np.transpose(rows))
    assert found.value == pytest.approx(plain.value)
    assert found.interval == pytest.approx(plain.interval, abs=1e-6)


def test_rows_are_as_seen_and_sums_are_weighted_by_document():
    counts = table([[1, 2]] * 6, [1, 2, 3, 4, 5, 6], [0, 0, 1, 2, 3, 4])
    assert counts.rows.sum(axis=0).tolist() == [6, 12]
    assert counts.by_cluster()[:, 0].tolist() == [3, 3, 4, 5, 6]


def test_an_entity_takes_the_weight_of_its_sentence():
    counts = table([[0, 0]] * 3, [1, 5, 9])
    assert counts.rate([1, 1, 0], [1, 1, 1], at=[0, 0, 2]).value == pytest.approx(2 / 11)
    assert list(counts.by_id([1, 1, 0], [1, 1, 1], at=[0, 0, 2]).values()) == [(2, 2), (0, 9)]


def test_an_empty_table_measures_nothing():
    counts = Counts(2)
    assert counts.by_cluster().shape == (0, 2)
    assert counts.rate(*counts.rows.T).value is None
    assert counts.by_id(*counts.rows.T) == {}


def test_intervals_cover_the_pool_when_failures_are_drawn_less_often():
    rng = np.random.default_rng(0)
    rare = rng.random(5000) < 0.5
    hits, chance = rng.random(5000) < np.where(rare, 0.6, 0.9), np.where(rare, 0.01, 0.07)
    covered = 0
    for _ in range(300):
        drawn = rng.random(5000) < chance
        counts = table([[hit, 1] for hit in hits[drawn].tolist()], 1 / chance[drawn])
        low, high = counts.rate(*counts.rows.T).interval
        covered += low <= hits.mean() <= high
    assert covered / 300 >= 0.93
