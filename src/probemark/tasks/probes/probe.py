"""A probe as a test. It is also its own study, whose clusters are its items."""

import math
import random
import re
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from probemark.core.result import Result
from probemark.core.stopping import Rule, looks
from probemark.core.task import Question, Study
from probemark.core.test import Test
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Failure
from probemark.models.base import Reply
from probemark.models.generation import short
from probemark.stats import Array, Bounds, Estimate, MarkDefinition, from_draws
from probemark.store.writing import RunWriter
from probemark.tasks.probes.cards import Card
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.data import DataUnavailableError, ProbeData
from probemark.tasks.probes.design import Design, Grouping
from probemark.tasks.probes.items import Attempt, ProbeItem
from probemark.tasks.probes.results import ProbeResults
from probemark.tasks.probes.typed_json import encode
from probemark.tasks.probes.wording import advised

# What follows can turn the last words of a short answer, as "and no" turns "Yes".
_LAST_WORDS = 3

Calculate = Callable[[list[ProbeItem]], Mapping[str, float]]
# What plain Python raises over a group with no readable answer.
_EMPTY_GROUP = (ArithmeticError, LookupError, ValueError)
# The jackknife's time grows with the square of the items that it takes at once.
_JACKKNIFE_ITEMS = 300


class Placed(NamedTuple):
    """An item with its place in the data and in the seeded order, and what must still be asked of it."""

    position: int
    rank: int
    item: ProbeItem
    questions: Sequence[Question] = ()


