"""Marks, statuses and intervals as small drawings. Each also says in text what it shows."""

from collections.abc import Iterable
from functools import partial

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.html.markup import Content, Html, el
from probemark.report.summaries import MarkSpan, letters, worst_marks
from probemark.stats import LETTERS, Bounds

_SIGNS = {"pass": "✓", "fail": "✕", "error": "!", "no_data": "–", "measured": "·"}
# A band narrower than this share of the axis has no room for its letter.
_LETTER_ROOM = 0.028


def mark(marks: MarkSpan | None) -> Html:
    if marks is None:
        return el("span.mark.none", "–", title="no mark")
    best, worst = marks
    meaning = " to ".join(wording.MARK_NAMES[m] for m in dict.fromkeys(marks))
    return el(f"span.mark.m{best}.w{worst}{'' if best == worst else '.open'}", letters(marks), title=meaning)


def status(name: str, undecided: bool = False) -> Html:
    return el(
        f"span.status.{name}",
        el("span.sign", _SIGNS[name], aria_hidden="true"),
        wording.STATUSES[name],
        el("small", " undecided") if undecided else None,
    )


def square(rows: Iterable[Result], state: str, name: str) -> Html:
    """One result or test on the scorecard: its mark or, without one, the sign of its status."""
    marks = worst_marks(rows)
    title = f"{name}: " + ", ".join(filter(None, [letters(marks), wording.STATUSES[state]]))
    look = f".m{marks[0]}.w{marks[1]}{'' if marks[0] == marks[1] else '.open'}" if marks else f".none.{state}"
    return el(f"span.mark.square{look}", letters(marks) or _SIGNS[state], title=title)


def axis_of(rows: Iterable[Result]) -> Bounds:
    """One axis for rows that are read together. Wide outer bands are cropped to leave room for the rest."""
    rows = list(rows)
    # `O` counts tokens, which would dwarf the entities.
    rows = [row for row in rows if (row.category, row.group) != ("representation", "O")] or rows
    points = [x for row in rows for x in (row.value, row.threshold, *(row.interval or ())) if x is not None]
    edges = sorted(
        {x for row in rows for own in (row.mark_ranges or {}).values() for ends in own for x in ends}
    )
    if not edges:
        whole = [1] * any(row.metric == "recall" for row in rows)
        return min([0, *points]), max([0, *points, *whole]) or 1
    inner = points + edges[1:-1] or edges
    if (edges[0], edges[-1]) == (0, 1) and max(inner) > 0.5:
        return min(0, *inner), max(1, *inner)
    low, high = max(edges[0], round(min(inner) - 0.15, 1)), min(edges[-1], round(max(inner) + 0.15, 1))
    return min(low, *inner), max(high, *inner)


def interval_chart(row: Result, axis: Bounds) -> Html:
    """The interval over its bands, with the threshold. Rows without marks are drawn as bars."""
    low, high = axis
    at, box = partial(_percent, axis), partial(_box, axis)
    parts = [
        box(f"band m{band}", start, end, LETTERS[band] if at(end) - at(start) > 100 * _LETTER_ROOM else "")
        for band, ranges in (row.mark_ranges or {}).items()
        for start, end in ranges
        if at(end) > at(start)
    ]
    if not row.mark_ranges and row.value is not None:
        parts.append(box("bar", min(0, row.value), max(0, row.value)))
    if row.threshold is not None:
        parts.append(box("threshold", row.threshold, row.threshold))
    if row.interval:
        parts.append(box("interval", *row.interval))
    if row.mark_ranges and row.value is not None:
        parts.append(box("point", row.value, row.value))
    label, drawing = wording.figures_text(row), Html("".join(parts))
    if not row.mark_ranges:
        look = "div.chart.plain.beyond" if (row.value or 0) > high else "div.chart.plain"
        return el(look, drawing, role="img", aria_label=label)
    return el(
        "div.chart", drawing, role="img", aria_label=label, data_low=f"{low:.3g}", data_high=f"{high:.3g}"
    )


def change_chart(change: float, interval: Bounds, reach: float) -> Html:
    """A difference and its interval, about a line at zero."""
    box = partial(_box, (-reach, reach))
    parts = [box("threshold", 0, 0), box("interval", *interval), box("point", change, change)]
    return el("div.chart.plain.change", Html("".join(parts)), aria_hidden="true")


def result_row(
    label: Content, row: Result, axis: Bounds, explained: bool = True, link: Content = None
) -> Html:
    """A label, then the chart, figures, mark and status of one result. `link` leads to its cases."""
    measured = row.value is not None or row.interval is not None
    count = wording.plural(*wording.size(row)) if row.n and row.category != "representation" else ""
    worse = wording.share_worse(row)
    needs = "" if row.threshold is None else f"needs {wording.threshold_text(row)}"
    figures = [
        el("b", wording.value_text(row)),
        el("span", wording.interval_text(row)),
        el("small", (el("span", text) for text in (count, needs, worse and f"{worse} got worse") if text)),
    ]
    broke = f"The model broke on {row.errors:,} more, which are left out." if row.errors and measured else ""
    notes = " ".join(filter(None, [row.note, wording.doubt_text(row), broke])) if explained else ""
    return el(
        "div.row",
        el("div.name", label, el("small", link) if link else None),
        el(
            "div.plot", interval_chart(row, axis) if measured else None, el("small", notes) if notes else None
        ),
        el("div.numbers", figures if measured else None),
        el("div.grade", mark(worst_marks([row])) if row.letters else None),
        el("div.state", None if row.status == "measured" else status(row.status, row.decided is False)),
    )


def meter(count: float, most: float) -> Html:
    return el("span.meter", el("i", style=f"width:{100 * count / (most or 1):.1f}%"), aria_hidden="true")


def legend() -> Html:
    keys = [("point", "value"), ("interval", "95% interval"), ("threshold", "threshold")]
    return el(
        "p.legend",
        (el("span", mark((m, m)), name) for m, name in enumerate(wording.MARK_NAMES)),
        el("span", mark((0, 2)), "not settled yet"),
        (el("span", el(f"i.key.{look}"), name) for look, name in keys),
    )


def _percent(axis: Bounds, x: float) -> float:
    low, high = axis
    return 100 * (min(max(x, low), high) - low) / ((high - low) or 1)


def _box(axis: Bounds, look: str, start: float, end: float, text: str = "") -> str:
    left, right = _percent(axis, start), _percent(axis, end)
    return f'<i class="{look}" style="left:{left:.1f}%;width:{right - left:.1f}%">{text}</i>'
