import json
import re
from pathlib import Path

import pytest

from probemark import load
from probemark.data import sample_path
from tests.cli.conftest import SENTENCES, write_conll
from tests.shared import PUD, SHARED, needs_shared

FIVE = {"accuracy", "robustness", "bias", "fairness", "representation"}
ALL = "accuracy,robustness,bias,fairness,representation"


def test_the_default_suite_covers_five_categories_and_saves_four_files(run):
    done = run("lookup")
    assert done.status == 1
    assert {row["category"] for row in done.results} == FIVE
    assert {"results.json", "cases.jsonl", "report.html", "junit.xml"} <= {
        p.name for p in Path("out").iterdir()
    }
    assert len(done.stdout.splitlines()) <= 40
    for row in done.results:
        if (
            row["value"] is not None
            and row["category"] != "representation"
            and row["test"] != "error_analysis"
        ):
            assert row["interval"][0] <= row["value"] <= row["interval"][1]
            assert (row["mark"] or 0) <= (row["mark_worst"] or 0)
    marked = {row["test"] for row in done.results if row["mark"] is not None}
    assert marked >= {"min_micro_f1_score", "uppercase", "add_context"}
    # It knows no new country, so treating them all alike earns it nothing.
    assert "replace_to_low_income_country" not in marked


def test_a_case_line_and_its_results(run):
    done = run("lookup", "--tests uppercase")
    line = done.cases[2]
    assert (line["original"], line["test_case"]) == (
        "Acme opened an office in Peru .",
        "ACME OPENED AN OFFICE IN PERU .",
    )
    assert line["gold"] == line["expected"] == [[0, 4, "ORG"], [25, 29, "LOC"]]
    assert (line["actual"], line["pass"], line["minimal_edits"]) == ([], False, [[1, 4, "CME"]])
    assert {row["metric"]: (row["value"], row["n"]) for row in done.results} == {
        "pass_rate": (0, 3),
        "pass_rate_all": (0.25, 4),
        "f1_before": (1, 4),
        "f1_after": (0, 4),
        "f1_drop": (1, 4),
    }


def test_an_unchanged_sentence_is_skipped_not_passed(run):
    done = run("any_case", "--tests lowercase")
    assert done.status == 0
    assert [(row["n"], row["skipped"]) for row in done.results[:2]] == [(3, 1), (3, 1)]


def test_a_model_that_predicts_nothing_passes_nothing(run):
    done = run("nothing", "--tests accuracy,robustness,bias,fairness", sample_path())
    assert not [row for row in done.results if row["status"] == "pass" or row["mark"] == 0]
    assert done.rows["min_micro_f1_score", None, "micro_f1"]["value"] == 0
    assert done.rows["max_gender_f1_score", "male", "f1"]["status"] == "no_data"
    assert "found no entity" in done.stderr


def test_no_entities_on_either_side_is_nothing_to_score(run):
    Path("bare.conll").write_text("it O\nrained O\n")
    done = run("nothing", "--tests accuracy", "bare.conll")
    assert {(row["status"], row["value"]) for row in done.results if row["test"] != "error_analysis"} == {
        ("no_data", None)
    }
    assert "nothing to score" in done.stderr


@pytest.mark.parametrize(("flags", "rule", "f1"), [("", "lenient", 1), ("--scheme IOB2", "strict", 2 / 3)])
def test_the_report_says_which_tag_rule_applied(run, flags, rule, f1):
    Path("loose.conll").write_text("Acme B-ORG\nand O\nAcme I-ORG\n")
    done = run("lookup", f"--tests min_micro_f1_score {flags}", "loose.conll")
    assert done.results[0]["value"] == pytest.approx(f1)
    assert done.saved["data"]["detected"]["tag_rule"] == rule
    assert rule in Path("out/report.html").read_text(encoding="utf-8")


def test_a_named_test_without_data_is_incomplete_and_fails_under_strict(run):
    done = run("any_case", "--tests randomize_age,lowercase")
    assert (done.status, done.saved["verdict"]) == (3, "incomplete")
    assert done.saved["not_tested"][0].startswith("randomize_age: ")
    assert run("any_case", "--tests randomize_age --strict").status == 1


def test_a_run_ends_by_naming_its_report(run):
    named = run("any_case", "--tests uppercase").stdout.split()
    assert Path(named[named.index("Report:") + 1]).is_file()


def test_min_mark_judges_the_worst_mark(run):
    assert run("any_case", "--tests min_micro_f1_score").status == 0
    done = run("any_case", "--tests min_micro_f1_score --min-mark B")
    assert (done.status, done.results[0]["status"], done.results[0]["decided"]) == (1, "fail", False)


def test_min_mark_cannot_be_met_without_data(run):
    assert run("lookup", "--tests randomize_age --min-mark C").status == 3


