"""A comparison of two runs, in the terminal, Markdown, HTML or JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from rich.console import Console, RenderableType

from probemark.core.figures import GOLD
from probemark.errors import InputError
from probemark.report import packing, privacy, rendering, terminal, wording
from probemark.report.examples import Example, Line, Part, Scored
from probemark.report.passages import MarkedText
from probemark.report.views import RunView, views
from probemark.report.writing import write_text
from probemark.store.compare import Comparison
from probemark.store.compare.counts import MeasureChange
from probemark.store.damage import damaged_lines_refused
from probemark.store.schema import FORMAT

_WAYS = {"broken": "newly wrong in B", "fixed": "no longer wrong in B"}
_BAD = ("worse", "shifted")
_LOOKS = {"worse": "fail", "shifted": "fail", "better": "pass", "tolerated": "undecided"}
_ROWS_IN_TERMINAL, _CASES_IN_TERMINAL, _CASES_KEPT = 14, 3, 20


class Turned(Example):
    """A case that only one run gets wrong, with both runs' answers."""

    def __init__(self, own: Line, other: Line, runs: tuple[RunView, RunView], way: str) -> None:
        """`own` is the line of the run that fails it, which comes first in `runs`."""
        lines, rival = runs[0].lines, runs[1].lines
        own, other = lines.shown(own), rival.shown(other)
        self._sides, self._own = ("BA" if way == "broken" else "AB"), lines.of_shape(own)
        self._other = rival.of_shape(other)
        effect = None
        if isinstance(own.get("gold"), list) and "actual_label" not in own:
            theirs, ours = rival.mistakes(other), lines.mistakes(own)
            known = [one["expected"] or one["actual"] for one in theirs]
            fresh = Scored(own | {"failures": ours}, lines, known)
            self._other = Scored(other | {"failures": theirs}, rival)
            self._own = fresh if fresh.parts else Scored(own | {"failures": ours}, lines)
            # Losing a right entity is harm, whatever else is mended.
            effect = ("broke" if way == "broken" else "fixed") if fresh.parts else "neutral"
        super().__init__(own | {"effect": effect}, lines)
        self.tags += [tag for tag in lines.of_shape(own).tags if tag[0] == "test"][1:]
        self.parts, self.harmless = self._own.parts, effect == "neutral"

    def texts(self) -> list[MarkedText]:
        own, other = self._own.texts(), self._other.texts()
        shared = own[:1] if isinstance(self._own, Scored) else []
        sides = sorted(zip(self._sides, (own, other), strict=True), key=lambda side: side[0])
        return shared + [
            t._replace(heading=f"{side}: {t.heading}") for side, texts in sides for t in texts[len(shared) :]
        ]

    def sentence(self, part: Part | None) -> str:
        return self._own.sentence(part)


