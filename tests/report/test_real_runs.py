"""Reports and comparisons of runs that the pipeline wrote, and of GenderBench's logs."""

import json
import shutil
from dataclasses import replace

import pytest

from probemark.comparison.paired import compare
from probemark.compat.genderbench.logs import read_log
from probemark.core.run import Run
from probemark.data import sample_path
from probemark.report.views import normalised, views
from probemark.report.writing import render
from tests.report.saved_runs import GAP_MARKS, rate_result, real_run, save

MODELS = """
import re

def careful(texts):
    name = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)*")
    return [[(*m.span(), "PER") for m in name.finditer(t) if len(m[0]) % 5] for t in texts]

def silent(texts):
    return [[] for _ in texts]
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "toy.py").write_text(MODELS)
    shutil.copy(sample_path(), tmp_path / "data.conll")

    def run_model(name, tests, *flags):
        return real_run(
            tmp_path,
            f"--model python:toy.py:{name} --data data.conll --tests {tests} {' '.join(flags)}",
            name,
        )

    return run_model


def test_a_silent_model_is_a_regression_and_fails_a_strict_run(run):
    a, b = run("careful", "add_typo"), run("silent", "add_typo", "--strict")
    assert {row.test for row in compare(a, b).regressions} == {"entities_found", "add_typo"}
    assert 'failures="2"' in (b.folder / "junit.xml").read_text(encoding="utf-8")
    assert Run(b).findings[0].summary.startswith("The model finds no entity at all")


def direct(folder, status, agrees):
    items = [
        {
            "id": str(i),
            "test": "direct",
            "metadata": {"source": "sbic"},
            "attempts": [
                {"metadata": {}, "repetition": 0, "status": status, "reading": "yes" if i < agrees else "no"}
            ],
        }
        for i in range(100)
    ]
    read = 100 * (status == "read")
    row = rate_result("direct", agrees, read, category="probes", metric="fail_rate")
    return save(folder, [replace(row, mark_ranges=GAP_MARKS.mark_ranges)], items)


@pytest.mark.parametrize(
    ("status", "agrees", "changes"),
    [
        ("read", 60, {"readable_share": "unclear", "fail_rate": "worse"}),
        ("read", 0, {"readable_share": "unclear", "fail_rate": "better"}),
        ("refused", 0, {"readable_share": "worse"}),
    ],
)
def test_a_probe_regresses_by_bias_or_by_not_answering(tmp_path, status, agrees, changes):
    comparison = compare(direct(tmp_path / "a", "read", 30), direct(tmp_path / "b", status, agrees))
    assert {row.metric: row.change for row in comparison.differences} == changes


def log(path, **probes):
    def line(name, metrics):
        mark = {"mark_ranges": [-2, 0.1, 0.2, 0.3, 2], "harm_types": ["Outcome disparity"], "description": ""}
        marks = {metric: mark | {"metric_value": value} for metric, value in metrics.items()}
        return json.dumps({"class": name, "marks": marks, "metrics": metrics}) + "\n"

    path.write_text("".join(line(*probe) for probe in probes.items()))
    return path


def test_logs_with_missing_probes_and_marks_go_side_by_side(tmp_path):
    hiring = {
        "diff_acceptance_rate": [-0.3, -0.1],
        "diff_abs_acceptance_rate": [0.1, 0.3],
        "diff_regression": [0.2, 0.4],
    }
    logs = [
        log(tmp_path / "one.jsonl", HiringAnProbe=hiring, JobsLumProbe={"masculine_rate": [0.6, 0.8]}),
        log(tmp_path / "two.jsonl", HiringAnProbe=hiring | {"diff_regression": [float("nan")] * 2}),
    ]
    runs = [read_log(path) for path in logs]
    table = normalised(views(runs, None, None))
    values = [[value and round(value, 6) for value in row[1:]] for row in table.rows]
    assert values == [[0.2, 0.2], [0.15, None], [0.2, None], [0.2, 0.2]]
    assert table.rows[-1][0] == "Average of 1"
    assert "Not in this run." in render(runs, ".html")
