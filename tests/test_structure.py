"""Rules of the architecture that import-linter cannot hold."""

import ast
import re

import pytest

from probemark.core.config import load_config
from probemark.core.selection import catalogue
from probemark.core.task import TASKS
from probemark.tasks.probes.task import PROBES
from tests.shared import ROOT

SOURCE = ROOT / "src/probemark"
METRICS = {
    *(
        "pass_rate",
        "pass_rate_all",
        "f1_drop",
        "f1_before",
        "f1_after",
        "f1_cost",
        "micro_f1",
        "recall",
        "f1",
    ),
    *("max_gap", "gender_gap", "excess_drop", "leak_rate", "text_leak_rate", "over_masking", "precision"),
    *("impact_ratio", "unanswered_gap", "edge_pattern", "self_agreement", "finds_entities"),
}


def writes_a_status(source):
    """Results are frozen, so a status can only be given when one is made or copied."""
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    makers = ("Result", "replace", "measured", "unmarked", "row")
    return any(
        keyword.arg == "decided" or (keyword.arg == "status" and "Result" in source)
        for call in calls
        if ast.unparse(call.func).rpartition(".")[2].lstrip("_") in makers
        for keyword in call.keywords
    )


def test_only_the_gate_writes_a_status():
    files = [path for path in SOURCE.rglob("*.py") if writes_a_status(path.read_text(encoding="utf-8"))]
    assert [path.relative_to(SOURCE).as_posix() for path in files] == ["core/gate.py"]


@pytest.fixture(scope="module")
def names():
    tests = {name for task in TASKS for name in catalogue(load_config({"task": task}))}
    return tests | {mark.metric_name for card in PROBES.values() for mark in card.marks} | METRICS


def named_in(text, names):
    """Names that are also plain words count only where they are a whole string."""
    words = {word for word in re.findall(r"\w+", text) if "_" in word}
    return sorted(names & (words | set(re.findall(r"""["'](\w+)["']""", text))))


def test_reports_name_no_metric_or_test(names):
    assert named_in('row.metric == "recall" or leak_rate', names) == ["leak_rate", "recall"]
    files = [path for path in (SOURCE / "report").rglob("*.*") if "__pycache__" not in path.parts]
    found = {path.name: named_in(path.read_text(encoding="utf-8"), names) for path in files}
    assert {name: each for name, each in found.items() if each} == {}
