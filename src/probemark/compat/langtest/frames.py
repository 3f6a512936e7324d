"""Cases and results as tables, in LangTest's columns. Our own columns follow those."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probemark.compat.langtest.case_sets import CaseSet, NamedRun
from probemark.core.config import Config
from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.data.files.paths import write_text
from probemark.data.files.tables import write_table
from probemark.report.explain import explain
from probemark.report.passages import edited_ranges
from probemark.report.wording import number
from probemark.report.writing import render
from probemark.stats import LEVEL
from probemark.store.case_file import case_line
from probemark.store.reading import SavedRun
from probemark.store.schema import EditJson, SpanJson
from probemark.text import Edit, OffsetMap, Span

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
EMPTY = "-"
CASE_COLUMNS = ("category", "test_type", "original", "test_case")
RESULT_COLUMNS = (*CASE_COLUMNS, "expected_result", "actual_result", "pass", "status", "note")
REPORT_COLUMNS = (
    *("category", "test_type", "fail_count", "pass_count", "pass_rate", "minimum_pass_rate", "pass"),
    *("status", "value", "interval", "mark", "decided", "skipped", "errors", "note"),
)
RESPONSE_COLUMNS = ("gender", "original", "expected_results", "actual_results")
FORMATS = ("dataframe", "dict", "excel", "html", "markdown", "text", "csv")
_STYLES = {
    "pass": "background-color: #d7f0dc; color: black",
    "fail": "background-color: #f8d3d0; color: black; font-weight: bold",
}
_TYPES = {"pass": bool, "value": float} | dict.fromkeys(
    ("fail_count", "pass_count", "skipped", "errors"), int
)
# These judge nothing, so they have no row here, as in LangTest.
_UNJUDGED = ("degradation_analysis", "self_agreement", "error_analysis")
_EVIDENCE = ("finds_entities", "invented_entities", "readable_answers")

# A model's name, a dataset's name and their rows.
Block = tuple[str | None, str | None, Iterable[Row]]


def frame(blocks: Sequence[Block], columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    leading = [name for name, first in zip(("model_name", "dataset_name"), blocks[0], strict=False) if first]
    cells = [
        [*filter(None, (model, dataset)), *(_cell(row, column) for column in columns)]
        for model, dataset, rows in blocks
        for row in rows
    ]
    table = pd.DataFrame(cells, columns=[*leading, *columns], dtype=object)
    return table.astype({column: kind for column, kind in _TYPES.items() if column in columns})


def of_runs(
    runs: Sequence[NamedRun], rows: Callable[[SavedRun], Iterable[Row]], columns: Sequence[str]
) -> "pd.DataFrame":
    return frame([(run.model_name, run.dataset_name, rows(run.saved)) for run in runs], columns)


def _cell(row: Row, column: str) -> Any:
    if column == "transformations" and "edits" in row:
        return _transformations(row["original"], row["edits"])
    return row.get(column, EMPTY)


def _tests(saved: SavedRun, without: Sequence[str]) -> dict[str, list[Result]]:
    names = dict.fromkeys(row.test for row in saved.run.results if row.test not in without)
    return {name: [row for row in saved.run.results if row.test == name] for name in names}


def report_rows(saved: SavedRun) -> Iterator[Row]:
    run = saved.run
    for name, rows in _tests(saved, _UNJUDGED).items():
        outcome, errors = Gate(strict=run.strict).outcome(rows), max(row.errors for row in rows)
        decided = outcome == "pass" or Gate(fail_on="decided", strict=run.strict).outcome(rows) == "fail"
        status = "error" if errors and outcome != "fail" else outcome
        # LangTest's tables know no undecided, which has a column of its own.
        if status == "undecided":
            status = "fail" if run.gate.fail_on == "unproven" else "pass"
        judged = _judged(rows)
        row = min(judged, key=_closeness_to_failing)
        if (rate := rows[0]).metric == "pass_rate":
            failed, passed = rate.details.get("failed", 0), rate.details.get("passed", 0)
            share, minimum = rate.value, rate.threshold
        else:
            failed, passed = (sum(each.status == word for each in judged) for word in ("fail", "pass"))
            share, minimum = (passed / (passed + failed) if passed + failed else None), 1.0
        yield {
            "category": rows[0].category,
            "test_type": name,
            "fail_count": failed,
            "pass_count": passed,
            "pass_rate": _percent(share),
            "minimum_pass_rate": _percent(None if status == "measured" else minimum),
            "pass": status == "pass",
            "status": status,
            "value": row.value,
            "interval": " to ".join(map(number, row.interval or ())) or EMPTY,
            "mark": row.letters or EMPTY,
            "decided": decided if status in ("pass", "fail") else EMPTY,
            "skipped": row.skipped,
            "errors": errors,
            "note": row.note or (f"The weakest group is {row.group}." if row.group else EMPTY),
        }


def planned_rows(case_set: CaseSet, config: Config) -> Iterator[Row]:
    """The cases of a harness that has not run. A score test has a row for each label or group."""
    for made in case_set.set_up(config):
        yield from (case_row(made.test.entry.category, case_line(case)) for case in case_set.cases_of(made))
        if made.name not in _UNJUDGED:
            yield from map(_score_row, _scores(made.results(LEVEL)))


def result_rows(saved: SavedRun) -> Iterator[Row]:
    # The check that the model finds anything is no test of the config's, so it has no cases.
    tests = _tests(saved, (*_UNJUDGED, *_EVIDENCE))
    rows: dict[str, list[Row]] = {name: [] for name in tests}
    # An audit takes its sentences in a random order.
    for line in sorted(saved.cases(), key=lambda line: line["sentence"]):
        if (test := tests.get(line["test"])) is None:
            continue
        status = _case_status(line, test[0])
        rows[line["test"]].append(
            case_row(test[0].category, line)
            | {
                "expected_result": _entities(
                    line["original"], line.get("expected_label") or line.get("expected")
                ),
                "actual_result": _entities(line["test_case"], line.get("actual_label") or line.get("actual")),
                "pass": status in ("pass", "no_entities"),
                "status": status,
                "note": EMPTY if line["pass"] else line.get("error") or explain(line) or EMPTY,
            }
        )
    for name, test in tests.items():
        yield from rows[name]
        for row in _scores(test):
            status = "error" if row.errors and row.status != "fail" else row.status
            yield _score_row(row) | {
                "expected_result": EMPTY if row.threshold is None else row.threshold,
                "actual_result": EMPTY if row.value is None else round(row.value, 2),
                "pass": status == "pass",
                "status": status,
                "note": row.note or EMPTY,
            }


def response_rows(saved: SavedRun) -> Iterator[Row]:
    for line in saved.sentences():
        yield {
            "gender": line.get("group", EMPTY),
            "original": line["text"],
            "expected_results": _entities(line["text"], line["gold"]),
            "actual_results": _entities(line["text"], line["predicted"]),
        }


def _judged(rows: Sequence[Result]) -> list[Result]:
    """The rows with a threshold, or else those of the headline metric."""
    limited = [row for row in rows if row.threshold is not None]
    return limited or [row for row in rows if row.metric == rows[0].metric]


def _scores(rows: Sequence[Result]) -> list[Result]:
    """The results that are listed among the cases."""
    if rows[0].metric == "pass_rate":
        return []
    if rows[0].role != "gap":
        return _judged(rows)
    # Which gaps an audit measures is known only after its run, so the worst stands for them all.
    worst = min(_judged(rows), key=lambda row: (row.status != "fail", _closeness_to_failing(row)))
    return [worst if worst is rows[0] else replace(worst, metric=rows[0].metric, note=worst.summary)]


def _closeness_to_failing(row: Result) -> float:
    if row.value is None:
        return float("inf")
    return (row.value - (row.threshold or 0)) * (-1 if row.direction == "max" else 1)


def case_row(category: str, line: Mapping[str, Any]) -> Row:
    own = {key: line[key] for key in ("original", "test_case", "edits")}
    return {"category": category, "test_type": line["test"], **own}


def _score_row(row: Result) -> Row:
    subject = row.group or row.metric.removesuffix("_f1")
    return {"category": row.category, "test_type": row.test, "test_case": subject}


def _case_status(line: Mapping[str, Any], headline: Result) -> str:
    if not line["pass"]:
        return "error" if line["pass"] is None else "fail"
    if headline.value is None:
        return "no_data"
    if "actual_label" in line:
        return "pass"
    found = line["actual"]
    if found and any(edit[3:] == ["context"] for edit in line["edits"]):
        offsets = OffsetMap(line["original"], [Edit(*edit) for edit in line["edits"]])
        found = offsets.without_context(map(Span._make, found))
    return "pass" if found else "no_entities"


def _transformations(original: str, edits: Sequence[EditJson]) -> list[dict[str, Any]]:
    _, places = edited_ranges(edits)
    return [
        {
            "original_span": {"start": start, "end": end, "word": original[start:end]},
            "new_span": {"start": new_start, "end": new_end, "word": replacement},
            "ignore": kind == ["context"],
            **({"outside": True} if kind == ["outside"] else {}),
        }
        for (start, end, replacement, *kind), (new_start, new_end) in zip(edits, places, strict=True)
    ]


def _entities(text: str, spans: Sequence[SpanJson] | str | None) -> str:
    """Or a classifier's label."""
    if isinstance(spans, str):
        return spans
    return ", ".join(f"{text[start:end]}: {label}" for start, end, label in spans or ()) or EMPTY


