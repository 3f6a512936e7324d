"""Put a model's tests in an ordinary pytest suite."""

from collections.abc import Iterator
from dataclasses import replace

from probemark.compat.langtest.frames import status_of
from probemark.compat.langtest.harness import Harness
from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.report.digest import Digest
from probemark.report.examples import GOLD
from probemark.report.summaries import Summary
from probemark.report.wording import figures_text, one_line, plural, quote
from probemark.settings import suggestion

__all__ = ["assert_passes"]

_EXAMPLES = 3
_HEADINGS = {"fail": "failed", "error": "has errors", "no_data": "has no data"}


def assert_passes(
    harness: Harness, *tests: str, min_mark: str | None = None, allow_no_data: bool = False
) -> None:
    """Raise AssertionError unless the named tests pass, or all of them if none is named.

    The harness runs on the first call only. `min_mark` is as `--min-mark`. A test with no data fails
    unless `allow_no_data` is set, and one with no threshold fails only by its mark.
    """
    __tracebackhide__ = True
    if min_mark not in (None, "A", "B", "C"):
        raise InputError(f"min_mark is A, B or C, not {min_mark!r}")
    for name in tests:
        if name not in harness.test_names:
            raise InputError(f"The harness has no test {name!r}. {suggestion(name, harness.test_names)}")
    complaints = []
    for run in harness._run_once():
        digest = Digest(run.saved, run.name)
        for test in digest.tests:
            if tests and test.name not in tests:
                continue
            test = _held_to(test, min_mark)
            status = status_of(test)
            if status in _HEADINGS and not (status == "no_data" and allow_no_data):
                complaints.append("\n".join(_describe(test, digest)))
    if complaints:
        raise AssertionError("\n\n".join(complaints))


def _held_to(test: Summary, min_mark: str | None) -> Summary:
    gate = Gate("ABC".index(min_mark)) if min_mark else None
    return replace(test, rows=list(map(gate.judge, test.rows))) if gate else test


def _describe(test: Summary, digest: Digest) -> Iterator[str]:
    status = status_of(test)
    rows = [row for row in test.rows if row.status == status] or test.rows[:1]
    yield f"{test.name} {_HEADINGS[status]} for {one_line(digest.name)}: {_figures(rows[0])}"
    yield from (f"  {_figures(row)}" for row in rows[1:] if row.value is not None)
    if test.errors:
        messages = [e.message for e in digest.evidence.errors.values() if {test.name, GOLD} & set(e.tests)]
        yield f"  The model broke on {plural(test.errors, 'input')}."
        yield from (f"  - {one_line(message)}" for message in messages[:_EXAMPLES])
    if status == "fail":
        for example in digest.illustrations(test, rows[0]):
            yield f"  - {quote(example.changed, 200)}"
            yield f"    {example.differences if test.source == GOLD else example.why}"


def _figures(row: Result) -> str:
    parts = [figures_text(row), f"mark {row.letters}" if row.letters else "", f"n = {row.n:,}"]
    figures = "" if row.value is None else ", ".join(filter(None, parts)) + "."
    undecided = "Undecided: more data could turn it." if row.decided is False else ""
    return one_line(" ".join(filter(None, [figures, undecided, row.note])))
