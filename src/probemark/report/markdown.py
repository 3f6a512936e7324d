"""Markdown for a pull request: the verdict first, and the long table folded away."""

import re
import shlex
from collections.abc import Iterable, Sequence

from probemark.core.result import Result
from probemark.report import wording
from probemark.report.digest import Digest
from probemark.report.findings import Finding
from probemark.report.headline import caveats, tally_text, verdict_text
from probemark.report.side_by_side import different_data, line_up
from probemark.report.summaries import (
    Summary,
    by_category,
    by_harm_type,
    data_text,
    knows_seed,
    letters,
    marks_of,
    usage_facts,
    worst_marks,
)

# GitHub turns these into links, and notifies whoever is mentioned, unless they are code.
_LINKED = re.compile(r"(\S*(?:@\w|#\d|://|www\.|:\w+:)\S*)")
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?<=^\d)[.)](?= )")
_NOTICES_SHOWN = 20


def text(value: str) -> str:
    """Users' text as Markdown that shows it unchanged, in a paragraph or a table cell."""
    parts = _LINKED.split(wording.one_line(value))
    return "".join(
        code(part) if place % 2 and "|" not in part else _escape(part) for place, part in enumerate(parts)
    )


def code(value: str) -> str:
    value = wording.one_line(value)
    if "|" in value or "<" in value or not value.strip():
        return _escape(value)
    fence = "`" * (1 + max(map(len, re.findall("`+", value)), default=0))
    return f"{fence} {value} {fence}" if "`" in value else f"`{value}`"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def render(digests: Sequence[Digest]) -> str:
    return document(_one_run(digests[0]) if len(digests) == 1 else _several_runs(digests))


def _escape(value: str) -> str:
    value = _SPECIAL.sub(r"\\\g<0>", value)
    return value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _one_run(digest: Digest) -> Iterable[str]:
    run, tests = digest.run, digest.tests
    yield f"## probemark: {verdict_text(tests)}"
    yield " on ".join(filter(None, [code(digest.name), text(data_text(run))])) + "."
    yield " ".join(caveats(run, tests))
    yield _findings(digest, digest.findings)
    if digest.data_findings:
        yield "About the data, not the model:"
        yield _findings(digest, digest.data_findings)
    scores = [
        [
            text(wording.capital(name)),
            letters(marks_of(own)),
            tally_text(own),
        ]
        for name, own in by_category(tests).items()
    ]
    yield table(["Category", "Worst mark", "Tests"], scores)
    if harms := by_harm_type(test for test in tests if test.category == "probes"):
        yield table(
            ["Harm type", "Worst mark"], [[text(h), letters(worst_marks(r))] for h, r in harms.items()]
        )
    rows = [(test, row) for test in tests for row in test.listed_rows]
    if failed := [
        (test, row)
        for test, row in rows
        if row.status in ("fail", "error") or row.errors or run.gate.fails(row)
    ]:
        yield "### Failed or broken"
        yield _results(failed)
    yield folded(f"All {wording.plural(len(rows), 'result')}", _results(rows))
    yield _about(digest)


def _findings(digest: Digest, findings: Sequence[Finding]) -> str:
    lines = []
    for place, found in enumerate(findings, 1):
        support = f"{digest.example_text(found)} {found.figures_and_mark}".strip()
        lines.append(f"{place}. **{text(found.sentence.strip())}** {text(support)}")
    return "\n".join(lines)


def _results(rows: Sequence[tuple[Summary, Result]]) -> str:
    return table(
        ["Test", "Metric", "Value", "95% interval", "n", "Mark", "Needs", "Status"],
        (
            [
                code(test.name),
                text(wording.row_label(row) + (f" ({test.coverage})" if test.coverage else "")),
                wording.value_text(row)
                + (f" ({worse} worse)" if (worse := wording.share_worse(row)) else ""),
                wording.interval_text(row),
                f"{wording.size(row)[0]:,}",
                row.letters,
                wording.threshold_text(row),
                _status(row),
            ]
            for test, row in rows
        ),
    )


def _status(row: Result) -> str:
    status = wording.status_text(row) + (f", {wording.plural(row.errors, 'error')}" if row.errors else "")
    return f"**{status}**" if row.status in ("fail", "error") else status


def _about(digest: Digest) -> str:
    run = digest.run
    lines = [text(wording.shorten(notice, 500)) for notice in run.notices[:_NOTICES_SHOWN]]
    if len(run.notices) > _NOTICES_SHOWN:
        lines.append(f"{len(run.notices) - _NOTICES_SHOWN:,} more notices are in results.json.")
    if run.command:
        lines.append(f"Command: {code(shlex.join(run.command))}")
    lines += [text(f"{name}: {fact}") for name, fact in usage_facts(run)]
    versions = "".join(f", {name} {version}" for name, version in run.versions.items())
    if knows_seed(run):
        lines.append(text(f"Seed {run.seed}{versions}"))
    return folded("Notices, and how to repeat the run", "\n".join(f"- {line}" for line in lines))


def _several_runs(digests: Sequence[Digest]) -> Iterable[str]:
    yield f"## probemark: {len(digests)} runs side by side"
    yield different_data(digests)
    yield table(
        ["Run", "Verdict", "Worst finding"],
        (
            [code(d.name), verdict_text(d.tests), text(d.findings[0].sentence) if d.findings else ""]
            for d in digests
        ),
    )
    lines = [
        [code(first.test), text(wording.row_name(first)), *map(_cell, rows)]
        for first, rows in line_up(digests)
    ]
    body = table(["Test", "Metric", *(code(digest.name) for digest in digests)], lines)
    yield folded(f"All {wording.plural(len(lines), 'result')}, with 95% intervals", body)


def _cell(row: Result | None) -> str:
    if row is None:
        return "not run"
    interval = f"({wording.interval_text(row)})" if row.interval else ""
    status = "" if row.status == "measured" else _status(row)
    return " ".join(filter(None, [wording.value_text(row), interval, row.letters, status]))
