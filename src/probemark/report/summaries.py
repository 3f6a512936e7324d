"""A run's results, grouped by test, and its verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from probemark.report.examples import GOLD
from probemark.report.wording import CATEGORIES, listing, percent, plural
from probemark.runs.schema import Run, TestInfo
from probemark.stats import Result
from probemark.stats.marks import LETTERS
from probemark.stats.result import Status, verdict

MarkSpan = tuple[int, int]
# The headline metrics of the tests that make cases: perturbations and audits.
CASE_METRICS = ("pass_rate", "max_gap")


@dataclass(frozen=True)
class Summary:
    """One test with all its rows."""

    name: str
    info: TestInfo
    rows: list[Result]

    @property
    def category(self) -> str:
        return self.rows[0].category

    @cached_property
    def status(self) -> Status:
        return verdict(self.rows)

    @cached_property
    def key_rows(self) -> list[Result]:
        """The rows that say how the test went. The others are background."""
        headline = self.rows[0].metric
        return [
            row
            for row in self.rows
            if row.metric in (headline, "gap")
            or row.threshold is not None
            or row.status == "fail"
            or (row.category == "probes" and row.mark_ranges)
        ]

    @property
    def description(self) -> str:
        """A built-in probe describes what a fair model does, which must not read as a finding."""
        text = self.info.description
        return f"A fair model {text[:1].lower()}{text[1:]}" if (self.info.card or {}).get("source") else text

    @property
    def coverage(self) -> str:
        """For a probe, how much of what the model said could be read."""
        groups = self.rows[0].details.get("answers", {}).values()
        asked = sum(sum(counts.values()) for counts in groups)
        read = sum(counts.get("read", 0) for counts in groups)
        return f"{percent(read / asked)} of {plural(asked, 'answer')} readable" if asked else ""

    @property
    def source(self) -> str:
        """The name under which the failures behind this test are kept."""
        scored = self.category in ("accuracy", "fairness") and self.rows[0].metric not in CASE_METRICS
        return GOLD if scored else self.name

    @property
    def errors(self) -> int:
        return max(row.errors for row in self.rows)

    @property
    def undecided(self) -> bool:
        """Whether more data could turn the verdict. One sure failure settles it."""
        rows = [row for row in self.rows if row.status == self.status and row.threshold is not None]
        doubts = [row.decided is False for row in rows]
        return bool(doubts) and (all(doubts) if self.status == "fail" else any(doubts))

    @property
    def marks(self) -> MarkSpan | None:
        return worst_marks(self.key_rows)


def summaries(run: Run) -> list[Summary]:
    """The run's tests in the order of the categories."""
    rows: dict[str, list[Result]] = {}
    for row in run.results:
        if run.strict and row.status == "no_data":
            row = replace(row, status="fail", note=f"{row.note or ''} No data fails under --strict.".strip())
        rows.setdefault(row.test, []).append(row)
    tests = [
        Summary(name, run.tests.get(name) or TestInfo(own[0].category, ""), own) for name, own in rows.items()
    ]
    order = {category: place for place, category in enumerate(CATEGORIES)}
    return sorted(tests, key=lambda test: order.get(test.category, len(order)))


def by_category(tests: Iterable[Summary]) -> dict[str, list[Summary]]:
    grouped: dict[str, list[Summary]] = {}
    for test in tests:
        grouped.setdefault(test.category, []).append(test)
    return grouped


def by_harm_type(tests: Iterable[Summary]) -> dict[str, list[Result]]:
    grouped: dict[str, list[Result]] = {}
    for test in tests:
        for row in test.key_rows:
            for harm in row.harm_types:
                grouped.setdefault(harm, []).append(row)
    return dict(sorted(grouped.items()))


def worst_marks(rows: Iterable[Result]) -> MarkSpan | None:
    """The best and the worst that the worst of these marks can be."""
    spans = [
        (row.mark, row.mark_worst) for row in rows if row.mark is not None and row.mark_worst is not None
    ]
    return (max(best for best, _ in spans), max(worst for _, worst in spans)) if spans else None


def letters(marks: MarkSpan | None) -> str:
    return "–".join(LETTERS[mark] for mark in dict.fromkeys(marks or ()))


def overall_status(tests: Sequence[Summary]) -> Status:
    statuses = {test.status for test in tests} | {"error" for test in tests if test.errors}
    order: tuple[Status, ...] = ("error", "fail", "pass", "measured")
    return next((status for status in order if status in statuses), "no_data")


def verdict_text(tests: Sequence[Summary]) -> str:
    """The run in a few words."""
    counts = Counter(test.status for test in tests)
    total = plural(len(tests), "test")
    if overall_status(tests) == "error":
        broken = sum(test.status == "error" or test.errors > 0 for test in tests)
        failed = f", and {counts['fail']:,} failed" if counts["fail"] else ""
        return f"Incomplete: {broken:,} of {total} had errors{failed}"
    if counts["fail"]:
        return f"{counts['fail']:,} of {total} failed"
    if counts["pass"]:
        return f"{counts['pass']:,} of {total} passed, and none failed"
    if counts["measured"]:
        marks = worst_marks(row for test in tests for row in test.key_rows)
        worst = f"; the worst mark is {letters(marks)}" if marks else ""
        return f"{plural(counts['measured'], 'test')} measured{worst}"
    return "Nothing could be measured"


def tally_text(tests: Sequence[Summary]) -> str:
    """Such as `2 failed, 5 passed and 1 had no data`."""
    counts: Counter[str] = Counter(test.status for test in tests)
    words = {
        "error": "broke",
        "fail": "failed",
        "pass": "passed",
        "measured": "measured without a threshold",
        "no_data": "had no data",
    }
    return listing([f"{counts[status]:,} {word}" for status, word in words.items() if counts[status]])


def others_text(tests: Sequence[Summary]) -> str:
    """What became of the tests that the verdict does not count."""
    counted = {"error", "fail", overall_status(tests)}
    others = [test for test in tests if test.status not in counted and not test.errors]
    return f"{tally_text(others)}." if others else ""


def caveats(run: Run, tests: Sequence[Summary]) -> list[str]:
    """What a reader of the verdict alone would miss."""
    said = []
    if undecided := sum(test.undecided for test in tests):
        verdicts = plural(undecided, "verdict is", "verdicts are")
        said.append(f"{verdicts} undecided: the interval includes the threshold.")
    if run.requests.failed:
        inputs = plural(run.requests.failed, "input")
        said.append(f"The model broke on {inputs}; those cases are neither passes nor failures.")
    if run.data and run.data.skipped_rows:
        said.append(f"{plural(run.data.skipped_rows, 'bad row')} of the data had to be skipped.")
    if run.calls_saved:
        calls = plural(run.calls_saved, "model call")
        said.append(f"Stopping once decided saved about {calls}; stopped tests have wider intervals.")
    return said


def knows_seed(run: Run) -> bool:
    """A run read from a GenderBench log does not: the log has no seed, command or versions."""
    return bool(run.versions or run.command)


def data_text(run: Run) -> str:
    if run.data is None:
        return ""
    size = plural(run.data.sentences, "sentence")
    size = size if run.data.used == run.data.sentences else f"{run.data.used:,} of {size}"
    return f"{size} from {run.data.source}"
