"""Several runs side by side."""

from collections.abc import Sequence
from itertools import groupby

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.html import charts, overview
from probemark.report.html.markup import Content, Html, anchor, breakable, el, paragraph, table
from probemark.report.html.results import category_card
from probemark.report.side_by_side import Lineup, different_data
from probemark.report.summaries import by_category, by_harm_type, caveats, verdict_text


def headline(digests: Sequence[Digest]) -> Html:
    advice = (
        "Intervals that overlap can hide a real difference: probemark compare tests two runs case by case."
    )
    return el(
        "header.verdict",
        el("h1", f"{len(digests)} runs side by side"),
        el("p.muted", f"{different_data(digests)} {advice}"),
    )


def scorecard(digests: Sequence[Digest]) -> Html:
    """Each run's marks, best first: all together, then by category and by harm type."""
    categories = [by_category(digest.tests) for digest in digests]
    harms = [by_harm_type(digest.tests) for digest in digests]
    marked = [
        [row for test in digest.tests for row in test.key_rows if row.mark_ranges] for digest in digests
    ]
    rows: list[list[Content]] = [["Verdict", *(verdict_text(digest.tests) for digest in digests)]]
    names = dict.fromkeys(name for own in categories for name in own)
    if list(names) == ["probes"]:
        rows.append(["All marks", *map(overview.row_squares, marked)])
    else:
        rows += [
            [wording.capital(n), *(overview.squares(own.get(n, [])) for own in categories)] for n in names
        ]
    for name in sorted({name for own in harms for name in own}):
        rows.append([name, *(overview.row_squares(own.get(name, [])) for own in harms)])
    header = ["Run", *(el("bdi", digest.name) for digest in digests)]
    # Many runs read better down the page than across it.
    if len(digests) > len(rows):
        header, *rows = (list(column) for column in zip(header, *rows, strict=True))
    return el("section.card", el("h2", "Scorecard"), table("Scorecard", header, rows, "text.board"))


def findings(digests: Sequence[Digest]) -> Html:
    return el(
        "div.halves",
        (
            el(
                "div.card",
                el("h3", el("bdi", digest.name)),
                overview.findings(digest, linked=False),
                paragraph("p.muted.foot", " ".join(caveats(digest.run, digest.tests))),
            )
            for digest in digests
        ),
    )


def results(digests: Sequence[Digest], lineups: Sequence[Lineup]) -> Content:
    cards = [
        category_card(
            category,
            [_test(digests, list(own)) for _, own in groupby(inside, key=lambda one: one.first.test)],
        )
        for category, inside in groupby(lineups, key=lambda one: one.first.category)
    ]
    return [el("div.toolbar", charts.legend()), cards]


def _test(digests: Sequence[Digest], lineups: Sequence[Lineup]) -> Html:
    name = lineups[0].first.test
    parts = []
    for first, rows in lineups:
        axis = charts.axis_of(row for row in rows if row)
        parts.append(
            el("div.title", el("h4", breakable(name), " ", el("span.muted", wording.row_name(first))))
        )
        for digest, row in zip(digests, rows, strict=True):
            label = el("bdi", digest.name)
            absent = el("div.row", el("div.name", label), el("div.plot", el("small", "Not in this run.")))
            parts.append(charts.result_row(label, row, axis) if row else absent)
    return el("article.test", parts, id=anchor("test", name))
