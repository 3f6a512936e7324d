"""Several runs' results lined up."""

from collections.abc import Sequence
from typing import NamedTuple

from probemark.core.result import Result
from probemark.report.digest import Digest


class Lineup(NamedTuple):
    """One metric, with a row from each run that has it."""

    first: Result
    rows: list[Result | None]


def line_up(digests: Sequence[Digest]) -> list[Lineup]:
    """The key rows of any run, with a test's rows together and the categories in order."""
    wanted: dict[str, dict[str, dict[tuple[str | None, str], Result]]] = {}
    for digest in digests:
        for test in digest.tests:
            own = wanted.setdefault(test.category, {}).setdefault(test.name, {})
            for row in test.key_rows or test.rows[:1]:
                own.setdefault((row.group, row.metric), row)
    indexes = [{(row.test, row.group, row.metric): row for row in digest.run.results} for digest in digests]
    return [
        Lineup(first, [index.get((name, *key)) for index in indexes])
        for tests in wanted.values()
        for name, rows in tests.items()
        for key, first in rows.items()
    ]


def different_data(digests: Sequence[Digest]) -> str:
    # One file can go by several paths, so the data is known by its size.
    runs = [digest.run for digest in digests]
    setups = {(run.seed, run.data.sentences, run.data.entities, run.data.used) for run in runs if run.data}
    if len(setups) < 2:
        return ""
    return "These runs differ in their data, sample or seed, so their figures come from different cases."
