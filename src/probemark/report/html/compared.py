"""The page for a comparison of two runs."""

from collections.abc import Iterator
from functools import partial

from probemark.report import changes, wording
from probemark.report.changes import Direction
from probemark.report.examples import GOLD, PERTURBED, Example, Examples
from probemark.report.html import charts, page
from probemark.report.html.browser import CaseBrowser, case_link
from probemark.report.html.markup import Content, Html, breakable, el, paragraph
from probemark.report.packing import CASE_BYTES, FailingCases
from probemark.store.compare import Comparison
from probemark.store.compare.counts import MeasureChange
from probemark.store.compare.ner import ALL_CHANGES, new_mistakes
from probemark.store.damage import damaged_lines_refused


def render(comparison: Comparison) -> str:
    turned = {way.name: _collected(way) for way in changes.directions(comparison)}
    browser, verdict = CaseBrowser([*turned.values()], comparison.b.run.match), changes.verdict(comparison)
    opening = el(
        f"header.verdict.{changes.outcome(comparison)}",
        (
            el("p.subject", f"{side}: ", el("b", el("bdi", name)))
            for side, name in changes.names(comparison).items()
        ),
        el("h1", verdict),
        (paragraph("p.muted", notice) for notice in comparison.notices),
    )
    reach = max((abs(end) for row in comparison.differences for end in row.interval), default=1)
    header = [*changes.HEADER[:1], "Verdict", "A → B", "Change", "Worse ← → better", "Newly"]
    rows = el(
        "div.card",
        el("p.muted", changes.method(comparison)),
        el("div.measure.heading", (el("small", name) for name in header)),
        (_measure(row, reach, turned) for row in comparison.differences),
    )
    sections: list[page.Section] = [
        ("changes", "Changes", "Changes", rows),
        (
            "cases",
            "Cases",
            "Cases that changed",
            (section := browser.section()) and [_totals(turned), section],
        ),
    ]
    return page.document(verdict, opening, sections, browser)


def _collected(way: Direction) -> FailingCases:
    cases = FailingCases(partial(_examples, way), CASE_BYTES / 2, ("change", f"newly {way.name}"))
    with damaged_lines_refused(way.saved):
        for example in _examples(way):
            cases.add(example)
    return cases


def _examples(way: Direction) -> Iterator[Example]:
    examples = Examples(way.saved.run)
    yield from map(examples.of_case, way.turned.lines(way.saved))
    for line, other, new in new_mistakes(way.other, way.saved):
        yield examples.of_change(line, other, new, way.sides)


def _totals(turned: dict[str, FailingCases]) -> Html:
    lines = []
    for name, cases in turned.items():
        tests = cases.index.tests()
        sentences, own = tests.pop(GOLD, 0), sum(tests.values())
        counts = [wording.plural(own, "case")] * bool(own) + [wording.plural(sentences, "sentence")] * bool(
            sentences
        )
        if counts:
            lines.append(el("a", f"{wording.listing(counts)} newly {name}", href=cases.address()))
    about = "A newly broken case shows how B fails it, and a newly fixed one how A did."
    return el("p.totals", lines, el("span.muted", about))


def _measure(row: MeasureChange, reach: float, turned: dict[str, FailingCases]) -> Html:
    name, a, b, change, interval, verdict = changes.cells(row)
    tags = _case_filter(row)
    links: Content = (
        tags
        and [
            case_link(cases, f"{cases.index.count(**tags):,} {way}", **tags) for way, cases in turned.items()
        ]
    ) or None
    look = {"worse": "fail", "better": "pass"}.get(row.change, "no_data")
    return el(
        "div.measure",
        el("div", breakable(name)),
        el(f"div.status.{look}", verdict),
        el("div.numbers", f"{a} → {b}"),
        el("div.numbers", el("b", change), el("span", interval)),
        charts.change_chart(row.difference, row.interval, reach),
        el("div.more", links),
    )


def _case_filter(row: MeasureChange) -> dict[str, str] | None:
    if row.category == "probes" or row.test == "entities_found":
        return None
    if row.test == "entities_masked":
        return {"test": GOLD} | ({"missed": row.group} if row.group else {"kind": "lost"})
    test = GOLD if row.metric == "f1" else PERTURBED if row.test == ALL_CHANGES.test else row.test
    return {"test": test} | ({"type" if row.test == "label_f1" else "group": row.group} if row.group else {})
