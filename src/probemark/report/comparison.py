"""A comparison of two runs, in the terminal, Markdown, HTML or JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from rich.console import Console

from probemark.errors import InputError
from probemark.report import markdown, terminal, wording
from probemark.report.digest import digest_all
from probemark.report.explain import explain
from probemark.report.html import charts, page
from probemark.report.html.markup import el, paragraph, table
from probemark.report.writing import write_text
from probemark.runs.compare import Comparison
from probemark.runs.compare.counts import MeasureChange
from probemark.runs.compare.ner import Turned
from probemark.runs.schema import FORMAT, CaseLine

_HEADER = ["Measure", "A", "B", "Change", "Interval", "Verdict"]
_STYLES = {"worse": "bold red", "better": "green", "unclear": "dim", "discounted": "dim"}
_CASES_IN_TERMINAL, _CASES_IN_FILES = 3, 20


def print_comparison(comparison: Comparison, console: Console | None = None) -> None:
    console = console or Console()
    width = terminal.width_of(console)
    lines = [
        line
        for side, name in _names(comparison).items()
        for line in terminal.wrap(name, width, "bold", f"{side}: ")
    ]
    rows: list[terminal.Line] = []
    for category, own in groupby(comparison.differences, key=lambda row: row.category):
        rows += [[], [(wording.capital(category), "bold")]]
        for row in own:
            name, *figures, verdict = _cells(row)
            rows.append(
                [(f"  {name}", ""), *((text, "") for text in figures), (verdict, _STYLES[row.change])]
            )
    lines += [[], *terminal.table(_HEADER, rows, "<>>>><", width), []]
    lines += terminal.wrap(_method(comparison), width, "dim")
    for title, turned in _turned(comparison):
        lines += [[], [(title, "bold")]]
        for case in _examples(comparison, turned, _CASES_IN_TERMINAL):
            lines += terminal.wrap(f"{case['test']}: {_why(case)}", width, first="  - ")
    lines.append([])
    for notice in comparison.notices:
        lines += terminal.wrap(notice, width, "yellow")
    lines += terminal.wrap(
        f"{_verdict(comparison)}.", width, "bold red" if comparison.regressions else "bold"
    )
    terminal.show(lines, console)


def write_comparison(comparison: Comparison, path: Path) -> None:
    renderers = {".md": _markdown, ".html": _html, ".json": as_json}
    if path.suffix.lower() not in renderers:
        raise InputError(f"{path}: a comparison's name must end in .md, .html or .json")
    write_text(path, renderers[path.suffix.lower()](comparison))


def as_json(comparison: Comparison) -> str:
    def cases(turned: Turned) -> dict[str, object]:
        return {"count": turned.count, "ids": turned.ids, "examples": turned.examples}

    runs = {"a": comparison.a, "b": comparison.b}
    content = {
        "format": FORMAT,
        **{side: {"model": saved.run.model, "folder": str(saved.folder)} for side, saved in runs.items()},
        "regression": bool(comparison.regressions),
        "notices": comparison.notices,
        "overlap": {name: asdict(overlap) for name, overlap in comparison.overlaps.items()},
        "level": comparison.level,
        "results": [asdict(row) for row in comparison.differences],
        "newly_broken": cases(comparison.broken),
        "newly_fixed": cases(comparison.fixed),
    }
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def _markdown(comparison: Comparison) -> str:
    def rows(differences: list[MeasureChange]) -> str:
        return markdown.table(_HEADER, ([markdown.text(_name(row)), *_cells(row)[1:]] for row in differences))

    clear = sorted((r for r in comparison.differences if r.change != "unclear"), key=lambda r: r.difference)
    blocks = [
        f"## probemark · {_verdict(comparison)}",
        "\n".join(f"- {side}: {markdown.code(name)}" for side, name in _names(comparison).items()),
        *(f"> {markdown.text(notice)}" for notice in comparison.notices),
        rows(clear) if clear else "",
        markdown.folded(
            f"All {wording.plural(len(comparison.differences), 'measure')}", rows(comparison.differences)
        ),
    ]
    for title, turned in _turned(comparison):
        cases = (
            [markdown.text(cell) for cell in _case_cells(case)] for case in _examples(comparison, turned)
        )
        blocks.append(markdown.folded(title, markdown.table(["Test", "Changed text", "Failure"], cases)))
    return markdown.document([*blocks, _method(comparison)])


def _html(comparison: Comparison) -> str:
    reach = max(abs(end) for row in comparison.differences for end in row.interval)
    rows = []
    for row in comparison.differences:
        *figures, verdict = _cells(row)
        look = {"worse": "fail", "better": "pass"}.get(row.change, "no_data")
        chart = charts.change_chart(row.difference, row.interval, reach)
        rows.append([*figures, el(f"span.status.{look}", verdict), chart])
    opening = el(
        f"header.verdict.{'fail' if comparison.regressions else 'pass'}",
        (el("p.subject", f"{side}: ", el("b", el("bdi", name))) for side, name in _names(comparison).items()),
        el("h1", _verdict(comparison)),
        (paragraph("p.muted", notice) for notice in comparison.notices),
    )
    changes = el(
        "div.card",
        el("p.muted", _method(comparison)),
        table("Changes", [*_HEADER, "Worse ← → better"], rows, "figures.changes"),
    )
    sections: list[page.Section] = [("changes", "Changes", "Changes", changes)]
    for title, turned in _turned(comparison):
        name = "Broken" if turned is comparison.broken else "Fixed"
        cases = map(_case_cells, _examples(comparison, turned))
        body = el("div.card", table(title, ["Test", "Changed text", "Failure"], cases, "text"))
        sections.append((name.lower(), name, title, body))
    return page.document(_verdict(comparison), opening, sections)


def _names(comparison: Comparison) -> dict[str, str]:
    first, second = digest_all([comparison.a, comparison.b], None)
    return {"A": first.name, "B": second.name}


def _verdict(comparison: Comparison) -> str:
    total = wording.plural(len(comparison.differences), "measure")
    better = sum(row.change == "better" for row in comparison.differences)
    if worse := len(comparison.regressions):
        return f"Regression: B is worse on {worse:,} of {total}" + (
            f", and better on {better:,}" if better else ""
        )
    return (
        f"No regression: B is better on {better:,} of {total}"
        if better
        else f"No regression found on {total}"
    )


def _method(comparison: Comparison) -> str:
    shared = wording.listing(
        [f"{own.shared:,} {name}" for name, own in comparison.overlaps.items() if own.shared]
    )
    said = f"Paired on {shared}. A positive change favours B. The intervals hold all together at 95%."
    if any(row.category in ("robustness", "bias") for row in comparison.differences):
        said += " Here, finding nothing in a sentence that has an entity is no pass."
    if any(row.category == "probes" for row in comparison.differences):
        said += " For a probe, the change is how much nearer B is to its unbiased value."
    return said


def _name(row: MeasureChange) -> str:
    name = f"{row.test} {row.metric}" if row.category == "probes" else row.test
    return name if row.group is None else f"{name} {row.group}"


def _cells(row: MeasureChange) -> list[str]:
    change, low, high = (f"{x:+.3f}" if abs(x) >= 5e-4 else "0.000" for x in (row.difference, *row.interval))
    return [
        _name(row),
        wording.number(row.a),
        wording.number(row.b),
        change,
        f"{low} to {high}",
        "WORSE" if row.change == "worse" else row.change,
    ]


def _turned(comparison: Comparison) -> Iterator[tuple[str, Turned]]:
    sorts = {"broken: how B fails them": comparison.broken, "fixed: how A failed them": comparison.fixed}
    for words, turned in sorts.items():
        if turned.count:
            yield f"{wording.plural(turned.count, 'case')} newly {words}", turned


def _examples(comparison: Comparison, turned: Turned, count: int = _CASES_IN_FILES) -> list[CaseLine]:
    """Tests take turns, those that changed most going first, each with its shortest cases."""
    sign = 1 if turned is comparison.broken else -1
    changes = {row.test: sign * row.difference for row in comparison.differences if row.group is None}
    ordered = sorted(
        turned.examples, key=lambda case: (case["test"], len(case["edits"]), len(case["original"]))
    )
    places = [
        (place, changes.get(test, 0), case)
        for test, own in groupby(ordered, key=lambda case: case["test"])
        for place, case in enumerate(own)
    ]
    return [case for _, _, case in sorted(places, key=lambda entry: entry[:2])[:count]]


def _case_cells(case: CaseLine) -> list[str]:
    return [case["test"], wording.shorten(case["test_case"], 200), _why(case)]


def _why(case: CaseLine) -> str:
    return f"Finds no entity in {wording.quote(case['original'])}" if case["pass"] else explain(case)
