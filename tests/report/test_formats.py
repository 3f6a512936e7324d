import csv
import io
import json
import re
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console
from typer.testing import CliRunner

from probemark.cli.app import app
from probemark.core.gate import Gate
from probemark.errors import InputError
from probemark.report import rendering
from probemark.report.terminal import print_run
from probemark.report.wording import one_line
from probemark.report.writing import render, summary_html, write_report
from probemark.store.reading import SavedRun
from tests.report.saved_runs import NASTY, gap_result, hostile, judged, ordinary, rate_result, save

FORMATS = [".html", ".md", ".xml", ".json", ".csv", ".xlsx"]


def printed(saved, verbose=False, **console):
    file = console.pop("file", io.StringIO())
    print_run(saved, Console(file=file, **console), verbose=verbose)
    file.seek(0)
    return file.read()


def report(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)])


def crowded():
    words = "It has much to say. " * 40
    names = [f"test_{i}_" + "long_" * (i % 5) + "name" for i in range(80)]
    results = [
        rate_result(name, 617_283, 1_234_567, category=f"c{i % 8}", summary=f"{i} {words}", advice=words)
        for i, name in enumerate(names)
    ]
    results += [gap_result(f"audit{i}", 0.2, (0, 0.4), advice=words) for i in range(9)]
    results += [rate_result(f"m{i}", 9, 9, threshold=None, summary=f"m{i} {words}") for i in range(9)]
    results += [rate_result(f"d{i}", 1, 9, rule="advice", summary=f"d{i} {words}") for i in range(9)]
    return SavedRun(judged(results, model="人名" * 20, not_tested=[words] * 9)), names


@pytest.mark.parametrize("width", [80, 200])
def test_the_first_screen_has_at_most_40_lines_however_much_there_is_to_say(width):
    lines = printed(crowded()[0], width=width, force_terminal=True, color_system=None).splitlines()
    assert len(lines) <= 40 and max(map(cell_len, lines)) <= min(width, 110)
    text = "\n".join(lines)
    parts = [
        "Fail: 80 of 107 tests failed",
        "Findings",
        "→",
        "Who may be served worse",
        "C7",
        "Not tested",
        "Next:",
    ]
    assert sorted(parts, key=text.index) == parts


def test_verbose_prints_every_row_and_cuts_nothing():
    saved, names = crowded()
    text = printed(saved, verbose=True)
    assert set(names) <= set(text.split())
    assert len(re.findall(r"50\.0% +49\.9% to 50\.1% +1,234,567 cases +D +≥ 70% +fail", text)) == 80


@pytest.mark.parametrize(("passed", "green"), [(8, True), (7, False), (1, False)])
def test_only_a_sure_pass_is_green(passed, green):
    saved = SavedRun(judged([rate_result("t", passed**3, 512 if passed != 7 else 480)]))
    assert ("32m" in printed(saved, True, force_terminal=True, color_system="standard")) == green
    assert ('class="verdict pass"' in render([saved], ".html")) == green


def test_a_run_without_labels_leads_with_what_it_learnt():
    results = [rate_result(f"score{i}", 0, 0, category="accuracy") for i in range(3)]
    results += [rate_result("survey", 999, 999, threshold=None, summary="It finds 9 names.")]
    text = printed(SavedRun(judged(results)))
    assert text.splitlines()[3:5] == ["Measured", " - It finds 9 names."]
    assert "Accuracy" not in text


def test_a_near_miss_is_not_rounded_up_to_its_limit():
    assert "69.996%" in printed(SavedRun(judged([rate_result("add_typo", 69_996, 100_000)])))


def test_the_terminal_shows_markup_and_escapes_as_text(tmp_path):
    text = printed(hostile(tmp_path))
    assert "[bold red]x[/]" in text
    assert "⟨U+001B⟩[31m" in text
    assert all(line.isprintable() for line in text.splitlines())


def test_a_terminal_without_unicode_still_gets_the_table(tmp_path):
    assert "A-D" in printed(ordinary(tmp_path), True, file=io.TextIOWrapper(io.BytesIO(), encoding="ascii"))


def test_junit_has_each_status_in_its_place(tmp_path):
    saved = ordinary(tmp_path)
    saved.run.results += [rate_result("titlecase", 0, 0, errors=9), rate_result("add_slangs", 99, 99)]
    root = ElementTree.fromstring(render([saved], ".xml"))
    assert {case.get("name"): [child.tag for child in case[:-1]] for case in root.iter("testcase")} == {
        "min_recall_score": ["failure"],
        "uppercase": ["failure"],
        "add_typo": ["skipped"],
        "lowercase": ["skipped"],
        "titlecase": ["error"],
        "add_slangs": [],
    }
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "2", "1", None]
    assert sum(int(suite.get("skipped")) for suite in root) == 2
    assert "Changing only “Uzbekistan” to “UZBEKISTAN” loses it." in "".join(root.itertext())


