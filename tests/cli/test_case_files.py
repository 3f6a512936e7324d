import json
from pathlib import Path

import pytest

from probemark.data import sample_path


def generate(cli, flags):
    assert cli(f"generate --data {sample_path()} --out cases.jsonl {flags}").exit_code == 0
    return [json.loads(line) for line in Path("cases.jsonl").read_text(encoding="utf-8").splitlines()]


def test_other_tests_and_the_sample_do_not_change_a_tests_cases(cli):
    Path("few.yaml").write_text("tests: {defaults: {max_cases: 160}}")
    together = generate(cli, "--tests robustness,bias,fairness")
    assert len({case["id"] for case in together}) == len(together)
    for name in ("add_typo", "swap_entities", "replace_to_black_firstnames", "name_audit"):
        alone = generate(cli, f"--tests {name}")
        assert alone == [case for case in together if case["test"] == name]
        # An audit fills a small sample more often.
        assert all(case in alone for case in generate(cli, f"few.yaml --tests {name} --limit 40"))


def test_seed_0_is_a_seed(cli):
    default, zero, one = (generate(cli, f"--tests add_typo {flag}") for flag in ("", "--seed 0", "--seed 1"))
    assert default == zero != one


def test_running_a_case_file_gives_the_results_of_the_direct_run(cli, run):
    tests = "--tests uppercase,add_context,swap_entities,country_audit"
    assert not {"expected", "actual", "pass"} & set(generate(cli, tests)[0])
    direct = run("any_case", tests, sample_path())
    for data in (None, sample_path()):
        stored = run("any_case", "--cases cases.jsonl", data)
        assert {key: (row["value"], row["interval"], row["n"]) for key, row in stored.rows.items()} == {
            key: (row["value"], row["interval"], row["n"]) for key, row in direct.rows.items()
        }


def test_a_case_needs_only_test_original_and_edits(run):
    lines = [
        {"test": "mine", "original": "in Peru", "edits": [[3, 7, "Kenya"]]},
        {"test": "mine", "original": "in Peru", "edits": [[3, 7, "Chad"]]},
        {"test": "mine", "original": "in Japan", "edits": [[0, 0, "Acme: ", "context"]]},
        {"test": "mine", "original": "in Kenya", "edits": []},
    ]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = run("lookup", "--cases cases.jsonl", None)
    assert [case["pass"] for case in done.cases] == [True, False, True]
    assert (done.results[0]["n"], done.results[0]["skipped"]) == (3, 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "JSON"),
        ("[]", "JSON object"),
        ('{"test": "t", "edits": []}', "original is missing"),
        ('{"test": "t", "original": "ab"}', "edits is missing"),
        ('{"test": "t", "original": "ab", "edits": [[1, 9, "x"]]}', "outside the text"),
        ('{"test": "t", "original": "ab", "edits": [[0, 2, "x"], [1, 2, "y"]]}', "overlaps"),
        ('{"test": "t", "original": "ab", "edits": [["0", 1, "x"]]}', "must be a list"),
        ('{"test": "t", "original": "ab", "edits": [[0, 1, "x", "odd"]]}', "kind"),
        ('{"test": "t", "original": "ab", "edits": [[0, 1, "x"]], "test_case": "zz"}', "test_case is not"),
        ('{"test": "t", "original": "ab", "edits": [], "gold_original": [[0, 5, "X"]]}', "gold_original"),
        ('{"format": 2}', "format is 2"),
    ],
)
def test_a_bad_case_names_its_line(cli, line, cause):
    Path("cases.jsonl").write_text(f'{{"test": "t", "original": "a", "edits": []}}\n{line}\n')
    done = cli("run --model python:models.py:lookup --cases cases.jsonl")
    assert done.exit_code == 2
    assert "cases.jsonl, line 2: " in done.stderr
    assert cause in done.stderr
