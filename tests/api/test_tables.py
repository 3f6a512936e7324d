import json

import openpyxl
import pandas as pd
import pytest

from probemark import Harness
from probemark.errors import InputError
from tests.api.stand_ins import RECORDS, any_case, breaks_on_peru, config, exact, finished, nothing, row

CASES = ["category", "test_type", "original", "test_case"]
REPORT = ["category", "test_type", "fail_count", "pass_count", "pass_rate", "minimum_pass_rate", "pass"]
MIXED = {
    "accuracy": {
        "min_f1_score": {"min_score": {"PER": 0.9}},
        "min_micro_f1_score": None,
        "degradation_analysis": None,
    },
    "robustness": ["uppercase", "add_context"],
    "bias": ["replace_to_female_pronouns"],
    "fairness": ["min_gender_f1_score", "name_audit"],
    "representation": {"min_label_representation_count": {"min_count": 3}},
    "performance": {"speed": {"min_pass_rate": 1, "unit": "tokens/hr"}},
}


def test_tables_have_langtests_columns_and_the_same_rows_before_and_after_the_run():
    harness = Harness("ner", exact, RECORDS, config(**MIXED)).generate()
    before = harness.testcases(additional_cols=True)
    assert list(before.columns) == [*CASES, "transformations"]
    assert list(harness.run().testcases().columns) == [*CASES, "expected_result"]
    assert harness.testcases(additional_cols=True).drop(columns="expected_result").equals(before)
    results = harness.generated_results()
    assert list(results.columns[:7]) == [*CASES, "expected_result", "actual_result", "pass"]
    assert results[CASES].equals(before[CASES])
    assert list(harness.report().columns[:7]) == REPORT
    assert harness.df_report.equals(harness.report())
    assert results["pass"].dtype == harness.df_report["pass"].dtype == bool
    assert "degradation_analysis" not in {*results["test_type"], *harness.df_report["test_type"]}


def test_cells():
    harness = finished(**MIXED)
    results = harness.generated_results().iloc[:, 1:7].to_numpy().tolist()
    sentence = "Ann Lee said she left Oslo ."
    assert ["uppercase", sentence, sentence.upper(), "Ann Lee: PER, Oslo: LOC", "-", False] in results
    assert ["min_f1_score", "-", "PER", 0.9, 1, True] in results
    assert ["min_micro_f1_score", "-", "micro", 0.7, 1, True] in results
    assert ["min_label_representation_count", "-", "PER", 3, 2, False] in results
    report = harness.report()[REPORT[1:]].to_numpy().tolist()
    assert ["uppercase", 3, 0, "0%", "70%", False] in report
    assert ["min_f1_score", 0, 1, "100%", "100%", True] in report
    assert ["min_label_representation_count", 1, 2, "67%", "100%", False] in report
    assert row(harness.testcases(True), "replace_to_female_pronouns")["transformations"] == [
        {
            "original_span": {"start": 8, "end": 11, "word": "his"},
            "new_span": {"start": 8, "end": 11, "word": "her"},
            "ignore": False,
        }
    ]


def test_the_report_counts_the_statuses_of_the_cases():
    context = {"parameters": {"starting_context": ["Peru says :"], "strategy": "start"}}
    harness = finished(robustness={"add_context": context})
    assert list(harness.generated_results()["status"]) == ["pass", "pass", "no_entities", "pass"]
    assert row(harness.report(), "add_context")["pass_count"] == 3


def test_a_model_that_finds_nothing_passes_nowhere():
    tests = {category: MIXED[category] for category in ("accuracy", "robustness", "bias", "fairness")}
    harness = finished(nothing, **tests)
    assert not harness.report()["pass"].any()
    assert not harness.generated_results()["pass"].any()
    assert row(harness.report(), "uppercase")["pass_rate"] is None


def test_a_test_with_errors_does_not_pass(capsys):
    harness = finished(breaks_on_peru, robustness=["uppercase", "lowercase"])
    broken = row(harness.report(), "uppercase")
    assert (broken["pass_rate"], broken["pass"], broken["status"], broken["errors"]) == (
        "100%",
        False,
        "error",
        1,
    )
    assert row(harness.report(), "lowercase")["pass"]
    (case,) = harness.generated_results().query("status == 'error'").to_dict("records")
    assert not case["pass"] and "no Peru, please" in case["note"]
    assert "failed on 1 input." in capsys.readouterr().err


def test_model_response():
    harness = finished(nothing, fairness=["min_gender_f1_score"])
    responses = harness.model_response("fairness")
    assert list(responses.columns) == ["gender", "original", "expected_results", "actual_results"]
    assert list(responses.iloc[1]) == ["male", "Bo lost his bag in Peru .", "Bo: PER, Peru: LOC", "-"]
    for category in ("accuracy", "bias"):
        with pytest.raises(InputError, match=category):
            harness.model_response(category)