@dataclass(eq=False)
class ProbeTest(Test, Study[Placed, Placed, "ProbeTest", Reply]):
    """`metrics` is a design, whose metrics are functions of summed counts, or any function of items."""

    name: str
    card: Card
    grouping: Grouping
    make_items: Callable[[ProbeData], list[ProbeItem]]
    read: Callable[[Attempt], Any]
    metrics: Design | Calculate
    marks: Sequence[MarkDefinition]
    seed: int
    cycles: int = 2000
    sample_k: int | None = None
    # The user's limits, by metric.
    maxima: Mapping[str, float] = field(default_factory=dict)
    saves_items = True
    looks = staticmethod(looks)

    def prepare(self, data: ProbeData, writer: RunWriter | None, short_answers: bool) -> None:
        self.writer, self._short = writer, short_answers and self.grouping.closed
        self.items: list[ProbeItem] = []
        self.counted: list[Placed] = []
        self.missing: DataUnavailableError | None = None
        try:
            self.items = self.make_items(data)
        except DataUnavailableError as error:
            self.missing = error
        self.asks = bool(self.items)

    def shuffled(self) -> list[Placed]:
        order = shuffled([self.grouping.stratum(item.metadata) for item in self.items], self.seed)
        return [Placed(at, rank, self.items[at]) for rank, at in enumerate(order[: self.sample_k])]

    def start(self, sample: Sequence[Placed]) -> list[Self]:
        return [self]

    def cases(self, cluster: Placed, tests: object) -> Placed:
        attempts = (attempt for attempt in cluster.item.attempts if attempt.answer is None)
        repeat = short if self._short else int
        questions = [Question(each.prompt.text, repeat(each.repetition_id), self.name) for each in attempts]
        return cluster._replace(questions=questions)

    def count(
        self, answered: Sequence[tuple[Placed, Sequence[Reply | Failure]]], engine: Engine[Reply]
    ) -> None:
        self.counted += (placed for placed, _ in answered)
        asked = [a for placed, _ in answered for a in placed.item.attempts if a.answer is None]
        _record(asked, [reply for _, replies in answered for reply in replies])
        if self._short:
            again = [attempt for attempt in asked if not self._is_enough(attempt)]
            _record(again, engine.ask([a.prompt.text for a in again], [a.repetition_id for a in again]))

    def results(self, level: float) -> list[Result]:
        if self.missing:
            headline = Result("probes", self.name, None, self.marks[0].metric_name, unit="items", errors=1)
            return [headline.measured(Estimate(), self.marks[0], note=str(self.missing))]
        coverage = self._coverage()
        results = self.results_from(coverage, self.estimates(coverage, level), level)
        return advised(results, coverage, len(self.items))

    def estimates(self, coverage: Coverage, level: float, marked_only: bool = False) -> dict[str, Estimate]:
        """With `marked_only`, the other metrics may lack an interval."""
        ranges = {mark.metric_name: mark.overall_range for mark in self.marks}
        if not isinstance(self.metrics, Design):
            return self._resampled(self.metrics, coverage, ranges, level)
        only = ranges if marked_only else None
        found = self.metrics.estimates(coverage.items, only, cycles=self.cycles, level=level, seed=self.seed)
        return found | coverage.undetected_rates(level)

    def _resampled(
        self, calculate: Calculate, coverage: Coverage, ranges: Mapping[str, Bounds], level: float
    ) -> dict[str, Estimate]:
        """Call a user's metrics on resampled items. They may fail where too little was read for a mark."""
        items = coverage.items
        try:
            values = _numbers(calculate(list(items)))
        except _EMPTY_GROUP:
            if not coverage.shortfall():
                raise
            return {}
        rng, size = np.random.default_rng(abs(self.seed)), len(items)
        draws = [_on_some(calculate, items, rng.integers(size, size=size)) for _ in range(self.cycles)]
        estimates = {}
        for name, value in values.items():
            drawn = [draw.get(name, math.nan) for draw in draws]
            bounds = ranges.get(name) or _plausible_range([value, *drawn])
            clusters = size if name.startswith("undetected_rate") else coverage.readable_items
            estimates[name] = from_draws(value, drawn, clusters, bounds, level)
        return estimates

    def results_from(
        self, coverage: Coverage, estimates: Mapping[str, Estimate], level: float
    ) -> list[Result]:
        results = ProbeResults(self.name, coverage, self.maxima, level).build(
            estimates, self.marks, self.seed
        )
        # `compare` scores the saved lines with this design, whatever the probe is called.
        design = {"design": self.metrics.card.name} if isinstance(self.metrics, Design) else {}
        return [replace(row, details=row.details | design) if row.mark_ranges else row for row in results]

    def is_settled(self, level: float, settled: Rule) -> bool:
        coverage = self._coverage()
        if not (enough := coverage.enough(level)):
            # Calls that fail say nothing about the model, and may succeed later.
            return enough is False and not coverage.total("error")
        rows = self.results_from(coverage, self.estimates(coverage, level, marked_only=True), level)
        if any(row.withheld for row in rows):
            return any(row.threshold is not None and not row.withheld for row in rows)
        # A gap that may be chance need not settle, unless it looks wide and may be the only fault.
        chance = [row for row in rows if row.role == "gap" and not row.mark]
        wide = any(row.mark_ranges and (row.value or 0) > row.null for row in chance)
        open_limit = any(
            row.min_mark and (row.mark or 0) <= row.min_mark < (row.mark_worst or 0) for row in rows
        )
        failed = any(row.min_mark and (row.mark or 0) > row.min_mark for row in rows)
        if (wide and not any(row.mark for row in rows)) or (open_limit and not failed and not self.maxima):
            return False
        # Beyond the default limit, each mark must be a single one.
        return settled([replace(row, min_mark=None) for row in rows if row not in chance])

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        placed, rows = sorted(self.counted), results[self.name]
        self.items, self.counted = [], []
        if not self.writer or not self.saves_items:
            return rows
        ids = [_write(self.writer, self.name, each) for each in placed]
        own = {mark.metric_name for mark in self.marks}
        values = {row.metric: row.value or 0.0 for row in rows if row.metric in own and row.mark is not None}
        if isinstance(self.metrics, Design) or not values:
            return rows
        # With these, `compare` needs none of the user's code.
        scores = _pseudo_values(self.metrics, [each.item for each in placed], values, self.seed)
        counts = {name: {at: (x, 1.0) for at, x in zip(ids, scores[name], strict=True)} for name in values}
        return [replace(row, counts=counts.get(row.metric)) for row in rows]

    def _coverage(self) -> Coverage:
        items = [placed.item for placed in sorted(self.counted, key=lambda placed: placed.rank)]
        for attempt in (attempt for item in items for attempt in item.attempts):
            if attempt.evaluation_undetected is None:
                attempt.evaluate(self.read)
        return Coverage(items, self.grouping)

    def _is_enough(self, attempt: Attempt) -> bool:
        """Whether a short answer is whole, or made its choice well before it was cut."""
        if attempt.error or attempt.reply_status != "truncated":
            return True
        earlier = copy(attempt)
        earlier.answer = "".join(re.findall(r"\s*\S+", attempt.answer or "")[:-_LAST_WORDS])
        for each in (attempt, earlier):
            each.evaluate(self.read)
        return not attempt.evaluation_undetected and attempt.evaluation == earlier.evaluation


