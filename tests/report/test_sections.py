"""The sections for a redactor and for unlabelled text, from real runs of toy models."""

import json

from probemark.report.digest import Digest
from probemark.store.compare import compare
from tests.report.pages import follow_every_link, number, settle
from tests.report.saved_runs import real_run

MODELS = """
import re

def redact(texts):
    return [
        [(*m.span(), "ID", 0.62 if m[0].isdigit() else 0.9) for m in re.finditer(r"Ann\\w*|\\d+|Call", t)]
        for t in texts
    ]

def names_only(texts):
    return [[span for span in spans if text[span[0]] == "A"] for text, spans in zip(texts, redact(texts))]

def capitals(texts):
    return [[(*m.span(), "PER") for m in re.finditer(r"(?<= )[A-Z][a-z]+", t)] for t in texts]
"""


def redaction(folder, model="redact", flags="", surnames=0):
    rows = []
    for i in range(200):
        name, phone = "Anna Berg" if i < surnames else "Anna", str(7000 + i)
        spans = [(5, 5 + len(name), "PERSON"), (9 + len(name), 13 + len(name), "PHONE")]
        entities = [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]
        rows.append(json.dumps({"text": f"Call {name} on {phone}.", "entities": entities}) + "\n")
    (folder / "pii.jsonl").write_text("".join(rows))
    (folder / "toy.py").write_text(MODELS)
    tests = "--tests max_leak_rate,error_analysis --match masked"
    return real_run(folder, f"--model python:toy.py:{model} --data pii.jsonl {tests} {flags}", model)


def test_a_redactors_finding_speaks_of_leaks_and_leads_to_the_leaked_characters(show, tmp_path):
    page = show(redaction(tmp_path, surnames=60))
    first = page.locator(".findings li").first
    assert "15.0% of entities leak (60 of 400)" in first.inner_text()
    assert "“Berg” of “Anna Berg” (PERSON) leaks" in first.inner_text()
    first.get_by_role("link", name="See the 60 sentences with leaks").click()
    assert settle(page) == "Showing 10 of 60"
    assert page.locator(".case .leak").all_inner_texts() == ["Berg"] * 10
    partly = [link.total for link in follow_every_link(page) if link.filters.get("leak") == "part"]
    assert partly == [60]


def test_the_chart_marks_the_advised_threshold_where_leaks_begin(show, tmp_path):
    page = show(redaction(tmp_path))
    assert page.locator(".curve .upright").inner_text() == "advised: 0.62"
    points = page.locator(".curve polyline.second").get_attribute("points").split()
    # Leak rates of 0, a half and 1 at the thresholds 0.6, 0.65 and 0.95, from the top left.
    assert {"60.0,100.0", "65.0,50.0", "95.0,0.0"} <= set(points)


def test_less_over_masking_does_not_hide_more_leaks_in_a_comparison(tmp_path):
    comparison = compare(redaction(tmp_path), redaction(tmp_path, "names_only"))
    worse = {(row.test, row.group): (row.a, row.b) for row in comparison.regressions}
    assert worse[("entities_masked", None)] == (1, 0.5)
    assert worse[("entities_masked", "PHONE")] == (1, 0)
    assert ("entities_masked", "PERSON") not in worse


def test_unlabelled_text_shows_what_was_found_and_links_the_unstable_sentences(show, tmp_path):
    (tmp_path / "toy.py").write_text(MODELS)
    (tmp_path / "plain.txt").write_text("".join(f"We met Peter Smith on day {i} of it.\n" for i in range(30)))
    flags = "--data plain.txt --tests uppercase,lowercase,error_analysis"
    saved = real_run(tmp_path, f"--model python:toy.py:capitals {flags}")
    assert "changes its answer in 100% of 30 cases" in Digest(saved).findings[0].sentence
    page = show(saved)
    assert "Peter ×30" in page.locator("#diagnosis").inner_text()
    sentences = [link for link in follow_every_link(page) if "sentence" in link.filters]
    assert [(link.total, number(link.text)) for link in sentences] == [(2, 2)] * 20