@given(
    st.lists(st.sampled_from([(0, 0), (1, 2), (7, 8), (99, 99), (1, 99)]), max_size=3),
    st.sampled_from([0.7, None]),
    st.builds(Gate, st.none(), st.sampled_from(["value", "decided", "unproven"]), st.booleans()),
    st.sampled_from([[], ["t0"]]),
)
def test_junit_is_green_exactly_when_the_exit_status_is_0(rates, limit, gate, named):
    rows = [rate_result(f"t{i}", *rate, threshold=limit) for i, rate in enumerate(rates)]
    run = judged(rows, fail_on=gate.fail_on, strict=gate.strict, named=named)
    root = ElementTree.fromstring(render([SavedRun(run)], ".xml"))
    assert bool(int(root.get("failures")) + int(root.get("errors"))) == bool(run.exit_status)


def test_junit_is_valid_whatever_the_text(tmp_path):
    root = ElementTree.fromstring(render([hostile(tmp_path)], ".xml"))
    assert one_line(NASTY) in [case.get("name") for case in root.iter("testcase")]


@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|&~#!-+.:@ \n1a", "&amp;", "@ann", "://"]), min_size=1).map(
        "".join
    )
)
@pytest.mark.parametrize("escape", [rendering.markdown_text, rendering.markdown_code])
def test_markdown_shows_any_text_unchanged_in_a_table(escape, text):
    table = f"| a | b |\n| --- | --- |\n| {escape(text)} | z |"
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table)
    _, _, cell, last = (token for token in tokens if token.type == "inline")
    assert {part.type for part in cell.children} <= {"text", "code_inline"}
    assert "".join(part.content for part in cell.children).strip() == one_line(text).strip()
    assert last.content == "z"


def test_markdown_leads_with_the_verdict_and_mentions_nobody(tmp_path):
    write_report([ordinary(tmp_path, notices=["Ask @ann about #12"])], tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert text.startswith("## probemark · Fail: 2 of 4 tests failed\n")
    assert "Ask `@ann` about `#12`" in text


def test_tables_hold_every_result_of_every_run(tmp_path):
    runs = [ordinary(tmp_path / "old").folder, ordinary(tmp_path / "new").folder]
    report(*runs, "--out", tmp_path / "r.csv")
    report(*runs, "--out", tmp_path / "r.json")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "r.csv").read_text(encoding="utf-8-sig"))))
    assert [row["model"] for row in rows] == ["python:toy.py:tag (old)"] * 5 + ["python:toy.py:tag (new)"] * 5
    assert [rows[1][key] for key in ("test", "value", "mark", "status")] == [
        "add_typo",
        "0.875",
        "A–D",
        "pass",
    ]
    stored = json.loads((tmp_path / "r.json").read_bytes())
    assert [(run["status"], len(run["results"])) for run in stored["runs"]] == [("fail", 5)] * 2


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_takes_hostile_and_empty_runs(tmp_path, suffix):
    runs = [hostile(tmp_path / "h"), save(tmp_path / "empty", [])]
    for chosen in ([runs[0]], [runs[1]], runs):
        write_report(chosen, path := tmp_path / f"r{suffix}")
        content = path.read_bytes()
        assert content
        if suffix in (".html", ".md", ".xml"):
            assert b"<img" not in content
        if suffix != ".xlsx":
            assert not re.search(rb"[\x00-\x09\x0b-\x1f]", content)


@pytest.mark.parametrize(
    ("source", "out", "message"),
    [
        ("run", "r.pdf", "must end in .html"),
        ("gone", "r.html", "does not exist"),
        (".", "r.html", "not a run's folder"),
        ("run", "run/results.json", "run's own results"),
        ("run", "run/cases.jsonl/r.md", "(?i)cannot write"),
    ],
)
def test_bad_arguments_are_named(tmp_path, source, out, message):
    ordinary(tmp_path / "run")
    done = report(tmp_path / source, "--out", tmp_path / out)
    assert done.exit_code == 2 and re.search(message, done.stderr)


def test_compiled_templates_are_kept_and_each_format_still_escapes_its_own_way(tmp_path, monkeypatch):
    saved = hostile(tmp_path / "run")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "compiled"))
    reports = []
    for suffixes in ([".md", ".html"], [".html", ".md"]):
        rendering._environment.cache_clear()
        reports.append({suffix: render([saved], suffix) for suffix in suffixes})
        monkeypatch.setattr("jinja2.Environment.compile", None)
    assert reports[0] == reports[1] and "<img" not in reports[1][".html"]


def test_the_notebook_summary_is_short_and_escaped(tmp_path):
    html = summary_html(hostile(tmp_path))
    assert "Fail: 4 of 5 tests failed" in html and "<img" not in html and len(html) < 5000


def test_a_damaged_case_is_bad_input(tmp_path):
    saved = save(tmp_path, [rate_result("uppercase", 0, 1)], [{"test": "uppercase", "pass": False}])
    with pytest.raises(InputError, match="damaged: it has no '"):
        write_report([saved], tmp_path / "r.html")
