"""A saved run, or a comparison of two, as every report format reads it."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Literal

from probemark.core.figures import GOLD, AnyFigure, Cell, Grid, Table
from probemark.core.gate import Gate, Outcome
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.report import charts, privacy, wording
from probemark.report.examples import NO_ENTITY, Lines, Turned
from probemark.report.ranking import Finding, finding_of, ranked
from probemark.report.wording import listing
from probemark.stats import Bounds
from probemark.store.reading import SavedRun, damaged_lines_refused
from probemark.store.schema import TestInfo
from probemark.text.wording import distinct

if TYPE_CHECKING:
    from probemark.comparison.paired import Comparison

Way = Literal["broken", "fixed"]
_TURNED_READ, _TURNED_SHOWN = 200, 20
_LABELS_SHOWN = 20
_GROUPS_SHOWN = 24


@dataclass(frozen=True)
class TestView:
    """One test with all its rows."""

    name: str
    info: TestInfo
    rows: list[Result]
    gate: Gate

    @cached_property
    def outcome(self) -> Outcome:
        return "error" if self.errors else self.gate.outcome(self.rows)

    @property
    def errors(self) -> int:
        return max(row.errors for row in self.rows)

    @property
    def failing_rows(self) -> list[Result]:
        """Those that give exit status 1, the most telling first."""
        return sorted(filter(self.gate.fails, self.rows), key=lambda row: (not row.summary, -row.severity))

    @cached_property
    def key_rows(self) -> list[Result]:
        """The rows that say how the test went."""
        rows = [row for row in self.rows if row.role in ("headline", "gap") or row.status in ("pass", "fail")]
        return rows or self.rows[:1]

    @cached_property
    def shown_rows(self) -> list[Result]:
        """Those, with the groups where they are few, and any row that has a finding."""
        few = sum(row.role == "group" for row in self.rows) <= _GROUPS_SHOWN
        more = [row for row in self.rows if (row.role == "group" and few) or (row.summary and row.severity)]
        shown = set(map(id, self.key_rows + more))
        return [row for row in self.rows if id(row) in shown]

    @cached_property
    def axes(self) -> dict[str, Bounds]:
        """Rows of one metric are read together."""
        metrics = {row.metric for row in self.rows}
        return {name: charts.axis_of(row for row in self.rows if row.metric == name) for name in metrics}

    @property
    def figures(self) -> list[AnyFigure]:
        return [figure for row in self.rows for figure in row.figures]


class RunView:
    """Where text may not be shown, `run` and `lines` hold none, so no format can show any."""

    def __init__(self, saved: SavedRun, name: str = "", text: bool | None = None, page: bool = False) -> None:
        self.text = privacy.shows_text(saved.run, text, page)
        self.run = run = saved.run if self.text else privacy.run_without_text(saved.run)
        self.name, self.folder = name or run.model or "no model", saved.folder
        filters = [row.cases for row in run.results]
        for figure in (figure for row in run.results for figure in row.figures):
            filters += [cell.cases for cell in figure.cells] if isinstance(figure, Grid) else []
            filters += figure.cases if isinstance(figure, Table) else []
        linked = {tag for one in filters for tag in (one or {}).items()}
        self.lines = Lines(SavedRun(run, saved.folder), self.text, linked)
        rows: dict[str, list[Result]] = {}
        order = {category: place for place, category in enumerate(wording.CATEGORIES)}
        for row in sorted(run.results, key=lambda row: order.get(row.category, len(order))):
            rows.setdefault(row.test, []).append(row)
        self.tests = [
            TestView(test, run.tests.get(test) or TestInfo(own[0].category, ""), own, run.gate)
            for test, own in rows.items()
        ]
        self.categories: dict[str, list[TestView]] = {}
        for test in self.tests:
            self.categories.setdefault(test.rows[0].category, []).append(test)
        self.counts = Counter(test.outcome for test in self.tests)
        self.empty = run.gate.without_data(run.results, run.named)

    @cached_property
    def findings(self) -> list[Finding]:
        return [self.finding(row) for row in ranked(self.run) if row.rule != "advice"]

    @cached_property
    def data_findings(self) -> list[Finding]:
        return [self.finding(row) for row in ranked(self.run) if row.rule == "advice"]

    def finding(self, row: Result) -> Finding:
        return finding_of(row, self.run, self.folder)

    @cached_property
    def gap_rows(self) -> list[Result]:
        return [row for row in self.run.results if row.role == "gap" and row.interval and not row.withheld]

    @property
    def unsure_gaps(self) -> int:
        return sum(row.decided is False or row.mark != row.mark_worst for row in self.gap_rows)

    def gaps(self, shown: Sequence[Finding] = ()) -> list[Finding]:
        """Who may be served worse, beyond the findings that are `shown`. The surest come first."""
        rows = [row for row in self.gap_rows if row.past_limit or row.significant]
        rows = [row for row in rows if (row.summary and row.severity) or (row.threshold and row.past_limit)]
        # A probe's own measure is a gap when it has two sides, or its harm is an unequal outcome.
        probes = (
            one.result for one in self.findings if one.result.category == "probes" and one.result.severity
        )
        rows += [row for row in probes if row.direction is None or "Outcome disparity" in row.harm_types]
        rows.sort(key=lambda row: (row.status != "fail", not row.significant, -row.severity))
        told = {found.summary for found in shown}
        return [*{one.summary: one for one in map(self.finding, rows) if one.summary not in told}.values()]

    @property
    def harms(self) -> dict[str, list[Result]]:
        """The harm types that were found: those of the probes whose marks are surely worse than A."""
        rows = [row for test in self.categories.get("probes", ()) for row in test.key_rows if row.mark]
        return {harm: [r for r in rows if harm in r.harm_types] for row in rows for harm in row.harm_types}

    @property
    def measured(self) -> list[Finding]:
        """What the tests without a limit learnt."""
        told = {found.summary for found in (*self.findings, *self.data_findings)}
        rows = (row for row in self.run.results if row.status == "measured" and row.rule != "advice")
        said = (row for row in rows if row.role == "headline" and row.summary and row.summary not in told)
        return [self.finding(row) for row in said]

    @property
    def not_tested(self) -> list[str]:
        """Tests that had no data for one reason share a sentence."""
        reasons: dict[str, list[str]] = {}
        for sentence in self.run.not_tested:
            name, _, reason = sentence.partition(": ")
            named = name in self.run.tests and reason
            reasons.setdefault(reason if named else sentence, []).extend([name] if named else [])
        return [f"{', '.join(names)}: {why}" if names else why for why, names in reasons.items()]

    @property
    def next_command(self) -> str:
        folder = shlex.quote(str(self.folder or "RUN"))
        command = self.run.command
        if self.run.verdict == "undecided" and "--limit" in command[:-1]:
            at = command.index("--limit")
            return shlex.join(command[:at] + command[at + 2 :])
        if self.run.requests.failed and command:
            return shlex.join(command)
        advice = " ".join(found.advice for found in (*self.findings, *self.measured, *self.data_findings))
        if advised := re.search("`(probemark [^`]+)`", advice):
            return advised[1]
        again = f"probemark compare {folder} NEXT_RUN  # after your next change"
        return "probemark list  # to choose other tests" if self.run.verdict == "incomplete" else again

    @cached_property
    def confusion(self) -> Grid | None:
        """Gold labels down, predicted labels across. A redactor's own types do not matter."""
        counts = Counter({(gold or NO_ENTITY, got or NO_ENTITY): n for gold, got, n in self.run.confusion})
        totals, sizes = Counter[str](), Counter[str]()
        for pair, size in counts.items():
            totals[pair[0]] += size
            sizes.update({label: size for label in pair if label != NO_ENTITY})
        labels, cells = [*sorted(label for label, _ in sizes.most_common(_LABELS_SHOWN)), NO_ENTITY], []
        for gold, got in product(labels, labels):
            size, cases = counts[gold, got], {"test": GOLD, "confusion": f"{gold} → {got}"}
            harm = size / totals[gold] if size and gold != got else 0
            cells.append(Cell(gold, got, f"{size:,}" if size else "", harm, cases if harm else None))
        title = "Label confusion" + f" among the {_LABELS_SHOWN} commonest" * (len(sizes) > _LABELS_SHOWN)
        caption = "Counts in the unchanged data. An entity with wrong edges is a miss and a false alarm."
        return (
            Grid(title, "Gold", "Predicted", cells, caption=caption)
            if sizes and not self.lines.masked
            else None
        )

    @cached_property
    def _clearest(self) -> dict[int, list[str]]:
        rows = [found.result for found in (*self.findings, *self.data_findings, *self.gaps())]
        return self.lines.clearest({id(row): row.cases for row in rows if row.cases})

    def examples(self, row: Result, most: int = 3) -> list[str]:
        """The clearest few cases behind a finding, each in a sentence."""
        return self._clearest.get(id(row), [])[:most]


