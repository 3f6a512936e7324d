import json

import pytest
from typer.testing import CliRunner

from benchmarks.compare import regression_rate
from probemark.cli.app import app
from probemark.comparison.paired import compare
from probemark.errors import InputError
from tests.report.saved_runs import NASTY, case, hostile, lost, rate_result, save, shouted

ANN, BO = [0, 3, "PER"], [8, 10, "PER"]


def run_of(folder, fails, sentences=range(200), **fields):
    cases = [shouted("uppercase", f"Town{i}", i, fails=fails(i)) for i in sentences]
    return save(folder, [rate_result("uppercase", 1, 2)], cases, **fields)


def command(a, b, *flags):
    return CliRunner().invoke(app, ["compare", str(a.folder), str(b.folder), *map(str, flags)])


def rows(comparison):
    return {(row.test, row.group): row for row in comparison.differences}


def meeting(i, expected, actual, gold=None, failures=()):
    line = case("uppercase", f"Ann met Bo {i}", [[4, 7, "MET"]], expected, actual, failures, i)
    return line | {"gold_original": gold, "gold": gold}


def robustness_only(folder, cases):
    return save(folder, [rate_result("uppercase", 1, 2)], cases)


def test_a_regression_exits_1_and_lists_the_cases_that_turned(tmp_path):
    a = run_of(tmp_path / "a", lambda i: i < 2)
    b = run_of(tmp_path / "b", lambda i: 1 <= i < 31)
    done = command(a, b, "--json")
    assert done.exit_code == 1
    found = json.loads(done.stdout)
    (row,) = (row for row in found["results"] if row["test"] == "uppercase")
    assert (row["a"], row["b"], row["change"]) == (0.99, 0.85, "worse")
    assert row["interval"][0] < row["difference"] == pytest.approx(-0.14)
    assert found["newly_broken"]["ids"] == {"uppercase": [f"uppercase-{i}" for i in range(2, 31)]}
    assert found["newly_fixed"]["ids"] == {"uppercase": ["uppercase-0"]}
    done = command(b, a)
    assert done.exit_code == 0
    assert "No regression: B is better on 1 of 2 measures" in done.stdout


@pytest.mark.parametrize("broken", [0, 1, 3])
def test_a_few_broken_cases_are_not_a_regression(tmp_path, broken):
    comparison = compare(
        run_of(tmp_path / "a", lambda i: False), run_of(tmp_path / "b", lambda i: i < broken)
    )
    assert (comparison.regressions, comparison.broken.count) == ([], broken)
    low, high = rows(comparison)["uppercase", None].interval
    assert low < 0 < high


def test_many_cases_of_two_sentences_are_two_pieces_of_evidence(tmp_path):
    def cases(fails):
        return [shouted("uppercase", f"Town{i // 20}", i, fails=fails and i < 40) for i in range(400)]

    comparison = compare(
        robustness_only(tmp_path / "a", cases(False)), robustness_only(tmp_path / "b", cases(True))
    )
    assert (comparison.broken.count, comparison.regressions) == (40, [])
    assert rows(comparison)["uppercase", None].clusters == 20


@pytest.mark.parametrize("gold", [None, [ANN, BO]])
@pytest.mark.parametrize("kept", [[], [ANN]])
def test_a_model_that_stops_finding_entities_is_worse_though_it_passes_every_case(tmp_path, gold, kept):
    a = robustness_only(tmp_path / "a", [meeting(i, [ANN, BO], [ANN], gold, [lost(BO)]) for i in range(60)])
    b = robustness_only(tmp_path / "b", [meeting(i, kept, kept, gold) for i in range(60)])
    found = rows(compare(a, b))
    assert (found["entities_found", None].change, found["entities_found", None].b) == ("worse", len(kept) / 2)
    assert found["uppercase", None].change == ("discounted" if kept else "unclear")


def test_silence_is_right_where_gold_has_no_entity(tmp_path):
    a = robustness_only(tmp_path / "a", [meeting(i, [ANN], [ANN], []) for i in range(60)])
    b = robustness_only(tmp_path / "b", [meeting(i, [], [], []) for i in range(60)])
    assert compare(a, b).regressions == []


