"""Choose a report's format and write it."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import escape

from probemark.data.files.paths import write_text
from probemark.data.files.tables import write_table
from probemark.errors import InputError
from probemark.report import packing, rendering
from probemark.report.ranking import Finding
from probemark.report.views import ComparisonView, RunView, Way, views
from probemark.report.wording import one_line
from probemark.store.ownership import check_file, replacing
from probemark.store.reading import SavedRun
from probemark.store.schema import FORMAT, JUNIT, REPORT

if TYPE_CHECKING:
    from probemark.comparison.paired import Comparison

_WAYS: tuple[Way, ...] = ("broken", "fixed")
_COLUMNS = "model category test group metric value low high n skipped errors mark threshold status decided"
_COLUMNS += " more_needed note unit summary advice"


def write_report(
    runs: Sequence[SavedRun],
    path: str | Path,
    names: Sequence[str] | None = None,
    *,
    text: bool | None = None,
    inputs: Sequence[Path] = (),
) -> None:
    """Report on one run, or on several side by side.

    Args:
        runs: The saved runs.
        path: The file to write. Its extension names the format.
        names: What to call each run, in place of its model's name.
        text: Whether the report holds text from the data. By default a masked run's does only in HTML.
        inputs: Files that it must not replace, beside those that the runs read.
    """
    path, suffix = Path(path), Path(path).suffix.lower()
    check_file(path, [*inputs, *(each for saved in runs for each in saved.inputs)])
    if suffix not in (*_RENDERERS, ".csv", ".xlsx"):
        raise InputError(f"{path}: a report's name must end in .html, .md, .xml, .json, .csv or .xlsx")
    with replacing(path):
        if suffix in _RENDERERS:
            write_text(path, render(runs, suffix, names, text=text))
        else:
            write_table(path, _COLUMNS.split(), _rows(views(runs, names, text)))


def render(
    runs: Sequence[SavedRun], suffix: str, names: Sequence[str] | None = None, *, text: bool | None = None
) -> str:
    """A report as a string. `suffix` is .html, .md, .xml or .json."""
    return _RENDERERS[suffix](views(runs, names, text, page=suffix.startswith(".htm")))


def write_run_files(saved: SavedRun, folder: Path, final: Path | None = None) -> None:
    """A run's report.html and junit.xml. `final` is where `folder` will be moved."""
    for name in (REPORT, JUNIT):
        view = RunView(saved, page=name == REPORT)
        view.folder = final or view.folder
        (folder / name).write_bytes(_RENDERERS[Path(name).suffix]([view]).encode())


def notebook_html(saved: SavedRun) -> str:
    """The whole report in a frame, which keeps its styles and script apart from the notebook's."""
    return rendering.html("frame.html", page=escape(_html([RunView(saved)])))


def summary_html(saved: SavedRun) -> str:
    """The verdict and the findings, as a few lines of HTML for a notebook."""
    return rendering.html("summary.html", view=RunView(saved))


def write_comparison(comparison: "Comparison", path: Path, *, text: bool | None = None) -> None:
    """Write it as Markdown, HTML or JSON, by the extension. `text` is as in `write_report`."""
    if (suffix := path.suffix.lower()) == ".json":
        write_text(path, comparison_json(comparison, text=text))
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


def comparison_json(comparison: "Comparison", *, text: bool | None = None) -> str:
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


def _html(runs: Sequence[RunView]) -> str:
    room, several = packing.CASE_BYTES / len(runs), len(runs) > 1
    cases = [packing.Cases(room, ("run", view.name) if several else None).read(view.lines) for view in runs]
    return rendering.page("runs.html" if several else "run.html", cases, runs)


def _json(runs: Sequence[RunView]) -> str:
    def listed(findings: Sequence[Finding]) -> list[dict[str, Any]]:
        return [
            {key: getattr(found.result, key) for key in ("test", "group", "metric")}
            | {"text": found.summary, "advice": found.advice}
            for found in findings
        ]

    content = [
        {
            "name": view.name,
            "status": "error" if view.run.verdict == "incomplete" else view.run.verdict,
            "findings": listed(view.findings),
            "data_findings": listed(view.data_findings),
            **asdict(replace(view.run, results=[])),
            "results": [row.as_json() for row in view.run.results],
        }
        for view in runs
    ]
    return json.dumps({"format": FORMAT, "runs": content}, indent=1, allow_nan=False) + "\n"


def _rows(runs: Sequence[RunView]) -> Iterator[list[object]]:
    for view in runs:
        for row in view.run.results:
            low, high = row.interval or (None, None)
            cells = vars(row) | {"model": view.name, "low": low, "high": high, "mark": row.letters}
            yield [one_line(x) if isinstance(x, str) else x for x in map(cells.get, _COLUMNS.split())]


_RENDERERS: dict[str, Callable[[Sequence[RunView]], str]] = {
    ".html": _html,
    ".htm": _html,
    ".md": lambda runs: rendering.markdown("runs.md" if len(runs) > 1 else "run.md", runs=runs),
    ".xml": lambda runs: rendering.xml("junit.xml", runs=runs),
    ".json": _json,
}
