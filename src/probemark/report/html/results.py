"""Every test's results, each interval drawn over its bands."""

from itertools import groupby

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.html import charts
from probemark.report.html.browser import case_link, result_link
from probemark.report.html.markup import Content, Html, anchor, breakable, el, paragraph, table
from probemark.report.summaries import DIAGNOSIS, Summary, by_category


def section(digest: Digest) -> Content:
    only_failed = el(
        "label.check",
        el("input", type="checkbox", id="only-failed", autocomplete="off"),
        "Only tests that failed or broke",
    )
    return [
        el("div.toolbar", charts.legend(), only_failed),
        (
            category_card(name, [_test(test, digest) for test in tests])
            for name, tests in by_category(digest.tests).items()
        ),
    ]


def category_card(name: str, tests: Content) -> Html:
    title = el("h3", wording.capital(name), paragraph("span.muted", wording.CATEGORIES.get(name)))
    return el("div.card.category", title, tests, id=anchor("category", name))


def _test(test: Summary, digest: Digest) -> Html:
    rows = test.key_rows
    title = [el("h4", breakable(test.name)), paragraph("small", test.description)]
    shown: list[Content]
    if len(rows) == 1 and rows[0].group is None and test.category != "probes":
        measure = wording.metric_name(rows[0].metric)
        measure = rows[0].details.get("unit", measure) if test.category == "performance" else measure
        title[0] = el("h4", breakable(test.name), " ", el("span.muted", measure))
        shown = [charts.result_row(title, rows[0], charts.axis_of(rows))]
    else:
        state = None if test.status == "measured" else charts.status(test.status, test.undecided)
        shown = [el("div.title", el("div", title), paragraph("small.aside", test.coverage), state)]
        for _, group in groupby(rows, key=lambda row: row.metric):
            alike = list(group)
            axis = charts.axis_of(alike)
            shown += [
                charts.result_row(_label(row), row, axis, link=row.group and result_link(digest, test, row))
                for row in alike
            ]
    troubled = ".troubled" if test.status in ("fail", "error") or test.errors or test.fails_run else ""
    return el(f"article.test{troubled}", shown, _more(test, digest), id=anchor("test", test.name))


def _label(row: Result) -> Content:
    return [el("bdi", wording.row_label(row)), paragraph("small", row.details.get("description"))]


def _more(test: Summary, digest: Digest) -> Html | None:
    cases = digest.evidence.cases
    links: list[Content] = []
    if test.name == DIAGNOSIS and any(row.value is not None for row in test.rows):
        return el("div.more", el("a", "See the diagnosis", href="#diagnosis"))
    if failing := cases.index.count(test=test.name):
        links.append(case_link(cases, wording.plural(failing, "failing case"), test=test.name))
        for effect, words in wording.EFFECTS.items() if "effects" in test.rows[0].details else ():
            if count := cases.index.count(test=test.name, effect=effect):
                links.append(case_link(cases, f"{count:,} {words}", test=test.name, effect=effect))
    elif test.rows[0].group is None:
        links.append(result_link(digest, test, test.rows[0]))
    key = set(map(id, test.key_rows))
    if others := [row for row in test.rows if id(row) not in key]:
        summary = el("summary", wording.plural(len(others), "more measure"))
        body = [paragraph("p.muted", _left_out(test.rows[0])), _background(test.name, others)]
        links.append(el("details", summary, body))
    return el("div.more", links) if any(links) else None


def _left_out(row: Result) -> str:
    if row.metric != "pass_rate":
        return ""
    unchanged = wording.plural(row.skipped, "sentence")
    empty = wording.plural(row.details.get("no_entities", 0), "case")
    return f"Left out of the pass rate: {unchanged} that did not change, and {empty} with no entity."


def _background(name: str, rows: list[Result]) -> Html:
    return table(
        f"More measures of {name}",
        ["Measure", "Value", "95% interval", "n", "Mark"],
        (
            [
                wording.row_name(row),
                wording.value_text(row) or wording.STATUSES[row.status] * (row.interval is None),
                wording.interval_text(row),
                f"{row.n:,}" if row.n else "",
                row.letters,
            ]
            for row in rows
        ),
    )
