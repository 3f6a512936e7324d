"""Several runs side by side."""

from collections.abc import Sequence
from itertools import groupby

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.headline import caveats, verdict_text
from probemark.report.html import charts, overview
from probemark.report.html.browser import result_link
from probemark.report.html.markup import Content, Html, anchor, breakable, el, paragraph
from probemark.report.html.results import category_card
from probemark.report.side_by_side import Lineup, different_data
from probemark.report.summaries import by_category, by_harm_type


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
    """A card for each run, so that any number of them fits a screen or a sheet."""
    return el("div.boards", map(_board, digests))


def _board(digest: Digest) -> Html:
    harms = by_harm_type(test for test in digest.tests if test.category == "probes")
    return el(
        "section.card",
        el("h3", el("bdi", digest.name)),
        el(f"p.outcome.{digest.tone}", verdict_text(digest.tests)),
        ([el("h4.sub", name), overview.squares(own)] for name, own in by_category(digest.tests).items()),
        ([el("h4.sub", name), overview.mark_counts(rows)] for name, rows in harms.items()),
    )


def findings(digests: Sequence[Digest]) -> Html:
    return el(
        "div.halves",
        (
            el(
                "div.card",
                el("h3", el("bdi", digest.name)),
                overview.findings(digest),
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
            test = next((test for test in digest.tests if test.name == name), None)
            link = result_link(digest, test, row) if test and row else None
            parts.append(charts.result_row(label, row, axis, link=link) if row else absent)
    return el("article.test", parts, id=anchor("test", name))
