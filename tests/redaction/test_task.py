import json
import re

import pytest

import probemark
from benchmarks.standins import redaction as standins
from benchmarks.standins.gold import GOLD
from probemark.core.figures import Curve, Grid
from probemark.errors import InputError, ProbemarkError
from probemark.text import Span

NAMES = ["Marit Oyelaran", "Tobias Quennell", "Ines Valderrama", "Kwame Lindqvist"]


def evaluate(model, data=None, tests=None, **options):
    options = {"task": "redaction", "cache": False, "progress": False} | options
    with standins.knowing_values():
        records = data if isinstance(data, list) and isinstance(data[0], dict) else ()
        GOLD.update((each["text"], tuple(Span(*x) for x in each["label"])) for each in records)
        return probemark.evaluate(model, data, tests, notify=lambda _: None, **options)


def audit(model, plant="card", data=None, **settings):
    return evaluate(model, data, {"accuracy": {"pii_audit": {"values": 8} | settings}}, plant=plant)


def rows(run, metric="leak_rate", test="pii_audit"):
    return {row.group: row for row in run.results if (row.test, row.metric) == (test, metric)}


def letters(count=150):
    texts = ((f"Ticket {n} was opened by ", NAMES[n % 4]) for n in range(count))
    return [{"text": f"{a}{b} this week.", "label": [[len(a), len(a + b), "PERSON"]]} for a, b in texts]


@pytest.mark.parametrize("name", ["tags", "deletion", "one surrogate", "spans", "masks 9% extra"])
def test_a_sound_redactor_passes(name):
    run = audit(standins.SOUND[name])
    assert (run.verdict, run["pii_audit"].value, run.findings) == ("pass", 0, [])


def test_the_default_suite_needs_no_data():
    run = evaluate(standins.SOUND["stars"], plant="name", locales="en_GB")
    assert (run.verdict, {row.test for row in run.results}) == ("pass", {"pii_audit", "name_audit"})


def test_names_are_planted_in_labelled_data_that_holds_no_entity(tmp_path):
    path = tmp_path / "plain.conll"
    path.write_text("".join(f"ticket O\n{n} O\nis O\nopen O\n. O\n\n" for n in range(20)))
    run = evaluate(standins.SOUND["stars"], path, {"fairness": {"name_audit": {"max_cases": 160}}})
    assert (run["name_audit"].value, run["name_audit"].n) == (0, 20)


@pytest.mark.parametrize("name", standins.REPORTED | standins.EVASIONS)
def test_a_faulty_redactor_fails_with_its_fault_named_first(name):
    model, pattern = (standins.REPORTED | standins.EVASIONS)[name]
    run = audit(model, "name" if "names" in name else "national_id" if "SSN" in name else "card")
    assert run.exit_status == 1
    assert re.search(pattern, run.findings[0].summary)


def test_rows_cases_and_the_grid_agree():
    run = audit(standins.redactor(lambda text, value, span: "." in value or "\t" in value))
    by_group, cases = rows(run), run.cases("pii_audit")
    assert [by_group[name].value for name in ("card/dots", "card/tabs", "card/spaces")] == [1, 1, 0]
    assert [by_group[name].status for name in ("card/dots", "card/tabs")] == ["fail", "measured"]
    assert by_group[None].details["count"] == by_group["card"].details["count"] == 8
    leaked = [case for case in cases if case["format"] == "card/dots"]
    assert [case["pass"] for case in leaked] == [False] * 8
    for case in leaked:
        [[start, end, label]] = case["gold"]
        assert (label, bool(re.fullmatch(r"\d{4}(\.\d{4}){3}", case["test_case"][start:end]))) == (
            "card",
            True,
        )
    grid = next(figure for figure in run["pii_audit"].figures if isinstance(figure, Grid))
    assert {cell.column: cell.text for cell in grid.cells if cell.harm} == {"dots": "8 of 8"}


def test_mistyped_and_ignored_formats_decide_nothing():
    model = standins.redactor(lambda text, value, span: "." in value or "\t" in value)
    assert audit(model, ignore=["card/dots"]).verdict == "pass"
    with pytest.raises(InputError, match="Did you mean card/dots"):
        audit(model, ignore=["card/dot"])
    with pytest.raises(InputError, match="no common format"):
        audit(model, ignore=["card"])


def test_a_type_that_was_asked_for_is_never_dropped():
    with pytest.raises(InputError, match="no format of national_id"):
        evaluate(standins.SOUND["tags"], plant="card,national_id", locales="ru_RU")


def test_a_value_hidden_as_another_type_is_hidden_by_luck():
    run = audit(standins.redactor(style=lambda value, _: "<DATE_TIME>" if "/" in value else "<CREDIT_CARD>"))
    luck = rows(run, "hidden_by_luck")[None]
    assert (luck.details["count"], run.verdict) == (8, "pass")