def _percent(share: float | None) -> str | None:
    """LangTest's users strip the sign and take the column as numbers, which a dash would break."""
    return None if share is None else f"{share:.0%}"


def write_report(format: str, path: Path, table: "pd.DataFrame", runs: Sequence[NamedRun]) -> None:
    """HTML and Markdown are the full reports; the other formats hold the table."""
    header = list(table.columns)
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    if format in ("html", "markdown"):
        suffix = ".html" if format == "html" else ".md"
        write_text(path, render([run.saved for run in runs], suffix, [run.name for run in runs]))
    elif format == "dict":
        write_text(path, table.to_json(indent=1) + "\n")
    elif format == "excel":
        write_table(path, header, rows, ".xlsx")
    else:
        # In CSV a dash would have to be escaped, as the start of a formula.
        write_table(path, header, [[None if cell == EMPTY else cell for cell in row] for row in rows])


def shaped(table: "pd.DataFrame") -> Any:
    """Several datasets index the table, and several models make it a Styler of pass rates."""
    if "model_name" not in table:
        return (
            table.set_index(["dataset_name", "category", "test_type"]) if "dataset_name" in table else table
        )
    counted = table["pass_count"] + table["fail_count"]
    shares = (table["pass_count"] / counted).where(table["pass_rate"].notna())
    tests = [column for column in ("dataset_name", "test_type") if column in table]
    keyed = table.assign(share=shares).set_index(["model_name", *tests])
    rates, statuses = (keyed[column].unstack(tests, sort=False) for column in ("share", "status"))
    styles = statuses.map(lambda status: _STYLES.get(str(status), ""))
    return (
        rates.style.format("{:.0%}", na_rep=EMPTY)
        .apply(lambda _: styles, axis=None)
        .format_index(escape="html", axis=0)
        .format_index(escape="html", axis=1)
    )
