import csv
import json

import pandas as pd
import pytest

from probemark import Harness
from probemark.errors import InputError
from tests.api.stand_ins import RECORDS, any_case, config, exact, row

ODD = ['=Bo said "no", then\tleft Oslo ', "-Peru; 007\nwon"]
TESTS = config(
    robustness={"add_typo": {"parameters": {"count": 2}}}
    | dict.fromkeys(["uppercase", "add_context", "add_punctuation", "add_new_lines", "randomize_age"]),
    bias=["replace_to_low_income_country"],
    fairness=["name_audit"],
    accuracy=["min_micro_f1_score"],
)


def lines(harness, folder):
    harness.run(out=folder)
    return (folder / "cases.jsonl").read_text(encoding="utf-8"), json.loads(
        (folder / "results.json").read_bytes()
    )["results"]


def write(path, *rows, header=("category", "test_type", "original", "test_case")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.mark.parametrize("data", [[*RECORDS, RECORDS[0]], ODD], ids=["repeats", "odd text"])
@pytest.mark.parametrize("name", ["cases.csv", "cases.xlsx"])
def test_an_untouched_file_changes_nothing(tmp_path, data, name):
    harness = Harness("ner", exact, data, TESTS).generate()
    wanted = lines(harness, tmp_path / "before")
    assert harness.edit_testcases(tmp_path / name) is None
    assert lines(harness.import_edited_testcases(tmp_path / name), tmp_path / "after") == wanted


def test_a_harness_with_another_seed_gets_the_exact_edits_from_the_file(tmp_path):
    harness = Harness("ner", exact, RECORDS, TESTS).generate(seed=9)
    harness.edit_testcases(tmp_path / "cases.csv")
    other = Harness("ner", exact, RECORDS, TESTS).import_edited_testcases(tmp_path / "cases.csv")
    table = harness.edit_testcases(return_dataframe=True)
    assert list(table.columns) == ["category", "test_type", "original", "test_case", "transformations"]
    assert set(table["category"]) == {"robustness", "bias"}
    assert other.edit_testcases(return_dataframe=True).equals(table)


@pytest.mark.parametrize(
    "saved_as",
    [{"encoding": "utf-8-sig", "sep": ";"}, {"encoding": "utf-16", "sep": "\t"}, {"encoding": "cp1252"}],
)
def test_a_rewritten_case_is_judged_on_its_new_text(tmp_path, saved_as):
    path = tmp_path / "cases.csv"
    harness = Harness("ner", exact, RECORDS, config(robustness=["uppercase"])).generate()
    harness.edit_testcases(path)
    table = pd.read_csv(path)
    table.loc[0, "test_case"] = "Olé , Ann Lee said that she had left Peru ."
    table.loc[1, "test_case"] = "Bo lost his bag in PERU ."
    table.drop(index=3).to_csv(path, lineterminator="\r\n", **saved_as)
    results = harness.import_edited_testcases(path).run().generated_results()
    assert list(results["status"]) == ["pass", "fail", "no_entities"]
    assert results["actual_result"][0] == "Ann Lee: PER, Peru: LOC"


def test_rows_may_bring_new_sentences_and_tests_and_survive_saving(tmp_path, capsys):
    path = write(
        tmp_path / "cases.csv",
        ["robustness", "uppercase", "Peru beat Oslo", "PERU beat Oslo"],
        ["robustness", "my_cases", "Oslo is cold .", "Oslo is very cold ."],
        ["accuracy", "min_micro_f1_score", "-", "micro"],
    )
    tests = config(robustness=["uppercase", "lowercase", "randomize_age"], accuracy=["min_micro_f1_score"])
    harness = Harness("ner", exact, RECORDS, tests).import_edited_testcases(path)
    report = harness.run().report()
    assert dict(zip(report["test_type"], report["status"], strict=True)) == {
        "min_micro_f1_score": "pass",
        "uppercase": "fail",
        "randomize_age": "no_data",
        "my_cases": "pass",
    }
    assert "no cases of lowercase" in capsys.readouterr().err
    harness.save(tmp_path / "saved")
    assert Harness.load(tmp_path / "saved", "ner", exact, True).run().report().equals(report)
    assert row(Harness.load(tmp_path / "saved", "ner", any_case, True).run().report(), "uppercase")["pass"]


def test_transformations_that_cannot_be_read_give_way_to_a_diff(tmp_path):
    header = ("category", "test_type", "original", "test_case", "transformations")
    cells = ["[{'original_span': {'start': 0}}]", "[1]", '[{"original_span": {"start": "a"}}]', "-"]
    rows = [
        ["robustness", "add_context", "Oslo is cold .", f"Peru {n} : Oslo is cold .", cell]
        for n, cell in enumerate(cells)
    ]
    harness = Harness("ner", exact, RECORDS, config(robustness=["add_context"]))
    harness.import_edited_testcases(write(tmp_path / "cases.csv", *rows, header=header))
    assert row(harness.run().report(), "add_context")["pass_count"] == 4


def test_several_datasets_keep_their_own_rows(tmp_path):
    data = [{"data_source": RECORDS[:1]}, {"data_source": RECORDS[1:]}]
    harness = Harness("ner", exact, data, config(robustness=["uppercase"])).generate()
    wanted = harness.testcases(True)
    harness.edit_testcases(tmp_path / "cases.csv")
    assert harness.import_edited_testcases(tmp_path / "cases.csv").testcases(True).equals(wanted)


def test_a_bad_file_is_named_and_changes_nothing(tmp_path):
    harness = Harness("ner", exact, RECORDS, config(robustness=["uppercase"])).generate()
    wanted = harness.testcases()
    good = ["robustness", "uppercase", "Bo left", "BO left"]
    for path, message in [
        (
            write(tmp_path / "a.csv", good, ["robustness", "uppercase", "Bo left", ""]),
            "a.csv, line 3: test_case",
        ),
        (
            write(tmp_path / "b.csv", good[:3], header=("category", "test_type", "original")),
            "no test_case column",
        ),
        (write(tmp_path / "c.csv"), "no robustness or bias cases"),
        (tmp_path / "d.csv", "d.csv"),
    ]:
        with pytest.raises(InputError, match=message):
            harness.import_edited_testcases(path)
    assert harness.testcases().equals(wanted)
