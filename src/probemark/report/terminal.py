"""Runs and comparisons in the terminal: one screen that says whether to ship, why, and what to do next."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from probemark.report import rendering
from probemark.report.views import ComparisonView, RunView
from probemark.store.reading import SavedRun

if TYPE_CHECKING:
    from probemark.comparison.paired import Comparison

_WIDTH = 110
# It leaves two of forty lines for the command and its progress.
_LINES = 38
# Fullest first: the findings to list, those of them with an example, and the longest that a passage may be.
_LAYOUTS = [(5, 5, 500), (4, 4, 500), (3, 3, 400), (3, 1, 300), (2, 1, 300), (1, 0, 200), (1, 0, 70)]
_FIGURE = re.compile(r"([-+]?[\d,.]+%?( to .*)?)?")
_PLAIN = str.maketrans("–≥≤“”⟨⟩→…", '-><""<>>.')


def print_run(saved: SavedRun, console: Console | None = None, *, verbose: bool = False) -> None:
    """Print the verdict, the findings and the next command. `verbose` adds every result and finding."""
    console, view = console or Console(), RunView(saved)
    for layout in [(10**6,) * 3] if verbose else _LAYOUTS:
        screen = rendering.terminal("run.txt", view=view, verbose=verbose, layout=layout)
        if verbose or len([*_lines(screen, console)]) <= _LINES:
            break
    _show(screen, console)


def print_comparison(comparison: "Comparison", *, verbose: bool = False, text: bool | None = None) -> None:
    """Print the verdict, the measures that clearly changed, and a few cases. `verbose` lists them all."""
    screen = rendering.terminal("comparison.txt", view=ComparisonView(comparison, text), verbose=verbose)
    _show(screen, Console())


def describe(saved: SavedRun) -> str:
    """The verdict and the findings as plain text, with examples."""
    return rendering.terminal("findings.txt", view=RunView(saved))


def _show(screen: str, console: Console) -> None:
    segments = []
    for line in _lines(screen, console):
        for content, style, _ in line:
            if not console.encoding.startswith("utf"):
                content = (
                    content.translate(_PLAIN).encode(console.encoding, "replace").decode(console.encoding)
                )
            segments.append(Segment(content, style))
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False)


def _lines(screen: str, console: Console) -> Iterator[list[Segment]]:
    """Neighbouring lines with as many tabs are one table. A command is never wrapped, so it can be copied."""
    width = min(_WIDTH, console.width) if console.is_terminal else _WIDTH
    for tabs, lines in groupby(screen.split("\n"), key=lambda line: line.count("\t")):
        rows = [[Text.from_ansi(cell, overflow="fold") for cell in line.split("\t")] for line in lines]
        for part in [_table(rows)] if tabs else [row[0] for row in rows]:
            whole = isinstance(part, Text) and part.plain.startswith(("Next: ", "Report: "))
            for line in console.render_lines(
                part, console.options.update_width(10**4 if whole else width), pad=False
            ):
                yield Segment.adjust_line_length(line, Text("".join(s.text for s in line).rstrip()).cell_len)


def _table(rows: list[list[Text]]) -> Table:
    table = Table.grid(padding=(0, 1 if len(rows[0]) < 4 else 2))
    for at, cells in enumerate(zip(*rows, strict=True)):
        figures = at and len(cells) > 1 and all(_FIGURE.fullmatch(cell.plain) for cell in cells[1:])
        table.add_column(
            justify="right" if figures else "left", overflow="fold", no_wrap=not at and len(rows[0]) < 4
        )
    for row in rows:
        table.add_row(*row)
    return table
