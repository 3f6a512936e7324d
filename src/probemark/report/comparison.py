"""A comparison of two runs, in the terminal, Markdown, HTML or JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from rich.console import Console

from probemark.errors import InputError
from probemark.report import changes, markdown, terminal, wording
from probemark.report.changes import HEADER, Direction
from probemark.report.examples import Examples, failure_line
from probemark.report.explain import explain, explain_mistake
from probemark.report.html import compared
from probemark.report.writing import write_text
from probemark.store.compare import Comparison
from probemark.store.compare.counts import MeasureChange
from probemark.store.compare.ner import Turned, new_mistakes
from probemark.store.schema import FORMAT, CaseLine

_STYLES = {"worse": "bold red", "better": "green", "tolerated": "yellow"}
_CASES_IN_TERMINAL, _CASES_IN_MARKDOWN = 3, 20


def print_comparison(comparison: Comparison, console: Console | None = None) -> None:
    console = console or Console()
    width = terminal.width_of(console)
    lines = [
        line
        for side, name in changes.names(comparison).items()
        for line in terminal.wrap(name, width, "bold", f"{side}: ")
    ]
    rows: list[terminal.Line] = []
    for category, own in groupby(comparison.differences, key=lambda row: row.category):
        rows += [[], [(wording.capital(category), "bold")]]
        for row in own:
            name, *figures, verdict = changes.cells(row)
            rows.append(
                [
                    (f"  {name}", ""),
                    *((text, "") for text in figures),
                    (verdict, _STYLES.get(row.change, "dim")),
                ]
            )
    lines += [[], *terminal.table(HEADER, rows, "<>>>><", width), []]
    lines += terminal.wrap(changes.method(comparison), width, "dim")
    for title, examples in _turned(comparison, _CASES_IN_TERMINAL):
        lines += [[], [(title, "bold")]]
        for test, _, why in examples:
            lines += terminal.wrap(f"{test}: {why}", width, first="  - ")
    lines.append([])
    for notice in comparison.notices:
        lines += terminal.wrap(notice, width, "yellow")
    lines += terminal.wrap(
        f"{changes.verdict(comparison)}.",
        width,
        "bold" if changes.outcome(comparison) == "pass" else "bold red",
    )
    terminal.show(lines, console)


def write_comparison(comparison: Comparison, path: Path) -> None:
    renderers = {".md": _markdown, ".html": compared.render, ".json": as_json}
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
        "verdict": changes.VERDICTS[changes.outcome(comparison)],
        "incomplete": comparison.incomplete,
        "tolerance": comparison.tolerance,
        "only": comparison.only,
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
        return markdown.table(
            HEADER, ([markdown.text(changes.name(row)), *changes.cells(row)[1:]] for row in differences)
        )

    clear = sorted((r for r in comparison.differences if r.change != "unclear"), key=lambda r: r.difference)
    blocks = [
        f"## probemark · {changes.verdict(comparison)}",
        "\n".join(f"- {side}: {markdown.code(name)}" for side, name in changes.names(comparison).items()),
        *(f"> {markdown.text(notice)}" for notice in comparison.notices),
        rows(clear) if clear else "",
        markdown.folded(
            f"All {wording.plural(len(comparison.differences), 'measure')}", rows(comparison.differences)
        ),
    ]
    for title, examples in _turned(comparison, _CASES_IN_MARKDOWN):
        cases = ([*map(markdown.text, example)] for example in examples)
        blocks.append(markdown.folded(title, markdown.table(["Where", "Text", "Failure"], cases)))
    return markdown.document([*blocks, changes.method(comparison)])


def _turned(comparison: Comparison, count: int) -> Iterator[tuple[str, list[list[str]]]]:
    """A title, and a few examples as a test, a text and how it fails, for each sort of change."""
    for way in changes.directions(comparison):
        if way.turned.count:
            renamed = map(Examples(way.saved.run).relabelled, _examples(comparison, way.turned, count))
            cases = [
                [case["test"], wording.shorten(case["test_case"], 200), explain(case, way.saved.run.match)]
                for case in renamed
            ]
            yield f"{wording.plural(way.turned.count, 'case')} newly {way.name}: {way.how}", cases
        if (sentences := _sentences(way, count))[0]:
            yield (
                f"{wording.plural(sentences[0], 'sentence')} with a mistake that only {way.sides[0]} makes",
                sentences[1],
            )


def _sentences(way: Direction, count: int) -> tuple[int, list[list[str]]]:
    total, shown = 0, []
    for total, (line, _, new) in enumerate(new_mistakes(way.other, way.saved), 1):
        if total <= count:
            why = explain_mistake(line, failure_line(new[0]), way.saved.run.match)
            shown.append([f"sentence {line['sentence'] + 1:,}", wording.shorten(line["text"], 200), why])
    return total, shown


def _examples(comparison: Comparison, turned: Turned, count: int) -> list[CaseLine]:
    """Tests take turns, those that changed most going first, each with its shortest cases."""
    sign = 1 if turned is comparison.broken else -1
    moved = {row.test: sign * row.difference for row in comparison.differences if row.group is None}
    ordered = sorted(
        turned.examples, key=lambda case: (case["test"], len(case["edits"]), len(case["original"]))
    )
    places = [
        (place, moved.get(test, 0), case)
        for test, own in groupby(ordered, key=lambda case: case["test"])
        for place, case in enumerate(own)
    ]
    return [case for _, _, case in sorted(places, key=lambda entry: entry[:2])[:count]]
