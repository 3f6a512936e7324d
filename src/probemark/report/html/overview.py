"""The first screen: verdict, worst findings and scorecard."""

from collections.abc import Sequence

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.findings import Finding
from probemark.report.html import charts
from probemark.report.html.markup import Content, Html, anchor, el, paragraph
from probemark.report.summaries import (
    MarkSpan,
    Summary,
    by_category,
    by_harm_type,
    caveats,
    data_text,
    others_text,
    overall_status,
    tally_text,
    verdict_text,
    worst_marks,
)
from probemark.stats import Result


def headline(digest: Digest) -> Html:
    run, tests = digest.run, digest.tests
    data = data_text(run)
    notices = el("a", wording.plural(len(run.notices), "notice"), href="#run") if run.notices else None
    return el(
        f"header.verdict.{overall_status(tests)}",
        el("p.subject", el("b", el("bdi", digest.name)), [" on ", el("bdi", data)] if data else None),
        el("h1", verdict_text(tests)),
        el("p.muted", " ".join([others_text(tests), *caveats(run, tests), ""]), notices),
    )


def summary(digest: Digest) -> Html:
    return el(
        "div.summary",
        el("section.card", el("h2", "Worst findings"), findings(digest)),
        el("section.card", el("h2", "Scorecard"), _scorecard(digest.tests)),
    )


def findings(digest: Digest, linked: bool = True) -> Html:
    if digest.findings:
        return el("ol.findings", (_finding(digest, found, linked) for found in digest.findings))
    if any(test.status != "no_data" for test in digest.tests):
        return el("p.muted", "None: no test failed, and every marked value lies in its A band.")
    return el("p.muted", "None, because no test had data. That is not a pass.")


def squares(tests: Sequence[Summary]) -> Html:
    ordered = sorted(tests, key=lambda test: (test.marks or (4, 4), test.status))
    return el(
        "span.squares",
        (charts.square(t.key_rows, t.status, t.name, f"#{anchor('test', t.name)}") for t in ordered),
    )


def row_squares(rows: Sequence[Result]) -> Html:
    ordered = sorted(rows, key=lambda row: worst_marks([row]) or (4, 4))
    return el(
        "span.squares",
        (
            charts.square([r], r.status, f"{r.test}, {wording.row_name(r)}", f"#{anchor('test', r.test)}")
            for r in ordered
        ),
    )


def _finding(digest: Digest, finding: Finding, linked: bool) -> Html:
    row, name = finding.row, finding.test.name
    source = row.group if row.metric == "f1_drop" and row.group else finding.test.source
    link = el("a", "Details", href=f"#{anchor('test', name)}")
    if digest.evidence.failing[source]:
        link = el("a", "See the cases", href="#cases", data_test=source)
    return el(
        "li",
        charts.square([row], row.status, name),
        el(
            "div",
            el("p.claim", finding.sentence),
            paragraph("p.instance", digest.example_text(finding)),
            el("p.muted", finding.figures, " ", link if linked else None),
        ),
    )


def _scorecard(tests: Sequence[Summary]) -> Content:
    categories = (
        _score(
            el("a", wording.capital(name), href=f"#{anchor('category', name)}"),
            wording.CATEGORIES.get(name),
            worst_marks(row for test in own for row in test.key_rows),
            squares(own),
            tally_text(own),
        )
        for name, own in by_category(tests).items()
    )
    harms = [
        _score(name, None, worst_marks(rows), _mark_counts(rows), None)
        for name, rows in by_harm_type(tests).items()
    ]
    return [
        el("div.scores", categories),
        [el("h3", "By harm type"), el("div.scores.compact", harms)] if harms else None,
        el("p.muted.foot", "A is healthy and D catastrophic. A–C means that more cases are needed to tell."),
    ]


def _score(
    name: Content, question: str | None, marks: MarkSpan | None, shown: Html, tally: str | None
) -> Html:
    return el(
        "div.score",
        charts.mark(marks),
        el("div", el("b", name), paragraph("small", question)),
        el("div", shown, paragraph("small", tally)),
    )


def _mark_counts(rows: Sequence[Result]) -> Html:
    spans = sorted(span for row in rows if (span := worst_marks([row])))
    counts = (el("span.count", charts.mark(span), f"×{spans.count(span)}") for span in dict.fromkeys(spans))
    return el("span.squares", counts if spans else "no marks")
