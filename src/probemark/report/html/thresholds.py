"""What each confidence threshold would give: precision and recall, or leaks and over-masking."""

from collections.abc import Sequence
from typing import Any

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.html.markup import Content, Html, el, paragraph, table

_SERIES = {"precision": "first", "recall": "second", "leak_rate": "second", "over_masking": "first"}
Point = dict[str, Any]


def cards(digest: Digest) -> list[Html]:
    return [_card(row, digest.run.confidence) for row in digest.run.results if row.details.get("curve")]


def _card(row: Result, used: float | None) -> Html:
    curve, advice = row.details["curve"], row.details.get("advice") or {}
    series = [name for name in _SERIES if name in curve[0]]
    names = [wording.metric_name(name) for name in series]
    title = f"{wording.capital(wording.listing(names))} against the threshold"
    lines = {"advised": advice.get("threshold"), "this run": used}
    key = el(
        "p.legend",
        (el("span", el(f"i.key.{_SERIES[name]}"), words) for name, words in zip(series, names, strict=True)),
        el("span", el("i.key.spread"), "95% interval") if "interval" in curve[0] else None,
    )
    limit = row.threshold if row.metric in series else None
    figures = (
        [f"{point['threshold']:g}", *(wording.number(point[name]) for name in series)] for point in curve
    )
    return el(
        "div.card",
        el("h3", title),
        paragraph("p.claim", advice.get("text")),
        el(
            "p.muted",
            "Predictions below the threshold are dropped. Trying another --confidence calls no model.",
        ),
        key,
        _chart(title, curve, series, {name: at for name, at in lines.items() if at is not None}, limit),
        el("details", el("summary", "The figures"), table(title, ["Threshold", *names], figures)),
    )


def _chart(
    title: str, curve: Sequence[Point], series: list[str], lines: dict[str, float], limit: float | None
) -> Html:
    """The drawing stretches to its box, and the labels are text over it, so that they keep their size."""

    def points(values: list[tuple[float, float | None]]) -> str:
        return " ".join(f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in values if y is not None)

    spans = [(point["threshold"], point["interval"]) for point in curve if point.get("interval")]
    outline = [(x, ends[0]) for x, ends in spans] + [(x, ends[1]) for x, ends in reversed(spans)]
    drawing = el(
        "svg",
        el("polygon.spread", points=points(outline)),
        (
            el(
                f"polyline.{_SERIES[name]}",
                points=points([(point["threshold"], point[name]) for point in curve]),
            )
            for name in series
        ),
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
    )
    ticks = [step / 5 for step in range(6)]
    labels: Content = [
        (el("span.across", f"{tick:g}", style=f"left:{tick:.0%}") for tick in ticks),
        (el("span.level", el("b", f"{tick:g}"), style=f"bottom:{tick:.0%}") for tick in ticks),
        (
            el(
                f"span.upright{'.flipped' * (at > 0.6)}",
                el("b", f"{name}: {at:g}", style=f"top:{18 * place}px"),
                style=f"left:{at:.1%}",
            )
            for place, (name, at) in enumerate(lines.items())
        ),
        None
        if limit is None
        else el("span.limit", el("b", f"limit: {limit:g}"), style=f"bottom:{limit:.1%}"),
    ]
    return el("div.curve", labels, drawing, role="img", aria_label=title)
