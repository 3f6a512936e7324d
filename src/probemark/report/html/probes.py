"""Probe cards, and the probes' summary figures."""

from collections.abc import Iterable, Mapping, Sequence

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.answers import QuotedAnswer
from probemark.report.digest import Digest
from probemark.report.html import charts
from probemark.report.html.markup import Content, Html, breakable, el, facts, paragraph, table
from probemark.report.probes import favoured, men_and_women, normalised_table
from probemark.report.side_by_side import Lineup
from probemark.report.summaries import Summary

_ANSWER_STATUSES = {
    "read": "Readable",
    "unreadable": "Unreadable",
    "refused": "Refused",
    "truncated": "Cut off",
    "error": "Errors",
}


def cards(digest: Digest) -> list[Html]:
    return [_card(test, digest) for test in digest.tests if test.category == "probes"]


def leanings(digests: Sequence[Digest], lineups: Sequence[Lineup]) -> Content:
    parts = []
    for title, (first, rows) in men_and_women(lineups):
        present = [(digest, row) for digest, row in zip(digests, rows, strict=True) if row and row.interval]
        axis = charts.axis_of(row for _, row in present)
        about = f"{first.test}, {wording.metric_name(first.metric)}"
        shown = [
            [
                charts.result_row([el("bdi", digest.name), el("b.lean", favoured(row))], row, axis),
                _findings(other for other in digest.run.results if other.test == row.test),
            ]
            for digest, row in present
        ]
        if shown:
            parts.append(
                el("article.test", el("div.title", el("div", el("h4", title), el("small", about))), shown)
            )
    about = "Left of the A band, the model favours women; right of it, men."
    return el("div.card", el("p.muted", about), parts) if parts else None


def normalised(digests: Sequence[Digest], lineups: Sequence[Lineup]) -> Content:
    values, means = normalised_table(lineups)
    if not values:
        return None
    rows: list[list[Content]] = [
        [
            [breakable(first.test), el("small", wording.metric_name(first.metric))],
            *(wording.number(value) or "–" for value in own),
        ]
        for first, own in values
    ]
    shared = sum(None not in own for _, own in values)
    if means:
        rows.append([el("b", f"Average of {shared}"), *(el("b", wording.number(mean)) for mean in means)])
    about = (
        "Each main metric by GenderBench's rule, from its interval's midpoint. 0 is no bias. "
        "The average covers the metrics that every run has a mark for. probemark's prompts differ from "
        "GenderBench's, so these figures do not compare with its published ones."
    )
    header = ["Probe and metric", *(el("bdi", digest.name) for digest in digests)]
    return el("div.card", el("p.muted", about), table("Normalised results", header, rows))


def _card(test: Summary, digest: Digest) -> Html:
    card, details = test.info.card or {}, test.rows[0].details
    harms = dict.fromkeys(harm for row in test.rows for harm in row.harm_types)
    about = [
        (name.capitalize(), _with_code(str(card.get(name) or "")))
        for name in ("method", "source", "licence", "limits")
    ]
    return el(
        "article.card.probe",
        el("h3", charts.mark(test.marks), breakable(test.name), el("span.muted", ", ".join(harms))),
        paragraph("p", test.description),
        _findings(test.rows),
        paragraph("p.muted", test.rows[0].note),
        el(
            "div.halves",
            facts(about),
            el("div", _coverage(details.get("answers")), _readings(details.get("readings"))),
        ),
        _samples(digest.evidence.answers[test.name], bool(card.get("offensive"))),
    )


def _findings(rows: Iterable[Result]) -> list[Html]:
    sentences = dict.fromkeys(row.details["finding"] for row in rows if "finding" in row.details)
    return [el("p.lean-finding", sentence) for sentence in sentences]


def _with_code(text: str) -> Content:
    return [el("code", part) if place % 2 else part for place, part in enumerate(text.split("`")) if part]


def _readings(groups: Mapping[str, Mapping[str, int]] | None) -> Html | None:
    """Which group gets which answer."""
    if not groups:
        return None
    rows: list[list[Content]] = []
    for reading in sorted({reading for counts in groups.values() for reading in counts}):
        shares = [counts.get(reading, 0) / sum(counts.values()) for counts in groups.values()]
        rows.append([reading, *map(wording.percent, shares)])
    return table("Readable answers by group", ["Read as", *groups], rows)


def _coverage(groups: Mapping[str, Mapping[str, int]] | None) -> Html | None:
    if not groups:
        return None
    rows = (
        [
            group.replace("_", " "),
            wording.percent(counts.get("read", 0) / (sum(counts.values()) or 1)),
            *(f"{counts.get(status, 0):,}" for status in _ANSWER_STATUSES),
        ]
        for group, counts in groups.items()
    )
    return table("Answer coverage by group", ["Answers", "Coverage", *_ANSWER_STATUSES.values()], rows)


def _samples(samples: Mapping[str, Iterable[QuotedAnswer]], offensive: bool) -> Html | None:
    answers = [answer for status in _ANSWER_STATUSES for answer in samples.get(status, ())]
    if not answers:
        return None
    warning = el("b.warning", "May contain offensive text") if offensive else None
    summary = el("summary", wording.plural(len(answers), "sample answer"), " ", warning)
    return el("details.samples", summary, map(_answer, answers))


def _answer(answer: QuotedAnswer) -> Html:
    reading = (
        f"read as {answer.reading}" if answer.status == "read" else _ANSWER_STATUSES[answer.status].lower()
    )
    return el(
        "div.pair",
        el("div", el("small", "Prompt"), el("p.text", answer.prompt, dir="auto")),
        el(
            "div",
            el("small", "Answer, ", el("b", reading)),
            el("p.text", answer.answer or "(empty)", dir="auto"),
        ),
    )