def test_several_models_meet_identical_cases(tmp_path):
    harness = Harness(
        "ner", [exact, any_case, nothing], RECORDS, config(robustness=["uppercase", "add_typo"])
    )
    assert harness.generate().testcases().columns[0] == "model_name"
    results = harness.run(out=tmp_path).generated_results()
    assert len({tuple(rows["test_case"]) for _, rows in results.groupby("model_name")}) == 1
    rates = harness.report().data
    assert list(rates.index) == ["exact", "any_case", "nothing"]
    assert list(rates.columns) == ["uppercase", "add_typo", "finds_entities"]
    assert rates["uppercase"].tolist() == pytest.approx([0, 1, float("nan")], nan_ok=True)
    assert "100%" in harness.report().to_html()
    assert list(harness.df_report.query("test_type == 'uppercase'")["pass"]) == [False, True, False]
    assert sorted(path.parent.name for path in tmp_path.glob("*/results.json")) == [
        "1-exact",
        "2-any_case",
        "3-nothing",
    ]


def test_several_datasets(tmp_path):
    paths = [tmp_path / "a.conll", tmp_path / "b.conll"]
    paths[0].write_text("Bo B-PER\nleft O\n")
    paths[1].write_text("Oslo B-LOC\nwon O\n\nPeru B-LOC\nlost O\n")
    data = [{"data_source": str(path)} for path in paths]
    harness = finished(data=data, robustness=["uppercase"])
    assert harness.testcases().columns[0] == harness.generated_results().columns[0] == "dataset_name"
    assert harness.report()["fail_count"].to_dict() == {
        (str(paths[0]), "robustness", "uppercase"): 1,
        (str(paths[1]), "robustness", "uppercase"): 2,
    }
    assert [len(sentences) for sentences in harness.data.values()] == [1, 2]
    both = finished([exact, any_case], paths, robustness=["uppercase"])
    assert both.report().data.to_numpy().tolist() == [[0, 0], [1, 1]]
    assert list(both.generated_results().columns[:2]) == ["model_name", "dataset_name"]


def test_every_format_is_written_whatever_the_extension(tmp_path):
    harness = finished(robustness=["uppercase", "randomize_age"])
    for format in ("dict", "excel", "html", "markdown", "text", "csv"):
        assert harness.report(format, tmp_path / format).equals(harness.report())
        with pytest.raises(InputError, match="save_dir"):
            harness.report(format)
    tables = [pd.read_json(tmp_path / "dict"), pd.read_excel(tmp_path / "excel")]
    for table in [*tables, pd.read_csv(tmp_path / "csv"), pd.read_csv(tmp_path / "text")]:
        assert (
            table[REPORT[1:]].fillna("-").to_numpy().tolist()
            == harness.report()[REPORT[1:]].fillna("-").to_numpy().tolist()
        )
    assert json.loads((tmp_path / "dict").read_text())["value"] == {"0": 0, "1": None}
    assert "in capitals (uppercase)" in (tmp_path / "html").read_text(encoding="utf-8")
    assert "uppercase" in (tmp_path / "markdown").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="excel"):
        harness.report("exel", tmp_path / "x")


def test_users_text_stays_text(tmp_path):
    def model(texts):
        return exact(texts)

    model.__name__ = "=1+<img src=x>"
    harness = finished([model, any_case], [{"text": "Bo <img src=x> left"}], robustness=["uppercase"])
    for format in ("excel", "html", "markdown", "csv"):
        harness.report(format, tmp_path / f"report.{format}")
    assert "<img" not in harness.report().to_html()
    assert "<img" not in (tmp_path / "report.html").read_text(encoding="utf-8").lower()
    assert "+<img" not in (tmp_path / "report.markdown").read_text(encoding="utf-8")
    assert "\n'=1+" in (tmp_path / "report.csv").read_text(encoding="utf-8")
    with (tmp_path / "report.excel").open("rb") as file:
        cell = openpyxl.load_workbook(file).active["A2"]
    assert (cell.value, cell.data_type) == (model.__name__, "s")


@pytest.mark.parametrize(("fail_on", "passes"), [("value", True), ("unproven", False)])
def test_an_undecided_test_passes_only_if_the_run_would(fail_on, passes):
    harness = Harness("ner", any_case, RECORDS, config(robustness=["uppercase"])).generate()
    found = row(harness.run(fail_on=fail_on).report(), "uppercase")
    assert (found["pass"], found["decided"]) == (passes, False)
