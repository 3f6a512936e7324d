"""All that reads what earlier releases stored. Their results did not say what they mean, so this does."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from probemark.core.figures import GOLD, AnyFigure, CaseFilter, Curve, Table
from probemark.core.result import Result, Role
from probemark.store.schema import CASES, SENTENCES, RunSummary

_OLD = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_LOWER_IS_BETTER, _SHARES = _OLD["gaps"] + _OLD["lower_is_better"], tuple(_OLD["shares"])


def upgrade_run(run: RunSummary) -> None:
    """Complete a run that has no verdict, as those of 0.1.0 have not. Its statuses stay as they were."""
    tests: dict[str, list[Result]] = {}
    for row in run.results:
        tests.setdefault(row.test, []).append(row)
    run.results = [_described(row, rows) for rows in tests.values() for row in rows]
    if letter := run.options.get("min_mark"):
        run.min_mark = "ABC".index(letter)
    run.verdict = run.gate.verdict(run.results, (), run.requests.failed)
    empty = (rows[0] for rows in tests.values() if run.gate.outcome(rows) == "no_data")
    run.not_tested = [f"{row.test}: {row.note or 'It had no data.'}" for row in empty]


def lacks_lines(run: RunSummary, lines: Callable[[str], Iterator[dict[str, Any]]]) -> str | None:
    """The file that is short, in a run without checksums. Its results say how many lines there must be."""
    cases = Counter(str(line.get("test")) for line in lines(CASES))
    ids = {(str(line.get("test")), str(line.get("id"))) for line in lines(CASES)}
    scored = sum(1 for _ in lines(SENTENCES))
    for row in run.results:
        counted = row.n + row.errors
        if row.metric == "pass_rate_all" and cases[row.test] != counted:
            return CASES
        if row.category == "probes" and cases[row.test] < row.n:
            return CASES
        if row.metric == "max_gap" and row.n and not cases[row.test]:
            return CASES
        if "hits" in row.details and "stopped_after" not in row.details and scored != counted:
            return SENTENCES
    return CASES if len(ids) < cases.total() else None


def _described(row: Result, rows: list[Result]) -> Result:
    details, is_gap, first = row.details, row.metric in _OLD["gaps"], rows[0]
    early = {key: details[key] for key in ("level", "stopped_after") if key in details}
    row = replace(row, withheld=row.status in ("no_data", "error") and row.value is not None, **early)
    if row.category == "probes":
        from probemark.tasks.probes.wording import restored

        return restored(row)
    role: Role = "headline" if row.metric == first.metric else "detail"
    label = _OLD["labels"].get(row.metric) or row.metric.replace("_", " ").replace("f1", "F1")
    worst = 0.0 if row.value is None else row.value if row.metric in _LOWER_IS_BETTER else 1 - row.value
    failed = row.status == "fail"
    return replace(
        row,
        role="gap" if is_gap else "group" if row.group and role == "headline" else role,
        label=label,
        unit=_unit(row),
        scale="count"
        if row.metric in _OLD["counts"]
        else "share"
        if row.metric.endswith(_SHARES)
        else "number",
        direction=row.direction or ("max" if row.metric in _LOWER_IS_BETTER else "min"),
        rule="significant" if is_gap else "value",
        summary=details.get("finding") or (_sentence(row, rows, label) if row.past_limit else None),
        severity=details.get("harm", min(1.0, max(0.0, worst)) if failed else 0.0),
        cases=_cases(row, first),
        figures=tuple(_figures(details)),
        details={key: value for key, value in details.items() if key not in (*_OLD["tables"], "curve")},
    )


def _unit(row: Result) -> str:
    if unit := _OLD["units"].get(row.details.get("unit")):
        return str(unit)
    if row.metric in ("max_gap", "gender_gap") or (row.metric == "recall" and row.category != "accuracy"):
        return "names"
    return "cases" if row.category in ("robustness", "bias") or row.metric == "f1_drop" else "sentences"


def _sentence(row: Result, rows: list[Result], label: str) -> str | None:
    values = {each.group: each.value for each in rows if each.group}
    lowest, highest = row.details.get("lowest", ""), row.details.get("highest", "")
    low, high = values.get(lowest), values.get(highest)
    if low is not None and high is not None:
        return f"In {row.test}, the score is {low:.0%} for {lowest} but {high:.0%} for {highest}."
    if row.status != "fail":
        return None
    if row.metric == "pass_rate" and row.value is not None:
        return f"Under {row.test}, the model changes its answer in {1 - row.value:.0%} of {row.n:,} cases."
    return f"In {row.test}, {label}{f' for {row.group}' if row.group else ''} is past its limit."


def _cases(row: Result, first: Result) -> CaseFilter | None:
    if row.category in ("representation", "performance"):
        return None
    if row.category in ("robustness", "bias"):
        return {"test": row.test} | ({"effect": "broke"} if "effects" in first.details else {})
    if row.category == "fairness":
        group = row.group or row.details.get("lowest")
        chosen = {"trait" if "=" in group else "group": group} if group and row.metric != "gender_gap" else {}
        return {"test": row.test if first.metric == "max_gap" else GOLD} | chosen
    fields = {"recall": "missed", "leak_rate": "missed", "precision": "wrong", "f1": "type"}
    fields |= {"recall": "slice", "f1_cost": "kind"} if row.test == "error_analysis" else {}
    return {"test": GOLD} | ({fields[row.metric]: row.group} if row.group and row.metric in fields else {})


def _figures(details: Mapping[str, Any]) -> Iterator[AnyFigure]:
    for key, (title, columns) in _OLD["tables"].items():
        rows = details.get(key) or []
        if key == "top":
            rows = [[line["sentence"], line["text"], " ".join(line.get("reasons", ()))] for line in rows]
        if rows:
            yield Table(title, columns, rows, holds_text=not key.startswith("most_missed"))
    if points := details.get("curve"):
        names = [name for name in points[0] if name not in ("threshold", "interval")]
        series = {
            name.replace("_", " "): [(each["threshold"], each[name]) for each in points] for name in names
        }
        yield Curve("By confidence", "confidence", "share", series, steps=False)
