"""Gaps between groups of people, and which labels the model confuses."""

from collections import Counter

from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.html import charts
from probemark.report.html.markup import Content, Html, breakable, el, table
from probemark.report.summaries import Summary
from probemark.stats import Result

_LABELS_SHOWN = 20
_NONE = "no entity"


def gaps(digest: Digest) -> list[Html]:
    cards: dict[tuple[object, ...], Html] = {}
    for test in digest.tests:
        gap = next((row for row in test.rows if row.metric in ("gap", "max_gap")), None)
        groups = [row for row in test.rows if row.group is not None and row.value is not None]
        # Tests of a minimum and of a maximum measure the same thing.
        if gap and groups and (key := tuple((r.group, r.metric, r.value) for r in groups)) not in cards:
            cards[key] = _gap_card(test, gap, sorted(groups, key=lambda row: row.value or 0))
    return list(cards.values())


def confusion(digest: Digest) -> Content:
    """Gold labels down, predicted labels across."""
    sizes: Counter[str] = Counter()
    for gold, predicted, count in digest.run.confusion:
        for label in {gold, predicted}:
            if label is not None:
                sizes[label] += count
    if not sizes:
        return None
    kept = sorted(label for label, _ in sizes.most_common(_LABELS_SHOWN))
    places: dict[str | None, int] = {label: place for place, label in enumerate([*kept, None])}
    names = [*kept, _NONE, *(["other labels"] if len(sizes) > len(kept) else [])]
    counts = [[0] * len(names) for _ in names]
    for gold, predicted, count in digest.run.confusion:
        counts[places.get(gold, -1)][places.get(predicted, -1)] += count
    rows = (
        [
            el("bdi", name),
            *(_cell(count, sum(row), down == across < len(kept)) for across, count in enumerate(row)),
        ]
        for down, (name, row) in enumerate(zip(names, counts, strict=True))
    )
    about = (
        "Entities in the unchanged data, by gold label (down) and predicted label (across). "
        "Outlined cells are correct. An entity with wrong edges counts as one miss and one false alarm."
    )
    grid = table("Label confusion", ["Gold ↓ Predicted →", *names], rows, "figures.confusion")
    return el("div.card", el("p.muted", about), grid)


def _cell(count: int, total: int, correct: bool) -> Html:
    share = f"--share:{count / total:.2f}" if count else None
    return el("td.correct" if correct else "td", f"{count:,}" if count else "·", style=share)


def _gap_card(test: Summary, gap: Result, groups: list[Result]) -> Html:
    lowest = min(row.interval[0] if row.interval else row.value or 0 for row in groups)
    axis = (
        min(
            [max(0, round(lowest - 0.1, 1)), *(row.threshold for row in groups if row.threshold is not None)]
        ),
        1,
    )
    metric = wording.capital(wording.metric_name(groups[0].metric))
    return el(
        "div.card",
        el("h3", f"{metric} by group", el("span.muted", breakable(test.name))),
        el("p", _gap_text(gap)),
        (charts.result_row(el("bdi", row.group), row, axis, explained=False) for row in groups),
        _most_missed(gap),
    )


def _gap_text(gap: Result) -> str:
    if gap.value is None:
        return gap.note or "There are too few groups with data to measure a gap."
    highest, lowest = gap.details.get("highest"), gap.details.get("lowest")
    between = f" It lies between {lowest} and {highest}." if highest and lowest else ""
    said = f"{wording.capital(wording.figures_text(gap))}.{between}"
    if gap.interval is None:
        return said
    return f"{said} " + (
        "The gap is more than chance explains."
        if gap.interval[0] > 0
        else "The data does not show a gap beyond chance."
    )


def _most_missed(gap: Result) -> Content:
    if not (names := gap.details.get("most_missed")):
        return None
    rows = (
        [el("bdi", name), group, f"{missed:,} of {tried:,}", charts.meter(missed, tried)]
        for name, group, missed, tried in names
    )
    return [
        el("h4.sub", "Most-missed names"),
        table("Most-missed names", ["Name", "Group", "Missed", "Share"], rows, "text"),
    ]
