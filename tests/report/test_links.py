"""Every link of a real report opens the cases that the run's files give, counted here another way."""

import json
import re

import pytest

from probemark.comparison.paired import compare
from probemark.data import sample_path
from probemark.report import packing
from probemark.report.writing import write_comparison
from tests.report.pages import number
from tests.report.saved_runs import real_run
from tests.shared import SHARED

EWT = SHARED / "data/uner_english_ewt/en_ewt-ud-test.iob2"
MODELS = """
import re, zlib

def tagger(salt):
    def tag(texts):
        found = [[(m, zlib.crc32((salt + m[0]).encode()) % 10) for m in NAME.finditer(t)] for t in texts]
        return [[(*m.span(), LABELS[luck % 5]) for m, luck in own if luck] for own in found]
    return tag

NAME = re.compile(r"(?:the )?(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
LABELS = ["PERSON", "PERSON", "PERSON", "GPE", "ORG"]
old, new = tagger("a"), tagger("b")
"""
CONFIG = """
tests:
  accuracy: {min_f1_score: {}, error_analysis: {}}
  robustness: {uppercase: {}, add_typo: {}}
  bias: {replace_to_black_firstnames: {}}
  fairness: {min_gender_f1_score: {}, name_audit: {max_cases: 20}}
"""
SCORED_AS = {"PERSON": "PER", "GPE": "LOC"}
GOLD = "against gold labels"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    (folder / "toy.py").write_text(MODELS)
    data = EWT if EWT.exists() else sample_path()
    (folder / f"data{data.suffix}").write_bytes(data.read_bytes())
    (folder / "config.yaml").write_text(CONFIG)
    flags = f"config.yaml --data data{data.suffix} --limit 200"
    return [real_run(folder, f"--model python:toy.py:{name} {flags}", name) for name in ("old", "new")]


def lines(saved, name):
    return [
        json.loads(line) for line in (saved.folder / name).read_text(encoding="utf-8").split("\n") if line
    ]


def types(failure):
    return {SCORED_AS.get(span[2], span[2]) for span in (failure["expected"], failure["actual"]) if span}


def described_case(case):
    """What filters can ask of a case, and of each of its failures."""
    own = {"test": {case["test"], "group" not in case and "*"}, "group": {case.get("group")}}
    own |= {"effect": {case.get("effect")}, "sentence": {str(case["sentence"])}}
    failures = []
    for failure in case.get("failures", ()):
        wanted, got, traits = failure["expected"], failure["actual"], {}
        names = {case["original"][wanted[0] : wanted[1]] if wanted else case["test_case"][got[0] : got[1]]}
        whole = wanted and case["test"] != "uppercase" and wanted[:2] in [edit[:2] for edit in case["edits"]]
        if whole or (wanted and re.search("replace_to|swap_|audit", case["test"])):
            name = case["original"][: wanted[1]]
            for start, end, text, *_ in reversed(case["edits"]):
                name = name[:start] + text + name[end:] if wanted[0] <= start and end <= wanted[1] else name
            names = {name[wanted[0] :]}
        if "group" in case:
            place = [slot[:2] for slot in case["slots"]].index(wanted[:2])
            names |= set(case["names"][place] if "names" in case else name[wanted[0] :].split())
            traits = case["facets"][place] if case.get("facets") else {}
        traits = {f"{trait}={value}" for trait, value in traits.items()}
        failures.append({"kind": {failure["kind"]}, "type": types(failure), "entity": names, "trait": traits})
    return own, failures


def described_sentence(line, excused=()):
    failures = []
    for mistake in line.get("mistakes", ()):
        wanted, got = mistake["expected"], mistake["actual"]
        start, end, _ = wanted or got
        gold, predicted = (span[2] if span else "no entity" for span in (wanted, got))
        cells = (
            [(gold, predicted)]
            if mistake["kind"] != "boundary_moved"
            else [(gold, "no entity"), ("no entity", predicted)]
        )
        described = {"kind": {mistake["kind"]}, "type": types(mistake), "entity": {line["text"][start:end]}}
        described |= {
            "missed": {gold},
            "wrong": {predicted},
            "confusion": {" → ".join(cell) for cell in cells},
        }
        described |= {"slice": line["slices"][line["gold"].index(wanted)] if wanted else ()}
        if (wanted or got) not in excused:
            failures.append(described | {"pattern": mistake.get("patterns", ())})
    return {"test": {GOLD}, "group": {line.get("group")}, "sentence": {str(line["sentence"])}}, failures


def failing(saved):
    cases = [described_case(case) for case in lines(saved, "cases.jsonl") if case["pass"] is False]
    return cases + [one for one in map(described_sentence, lines(saved, "sentences.jsonl")) if one[1]]


def count(described, filters):
    wanted = {name: value for name, value in filters.items() if name not in ("run", "change")}
    if "test" in wanted:
        described = [one for one in described if wanted["test"] in one[0]["test"]]
    return sum(
        any(
            all(value in (own | failure).get(name, ()) for name, value in wanted.items())
            for failure in failures or [{}]
        )
        for own, failures in described
    )


def check(followed, described_for):
    for link in followed:
        expected = count(described_for(link.filters), link.filters)
        assert number(link.title) == expected > 0, link
        # A page that cannot hold every case knows the entities of only those that it holds.
        assert "entity" in link.filters or (link.total == expected and link.cards), link


@pytest.mark.parametrize("room", [packing.CASE_BYTES, 1_000])
def test_every_link_of_a_run_opens_its_own_cases_even_when_they_do_not_all_fit(show, runs, monkeypatch, room):
    monkeypatch.setattr(packing, "CASE_BYTES", room)
    page, described = show(runs[0]), failing(runs[0])
    assert number(page.counter().partition(" of ")[2]) == len(described)
    assert ("This page holds" in page.texts("#shown-more")[0]) == (room == 1_000)
    followed = page.follow_every_link()
    asked = {name for link in followed for name in link.filters}
    assert asked >= {"test", "kind", "type", "entity", "group", "slice", "confusion", "effect"}
    check(followed, lambda _: described)
    assert not {"PERSON", "GPE"} & set(page.texts("#filter-type option"))


def test_every_link_of_runs_side_by_side_keeps_to_its_run(show, runs):
    described = {saved.run.model: failing(saved) for saved in runs}
    followed = show(*runs).follow_every_link()
    assert {link.filters["run"] for link in followed} == set(described)
    check(followed, lambda filters: described[filters["run"]])


def test_a_comparison_opens_with_harm_and_shows_both_sides_against_gold(show, runs, tmp_path):
    comparison = compare(*runs)
    write_comparison(comparison, tmp_path / "compared.html")
    page = show(html=(tmp_path / "compared.html").read_text(encoding="utf-8"))
    assert set(page.texts(".case .effect")) == {"newly broken: got worse"}
    assert page.texts(".case .pair small") == ["Gold labels", "A: Predicted", "B: Predicted"] * 10
    # On every card, B has a wrong entity or lacks a gold one.
    assert page.js(
        "return $$('.pair').every((pair) => pair.querySelector(':is(:first-child, :last-child) .wrong'))"
    )
    followed = page.follow_every_link()
    assert all(number(link.title) == link.total > 0 for link in followed)
    totals = {tuple(link.filters.values()): link.total for link in followed}
    assert totals["newly broken", "add_typo"] == len(comparison.broken.ids["add_typo"])
    assert totals["newly fixed", "add_typo"] == len(comparison.fixed.ids["add_typo"])
    page.resize(400)
    assert page.js("return document.documentElement.scrollWidth <= innerWidth")