def views(
    runs: Sequence[SavedRun], names: Sequence[str] | None, text: bool | None, page: bool = False
) -> list[RunView]:
    """Runs go by their models' names, with their folders' where that is not enough."""
    if not runs:
        raise InputError("a report needs at least one run")
    if names is not None and len(names) != len(runs):
        raise InputError(f"there are {len(runs)} runs but {len(names)} names")
    models = Counter(saved.run.model for saved in runs)
    names = names or [
        saved.run.model + (f" ({saved.folder.name})" if models[saved.run.model] > 1 and saved.folder else "")
        for saved in runs
    ]
    return [RunView(saved, name, text, page) for saved, name in zip(runs, distinct(names), strict=True)]


def line_up(runs: Sequence[RunView]) -> list[tuple[Result, list[Result | None]]]:
    """The key rows of any run, each with the same row of every run. A test's rows stay together."""
    tests: dict[tuple[str, str], dict[tuple[str, str | None, str], Result]] = {}
    for row in (row for view in runs for test in view.tests for row in test.key_rows):
        tests.setdefault((row.category, row.test), {}).setdefault((row.test, row.group, row.metric), row)
    indexes = [{(row.test, row.group, row.metric): row for row in view.run.results} for view in runs]
    return [
        (row, [index.get(key) for index in indexes]) for own in tests.values() for key, row in own.items()
    ]


