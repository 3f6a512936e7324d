"""Every result as data: rows for a spreadsheet, or JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from probemark.report.digest import Digest
from probemark.report.findings import Finding
from probemark.report.headline import overall_status
from probemark.report.wording import one_line
from probemark.store.schema import FORMAT

HEADER = (
    "model",
    "category",
    "test",
    "group",
    "metric",
    "value",
    "low",
    "high",
    "n",
    "skipped",
    "errors",
    "mark",
    "threshold",
    "status",
    "decided",
    "more_needed",
    "note",
)


def rows(digests: Sequence[Digest]) -> Iterator[list[object]]:
    for digest in digests:
        for row in digest.run.results:
            low, high = row.interval or (None, None)
            cells = vars(row) | {"model": digest.name, "low": low, "high": high, "mark": row.letters}
            yield [one_line(cell) if isinstance(cell := cells[column], str) else cell for column in HEADER]


def render_json(digests: Sequence[Digest]) -> str:
    runs = [
        {
            "name": digest.name,
            "status": overall_status(digest.tests),
            "findings": [*map(_finding, digest.findings)],
            "data_findings": [*map(_finding, digest.data_findings)],
            **asdict(digest.run),
        }
        for digest in digests
    ]
    return json.dumps({"format": FORMAT, "runs": runs}, indent=1, allow_nan=False) + "\n"


def _finding(found: Finding) -> dict[str, str | None]:
    return {
        "test": found.test.name,
        "group": found.row.group,
        "metric": found.row.metric,
        "text": found.sentence,
    }