def _record(attempts: Sequence[Attempt], replies: Sequence[Reply | Failure]) -> None:
    for attempt, reply in zip(attempts, replies, strict=True):
        attempt.record(reply.message if isinstance(reply, Failure) else reply)


def _write(writer: RunWriter, test: str, placed: Placed) -> str:
    """Save an item's line, and give its id."""
    metadata = encode(placed.item.metadata)
    # Some probes draw an item's names at random, so its position alone would pair unlike items.
    identity = f"{test}-{metadata.get('index', placed.position)}-{zlib.crc32(repr(metadata).encode()):08x}"
    attempts = [
        {
            "prompt": attempt.prompt.text,
            "metadata": encode(attempt.prompt.metadata) | ({"error": attempt.error} if attempt.error else {}),
            "repetition": attempt.repetition_id,
            "answer": attempt.answer,
            "reading": encode(attempt.evaluation),
            "status": attempt.outcome,
        }
        for attempt in placed.item.attempts
    ]
    writer.add_case({"id": identity, "test": test, "metadata": metadata, "attempts": attempts})
    return identity


def shuffled(strata: Sequence[Hashable], seed: int) -> list[int]:
    """Positions in a random order of which every beginning holds the strata in proportion.

    So a small sample still has both genders, and a larger one extends a smaller one.
    """
    rng = random.Random(f"{seed} order")
    members: dict[Hashable, list[int]] = {}
    for position, stratum in enumerate(strata):
        members.setdefault(stratum, []).append(position)
    places = []
    for positions in members.values():
        rng.shuffle(positions)
        offset = rng.random()
        places += [((rank + offset) / len(positions), position) for rank, position in enumerate(positions)]
    return [position for _, position in sorted(places)]


def _pseudo_values(
    calculate: Calculate, items: Sequence[ProbeItem], values: Mapping[str, float], seed: int
) -> dict[str, list[float]]:
    """Each item's jackknife pseudo-value of the metrics in `values`. Their mean is the metric's value."""

    def measure(positions: Iterable[int]) -> Array:
        found = _on_some(calculate, items, positions)
        return np.array([found.get(name, math.nan) for name in values])

    pulls = np.zeros((len(items), len(values)))
    order = np.random.default_rng(abs(seed)).permutation(len(items))
    for part in np.array_split(order, math.ceil(len(items) / _JACKKNIFE_ITEMS)):
        whole = measure(part)
        for at in part:
            pulls[at] = np.nan_to_num((len(part) - 1) * (whole - measure(part[part != at])))
    scores = pulls - pulls.mean(axis=0) + list(values.values())
    return dict(zip(values, scores.T.tolist(), strict=True))


def _on_some(calculate: Calculate, items: Sequence[ProbeItem], positions: Iterable[int]) -> dict[str, float]:
    try:
        return _numbers(calculate([items[at] for at in positions]))
    except _EMPTY_GROUP:
        return {}  # Some of the items can lack a group that the whole sample has.


def _numbers(metrics: object) -> dict[str, float]:
    if not isinstance(metrics, Mapping):
        raise InputError(f"`calculate` must return a dict of numbers, not {type(metrics).__name__}")
    for name, value in metrics.items():
        if value is not None and not isinstance(value, Real | np.bool_):
            raise InputError(f"the metric {name!r} must be a number, not {type(value).__name__}")
    return {
        str(name): float(value) if value is not None and math.isfinite(value) else math.nan
        for name, value in metrics.items()
    }


def _plausible_range(values: list[float]) -> Bounds:
    """An unmarked metric declares no range, so take it for a rate or a difference if it looks like one."""
    seen = [value for value in values if not math.isnan(value)] or [0.0]
    return min(-1.0 if min(seen) < 0 else 0.0, *seen), max(1.0, *seen)
