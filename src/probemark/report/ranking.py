"""Which results people must hear of, and in what order."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from probemark.core.result import Result
from probemark.report import wording
from probemark.store.schema import RunSummary


@dataclass(frozen=True)
class Finding:
    """Something wrong with the model or the data.

    Attributes:
        result: The result that it rests on.
        summary: What is wrong, in a sentence.
        figures: The value, its interval and its limit, and how sure it is.
        advice: What to do about it.
    """

    result: Result
    summary: str
    figures: str
    advice: str

    def __str__(self) -> str:
        return " ".join(filter(None, [self.summary, self.figures, self.advice]))


def ranked(run: RunSummary) -> list[Result]:
    """Errors, sure failures, undecided ones, then the rest. Within each, tests take turns by severity.

    Each category's worst goes first, so that a dozen failed perturbations do not bury a failed audit.
    """
    turns, heard, places = Counter[str](), set[str](), {}
    rows = sorted(run.results, key=lambda row: (_level(row), not row.summary, -row.severity))
    for row in (row for row in rows if _is_harm(row) or run.gate.outcome([row]) == "fail"):
        # One fault in the model's code raises in every test. A test that wrote no sentence is heard once.
        sentence = "" if row.status == "error" else row.summary or row.test
        if sentence not in places and (row.summary or not turns[row.test]):
            places[sentence] = (_level(row), row.category in heard, turns[row.test], -row.severity), row
            turns[row.test] += 1
            heard.add(row.category)
    return [row for _, row in sorted(places.values(), key=lambda entry: entry[0])]


def finding_of(row: Result, run: RunSummary, folder: Path | None) -> Finding:
    measured = row.value is not None and not row.withheld
    fault = "is past its limit" if row.past_limit else "may have too low a mark"
    summary = row.summary or f"{row.test} {fault if measured else 'could not be measured'}."
    figures = f"{wording.figures_text(row)}." if measured else ""
    named = row.test in summary or not figures
    figures = f"{row.test}, {figures}" if not named else figures if row.group else wording.capital(figures)
    note = row.note if row.note and row.note not in summary and row.note != row.advice else None
    parts = [figures, wording.doubt_text(row) if measured else None, note]
    return Finding(row, summary, " ".join(filter(None, parts)), _advice(row, run, folder))


def _is_harm(row: Result) -> bool:
    """Without a limit on the value, it is for the test to say, or for a mark that is surely worse than A."""
    unlimited = row.threshold is None and (row.min_mark is None or bool(row.mark))
    said = bool(row.summary) and (row.past_limit or (unlimited and row.severity > 0))
    return said or row.status in ("fail", "error") or (row.status == "pass" and row.past_limit)


def _level(row: Result) -> int:
    if row.rule == "advice":
        return 4
    return 0 if row.status == "error" else 1 + (row.decided is False) if row.status == "fail" else 3


def _advice(row: Result, run: RunSummary, folder: Path | None) -> str:
    if row.status == "error":
        return "Fix the cause of the model's errors, which the notices name, and run again."
    if not row.advice and row.severity == 0 and not row.past_limit and row.status == "measured":
        return ""
    unsure = row.decided is False or row.value is None
    advice = row.advice or ("Run it on more data." if unsure else "Read its cases in the HTML report.")
    data = run.data.source if run.data and run.data.source in run.command else None
    values = {"RUN": folder, "MODEL": run.model, "DATA": data}
    known = {name: shlex.quote(str(value)) for name, value in values.items() if value}
    return re.sub(r"(?<= )[A-Z]+(?=(?: [^`]*)?`(?:\W|$))", lambda name: known.get(name[0], name[0]), advice)