class ComparisonView:
    """What every format reads. If either run hides its text, both do."""

    def __init__(self, comparison: Comparison, text: bool | None, page: bool = False) -> None:
        pair = [comparison.a, comparison.b]
        self.text = all(privacy.shows_text(saved.run, text, page) for saved in pair)
        self.comparison, self.runs = comparison, views(pair, None, self.text)
        self.notices = [notice if self.text else privacy.hide(notice) for notice in comparison.notices]
        self.outcome = {0: "pass", 1: "fail"}.get(comparison.exit_status, "incomplete")
        self.rows = comparison.differences
        self.figures = [figure for figure in comparison.figures if self.text or not figure.holds_text]
        self.clear = sorted(
            (row for row in self.rows if row.change != "unclear"),
            key=lambda row: (row.change not in _BAD, row.difference),
        )

    @property
    def headline(self) -> str:
        counts, total = (
            Counter[str](row.change for row in self.rows),
            wording.plural(len(self.rows), "measure"),
        )
        tolerated = f"; {counts['tolerated']:,} moved within the tolerance" * bool(counts["tolerated"])
        if incomplete := self.comparison.incomplete:
            also = f". On the rest, B is worse on {counts['worse']:,} of {total}" * bool(counts["worse"])
            return f"Incomplete: {incomplete.rstrip('.')}{also}"
        if self.comparison.drift:
            shifted = f"Drift: {counts['shifted']:,} of {total} shifted"
            return (shifted if counts["shifted"] else f"No drift found on {total}") + tolerated
        better = f"better on {counts['better']:,}" * bool(counts["better"])
        if counts["worse"]:
            return f"Regression: B is worse on {counts['worse']:,} of {total}" + f", and {better}" * bool(
                better
            )
        return (
            f"No regression: B is {better} of {total}" if better else f"No regression found on {total}"
        ) + tolerated

    @property
    def method(self) -> str:
        tolerance, only = self.comparison.tolerance, self.comparison.only
        tolerated = f" A change is tolerated unless it is surely more than {tolerance:g}." * bool(tolerance)
        return self.comparison.method + tolerated + f" Only these count: {', '.join(only)}." * bool(only)

    @property
    def advice(self) -> str:
        if self.outcome == "incomplete":
            return "Fix what B lacks, run it again, and compare again."
        if self.outcome == "pass":
            return "Unclear is not equal: each interval shows how large a change could have been missed."
        if self.comparison.drift:
            return "To learn whether the model got worse, label some new texts: `probemark sample`."
        return (
            "Keep A, or read the cases that turned before you ship B: `--out comparison.html` has them all."
        )

    def cells(self, row: MeasureChange) -> list[str]:
        change, low, high = (
            f"{x:+.3f}" if abs(x) >= 5e-4 else "0.000" for x in (row.difference, *row.interval)
        )
        return [
            row.name,
            wording.number(row.a),
            wording.number(row.b),
            change,
            f"{low} to {high}",
        ]

    def look(self, row: MeasureChange) -> str:
        return _LOOKS.get(row.change, "measured")

    def turned(self, way: str) -> Iterator[Turned]:
        a, b = self.runs
        with damaged_lines_refused(self.comparison.b):
            for first, second in self.comparison.turned(way):
                yield (
                    Turned(second, first, (b, a), way)
                    if way == "broken"
                    else Turned(first, second, (a, b), way)
                )

    @cached_property
    def examples(self) -> dict[str, list[tuple[str, str]]]:
        """For each way, the test and the failure of a few cases. Harm is first, and tests take turns."""
        found = {}
        for way, words in _WAYS.items():
            counts, kept = Counter[str](), list[tuple[bool, int, float, str, str]]()
            for one in self.turned(way):
                counts[one.test] += 1
                if counts[one.test] <= 10 * _CASES_KEPT:
                    kept.append((one.harmless, counts[one.test] // 10, one.clutter(), one.test, one.why({})))
            sizes = {"text": counts.pop(GOLD, 0), "case": counts.total()}
            if title := wording.listing([wording.plural(size, noun) for noun, size in sizes.items() if size]):
                found[f"{title} {words}"] = [entry[3:] for entry in sorted(kept)[:_CASES_KEPT]]
        return found


def print_comparison(
    comparison: Comparison, console: Console | None = None, *, verbose: bool = False, text: bool | None = None
) -> None:
    """Print the verdict, the measures that clearly changed, and a few cases. `verbose` lists them all."""
    view, say = ComparisonView(comparison, text), terminal.text
    parts: list[RenderableType] = [
        say(f"{side}: {run.name}", "dim") for side, run in zip("AB", view.runs, strict=True)
    ]
    parts += [
        say(f"{view.headline}.", f"bold {terminal.STYLES[view.outcome]}"),
        *(say(n, "yellow") for n in view.notices),
    ]
    parts += [say(f" - {finding}") for finding in comparison.findings[: None if verbose else 5]]
    rows = view.rows if verbose or len(view.rows) <= _ROWS_IN_TERMINAL else view.clear[:_ROWS_IN_TERMINAL]
    table = terminal.table(["Measure", "A", "B", "Change", "Interval", "Verdict"], right=(1, 2, 3, 4))
    for row in rows:
        table.add_row(*map(say, view.cells(row)), say(row.change, terminal.STYLES.get(view.look(row), "dim")))
    hidden = len(view.rows) - len(rows)
    parts += ["", table] * bool(rows) + [
        say(f"--verbose lists {wording.plural(hidden, 'more measure')}.", "dim")
    ] * bool(hidden)
    for title, cases in list(view.examples.items())[: None if verbose else 1]:
        parts += [
            "",
            say(title, "bold"),
            terminal.columns([" -", say(f"{t}: {why}")] for t, why in cases[:_CASES_IN_TERMINAL]),
        ]
    for figure in view.figures[: None if verbose else 1]:
        lines = ([say(wording.shorten(wording.cell_text(cell), 200)) for cell in row] for row in figure.rows)
        parts += ["", say(figure.title, "bold"), terminal.columns(lines)]
    terminal.show([*parts, "", say(view.method, "dim"), say(view.advice)], console or Console())


def write_comparison(comparison: Comparison, path: Path, *, text: bool | None = None) -> None:
    """Write it as Markdown, HTML or JSON, by the extension. `text` is as in `write_report`."""
    if (suffix := path.suffix.lower()) == ".json":
        write_text(path, as_json(comparison, text=text))
    elif suffix == ".md":
        write_text(path, rendering.markdown("comparison.md", view=ComparisonView(comparison, text)))
    elif suffix == ".html":
        view = ComparisonView(comparison, text, page=True)
        parts = [packing.Cases(packing.CASE_BYTES / 2, ("change", f"newly {way}")) for way in _WAYS]
        for way, cases in zip(_WAYS, parts, strict=True):
            for example in view.turned(way):
                cases.add(example)
        reach = max((abs(end) for row in view.rows for end in row.interval), default=1)
        write_text(path, rendering.page("comparison.html", parts, view.runs, view=view, axis=(-reach, reach)))
    else:
        raise InputError(f"{path}: a comparison's name must end in .md, .html or .json")


def as_json(comparison: Comparison, *, text: bool | None = None) -> str:
    view = ComparisonView(comparison, text)
    verdicts = (
        {"pass": "no_drift", "fail": "drift"}
        if comparison.drift
        else {"pass": "no_regression", "fail": "regression"}
    )
    content = {
        "format": FORMAT,
        **{
            side: {"model": run.run.model, "folder": str(run.folder)}
            for side, run in zip("ab", view.runs, strict=True)
        },
        "regression": bool(comparison.regressions),
        "verdict": verdicts.get(view.outcome, view.outcome),
        "incomplete": comparison.incomplete,
        "tolerance": comparison.tolerance,
        "only": comparison.only,
        "notices": view.notices,
        "findings": comparison.findings,
        "overlap": {name: asdict(overlap) for name, overlap in comparison.overlaps.items()},
        "level": comparison.level,
        "results": [asdict(row) for row in view.rows],
        **{
            f"newly_{way}": {
                "count": own.count,
                "ids": own.ids,
                "examples": own.examples if view.text else [],
            }
            for way, own in zip(_WAYS, (comparison.broken, comparison.fixed), strict=True)
        },
    }
    return json.dumps(content, indent=1, allow_nan=False) + "\n"
