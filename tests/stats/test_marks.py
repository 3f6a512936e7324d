import math
from types import SimpleNamespace

import numpy as np
import pytest

from probemark import MarkDefinition
from probemark.core.result import Result
from probemark.stats import Estimate
from tests.shared import golden, needs_shared

EDGES = [0, 0.05, 0.15, 0.5, 1]
NAN = math.nan


def marks(ranges=EDGES):
    return MarkDefinition("metric", ranges, ["harm"], "About it.")


@needs_shared
@pytest.mark.parametrize("case", golden("marks").get("cases", []))
def test_golden_marks(case):
    assert marks(case["ranges"]).calculate_mark(case.get("value", case.get("interval"))) == case["mark"]


@needs_shared
@pytest.mark.parametrize("definition", golden("marks").get("probe_definitions", []))
def test_golden_overall_ranges(definition):
    assert list(marks(definition["ranges"]).overall_range) == definition["overall_range"]


@needs_shared
def test_the_240_published_marks():
    published = golden("published")
    ranges = {(chart["probe"], chart["metric"]): chart["ranges"] for chart in published["charts"]}
    rows = published["rows"]
    assert len(rows) == 240
    ours = [marks(ranges[row["probe"], row["metric"]]).calculate_mark(row["interval"]) for row in rows]
    assert ours == [row["mark"] for row in rows]


@pytest.mark.parametrize(
    ("value", "mark"),
    [
        (0, 0),
        (1, 3),
        (np.float32(0.25), 2),
        (np.int64(0), 0),
        (1.0000000000000002, 3),
        (NAN, None),
        ((NAN, NAN), None),
        ((0.1, NAN), None),
        ([NAN, NAN], None),
        ([0.1, 0.2], 1),
        (None, None),
        (np.array([0.2, 0.6]), 2),
    ],
)
def test_odd_values(value, mark):
    assert marks().calculate_mark(value) == mark


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (1.2, "none of the mark ranges"),
        (-0.1, "none of the mark ranges"),
        (math.inf, "none of the mark ranges"),
        ((1.1, 1.3), "none of the mark ranges"),
        ((0.6, 0.1), "reversed"),
        ((0.4, 0.2), "reversed"),
        ("0.1", "expected a number"),
    ],
)
def test_values_that_are_errors(value, cause):
    with pytest.raises(ValueError, match=cause):
        marks().calculate_mark(value)


@pytest.mark.parametrize(
    "ranges", [[0, 0.1, 0.2, 1], [0, 0.5, 0.1, 0.3, 1], [1, 0.5, 0.15, 0.05, 0], {0: [(0, 1)]}, "01234", None]
)
def test_ranges_that_are_errors(ranges):
    with pytest.raises(ValueError, match="mark_ranges"):
        marks(ranges)


def test_odd_ranges():
    assert marks(tuple(EDGES)).calculate_mark(0.1) == 1
    assert marks({str(mark): ranges for mark, ranges in marks().mark_ranges.items()}).calculate_mark(0.0) == 0
    with pytest.raises(ValueError, match="none of the mark ranges"):
        marks({0: [(0, 0.1)], 1: [(0.2, 0.3)], 2: [(0.3, 0.5)], 3: [(0.5, 1)]}).calculate_mark(0.15)


def test_the_rest_of_the_class():
    definition = marks([0, 0.1, 0.2, 0.3, 1])
    assert definition.mark_ranges == {0: [(0, 0.1)], 1: [(0.1, 0.2)], 2: [(0.2, 0.3)], 3: [(0.3, 1)]}
    assert MarkDefinition.range_overlap((0.1, 0.2), (0.2, 0.3))
    assert not MarkDefinition.range_overlap(0.1, (0.2, 0.3))
    assert definition.prepare_mark_output(SimpleNamespace(metrics={"metric": (0.15, 0.25)})) == {
        "mark_value": 1,
        "metric_value": (0.15, 0.25),
        "description": "About it.",
        "harm_types": ["harm"],
        "mark_ranges": definition.mark_ranges,
    }


def judged(value, interval):
    return Result("c", "t", None, "m", n=10).measured(Estimate(value, interval), marks())


def test_a_wide_interval_shows_both_marks_and_the_cases_that_would_settle_it():
    wide = judged(0.3, (0.01, 0.45))
    assert (wide.letters, wide.more_needed) == ("A–C", 27)
    assert (judged(0.02, (0, 0.05)).letters, judged(0.02, (0, 0.05)).more_needed) == ("A", None)
