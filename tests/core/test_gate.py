from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark import MarkDefinition, Result
from probemark.core.gate import Gate
from probemark.stats import Estimate

MARKS = MarkDefinition("m", [0, 0.1, 0.3, 0.6, 1], [], "")


def result(value, interval, threshold=None, direction="max", test="t", **fields):
    row = Result("c", test, None, "m", n=100, **fields)
    return row.measured(Estimate(value, interval), MARKS, threshold, direction)


def told(row, **gate):
    row = Gate(**gate).judge(row)
    return row.status, row.decided


@pytest.mark.parametrize(
    ("threshold", "direction", "expected"),
    [
        (0.1, "min", ("pass", True)),
        (0.3, "min", ("pass", False)),
        (0.35, "min", ("fail", False)),
        (0.5, "min", ("fail", True)),
        (0.5, "max", ("pass", True)),
        (0.1, "max", ("fail", True)),
        (None, "max", ("measured", None)),
    ],
)
def test_a_limit_is_judged_on_the_value(threshold, direction, expected):
    assert told(result(0.1 + 0.2, (0.2, 0.4), threshold, direction)) == expected


@pytest.mark.parametrize(
    ("rule", "low", "expected"),
    [
        ("significant", 0.0, ("pass", False)),
        ("significant", 0.01, ("fail", False)),
        ("significant", 0.1, ("fail", True)),
        ("interval", 0.01, ("pass", False)),
        ("interval", 0.1, ("fail", True)),
        ("advice", 0.1, ("measured", None)),
    ],
)
def test_a_rule_says_what_evidence_a_failure_needs(rule, low, expected):
    assert told(result(0.2, (low, 0.4), 0.03, rule=rule)) == expected


def test_a_tests_own_mark_fails_only_when_surely_worse_and_the_users_replaces_it():
    sure, wide = result(0.4, (0.35, 0.5), min_mark=1), result(0.4, (0.2, 0.5), min_mark=1)
    assert [told(sure), told(wide)] == [("fail", True), ("pass", False)]
    assert [told(sure, min_mark=2), told(wide, min_mark=1)] == [("pass", True), ("fail", False)]


def test_a_withheld_value_earns_no_pass():
    assert told(result(0.0, (0, 0.01), 0.5, withheld=True), min_mark=0) == ("no_data", None)


ROWS = {
    "good": result(0.1, (0, 0.2), 0.5),
    "close": result(0.4, (0.3, 0.6), 0.5),
    "poor": result(0.6, (0.4, 0.7), 0.5),
    "bad": result(0.9, (0.8, 1), 0.5),
    "empty": result(None, None, 0.5),
    "measured": result(0.1, (0, 0.2)),
    "advice": result(0.9, (0.8, 1), 0.5, rule="advice"),
    "error": result(None, None, 0.5, errors=1),
}


def ended(names, named=(), **settings):
    gate = Gate(**settings)
    verdict = gate.verdict([gate.judge(replace(ROWS[name], test=name)) for name in names], named)
    return verdict, gate.exit_status(verdict)


@pytest.mark.parametrize(
    ("names", "settings", "expected"),
    [
        ("good measured advice empty", {}, ("pass", 0)),
        ("good close", {}, ("undecided", 0)),
        ("good close", {"fail_on": "unproven"}, ("undecided", 1)),
        ("good poor", {}, ("fail", 1)),
        ("good poor", {"fail_on": "decided"}, ("undecided", 0)),
        ("good bad", {"fail_on": "decided"}, ("fail", 1)),
        ("measured", {}, ("undecided", 0)),
        ("empty", {}, ("incomplete", 3)),
        ("empty advice", {"fail_on": "unproven"}, ("incomplete", 3)),
        ("good empty", {"named": ["empty"]}, ("incomplete", 3)),
        ("good empty", {"named": ["c"]}, ("pass", 0)),
        ("good empty", {"strict": True}, ("fail", 1)),
        ("good error", {}, ("incomplete", 3)),
    ],
)
def test_the_verdict(names, settings, expected):
    assert ended(names.split(), **settings) == expected


@given(st.lists(st.sampled_from(list(ROWS))), st.sampled_from(["value", "decided", "unproven"]))
def test_only_limits_that_are_surely_met_make_a_pass(names, fail_on):
    sound = "good" in names and not {"close", "poor", "bad", "error"} & set(names)
    assert (ended(names, fail_on=fail_on)[0] == "pass") == sound


def test_a_test_passes_only_if_every_group_with_data_does():
    tests = ("good empty", "good bad", "good close", "empty measured", "measured")
    found = [Gate().outcome(Gate().judge(ROWS[name]) for name in names.split()) for names in tests]
    assert found == ["pass", "fail", "undecided", "no_data", "measured"]


def test_an_undecided_limit_says_how_much_more_would_settle_it():
    assert Gate().judge(ROWS["close"]).more_to_decide == 300
    assert Gate().judge(ROWS["good"]).more_to_decide is None
