"""A run as a table in the terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.findings import Finding
from probemark.report.headline import caveats, others_text, verdict_text
from probemark.report.summaries import Summary, by_category, data_text, usage_facts
from probemark.store.reading import SavedRun

# Text and its style. Rich never sees these as markup.
Cell = tuple[str, str]
Line = list[Cell]
_WIDTH = 100
_STATUS_STYLES = {"pass": "green", "fail": "bold red", "error": "bold magenta"}
_MARK_STYLES = ("green", "cyan", "yellow", "red")
_PLAIN = str.maketrans({"–": "-", "≥": ">", "≤": "<", "“": '"', "”": '"', "⟨": "<", "⟩": ">"})


def print_run(saved: SavedRun, console: Console | None = None) -> None:
    """Print the results, then the worst findings and the verdict."""
    console = console or Console()
    width = width_of(console)
    digest = Digest(saved)
    run, tests = digest.run, digest.tests
    lines = wrap(" on ".join(filter(None, [run.model or "The data", data_text(run)])), width, "bold")
    lines += [[], *_results(tests, width), []]
    lines += wrap(_legend(tests), width, "dim")
    lines += _findings("Worst findings", digest.findings, width)
    lines += _findings("About the data, not the model", digest.data_findings, width)
    lines.append([])
    for name, fact in usage_facts(run):
        lines += wrap(f"{name}: {fact}.", width, "dim")
    for caveat in caveats(run, tests):
        lines += wrap(caveat, width)
    lines += wrap(
        f"{verdict_text(tests)}. {others_text(tests)}", width, _STATUS_STYLES.get(digest.tone, "bold")
    )
    show(lines, console)


def width_of(console: Console) -> int:
    return min(_WIDTH, console.width) if console.is_terminal else _WIDTH


def wrap(text: str, width: int, style: str = "", first: str = "") -> list[Line]:
    text = wording.one_line(text)
    # Wide characters take two columns.
    room = width if cell_len(text) <= len(text) else width // 2
    parts = textwrap.wrap(
        text, room, initial_indent=first, subsequent_indent=" " * len(first), break_on_hyphens=False
    )
    return [[(part, style)] for part in parts]


def table(header: Sequence[str], rows: Iterable[Line], align: str, width: int) -> Iterator[Line]:
    """Nothing is cut: a name too long for the first column gets a line of its own."""
    lines = [[(name, "dim") for name in header]]
    lines += [[(wording.one_line(text), style) for text, style in row] for row in rows]
    full = [line for line in lines if len(line) == len(header)]
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*full, strict=True)]
    widths[0] = max(0, min(widths[0], width - sum(widths[1:]) - 2 * len(widths[1:])))
    for line in lines:
        if line and (len(line) == 1 or cell_len(line[0][0]) > widths[0]):
            name, style = line[0]
            yield from wrap(name.lstrip(), width, style, name[: len(name) - len(name.lstrip())])
            line = [("", ""), *line[1:]]
        if len(line) != 1:
            yield [
                (("  " if column else "") + _pad(text, widths[column], align[column]), style)
                for column, (text, style) in enumerate(line)
            ]


def show(lines: Iterable[Line], console: Console) -> None:
    segments = []
    for line in lines:
        cells = list(line)
        while cells and not cells[-1][0].strip():
            cells.pop()
        for place, (text, style) in enumerate(cells, 1):
            text = text.rstrip() if place == len(cells) else text
            if not console.encoding.startswith("utf"):
                text = text.translate(_PLAIN).encode(console.encoding, "replace").decode(console.encoding)
            segments.append(Segment(text, Style.parse(style) if style else None))
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False)


def _pad(text: str, width: int, align: str) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if align == ">" else text + padding


def _results(tests: Sequence[Summary], width: int) -> Iterator[Line]:
    header = ["Test", "Value", "95% interval", "Worse", "n", "Mark", "Needs", "Status"]
    rows: list[Line] = []
    for category, own in by_category(tests).items():
        title = wording.capital(category) + " (of the data, not the model)" * own[0].about_data
        rows += [[], [(title, "bold")], *(line for test in own for line in _test_lines(test))]
    if any(wording.share_worse(test.rows[0]) for test in tests):
        return table(header, rows, "<>>>><<<", width)
    return table(header[:3] + header[4:], (row[:3] + row[4:] for row in rows), "<>>><<<", width)


def _findings(title: str, findings: Sequence[Finding], width: int) -> Iterator[Line]:
    if findings:
        yield from ([], [(title, "bold")])
    for place, finding in enumerate(findings, 1):
        yield from wrap(finding.sentence, width, first=f"  {place}. ")
        yield from wrap(finding.figures_and_mark, width, "dim", first="     ")


def _test_lines(test: Summary) -> Iterator[Line]:
    rows = test.listed_rows
    if len(rows) == 1 and rows[0].group is None and test.category != "probes":
        yield _row_line(f"  {test.name}", rows[0])
    else:
        yield [(f"  {test.name}" + (f" ({test.coverage})" if test.coverage else ""), "")]
        for row in rows:
            yield _row_line(f"    {wording.row_label(row)}", row)
    # Advice on a threshold is the answer that was asked for, whatever the status.
    notes = [row.note for row in rows if row.note and row.details.get("advice")]
    if test.status not in ("pass", "measured"):
        notes += [row.note for row in rows if row.note and row.status in (test.status, "error")]
    if notes:
        yield [(f"    {notes[0]}", "dim")]
    elif test.errors:
        yield [(f"    the model broke on {wording.plural(test.errors, 'case')}", _STATUS_STYLES["error"])]


def _row_line(name: str, row: Result) -> Line:
    status = wording.STATUSES[row.status] + ("?" if row.decided is False else "")
    settled = row.mark is not None and row.mark == row.mark_worst
    return [
        (name, ""),
        (wording.value_text(row), ""),
        (wording.interval_text(row), "dim"),
        (wording.share_worse(row).replace("under ", "<").replace("over ", ">"), ""),
        (f"{wording.size(row)[0]:,}", "dim"),
        (row.letters, _MARK_STYLES[row.mark or 0] if settled else ""),
        (wording.threshold_text(row), "dim"),
        (status, _STATUS_STYLES.get(row.status, "dim")),
    ]


def _legend(tests: Sequence[Summary]) -> str:
    rows = [row for test in tests for row in test.listed_rows]
    said = []
    if any(row.letters for row in rows):
        said.append("Marks run from A (healthy) to D (catastrophic); A–C means that more cases are needed.")
    if any(row.decided is False for row in rows):
        said.append("A status with ? is undecided.")
    if any(map(wording.share_worse, rows)):
        said.append("Worse is the share of cases with more errors against gold after the change.")
    return " ".join(said)
