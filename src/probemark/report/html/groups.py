"""Gaps between groups of people, and which labels the model confuses."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.examples import GOLD, NO_ENTITY, confused
from probemark.report.html import charts
from probemark.report.html.browser import case_link, result_link
from probemark.report.html.markup import Content, Html, breakable, el, table
from probemark.report.summaries import GAPS, Summary

_LABELS_SHOWN = 20


def gaps(digest: Digest) -> list[Html]:
    cards: dict[tuple[object, ...], Html] = {}
    for test in digest.tests:
        groups = [row for row in test.rows if row.group is not None and row.value is not None]
        # Tests of a minimum and of a maximum measure the same thing.
        key = tuple((row.group, row.metric, row.value) for row in groups)
        if test.category == "fairness" and groups and key not in cards:
            cards[key] = _gap_card(digest, test, sorted(groups, key=lambda row: row.value or 0))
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
    names = [*kept, NO_ENTITY, *(["other labels"] if len(sizes) > len(kept) else [])]
    counts = [[0] * len(names) for _ in names]
    for gold, predicted, count in digest.run.confusion:
        counts[places.get(gold, -1)][places.get(predicted, -1)] += count
    labels = [*kept, None]

    def link(down: int, across: int) -> Html | None:
        if max(down, across) >= len(labels):
            return None
        cell = confused(labels[down], labels[across])
        return case_link(digest.evidence.cases, f"{counts[down][across]:,}", test=GOLD, confusion=cell)

    rows = (
        [
            el("bdi", name),
            *(
                _cell(count, sum(row), down == across < len(kept), link(down, across))
                for across, count in enumerate(row)
            ),
        ]
        for down, (name, row) in enumerate(zip(names, counts, strict=True))
    )
    about = (
        "Entities in the unchanged data, by gold label (down) and predicted label (across). "
        "Outlined cells are correct. An entity with wrong edges counts as one miss and one false alarm."
    )
    grid = table("Label confusion", ["Gold ↓ Predicted →", *names], rows, "figures.confusion")
    return el("div.card", el("p.muted", about), grid)


def _cell(count: int, total: int, correct: bool, link: Html | None) -> Html:
    share = f"--share:{count / total:.2f}" if count else None
    return el("td.correct" if correct else "td", link or (f"{count:,}" if count else "·"), style=share)


def _gap_card(digest: Digest, test: Summary, groups: list[Result]) -> Html:
    lowest = min(row.interval[0] if row.interval else row.value or 0 for row in groups)
    limits = (row.threshold for row in groups if row.threshold is not None)
    axis = (min([max(0, round(lowest - 0.1, 1)), *limits]), 1)
    parts = []
    for gap in (row for row in test.rows if row.metric in GAPS):
        # An audit's names have a gender beside their group, which has a gap of its own.
        own = [row for row in groups if str(row.group).startswith("gender=") == (gap.metric == "gender_gap")]
        rows = (
            charts.result_row(el("bdi", row.group), row, axis, False, result_link(digest, test, row))
            for row in own
        )
        parts.append([el("p", _gap_text(gap)), rows, _most_missed(digest, gap)])
    metric = wording.capital(wording.metric_name(groups[0].metric))
    return el("div.card.gaps", el("h3", f"{metric} by group", el("span.muted", breakable(test.name))), parts)


def _gap_text(gap: Result) -> str:
    if gap.value is None:
        return gap.note or "There are too few groups with data to measure a gap."
    highest, lowest = gap.details.get("highest"), gap.details.get("lowest")
    between = f" It lies between {lowest} and {highest}." if highest and lowest else ""
    said = f"{wording.capital(wording.figures_text(gap))}.{between}"
    if gap.interval is not None:
        shown = gap.interval[0] > 0
        said += " The gap is more than chance explains." if shown else " The data shows no gap beyond chance."
    return f"{said} {gap.note or ''}"


def _most_missed(digest: Digest, gap: Result) -> Content:
    cases = digest.evidence.cases

    def listed(title: str, noun: str, entries: Sequence[Any], tag: Callable[[str], dict[str, str]]) -> Html:
        rows = (
            [
                case_link(cases, el("bdi", name), test=gap.test, group=group, **tag(name)) or el("bdi", name),
                group,
                f"{missed:,} of {tried:,}",
                charts.meter(missed, tried),
            ]
            for name, group, missed, tried in entries
        )
        return el("div", el("h4.sub", title), table(title, [noun, "Group", "Missed", "Share"], rows, "text"))

    names, countries = gap.details.get("most_missed"), gap.details.get("most_missed_countries")
    tables = [
        names and listed("Most-missed names", "Name", names, lambda name: {"entity": name}),
        countries
        and listed(
            "Countries whose names are missed most",
            "Country",
            countries,
            lambda name: {"trait": f"country={name}"},
        ),
    ]
    return el("div.halves.wide", tables) if any(tables) else None