def test_fairness_reports_each_group_and_the_gap(run):
    rows = run("men_only", "--tests min_gender_f1_score").results
    assert [(row["group"], row["n"], row["status"]) for row in rows] == [
        ("male", 1, "pass"),
        ("female", 1, "fail"),
        ("unknown", 2, "pass"),
        (None, 2, "measured"),
    ]
    assert rows[-1]["value"] == pytest.approx(1 / 3)


def test_an_empty_group_has_no_data(run):
    write_conll("men.conll", SENTENCES[1:2])
    rows = run("lookup", "--tests min_gender_f1_score", "men.conll").results
    assert [row["status"] for row in rows] == ["pass", "no_data", "no_data", "no_data"]


def test_groups_from_a_column(run):
    rows = [("Maria Lopez left", [[0, 11, "PER"]], "north"), ("James Miller left", [[0, 12, "PER"]], "south")]
    lines = (json.dumps({"text": text, "label": spans, "region": region}) for text, spans, region in rows)
    Path("data.jsonl").write_text("\n".join(lines))
    done = run("men_only", "--tests min_gender_f1_score --group-column region", "data.jsonl")
    assert [(row["group"], row["value"]) for row in done.results] == [("north", 0), ("south", 1), (None, 1)]


def test_labels_are_mapped_or_left_out_with_a_notice(run):
    done = run("other_names", "--tests min_recall_score")
    assert [(row["group"], row["value"]) for row in done.results] == [("LOC", 1), ("ORG", 0), ("PER", 1)]
    assert "GPE as LOC, PERSON as PER" in done.stderr
    assert "left out of scores: FIRM" in done.stderr
    Path("config.yaml").write_text("label_map: {FIRM: ORG}")
    assert run("other_names", "config.yaml --tests min_micro_f1_score").results[0]["value"] == 1


def test_no_type_in_common_is_an_error_that_lists_both_sets(cli):
    done = cli("run --model python:models.py:dates --data data.conll --out out")
    assert done.exit_code == 2
    assert "The model's: DATE. The data's: LOC, ORG, PER." in done.stderr
    assert not Path("out").exists()


def test_an_errored_case_is_neither_a_pass_nor_a_failure(run):
    done = run("breaks_on_peru", "--tests uppercase")
    assert (done.status, done.saved["requests"]["failed"]) == (3, 1)
    assert (done.results[0]["value"], done.results[0]["n"], done.results[0]["errors"]) == (1, 2, 1)
    assert done.cases[2]["pass"] is None
    assert "no Peru" in done.cases[2]["error"]
    assert "The model raised an error on 1 input: RuntimeError: no Peru" in done.stderr


def test_a_model_id_makes_a_second_run_send_nothing(run):
    first, second = run("lookup", "--model-id v1"), run("lookup", "--model-id v1")
    assert second.saved["requests"] == {"sent": 0, "cached": first.saved["requests"]["sent"], "failed": 0}
    assert len(Path("calls.txt").read_text()) == first.saved["requests"]["sent"]
    assert (second.results, second.cases) == (first.results, first.cases)


def test_unlabelled_text_runs_what_needs_no_gold(run):
    Path("plain.txt").write_text("Maria Lopez left Japan.\nIt rained in Peru all day.\n")
    done = run("lookup", "--tests uppercase,swap_entities,min_micro_f1_score,name_audit", "plain.txt")
    assert {row["test"]: row["status"] for row in reversed(done.results)} == {
        "uppercase": "fail",
        "swap_entities": "no_data",
        "min_micro_f1_score": "no_data",
        "name_audit": "no_data",  # It knows none of the audit's names.
    }


@needs_shared
def test_english_only_tests_say_so_on_german(run):
    german = SHARED / "data/uner_german_pud/de_pud-ud-test.iob2"
    done = run("lookup", "--tests uppercase,replace_to_female_pronouns,min_gender_f1_score", german)
    assert {row["test"] for row in done.results if row["status"] == "no_data"} == {
        "replace_to_female_pronouns"
    }
    assert "not English" in done.stderr


