"""A finished run, as Python users get it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probemark.core.gate import Verdict
from probemark.core.result import Result
from probemark.report.ranking import Finding
from probemark.report.terminal import describe
from probemark.report.views import RunView
from probemark.report.writing import summary_html, write_report
from probemark.settings import suggestion
from probemark.store.reading import SavedRun, open_run
from probemark.store.schema import CASES

if TYPE_CHECKING:
    import pandas as pd


class Run:
    """What `evaluate` and `load` return. `run["uppercase"]` is that test's headline result."""

    def __init__(self, saved: SavedRun) -> None:
        self.saved = saved

    @property
    def verdict(self) -> Verdict:
        """pass, undecided, fail or incomplete."""
        return self.saved.run.verdict

    @property
    def exit_status(self) -> int:
        """What `probemark run` exits with."""
        return self.saved.run.exit_status

    @property
    def results(self) -> list[Result]:
        """Every result, with the fields of results.json."""
        return list(self.saved.run.results)

    @property
    def findings(self) -> list[Finding]:
        """What is wrong, worst first. Each has its `result`, `summary` and `advice`."""
        view = RunView(self.saved)
        return [*view.findings, *view.data_findings]

    @property
    def not_tested(self) -> list[str]:
        """What the run did not cover."""
        return list(self.saved.run.not_tested)

    @property
    def folder(self) -> Path | None:
        """Where the run is saved."""
        return self.saved.folder

    def __getitem__(self, test: str) -> Result:
        rows = [row for row in self.results if row.test == test]
        if not rows:
            known = dict.fromkeys(row.test for row in self.results)
            raise KeyError(f"The run has no test {test}. {suggestion(test, known)}")
        return next((row for row in rows if row.role == "headline"), rows[0])

    def __contains__(self, test: object) -> bool:
        return any(row.test == test for row in self.results)

    def cases(self, test: str | None = None, effect: str | None = None) -> list[dict[str, Any]]:
        """The lines of cases.jsonl.

        Args:
            test: Only this test's.
            effect: Only those that the change made worse (broke), better (fixed), or neither (neutral).
        """
        if test is not None:
            self[test]
        if effect not in (None, "broke", "fixed", "neutral"):
            raise ValueError(f"effect is broke, fixed or neutral, not {effect!r}")
        lines = self.saved.lines(CASES)
        return [x for x in lines if test in (None, x["test"]) and effect in (None, x.get("effect"))]

    def to_pandas(self) -> "pd.DataFrame":
        """The results, one on each row, with the interval's ends as `low` and `high`."""
        import pandas as pd

        ends = (dict(zip(("low", "high"), row.interval or (None, None), strict=True)) for row in self.results)
        return pd.DataFrame([row.as_json() | own for row, own in zip(self.results, ends, strict=True)])

    def check(self) -> None:
        """Raise AssertionError, with the findings, unless the exit status is 0."""
        __tracebackhide__ = True
        if self.exit_status:
            raise AssertionError(str(self))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a report whose name ends in .html, .md, .xml, .json, .csv or .xlsx."""
        write_report([self.saved], Path(path))

    def __str__(self) -> str:
        return describe(self.saved)

    def __repr__(self) -> str:
        return f"<Run of {self.saved.run.model!r}: {self.verdict}, with {len(self.results)} results>"

    def _repr_html_(self) -> str:
        return summary_html(self.saved)


def load(folder: str | os.PathLike[str]) -> Run:
    """Open the run that any release saved in `folder`."""
    return Run(open_run(Path(folder)))
