"""A comparison of two runs, in the terminal, Markdown, HTML or JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rich.console import Console

from probemark.data.files.paths import write_text
from probemark.errors import InputError
from probemark.report import packing, privacy, rendering, terminal
from probemark.report.examples import Turned
from probemark.report.views import views
from probemark.store.reading import damaged_lines_refused
from probemark.store.schema import FORMAT

if TYPE_CHECKING:
    from probemark.comparison.paired import Comparison

Way = Literal["broken", "fixed"]
_WAYS: tuple[Way, ...] = ("broken", "fixed")
_CANDIDATES, _EXAMPLES = 200, 20


class ComparisonView:
    """What every format reads. If either run hides its text, both do."""

    def __init__(self, comparison: "Comparison", text: bool | None, page: bool = False) -> None:
        pair, rows = [comparison.a, comparison.b], comparison.differences
        self.text = all(privacy.shows_text(saved.run, text, page) for saved in pair)
        self.comparison, self.runs = comparison, views(pair, None, self.text)
        self.notices = [notice if self.text else privacy.hide(notice) for notice in comparison.notices]
        self.figures = [figure for figure in comparison.figures if self.text or not figure.holds_text]
        self.outcome = {0: "pass", 1: "fail"}.get(comparison.exit_status, "incomplete")
        self.counts = Counter(row.change for row in rows)
        clear = (row for row in rows if row.change != "unclear")
        self.clear = sorted(clear, key=lambda row: (row not in comparison.regressions, row.difference))
        self.reach = max((abs(end) for row in rows for end in row.interval), default=1)

    def turned(self, way: Way) -> Iterator[Turned]:
        with damaged_lines_refused(self.comparison.b):
            for pair in self.comparison.turned(way):
                yield Turned(pair, [view.lines for view in self.runs], failing=int(way == "broken"))

    def examples(self, way: Way) -> tuple[Counter[str], list[tuple[str, str]]]:
        """How many turned in each test, and a few of them. Tests take turns, the worse first."""
        counts, kept = Counter[str](), dict[str, list[Turned]]()
        for one in self.turned(way):
            counts[one.test] += 1
            kept.setdefault(one.test, []).extend([one] * (counts[one.test] <= _CANDIDATES))
        worse = {row.cases.get("test") for row in self.comparison.regressions if row.cases}
        tests = sorted(counts, key=lambda test: (test not in worse, -counts[test]))
        queues = (sorted(kept[test], key=Turned.clutter) for test in tests)
        turns = sorted((turn for queue in queues for turn in enumerate(queue)), key=lambda turn: turn[0])
        return counts, [(one.test, one.why({})) for _, one in turns[:_EXAMPLES]]


def print_comparison(comparison: "Comparison", *, verbose: bool = False, text: bool | None = None) -> None:
    """Print the verdict, the measures that clearly changed, and a few cases. `verbose` lists them all."""
    screen = rendering.terminal("comparison.txt", view=ComparisonView(comparison, text), verbose=verbose)
    terminal.show(screen, Console())


def write_comparison(comparison: "Comparison", path: Path, *, text: bool | None = None) -> None:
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
        write_text(path, rendering.page("comparison.html", parts, view.runs, view=view))
    else:
        raise InputError(f"{path}: a comparison's name must end in .md, .html or .json")


def as_json(comparison: "Comparison", *, text: bool | None = None) -> str:
    view, change = ComparisonView(comparison, text), "drift" if comparison.drift else "regression"
    content: dict[str, Any] = {
        "format": FORMAT,
        "regression": bool(comparison.regressions),
        "verdict": {"pass": f"no_{change}", "fail": change}.get(view.outcome, view.outcome),
        **{key: getattr(comparison, key) for key in ("incomplete", "tolerance", "only", "findings", "level")},
        "notices": view.notices,
        "overlap": {name: asdict(overlap) for name, overlap in comparison.overlaps.items()},
        "results": [asdict(row) for row in comparison.differences],
    }
    for side, run in zip("ab", view.runs, strict=True):
        content[side] = {"model": run.run.model, "folder": str(run.folder)}
    for way, own in zip(_WAYS, (comparison.broken, comparison.fixed), strict=True):
        content[f"newly_{way}"] = {"count": own.count, "ids": own.ids, "examples": own.examples * view.text}
    return json.dumps(content, indent=1, allow_nan=False) + "\n"