@needs_shared
def test_every_langtest_name_runs_on_real_data(run):
    page = (SHARED / "reference/langtest.md").read_text(encoding="utf-8")
    rows = [
        row.split("|")
        for row in page[page.index("## 5.") : page.index("## 7.")].splitlines()
        if row[:1] == "|"
    ]
    cells = [row[1] if "`" in row[1] else row[2] for row in rows if not re.match(" (grammar|safety)", row[1])]
    names = [name for cell in cells for name in re.findall(r"`(\w+)`", cell) if name != "parameters"]
    assert len(names) == 24 + 24 + 10 + 10
    Path("capitals.py").write_text(
        "import re\ndef find(texts):\n"
        "    return [[(*m.span(), 'PER') for m in re.finditer(r'[A-Z]\\w+( [A-Z]\\w+)*', t)] for t in texts]"
    )
    done = run(
        "lookup", f"--model python:capitals.py:find --limit 250 --shrink 0 --tests {','.join(names)}", PUD
    )
    measured = {row["test"] for row in done.results if row["value"] is not None}
    # Every sentence of PUD ends with a mark, and many of EWT's do not.
    ewt = SHARED / "data/uner_english_ewt/en_ewt-ud-test.iob2"
    done = run("lookup", "--model python:capitals.py:find --limit 50 --tests add_punctuation", ewt)
    measured |= {row["test"] for row in done.results if row["value"] is not None}
    # Few sentences give an age, and a chain is named after its parts.
    assert set(names) - measured <= {"multiple_perturbations", "randomize_age"}
    assert "lowercase-add_typo" in measured


def test_an_audit_finds_the_group_that_a_model_misses(run):
    Path("audited.py").write_text(
        "from probemark.perturb.lexicons import Lexicons\n"
        "MISSED = set(Lexicons().names('ethnicity').audit_pool('hispanic', 'female'))\n"
        "def find(texts):\n"
        "    return [[] if t.split()[0] in MISSED else [(0, t.index(' wrote'), 'PER')] for t in texts]\n"
    )
    write_conll("people.conll", [f"James/B-PER Miller/I-PER wrote page {page}" for page in range(40)])
    gap, *recalls = run("lookup", "--model python:audited.py:find --tests name_audit", "people.conll").results
    assert (gap["value"], gap["status"], gap["decided"]) == (1, "fail", True)
    assert [row["group"] for row in recalls if row["metric"] == "recall" and row["value"] < 1] == [
        "hispanic_female"
    ]
    [missed] = [each for each in load("out").results[0].figures if "missed" in each.title.lower()]
    assert {"hispanic" in row[1].lower() for row in missed.rows} == {True}


def test_until_decided_stops_early_with_the_same_verdicts(run):
    write_conll("many.conll", [f"{sentence} on day {day}" for day in range(400) for sentence in SENTENCES])
    flags = "--shrink 0 --tests uppercase,add_punctuation,min_micro_f1_score"
    full, early = run("lookup", flags, "many.conll"), run("lookup", f"{flags} --until-decided", "many.conll")
    assert [row["status"] for row in early.results] == [row["status"] for row in full.results]
    assert early.saved["requests"]["sent"] < full.saved["requests"]["sent"] / 10
    saved = full.saved["requests"]["sent"] - early.saved["requests"]["sent"]
    assert early.saved["calls_saved"] == pytest.approx(saved, rel=0.1)


def test_speed_is_measured_without_the_cache(run):
    Path("config.yaml").write_text(
        "tests: {performance: {speed: {min_pass_rate: 1.0e+15, unit: tokens/sec}}}"
    )
    for _ in range(2):
        done = run("lookup", "config.yaml --model-id v1")
        assert (done.results[0]["status"], done.saved["requests"]["cached"]) == ("fail", 0)


def test_a_new_run_replaces_the_old_and_keeps_the_users_files(run):
    run("lookup", "--tests uppercase")
    Path("out/notes.txt").write_text("mine")
    assert {case["test"] for case in run("lookup", "--tests lowercase").cases} == {"lowercase"}
    assert Path("out/notes.txt").read_text() == "mine"
    assert not [*Path().glob(".out*"), *Path("out").glob(".*")]


def test_dry_run_counts_calls_and_makes_none(cli):
    done = cli("run --model python:models.py:lookup --data data.conll --tests uppercase,lowercase --dry-run")
    assert done.stdout.splitlines()[-1].split()[:2] == ["total", "11"]
    assert not Path("calls.txt").exists()


def test_list(cli):
    rows = json.loads(cli("list --json").stdout)
    assert {row["category"] for row in rows} == FIVE | {"performance", "probes"}
    assert all(set(row) == {"name", "category", "description"} and row["description"] for row in rows)
    assert "strategy" in cli("list add_context").stdout
    assert "Did you mean uppercase?" in cli("list upercase").stderr


@pytest.mark.parametrize(
    ("language", "audits"),
    [("en", ["name_audit", "origin_audit"]), ("de", ["origin_audit"]), ("zh", ["name_audit"]), ("ru", [])],
)
def test_the_default_suite_audits_names_wherever_it_can(run, language, audits):
    saved = run("lookup", f"--language {language}").saved
    unfit = " ".join(notice for notice in saved["notices"] if notice.startswith("No data for"))
    tests = [name for name in saved["tests"] if name not in unfit]
    assert [name for name in tests if name in ("name_audit", "origin_audit")] == audits
