"""Why the model fails: slices, errors by kind, edge patterns and suspects, or what it finds without gold."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.examples import PERTURBED
from probemark.report.html import charts
from probemark.report.html.browser import case_link, result_link
from probemark.report.html.markup import Content, Html, el, paragraph, quoting, table
from probemark.report.summaries import DIAGNOSIS, Summary
from probemark.store.schema import SpanJson

_CONTEXT = 70
_MENTIONS = 8


def cards(digest: Digest) -> list[Html]:
    test = next((test for test in digest.tests if test.name == DIAGNOSIS), None)
    rows: dict[str, list[Result]] = defaultdict(list)
    for row in test.rows if test else ():
        rows[row.metric] += [row] * (row.value is not None)
    return [draw(digest, test, rows[metric]) for metric, draw in _CARDS.items() if test and rows[metric]]


def _card(title: str, about: str, *body: Content) -> Html:
    return el("div.card", el("h3", title), el("p.muted", about), body)


def _slices(digest: Digest, test: Summary, rows: Sequence[Result]) -> Html:
    def drawn(row: Result) -> Html:
        details = row.details
        cause = f"Explained by {details['explained_by']}." if details.get("explained_by") else None
        label = [
            el("bdi", wording.capital(details.get("description") or str(row.group))),
            el("b.warning", "weak") if details.get("weak") else None,
            el("small", f"{row.group} · {wording.number(details.get('rest')) or 'no value'} on the rest"),
            paragraph("small", cause),
        ]
        return charts.result_row(label, row, (0, 1), False, result_link(digest, test, row))

    weak = [row for row in rows if row.details.get("weak")]
    others = [row for row in rows if not row.details.get("weak")]
    about = (
        "A slice is weak when its recall is clearly below that of the other entities, "
        "allowing for the number of slices, and no weaker slice explains it."
    )
    folded = el("details", el("summary", wording.plural(len(others), "other slice")), map(drawn, others))
    return _card(
        "Recall by slice",
        about,
        map(drawn, weak) if weak else el("p", "No slice is weak."),
        folded if others else None,
    )


def _costs(digest: Digest, test: Summary, rows: Sequence[Result]) -> Html:
    most = max(row.value or 0 for row in rows)
    lines = (
        [
            wording.capital(row.details.get("description") or str(row.group)),
            f"{row.details['errors']:,}",
            wording.value_text(row),
            charts.meter(row.value or 0, most),
            result_link(digest, test, row),
        ]
        for row in sorted(rows, key=lambda row: -(row.value or 0))
    )
    about = "Each cost is the F1 that would be gained if those errors alone were mended."
    return _card(
        "Errors by kind",
        about,
        table("Errors by kind", ["Kind", "Errors", "F1 cost", "", "Cases"], lines, "text"),
    )


def _patterns(digest: Digest, test: Summary, rows: Sequence[Result]) -> Html:
    lines = (
        [
            el("bdi", f"It {row.group}"),
            f"{row.details['errors']:,}",
            wording.value_text(row),
            [
                el("div", quoting(f"{wording.quote(gold)} as {wording.quote(predicted)}"))
                for gold, predicted in row.details.get("examples", ())[:2]
            ],
            result_link(digest, test, row),
        ]
        for row in rows
    )
    about = "Edges that go wrong in the same way point to a labelling convention, and not to a weak model."
    header = ["Pattern", "Errors", "F1 cost", "Gold, and as predicted", "Cases"]
    return _card("Recurring edge patterns", about, table("Edge patterns", header, lines, "text"))


def _suspects(digest: Digest, test: Summary, rows: Sequence[Result]) -> Html:
    def suspect(line: dict[str, Any]) -> Html:
        gold, predicted = line["suspect"]["expected"], line["suspect"]["actual"]
        sides = [
            f"{wording.quote(line['text'][span[0] : span[1]])} ({span[2]})" if span else "no entity"
            for span in (gold, predicted)
        ]
        return el(
            "li",
            _around(line["text"], gold or predicted),
            el("p", quoting(f"Gold says {sides[0]}; the model says {sides[1]}.")),
            el("small", quoting(f"Sentence {line['sentence'] + 1:,}: {'; '.join(line['reasons'])}")),
        )

    total = wording.plural(int(rows[0].value or 0), "sentence")
    about = f"Gold labels that may be wrong, the likeliest first. suspects.jsonl lists {total} to read."
    return _card("Suspect gold labels", about, _folded_list([*map(suspect, rows[0].details.get("top", ()))]))


def _found(digest: Digest, test: Summary, rows: Sequence[Result]) -> Html:
    lines = (
        [
            el("bdi", row.group or "All"),
            wording.value_text(row),
            [
                [", " * bool(place), el("bdi", wording.shorten(text, 40)), el("span.muted", f" ×{count:,}")]
                for place, (text, count) in enumerate(row.details.get("commonest", ())[:_MENTIONS])
            ],
        ]
        for row in rows
    )
    about = "The data has no gold labels, so this is what the model says, right or wrong."
    return _card(
        "What the model finds",
        about,
        table("Entities found", ["Type", "Entities", "Commonest"], lines, "text"),
    )


def _unstable(digest: Digest, test: Summary, rows: Sequence[Result]) -> Html:
    def sentence(line: dict[str, Any]) -> Html:
        number, cases = line["sentence"] + 1, digest.evidence.cases
        changed = f"{line['changed']:,} of {wording.plural(line['copies'], 'copy', 'copies')}"
        link = case_link(cases, changed, test=PERTURBED, sentence=str(number)) or changed
        return el(
            "li",
            el("p.text", wording.shorten(line["text"], 300), dir="auto"),
            el("small", f"Sentence {number:,}: the answer changed on ", link),
        )

    total = wording.plural(int(rows[0].value or 0), "sentence")
    about = f"Small edits change the model's answer on these most often. unstable.jsonl lists {total}."
    return _card("Label these first", about, _folded_list([*map(sentence, rows[0].details.get("top", ()))]))


def _folded_list(items: Sequence[Html], shown: int = 5) -> Content:
    rest = el("ol.listed", items[shown:], start=str(shown + 1))
    return [
        el("ol.listed", items[:shown]),
        el("details", el("summary", f"{len(items) - shown} more"), rest) if items[shown:] else None,
    ]


def _around(text: str, span: SpanJson) -> Html:
    start, end = span[:2]
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return el(
        "p.text",
        "…" * (start > _CONTEXT) + before,
        el("mark.wrong", wording.shorten(text[start:end], 200)),
        after + "…" * (end + _CONTEXT < len(text)),
        dir="auto",
    )


_CARDS: dict[str, Callable[[Digest, Summary, Sequence[Result]], Html]] = {
    "recall": _slices,
    "f1_cost": _costs,
    "edge_pattern": _patterns,
    "suspects": _suspects,
    "entities": _found,
    "unstable": _unstable,
}
