"""Put a model's tests in an ordinary pytest suite."""

from dataclasses import replace

from probemark.compat.langtest.harness import Harness
from probemark.core.run import Run
from probemark.errors import InputError
from probemark.settings import suggestion
from probemark.store.reading import SavedRun

__all__ = ["assert_passes"]


def assert_passes(
    harness: Harness | Run, *tests: str, min_mark: str | None = None, allow_no_data: bool = False
) -> None:
    """Raise AssertionError unless a run of just these tests would exit with 0.

    Args:
        harness: A `Run`, or a `Harness`, which runs on the first call only.
        tests: The tests to check; by default, all.
        min_mark: As `--min-mark`.
        allow_no_data: Let a test that has no data pass.
    """
    __tracebackhide__ = True
    if min_mark not in (None, "A", "B", "C"):
        raise InputError(f"min_mark is A, B or C, not {min_mark!r}")
    known = list(harness.saved.run.tests) if isinstance(harness, Run) else harness.test_names
    for name in set(tests).difference(known):
        raise InputError(f"The harness has no test {name!r}. {suggestion(name, known)}")
    runs = [harness.saved] if isinstance(harness, Run) else [run.saved for run in harness._run_once()]
    if not runs or not all(saved.run.results for saved in runs):
        raise AssertionError("Nothing was tested: a dry run has no results")
    parts = (_part(saved, tests, min_mark, allow_no_data) for saved in runs)
    if complaints := [str(part) for part in parts if part.results and part.exit_status]:
        raise AssertionError("\n\n".join(complaints))


def _part(saved: SavedRun, tests: tuple[str, ...], min_mark: str | None, allow_no_data: bool) -> Run:
    run = replace(saved.run, named=list(tests) or saved.run.named)
    left_out = run.gate.without_data(run.results, run.tests) if allow_no_data else ()
    run.results = [r for r in run.results if r.test not in left_out and (not tests or r.test in tests)]
    if min_mark:
        run.min_mark = "ABC".index(min_mark)
        run.results = list(map(run.gate.judge, run.results))
    if tests:
        run.requests = replace(run.requests, failed=max((row.errors for row in run.results), default=0))
    run.verdict = run.gate.verdict(run.results, run.named, run.requests.failed)
    return Run(SavedRun(run, saved.folder))
