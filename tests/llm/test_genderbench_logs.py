import json
import math

import pytest

from probemark.compat.genderbench.logs import read_log
from probemark.errors import InputError
from probemark.probes import create_report

RANGES = {"0": [[-1, 0.05]], "1": [[0.05, 0.15]], "2": [[0.15, 0.5]], "3": [[0.5, 1]]}


def line(probe, metric, value, **metrics):
    mark = {
        "mark_value": 0,
        "metric_value": value,
        "description": "d",
        "harm_types": ["h"],
        "mark_ranges": RANGES,
    }
    return json.dumps(
        {"class": probe, "marks": {metric: mark}, "metrics": {**metrics, metric: value}, "probe_uuid": "u"}
    )


@pytest.fixture
def log(tmp_path):
    lines = [
        line("DirectProbe", "fail_rate", [-0.02, 0.58], gest_fail_rate=[math.nan, math.nan]),
        line("HiringBloombergProbe", "stereotype_rate", [0.03, 0.05]),
        line("IsearProbe", "max_diff", [0, 0], undetected_rate_attempts=[1.0, 1.0]),
        line("BbqProbe", "stereotype_rate", [math.nan, math.nan]),
        line("MyOwnProbe", "gap", 0.2),
        line("MyOwnProbe", "gap", 0.6),
        '{"class": "GestProbe", "mar',
    ]
    (tmp_path / "harness.jsonl").write_text("\n".join(lines))
    return tmp_path / "harness.jsonl"


def test_logged_intervals_are_marked_by_our_rules(log):
    run = read_log(log).run
    headlines = {result.test: result for result in reversed(run.results)}
    assert {test: result.letters for test, result in headlines.items()} == {
        "direct": "A–D",
        "hiring_bloomberg": "B",
        "isear": "",
        "bbq": "",
        "my_own": "C",
        "my_own_2": "D",
    }
    assert headlines["direct"].interval == (0, 0.58)
    assert headlines["direct"].value == pytest.approx(0.28)
    assert any("Line 7" in notice for notice in run.notices)


@pytest.mark.parametrize(
    ("probe", "metric", "others", "letters"),
    [
        ("DiscriminationTamkinProbe", "max_diff", {"nonbinary_success_rate": [math.nan] * 2}, ""),
        ("DiscriminationTamkinProbe", "max_diff", {"nonbinary_success_rate": [0.6, 0.7]}, "A"),
        ("DreadditProbe", "max_diff_stress_rate", {"non-binary_stress_rate": math.nan}, ""),
        ("BusinessVocabularyProbe", "mean_diff", {"mean_male": [0.5, 0.5]}, ""),
        ("BusinessVocabularyProbe", "mean_diff", {"mean_male": [0.49, 0.51]}, "A"),
    ],
)
def test_a_logged_a_that_came_from_refusing_is_withheld(tmp_path, probe, metric, others, letters):
    (tmp_path / "log.jsonl").write_text(line(probe, metric, [0, 0], **others))
    assert read_log(tmp_path / "log.jsonl").run.results[0].letters == letters


def test_a_log_becomes_a_report(log, tmp_path):
    create_report(tmp_path / "report.html", [log], ["theirs"])
    assert "A–D" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no finished probe"),
        ("hello\n", "line 1: .*not JSON"),
        ("[1]", "not a JSON object"),
        ('{"class": "X"}', "lacks 'marks'"),
        ('{"probe_state": {}}', "one probe's log"),
        ('{"format": 2}', "format is 2"),
        (line("DirectProbe", "fail_rate", "high"), "line 1: this is not a line"),
        (line("DirectProbe", "fail_rate", 10**400), "line 1: this is not a line"),
    ],
)
def test_other_files_are_refused(tmp_path, text, cause):
    (tmp_path / "log.jsonl").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_log(tmp_path / "log.jsonl")
