"""Failing cases counted by kind, type and entity, and the inputs that broke the model."""

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.examples import GOLD, PERTURBED
from probemark.report.html import charts
from probemark.report.html.browser import case_link
from probemark.report.html.markup import Content, Html, el, table

_LISTED = 10


def counts(digest: Digest) -> list[Html]:
    sorts = [
        (PERTURBED, "When the text is changed", "failing case"),
        (GOLD, "Against the gold labels", "sentence"),
    ]
    return [_tally_card(digest, *sort) for sort in sorts if digest.evidence.cases.index.count(test=sort[0])]


def errors(digest: Digest) -> Content:
    found = sorted(digest.evidence.errors.values(), key=lambda error: -error.tests.total())
    if not found:
        return None
    total = wording.plural(sum(error.tests.total() for error in found), "case")
    rows = (
        [
            error.message,
            f"{error.tests.total():,}",
            wording.shorten(", ".join(error.tests), 120),
            el("bdi", error.text),
        ]
        for error in found
    )
    return el(
        "div.card",
        el("p", f"The model broke on {total}. They count as neither passes nor failures."),
        table("Errored cases", ["Error", "Cases", "Tests", "First input"], rows, "text"),
    )


def _tally_card(digest: Digest, test: str, title: str, unit: str) -> Html:
    cases = digest.evidence.cases

    def ranking(heading: str, name: str, words: dict[str, str]) -> Content:
        entries = cases.index.ranking(name, test=test)[:_LISTED]
        items = (
            el(
                "li",
                case_link(cases, el("bdi", words.get(value, value)), test=test, **{name: value}),
                charts.meter(count, entries[0][1]),
                f"{count:,}",
            )
            for value, count in entries
        )
        return [el("h4.sub", heading), el("ul.ranking", items)] if entries else None

    kinds = wording.kinds(digest.run.match)
    columns = [
        [ranking("By kind", "kind", kinds), ranking("By effect", "effect", wording.EFFECTS)],
        ranking("By entity type", "type", {}),
        ranking("By entity", "entity", {}),
    ]
    total = case_link(cases, wording.plural(cases.index.count(test=test), unit), test=test)
    return el(
        "div.card",
        el("h3", title, el("span.muted", total)),
        el("div.columns", (el("div", column) for column in columns)),
        el("p.muted.foot", f"Each number counts {unit}s, and one of those can have several differences."),
    )