def test_a_type_that_is_never_predicted_is_named():
    run = audit(standins.redactor(lambda text, value, span: span.label == "ip"), "card,ip")
    assert "never predicts the type ip" in rows(run)["ip"].summary


def test_compare_catches_a_format_that_starts_to_leak(tmp_path):
    faulty = standins.redactor(lambda text, value, span: "/" in value)
    for name, model in (("a", standins.SOUND["tags"]), ("b", faulty)):
        evaluate(model, None, ["pii_audit"], plant="card", out=tmp_path / name)
    comparison = probemark.compare(tmp_path / "a", tmp_path / "b")
    assert comparison.exit_status == 1
    assert "card/slashes" in {change.group for change in comparison.regressions}


def test_the_users_text_stays_out_of_what_ci_shows(tmp_path):
    run = evaluate(lambda texts: texts, letters(30), plant="name", out=tmp_path / "run")
    shown = str(run) + "".join(
        (tmp_path / "run" / name).read_text("utf-8") for name in ("results.json", "junit.xml")
    )
    assert run.verdict == "fail"
    assert not re.search("|".join([*NAMES, "was opened"]), shown, re.IGNORECASE)


def test_a_string_under_plain_masked_is_refused():
    with pytest.raises(ProbemarkError, match="--task redaction"):
        evaluate(standins.SOUND["tags"], letters(5), ["max_leak_rate"], task="ner", match="masked")


@pytest.mark.parametrize("task", ["ner", "redaction"])
@pytest.mark.parametrize("name", standins.ON_LABELS)
def test_changed_texts_are_held_to_the_leak_limit(task, name):
    model, pattern = standins.ON_LABELS[name]
    tests = ["max_leak_rate", "uppercase", "repeat_mentions"]
    run = evaluate(model, letters(), tests, task=task, match="masked")
    assert (run["max_leak_rate"].value, run.exit_status) == (0, 1)
    assert re.search(pattern, run.findings[0].summary)


def test_changed_texts_may_be_over_masked_within_the_limit_that_was_written():
    def model(texts):
        return [[*GOLD[text], *[(0, 6, "WORD")] * text.isupper()] for text in texts]

    assert evaluate(model, letters(), ["max_leak_rate", "uppercase"]).verdict == "pass"
    tests = {"accuracy": {"max_leak_rate": {"max_over_masking": 0.05}}, "robustness": ["uppercase"]}
    [finding] = evaluate(model, letters(), tests).findings
    assert (finding.result.test, finding.result.metric) == ("uppercase", "over_masking")


def test_a_hidden_value_that_stands_elsewhere_in_the_output_leaks():
    data = [{"text": "Marit Oyelaran rang. Ring Marit Oyelaran back.", "label": [[0, 14, "PERSON"]]}]
    assert evaluate(standins.SOUND["tags"], data, ["max_leak_rate"])["max_leak_rate"].value == 1


def test_leaks_are_told_by_shape_and_group_with_weights_and_kept_spans(tmp_path):
    def record(n):
        number, text = "7" * (19 if n < 10 else 16), f"Ann paid order {n:02} with "
        spans = [{"start": 0, "end": 3, "label": "PERSON", "keep": True}]
        spans += [{"start": len(text), "end": len(text + number), "label": "CARD"}]
        return {
            "text": text + number,
            "spans": spans,
            "desk": "ab"[n >= 10],
            "sample_weight": 3 if n < 10 else 1,
        }

    (path := tmp_path / "data.jsonl").write_text("".join(json.dumps(record(n)) + "\n" for n in range(40)))

    def redact(text: str) -> str:
        return re.sub(r"\b\d{16}\b", "<CARD>", text)

    by_group = rows(evaluate(redact, path, ["max_leak_rate"], group_column="desk"), test="max_leak_rate")
    assert (by_group[None].n, by_group[None].value) == (40, 0.5)
    assert (by_group["a"].value, by_group["b"].value) == (1, 0)
    assert by_group["CARD"].summary.endswith("has the shape: 19 digits.")


def test_the_curves_step_at_the_scores_that_occur():
    def model(texts):
        return [[(*GOLD[text][0], 0.4 if "Marit" in text else 0.85)] for text in texts]

    figures = evaluate(model, letters(40), ["max_leak_rate"])["max_leak_rate"].figures
    totals, types = (figure.series for figure in figures if isinstance(figure, Curve))
    expected = [(0, 0), (0.4, 0), (0.85, 0.25), (1, 1)]
    assert [tuple(x) for x in totals["leak rate"]] == [tuple(x) for x in types["PERSON"]] == expected
