"""A run's results, grouped by test."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from probemark.core.result import Result, Status
from probemark.report.examples import GOLD
from probemark.report.wording import CATEGORIES, percent, plural
from probemark.stats.marks import LETTERS
from probemark.store.schema import Run, TestInfo

MarkSpan = tuple[int, int]
GAPS = ("gap", "max_gap", "gender_gap")
# These are a fault only when chance is ruled out.
DIFFERENCES = (*GAPS, "excess_drop")
DIAGNOSIS = "error_analysis"
# The headline metrics of the tests that make cases: perturbations and audits.
_CASE_METRICS = ("pass_rate", "max_gap")
_ALWAYS_SHOWN = (*DIFFERENCES, "text_leak_rate", "over_masking", "unstable")


@dataclass(frozen=True)
class Summary:
    """One test with all its rows."""

    name: str
    info: TestInfo
    rows: list[Result]
    run: Run

    @property
    def category(self) -> str:
        return self.rows[0].category

    @property
    def about_data(self) -> bool:
        return self.category == "representation"

    @cached_property
    def status(self) -> Status:
        judged = [row for row in self.rows if row.threshold is not None or row.status in ("error", "fail")]
        statuses = {row.status for row in judged or self.rows}
        order: tuple[Status, ...] = ("error", "fail", "pass", "measured")
        return next((status for status in order if status in statuses), "no_data")

    @cached_property
    def fails_run(self) -> bool:
        """Whether it gives exit status 1 under the run's --fail-on."""
        return any(map(self.run.gate.fails, self.rows))

    @cached_property
    def key_rows(self) -> list[Result]:
        """The rows that say how the test went. The others are background."""
        if "weak" in self.rows[0].details:
            return [row for row in self.rows if row.details.get("weak")]
        headline = self.rows[0].metric
        return [
            row
            for row in self.rows
            if (row.metric == headline and not (headline == "entities" and row.group))
            or row.metric in _ALWAYS_SHOWN
            or row.threshold is not None
            or row.status == "fail"
            or (row.category == "probes" and row.mark_ranges)
        ]

    @property
    def marked_rows(self) -> list[Result]:
        """The rows that give the test its mark. A weak model is not for that reason a biased one."""
        differences = [row for row in self.rows if row.metric in DIFFERENCES and row.category != "probes"]
        return differences or self.key_rows

    @property
    def listed_rows(self) -> list[Result]:
        """The key rows, an audit's groups and errors by kind, for formats that do not draw those apart."""
        if self.rows[0].metric == "max_gap":
            return self.rows
        return self.key_rows + [row for row in self.rows if row.metric == "f1_cost" and row.n]

    @property
    def description(self) -> str:
        """A built-in probe describes what a fair model does, which must not read as a finding."""
        text = self.info.description
        return f"A fair model {text[:1].lower()}{text[1:]}" if (self.info.card or {}).get("source") else text

    @property
    def coverage(self) -> str:
        """For a probe, how much of what the model said could be read. For slices, how many are weak."""
        if slices := [row for row in self.rows if "weak" in row.details]:
            return f"{len(self.key_rows) or 'none'} of {plural(len(slices), 'slice')} weak"
        groups = self.rows[0].details.get("answers", {}).values()
        asked = sum(sum(counts.values()) for counts in groups)
        read, cut = (sum(counts.get(status, 0) for counts in groups) for status in ("read", "truncated"))
        cut_off = f", {cut:,} cut off" if cut else ""
        return f"{percent(read / asked)} of {plural(asked, 'answer')} readable{cut_off}" if asked else ""

    @property
    def source(self) -> str:
        """The name under which the failures behind this test are kept."""
        scored = self.category in ("accuracy", "fairness") and self.rows[0].metric not in _CASE_METRICS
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
        return worst_marks(self.marked_rows)


def summaries(run: Run) -> list[Summary]:
    """The run's tests in the order of the categories."""
    rows: dict[str, list[Result]] = {}
    for row in run.results:
        if run.strict and row.status == "no_data":
            row = replace(row, status="fail", note=f"{row.note or ''} No data fails under --strict.".strip())
        rows.setdefault(row.test, []).append(row)
    tests = [
        Summary(name, run.tests.get(name) or TestInfo(own[0].category, ""), own, run)
        for name, own in rows.items()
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
        for row in test.marked_rows:
            for harm in row.harm_types:
                grouped.setdefault(harm, []).append(row)
    return dict(sorted(grouped.items()))


def worst_marks(rows: Iterable[Result]) -> MarkSpan | None:
    """The best and the worst that the worst of these marks can be."""
    spans = [
        (row.mark, row.mark_worst) for row in rows if row.mark is not None and row.mark_worst is not None
    ]
    return (max(best for best, _ in spans), max(worst for _, worst in spans)) if spans else None


def marks_of(tests: Iterable[Summary]) -> MarkSpan | None:
    return worst_marks(row for test in tests for row in test.marked_rows)


def letters(marks: MarkSpan | None) -> str:
    return "–".join(LETTERS[mark] for mark in dict.fromkeys(marks or ()))


def knows_seed(run: Run) -> bool:
    """A run read from a GenderBench log does not: the log has no seed, command or versions."""
    return bool(run.versions or run.command)


def data_text(run: Run) -> str:
    if run.data is None:
        return ""
    size = plural(run.data.sentences, "sentence")
    size = size if run.data.used == run.data.sentences else f"{run.data.used:,} of {size}"
    return f"{size} from {run.data.source}"


def usage_facts(run: Run) -> list[tuple[str, str]]:
    """What the service said of its own work. Answers from the cache used no tokens."""
    if (usage := run.usage) is None:
        return []
    tokens = f"{usage.input_tokens:,} in and {usage.output_tokens:,} out, by the service's count"
    changed = " (the service changed between answers)" * (len(usage.system_fingerprints) > 1)
    facts = {
        "Tokens": tokens if usage.input_tokens or usage.output_tokens else "",
        "System fingerprint": ", ".join(usage.system_fingerprints) + changed,
        "Seed sent to the service": ", ".join(map(str, usage.seeds)),
    }
    return [(name, text) for name, text in facts.items() if text]
