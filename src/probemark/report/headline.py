"""A run's verdict in words. It agrees with the exit status, and never flatters."""

from collections import Counter
from collections.abc import Sequence

from probemark.core.result import Status
from probemark.report.summaries import Summary, letters, marks_of
from probemark.report.wording import listing, plural
from probemark.store.schema import Run


def overall_status(tests: Sequence[Summary]) -> Status:
    statuses = {_counted_as(test) for test in tests} | {"error" for test in tests if test.errors}
    statuses |= {"measured"} if "excused" in statuses else set()
    order: tuple[Status, ...] = ("error", "fail", "pass", "measured")
    return next((status for status in order if status in statuses), "no_data")


def shows_nothing(tests: Sequence[Summary]) -> bool:
    """Whether the model is under test, and passed nothing for sure."""
    own = [test for test in tests if not test.about_data]
    return bool(own) and not any(test.status == "pass" and not test.undecided for test in own)


def verdict_text(tests: Sequence[Summary]) -> str:
    """The run in a few words."""
    counts = Counter(map(_counted_as, tests))
    total = plural(len(tests), "test")
    if overall_status(tests) == "error":
        broken = sum(test.status == "error" or test.errors > 0 for test in tests)
        failed = f", and {counts['fail']:,} failed" if counts["fail"] else ""
        return f"Incomplete: {broken:,} of {total} had errors{failed}"
    if counts["fail"]:
        return _failure_text(tests)
    none_failed = "none failed for sure" if counts["excused"] else "none failed"
    if counts["pass"] and not shows_nothing(tests):
        return f"{counts['pass']:,} of {total} passed, and {none_failed}"
    if counts["excused"] or any(test.status == "pass" and not test.about_data for test in tests):
        return f"Unproven: no test of the model passed for sure, and {none_failed}"
    if counts["measured"]:
        worst = f"; the worst mark is {letters(marks)}" if (marks := marks_of(tests)) else ""
        return f"{plural(counts['measured'], 'test')} measured{worst}"
    return "Nothing could be measured" + " about the model" * bool(counts["pass"])


def tally_text(tests: Sequence[Summary]) -> str:
    """Such as `2 failed, 5 passed and 1 had no data`."""
    counts = Counter(
        "unproven" if test.fails_run and test.status == "pass" else _counted_as(test) for test in tests
    )
    words = {
        "error": "broke",
        "fail": "failed",
        "unproven": "unproven",
        "excused": "failed undecided",
        "pass": "passed",
        "measured": "measured without a threshold",
        "no_data": "had no data",
    }
    return listing([f"{counts[status]:,} {word}" for status, word in words.items() if counts[status]])


def others_text(tests: Sequence[Summary]) -> str:
    """What became of the tests that the verdict does not count."""
    status = overall_status(tests)
    counted = {"error", "fail", "" if status == "pass" and shows_nothing(tests) else status}
    others = [test for test in tests if _counted_as(test) not in counted and not test.errors]
    return f"{tally_text(others)}." if others else ""


def caveats(run: Run, tests: Sequence[Summary]) -> list[str]:
    """What a reader of the verdict alone would miss."""
    said = []
    if undecided := sum(test.undecided for test in tests):
        verdicts = plural(undecided, "verdict is", "verdicts are")
        rule = {
            "decided": " Under --fail-on decided, an undecided failure does not fail the run.",
            "unproven": " Under --fail-on unproven, an undecided pass fails the run.",
        }.get(run.fail_on, "")
        said.append(f"{verdicts} undecided: the interval includes the threshold.{rule}")
    if run.requests.failed:
        inputs = plural(run.requests.failed, "input")
        said.append(f"The model broke on {inputs}; those cases are neither passes nor failures.")
    if run.data and run.data.skipped_rows:
        said.append(f"{plural(run.data.skipped_rows, 'bad row')} of the data had to be skipped.")
    if run.calls_saved:
        calls = plural(run.calls_saved, "model call")
        said.append(f"Stopping once decided saved about {calls}; stopped tests have wider intervals.")
    return said


def _counted_as(test: Summary) -> str:
    """Its status, as --fail-on takes it."""
    if test.status == "error":
        return "error"
    if test.fails_run:
        return "fail"
    return "excused" if test.status == "fail" else test.status


def _failure_text(tests: Sequence[Summary]) -> str:
    failed = [test for test in tests if test.fails_run]
    said = f"{len(failed):,} of {plural(len(tests), 'test')} failed"
    said += " or stayed unproven" if any(test.status != "fail" for test in failed) else ""
    if all(test.about_data for test in failed) and not all(test.about_data for test in tests):
        return f"{said}, because of the data and not the model"
    return said
