"""The first screen: verdict, worst findings and scorecard."""

from collections.abc import Sequence

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.findings import Finding
from probemark.report.headline import caveats, others_text, tally_text, verdict_text
from probemark.report.html import charts
from probemark.report.html.browser import result_link
from probemark.report.html.markup import Content, Html, anchor, breakable, el, paragraph, quoting
from probemark.report.summaries import (
    MarkSpan,
    Summary,
    by_category,
    by_harm_type,
    data_text,
    marks_of,
    worst_marks,
)

_MATCH_RULES = {
    "overlap": "An entity counts as found when a prediction of its type overlaps it.",
    "masked": "An entity leaks unless all its letters and digits are masked.",
}


def headline(digest: Digest) -> Html:
    run, tests = digest.run, digest.tests
    data = data_text(run)
    rule = _MATCH_RULES.get(run.match)
    notices = el("a", wording.plural(len(run.notices), "notice"), href="#run") if run.notices else None
    return el(
        f"header.verdict.{digest.tone}",
        el("p.subject", el("b", el("bdi", digest.name)), [" on ", el("bdi", data)] if data else None),
        el("h1", verdict_text(tests)),
        el("p.muted", " ".join(filter(None, [others_text(tests), rule, *caveats(run, tests)])), " ", notices),
    )


def summary(digest: Digest) -> Html:
    return el(
        "div.summary",
        el("section.card", el("h2", "Worst findings"), findings(digest)),
        el("section.card", el("h2", "Scorecard"), _scorecard(digest.tests)),
    )


def findings(digest: Digest) -> Content:
    model, data = (
        el("ol.findings", (_finding(digest, found) for found in own)) if own else None
        for own in (digest.findings, digest.data_findings)
    )
    return [
        model or el("p.muted", _no_findings([test for test in digest.tests if not test.about_data])),
        data and el("div.apart", el("h3", "About the data, not the model"), data),
    ]


def squares(tests: Sequence[Summary]) -> Html:
    """Each test's mark and name, the worst first."""
    ordered = sorted(tests, key=lambda test: (test.status == "fail", test.marks or (-1, -1)), reverse=True)
    links = (
        el(
            f"a.named.{test.status}",
            charts.square(test.marked_rows, test.status, test.name),
            el("span", breakable(test.name)),
            href=f"#{anchor('test', test.name)}",
        )
        for test in ordered
    )
    return el("span.squares", links)


def mark_counts(rows: Sequence[Result]) -> Html:
    spans = sorted(span for row in rows if (span := worst_marks([row])))
    counts = (el("span.count", charts.mark(span), f"×{spans.count(span)}") for span in dict.fromkeys(spans))
    return el("span.squares", counts if spans else "no marks")


def _no_findings(tests: Sequence[Summary]) -> str:
    if all(test.status == "no_data" for test in tests):
        return "None, because no test of the model had data. That is not a pass."
    if unsettled := sum(test.marks is not None and test.marks[1] > 0 for test in tests):
        return f"No harm is shown, but {wording.plural(unsettled, 'test')} could not rule one out."
    return "None: no test of the model failed, and no mark is worse than A."


def _finding(digest: Digest, finding: Finding) -> Html:
    test, row, sentence = finding
    details = el("a", "Details", href=f"#{anchor('test', test.name)}")
    instance = digest.example_text(finding)
    return el(
        "li",
        charts.square([row], row.status, test.name)
        if row.letters or row.status != "measured"
        else el("span.mark.none", "!"),
        el(
            "div",
            el("p.claim", sentence),
            el("p.instance", quoting(instance)) if instance else None,
            el("p.muted", finding.figures, " ", result_link(digest, test, row, "See the ") or details),
        ),
    )


def _scorecard(tests: Sequence[Summary]) -> Content:
    scores: dict[bool, list[Html]] = {False: [], True: []}
    for name, own in by_category(tests).items():
        title = el("a", wording.capital(name), href=f"#{anchor('category', name)}")
        about = " ".join(filter(None, [wording.CATEGORIES.get(name), f"{wording.capital(tally_text(own))}."]))
        scores[own[0].about_data].append(_score(title, about, marks_of(own), squares(own)))
    # NER's harm types only repeat its categories.
    harms = [
        _score(name, None, worst_marks(rows), mark_counts(rows))
        for name, rows in by_harm_type(test for test in tests if test.category == "probes").items()
    ]
    return [
        el("div.scores", scores[False]),
        [el("h3", "By harm type"), el("div.scores.compact", harms)] if harms else None,
        [el("h3", "About the data"), el("div.scores", scores[True])] if scores[True] else None,
        el("p.muted.foot", "A is healthy and D catastrophic. A–C means that more cases are needed to tell."),
    ]


def _score(name: Content, about: str | None, marks: MarkSpan | None, shown: Html) -> Html:
    return el("div.score", charts.mark(marks), el("div", el("b", name), paragraph("small", about)), shown)