def normalised(runs: Sequence[RunView]) -> Table:
    """Each normalised value in every run, and each run's mean over those that all have."""
    values: dict[str, list[float | None]] = {}
    for at, view in enumerate(runs):
        for row in (row for row in view.run.results if row.normalised is not None):
            values.setdefault(f"{row.test}, {wording.row_name(row)}", [None] * len(runs))[at] = row.normalised
    if shared := [[x or 0 for x in own] for own in values.values() if None not in own]:
        values[f"Average of {len(shared)}"] = [sum(own) / len(own) for own in zip(*shared, strict=True)]
    return Table(
        "Normalised results", ["Measure", *(v.name for v in runs)], [[k, *own] for k, own in values.items()]
    )


def same_cases(runs: Sequence[RunView]) -> bool:
    # One file can go by several paths, so the data is known by its size.
    data = [(view.run.seed, view.run.data) for view in runs]
    return len({(seed, one.sentences, one.entities, one.used) for seed, one in data if one}) < 2


def tally(tests: Iterable[TestView]) -> str:
    """Such as `2 failed, 3 undecided and 5 passed`."""
    counts = Counter[str](test.outcome for test in tests)
    return listing([f"{counts[key]:,} {words}" for key, words in wording.OUTCOMES.items() if counts[key]])


def worst_first(tests: Iterable[TestView]) -> list[TestView]:
    return sorted(tests, key=lambda test: [*wording.OUTCOMES].index(test.outcome))


def worst_marks(rows: Iterable[Result]) -> tuple[int, int] | None:
    """The best and the worst that the worst of these marks can be."""
    spans = [(row.mark, row.mark_worst or 0) for row in rows if row.mark is not None]
    return (max(best for best, _ in spans), max(worst for _, worst in spans)) if spans else None


class ComparisonView:
    """What every format reads. If either run hides its text, both do."""

    def __init__(self, comparison: "Comparison", text: bool | None, page: bool = False) -> None:
        pair, rows = [comparison.a, comparison.b], comparison.differences
        self.text = all(privacy.shows_text(saved.run, text, page) for saved in pair)
        self.comparison, self.runs = comparison, views(pair, None, self.text)
        self.notices = [notice if self.text else privacy.hide(notice) for notice in comparison.notices]
        self.figures = [figure for figure in comparison.figures if self.text or not figure.holds_text]
        self.outcome = {0: "pass", 1: "fail"}.get(comparison.exit_status, "incomplete")
        self.counts = Counter(row.change for row in rows)
        clear = (row for row in rows if row.change != "unclear")
        self.clear = sorted(clear, key=lambda row: (row not in comparison.regressions, row.difference))
        self.reach = max((abs(end) for row in rows for end in row.interval), default=1)

    def turned(self, way: Way) -> Iterator[Turned]:
        with damaged_lines_refused(self.comparison.b):
            for pair in self.comparison.turned(way):
                yield Turned(pair, [view.lines for view in self.runs], failing=int(way == "broken"))

    def examples(self, way: Way) -> tuple[Counter[str], list[tuple[str, str]]]:
        """How many turned in each test, and a few of them. Tests take turns, the worse first."""
        counts, kept = Counter[str](), dict[str, list[Turned]]()
        for one in self.turned(way):
            counts[one.test] += 1
            kept.setdefault(one.test, []).extend([one] * (counts[one.test] <= _TURNED_READ))
        worse = {row.cases.get("test") for row in self.comparison.regressions if row.cases}
        tests = sorted(counts, key=lambda test: (test not in worse, -counts[test]))
        queues = (sorted(kept[test], key=Turned.clutter) for test in tests)
        turns = sorted((turn for queue in queues for turn in enumerate(queue)), key=lambda turn: turn[0])
        return counts, [(one.test, one.why({})) for _, one in turns[:_TURNED_SHOWN]]
