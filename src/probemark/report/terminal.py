"""A run in the terminal: one screen that says whether to ship it, why, and what to do next."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.segment import Segment, Segments
from rich.table import Column, Table
from rich.text import Text

from probemark.report import views, wording
from probemark.report.ranking import Finding
from probemark.report.views import RunView
from probemark.store.reading import SavedRun
from probemark.store.schema import REPORT

_WIDTH = 110
# It leaves two of forty lines for the command and its progress.
_LINES = 38
STYLES = {"pass": "green", "undecided": "yellow", "fail": "red", "error": "magenta", "incomplete": "magenta"}
_PLAIN = str.maketrans(
    {"–": "-", "≥": ">=", "≤": "<=", "“": '"', "”": '"', "⟨": "<", "⟩": ">", "…": "...", "→": ">"}
)
# Fullest first: the findings to list, those of them with an example, and the longest that a passage may be.
_LAYOUTS = [
    (5, 5, 400),
    (4, 4, 400),
    (3, 3, 400),
    (3, 1, 300),
    (2, 1, 300),
    (2, 0, 200),
    (1, 0, 200),
    (1, 0, 90),
]


def print_run(saved: SavedRun, console: Console | None = None, *, verbose: bool = False) -> None:
    """Print the verdict, the findings and the next command. `verbose` adds every result and finding."""
    console, view = console or Console(), RunView(saved)
    if verbose:
        facts = columns([Text(name, "dim"), text(fact)] for name, fact in view.method())
        show([_results(view), "", facts, "", *_screen(view, 10**6, 10**6, 10**6)], console)
        return
    screens = (list(_screen(view, *layout)) for layout in _LAYOUTS)
    last = list(_screen(view, *_LAYOUTS[-1]))
    show(next((screen for screen in screens if len(_lines(screen, console)) <= _LINES), last), console)


def describe(saved: SavedRun, tests: Collection[str] | None = None) -> str:
    """The verdict and the findings as plain text, with examples. `tests` keeps only those tests' findings."""
    view = RunView(saved)
    lines = [f"{view.name}: {view.headline}."] * (not tests)
    for found in (found for found in view.findings if not tests or found.result.test in tests):
        lines += [f"- {found}", *(f"    {example}" for example in view.examples(found.result))]
    if view.run.verdict == "incomplete":
        lines += [f"Not tested: {what}" for what in view.run.not_tested] + view.run.notices[:10]
    return "\n".join(map(wording.one_line, lines))


def text(value: str, style: str = "") -> Text:
    """Rich reads no markup in it, and nothing in it can steer the terminal."""
    return Text(wording.one_line(value), style, overflow="fold")


def columns(rows: Iterable[Sequence[RenderableType]]) -> Table:
    """Labels with passages that wrap beside them."""
    grid = Table.grid(Column(no_wrap=True), padding=(0, 1))
    for row in rows:
        grid.add_row(*row)
    return grid


def table(header: Sequence[str], right: Collection[int] = ()) -> Table:
    cells = (
        Column(name, justify="right" if at in right else "left", overflow="fold")
        for at, name in enumerate(header)
    )
    return Table(*cells, box=None, pad_edge=False, header_style="dim")


def show(parts: Iterable[RenderableType], console: Console) -> None:
    segments = []
    for line in _lines(parts, console):
        while line and not line[-1].text.strip():
            line.pop()
        for at, (content, style, _) in enumerate(line, 1):
            content = content.rstrip() if at == len(line) else content
            if not console.encoding.startswith("utf"):
                content = (
                    content.translate(_PLAIN).encode(console.encoding, "replace").decode(console.encoding)
                )
            segments.append(Segment(content, style))
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False)


def _lines(parts: Iterable[RenderableType], console: Console) -> list[list[Segment]]:
    options = console.options.update_width(min(_WIDTH, console.width) if console.is_terminal else _WIDTH)
    lines = []
    for part in parts:
        # A command stays on one line, so that it can be copied.
        whole = isinstance(part, Text) and part.no_wrap
        lines += console.render_lines(part, options.update_width(10**4) if whole else options, pad=False)
    return lines


def _screen(view: RunView, most: int, illustrated: int, length: int) -> Iterator[RenderableType]:
    def short(value: str, style: str = "") -> Text:
        return text(wording.shorten(value, length), style)

    def told(found: Finding, examples: int = 0) -> Group:
        parts = [short(found.summary, "bold"), *map(short, view.examples(found.result)[:examples])]
        return Group(
            *filter(None, [*parts, short(found.figures, "dim"), short(found.advice and f"→ {found.advice}")])
        )

    def brief(found: Finding) -> Text:
        return short(" ".join(filter(None, [found.summary, wording.doubt_text(found.result), found.advice])))

    shown, few = view.findings[:most], max(1, most - 1)
    yield short(" on ".join(filter(None, [view.run.model or "The data", view.data_text])), "dim")
    yield Text.assemble(short(f"{view.headline}. ", f"bold {STYLES[view.run.verdict]}"), view.answer)
    if shown:
        more = len(view.findings) - len(shown)
        yield Text.assemble(
            "\n", ("Findings", "bold"), (f" ({more:,} more under --verbose)" * bool(more), "dim")
        )
        yield columns([f"{at + 1}.", told(found, at < illustrated)] for at, found in enumerate(shown))
    gaps, remark = view.gaps(shown)
    lists = {
        "Who may be served worse": [*map(brief, gaps[:few])] or [text(remark)] * bool(remark),
        "Also measured" if shown else "Measured": [*map(brief, view.measured[:few])],
        "About the data, not the model": [*map(brief, view.data_findings[: max(1, most - 3)])],
    }
    for title, entries in lists.items():
        if entries:
            yield from (Text.assemble("\n", (title, "bold")), columns([" -", entry] for entry in entries))
    yield ""
    yield columns(
        [text(wording.capital(name)), text(outcome, STYLES.get(outcome, "dim")), views.tally(tests)]
        for name, tests in view.categories.items()
        if (outcome := views.worst_outcome(tests)) != "no_data"
    )
    if view.run.not_tested:
        yield short(f"Not tested: {'; '.join(what.rstrip('.') for what in view.run.not_tested)}.", "dim")
    yield ""
    if view.folder:
        yield Text.assemble(("Report: ", "bold"), text(str(view.folder / REPORT)), no_wrap=True)
    yield Text.assemble(("Next: ", "bold"), text(view.next_command), no_wrap=True)


def _results(view: RunView) -> Table:
    rows = table(["Test", "Value", "Interval", "Rests on", "Mark", "Limit", "Status"], right=(1, 2))
    for category, tests in view.categories.items():
        rows.add_row(text(wording.capital(category), "bold"))
        for test in tests:
            rows.add_row(text(f" {test.name}"))
            for row in test.rows:
                figures = [
                    wording.value_text(row),
                    wording.interval_text(row),
                    wording.size_text(row),
                    row.letters,
                ]
                outcome = test.gate.outcome([row])
                status = text(outcome.replace("_", " "), STYLES.get(outcome, "dim"))
                rows.add_row(
                    *map(text, [f"   {wording.row_name(row)}", *figures, wording.limit_text(row)]), status
                )
    return rows
