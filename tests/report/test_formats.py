import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from probemark.cli.report import make_report
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.report import markdown, write_report, write_run_files
from probemark.report.terminal import print_run
from probemark.report.wording import one_line
from probemark.stats import Estimate
from probemark.store.reading import SavedRun
from probemark.store.schema import Run
from tests.report.saved_runs import NASTY, hostile, ordinary, rate_result, save

FORMATS = [".html", ".md", ".xml", ".json", ".csv", ".xlsx"]


def printed(saved, **console):
    file = console.pop("file", io.StringIO())
    print_run(saved, Console(file=file, **console))
    file.seek(0)
    return file.read()


def test_the_terminal_fits_100_columns_and_cuts_nothing():
    names = [f"test_{i}_" + "long_" * (i % 15) + "name" for i in range(80)]
    results = [
        rate_result(name, 617_283, 1_234_567, group="人名" * (i % 30) or None) for i, name in enumerate(names)
    ]
    results.append(
        Result("performance", "speed", None, "speed").judge(Estimate(123456.7, (1e5, 2e5)), None, 1e5)
    )
    text = printed(SavedRun(Run(model="m", results=results)), width=80)
    assert max(map(cell_len, text.splitlines())) <= 100
    assert set(names) <= set(text.split())
    assert len(re.findall(r"0\.500 +0\.499 to 0\.501 +1,234,567 +D +≥ 0\.7 +fail", text)) == 80
    assert "100,000.0 to 200,000.0" in text
    assert "Worst findings" in text
    assert text.endswith("80 of 81 tests failed. 1 passed.\n")


def test_a_near_miss_is_not_rounded_up_to_its_threshold():
    assert "0.69996" in printed(SavedRun(Run(results=[rate_result("add_typo", 69_996, 100_000)])))


def test_the_terminal_shows_markup_and_escapes_as_text(tmp_path):
    text = printed(hostile(tmp_path))
    assert "[bold red]x[/]" in text
    assert "⟨U+001B⟩[31m" in text
    assert all(line.isprintable() for line in text.splitlines())


def test_a_terminal_without_unicode_still_gets_the_table(tmp_path):
    assert "A-D" in printed(ordinary(tmp_path), file=io.TextIOWrapper(io.BytesIO(), encoding="ascii"))


def test_junit_has_each_status_in_its_place(tmp_path):
    saved = ordinary(tmp_path)
    saved.run.results += [rate_result("titlecase", 0, 0, errors=9), rate_result("add_slangs", 9, 9, errors=1)]
    write_run_files(saved, tmp_path)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert {case.get("name"): [child.tag for child in case[:-1]] for case in root.iter("testcase")} == {
        "min_recall_score": ["failure"],
        "uppercase": ["failure"],
        "add_typo": [],
        "lowercase": ["skipped"],
        "titlecase": ["error"],
        "add_slangs": ["error"],
    }
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "2", "2", None]
    assert sum(int(suite.get("skipped")) for suite in root) == 1
    assert "Changing only “Uzbekistan” to “UZBEKISTAN” loses it." in "".join(root.itertext())


def test_junit_is_valid_whatever_the_text(tmp_path):
    write_run_files(hostile(tmp_path), tmp_path)
    assert one_line(NASTY) in [
        case.get("name") for case in ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    ]


@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|&~#!-+.:@ \n1a", "&amp;", "@ann", "://"]), min_size=1).map(
        "".join
    )
)
@pytest.mark.parametrize("render", [markdown.text, markdown.code])
def test_markdown_shows_any_text_unchanged_in_a_table(render, text):
    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse(markdown.table(["a", "b"], [[render(text), "z"]]))
    )
    _, _, cell, last = (token for token in tokens if token.type == "inline")
    assert {part.type for part in cell.children} <= {"text", "code_inline"}
    assert "".join(part.content for part in cell.children).strip() == one_line(text).strip()
    assert last.content == "z"


def test_markdown_leads_with_the_verdict_and_mentions_nobody(tmp_path):
    write_report([ordinary(tmp_path, notices=["Ask @ann about #12"])], tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert text.startswith("## probemark: 2 of 4 tests failed\n")
    assert "Ask `@ann` about `#12`" in text


def test_tables_hold_every_result_of_every_run(tmp_path):
    runs = [ordinary(tmp_path / "old").folder, ordinary(tmp_path / "new").folder]
    make_report(runs, tmp_path / "r.csv")
    make_report(runs, tmp_path / "r.json")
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
    with pytest.raises(InputError, match=message):
        make_report([tmp_path / source], tmp_path / out)


def test_a_damaged_case_is_bad_input(tmp_path):
    saved = save(tmp_path, [rate_result("uppercase", 0, 1)], [{"test": "uppercase", "pass": False}])
    with pytest.raises(InputError, match="damaged: it has no '"):
        write_report([saved], tmp_path / "r.html")