def test_newly_invented_entities_are_a_regression(tmp_path):
    spurious = {"kind": "spurious", "expected": None, "actual": BO}
    a = robustness_only(tmp_path / "a", [meeting(i, [], []) for i in range(60)])
    b = robustness_only(tmp_path / "b", [meeting(i, [], [BO], None, [spurious]) for i in range(60)])
    assert [row.test for row in compare(a, b).regressions] == ["uppercase"]


def test_f1_is_compared_by_label_and_group_whatever_the_order_of_the_data(tmp_path):
    results = [
        rate_result("min_f1_score", 1, 2, category="accuracy", metric="f1", group="PER"),
        *(rate_result("min_gender_f1_score", 1, 2, category="fairness", group=g) for g in ("male", "female")),
    ]
    lines = [
        {"sentence": i, "text": f"Ann met Bo {i}", "gold": [ANN, BO], "predicted": [ANN, BO], "group": group}
        for i, group in enumerate(["male", "female"] * 40)
    ]
    worse = [line | {"predicted": [ANN]} if line["group"] == "female" else line for line in reversed(lines)]
    found = rows(compare(save(tmp_path / "a", results, [], lines), save(tmp_path / "b", results, [], worse)))
    assert {key: (round(row.b, 4), row.change) for key, row in found.items()} == {
        ("micro_f1", None): (0.8571, "worse"),
        ("label_f1", "PER"): (0.8571, "worse"),
        ("group_f1", "female"): (0.6667, "worse"),
        ("group_f1", "male"): (1, "unclear"),
    }


def test_an_audit_is_compared_group_by_group(tmp_path):
    def audit(folder, missed):
        cases = [
            shouted("name_audit", f"Name{i}", i, fails=group == missed, group=group, id=f"{group}{i}")
            for i in range(40)
            for group in ("x", "y")
        ]
        return save(folder, [rate_result("name_audit", 1, 2, category="bias")], cases)

    found = rows(compare(audit(tmp_path / "a", None), audit(tmp_path / "b", "y")))
    assert {group: (row.b, row.change) for (_, group), row in found.items()} == {
        None: (0.5, "worse"),
        "x": (1, "unclear"),
        "y": (0, "worse"),
    }


def test_different_cases_are_announced_and_left_out(tmp_path):
    a = run_of(tmp_path / "a", lambda i: False, range(100))
    b = run_of(tmp_path / "b", lambda i: i >= 100, range(60, 200), seed=1)
    done = command(a, b)
    assert done.exit_code == 0
    said = " ".join(done.stdout.split())
    assert "different cases: 40 are shared, 60 are only in A and 100 only in B" in said
    assert "seed (0 and 1)" in said


def test_nothing_shared_is_bad_input(tmp_path):
    a, b = run_of(tmp_path / "a", bool, range(9)), run_of(tmp_path / "b", bool, range(10, 20))
    with pytest.raises(InputError, match="no cases in common"):
        compare(a, b)


def test_errored_cases_are_neither_broken_nor_fixed(tmp_path):
    a = run_of(tmp_path / "a", lambda i: False)
    errors = [line | {"pass": None, "actual": None} if line["sentence"] < 50 else line for line in a.cases()]
    comparison = compare(a, robustness_only(tmp_path / "b", errors))
    assert (comparison.broken.count, comparison.regressions) == (0, [])
    assert "raised an error on 50 of the shared cases" in comparison.notices[0]


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_text_stays_text_in_a_comparison(tmp_path, suffix):
    a = robustness_only(tmp_path / "a", [shouted(NASTY, NASTY, label=NASTY, fails=False)])
    out = tmp_path / f"out{suffix}"
    done = command(a, hostile(tmp_path / "b"), "--out", out)
    text = out.read_text(encoding="utf-8")
    assert "onerror" in text
    assert "<img" not in text
    assert "\x1b" not in text + done.stdout


def test_equally_good_models_rarely_regress_and_a_real_loss_is_caught():
    assert regression_rate(120, 40, 3, 2, None) <= 0.065
    assert regression_rate(20, 1000, 1, 1, 0.05) >= 0.9
