import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.intervals import audit_failures, coverage, f1_gap, wrong_early_stops, wrong_gap_stops
from probemark.core.stopping import looks
from probemark.stats import rate
from probemark.tasks.ner.scoring import average_f1, f1_drop, score


@pytest.mark.parametrize(("hits", "trials"), [(0, 5), (1, 50), (20, 100), (9, 10), (30, 30)])
def test_independent_cases_get_wilsons_interval(hits, trials):
    expected = binomtest(hits, trials).proportion_ci(method="wilson")
    assert rate(np.arange(trials) < hits, np.ones(trials)).interval == pytest.approx(tuple(expected))


def test_copies_of_a_case_add_no_certainty():
    hits = np.arange(40) < 30
    assert rate(10 * hits, np.full(40, 10)).interval == pytest.approx(rate(hits, np.ones(40)).interval)


COUNTS = st.lists(st.tuples(*[st.integers(0, 3)] * 3).filter(any), min_size=1, max_size=12).map(
    lambda rows: np.array(rows, dtype=float)
)


@given(COUNTS, COUNTS)
def test_an_interval_holds_its_value_has_width_and_stays_in_range(a, b):
    two_labels = np.stack([a, a[::-1]], axis=1)
    estimates = [(score(a, name), 0) for name in ("precision", "recall", "f1")]
    estimates += [(average_f1(two_labels, average), 0) for average in ("macro", "weighted")]
    estimates += [(f1_gap([a, b]), 0), (f1_drop(a, a[::-1]), -1)]
    for (value, (low, high)), floor in (each for each in estimates if each[0].interval):
        assert floor <= low <= value <= high <= 1
        assert low < high


def test_a_perfect_record_leaves_the_doubt_of_the_rule_of_three():
    perfect = np.tile([1.0, 0, 0], (100, 1))
    assert f1_gap([perfect, perfect]).interval == pytest.approx((0, 0.019), abs=0.004)
    assert f1_drop(perfect, perfect).interval == pytest.approx((-0.015, 0.015), abs=0.004)


@pytest.mark.parametrize("clusters", [30, 100, 1000])
@pytest.mark.parametrize("metric", ["rate", "rate, clustered", "micro F1"])
def test_closed_form_coverage(metric, clusters):
    assert 0.93 <= coverage(metric, clusters, runs=600)[0] <= 0.98


@pytest.mark.parametrize("metric", ["gap, truth 0", "gap, truth 0.1", "paired drop", "macro F1"])
def test_bootstrap_coverage(metric):
    assert coverage(metric, 30, runs=150)[0] >= 0.93


def test_an_audit_finds_a_planted_gap_and_no_other():
    assert audit_failures(50, planted=0.1, runs=5) == 1
    assert audit_failures(50, planted=0, runs=20) == 0


def test_an_audit_does_not_take_quirks_of_single_names_for_a_gap():
    assert audit_failures(50, planted=0, runs=20, unknown=0.1) == 0


@pytest.mark.parametrize(("truth", "threshold"), [(0.6999, 0.7), (0.7001, 0.7), (0.9901, 0.99)])
def test_repeated_looks_seldom_stop_on_the_wrong_side(truth, threshold):
    assert wrong_early_stops(truth, threshold, runs=200)[0] <= 0.065


def test_a_swap_stops_early_only_with_the_full_runs_status():
    wrong, used = wrong_gap_stops(0, runs=20)
    assert (wrong, used < 0.6) == (0, True)
    assert wrong_gap_stops(0.15, runs=20)[0] <= 0.1


@given(st.integers(0, 10**6))
def test_early_looks_share_one_error_budget(total):
    *early, last = looks(total)
    assert last == (total, 0.95)
    assert sum((1 - level) / 2 for _, level in early) <= 0.05 + 1e-9
    assert all(size < total and level > 0.95 for size, level in early)
