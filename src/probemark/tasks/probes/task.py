"""Probes as a task: each probe is a study, whose clusters are its items."""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from typing import Any, NamedTuple

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.result import Result
from probemark.core.stopping import looks
from probemark.core.task import Question, Record, Task
from probemark.core.test import Entry, Test
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Failure, Model, generator_model
from probemark.models.generation import can_shorten, short
from probemark.models.reply import Reply
from probemark.stats import Estimate
from probemark.store.schema import AttemptLine, ItemLine, TestInfo
from probemark.store.writing import RunWriter
from probemark.tasks.probes.advice import notices
from probemark.tasks.probes.catalogue import PROBES
from probemark.tasks.probes.coverage import Coverage
from probemark.tasks.probes.data import DataUnavailableError, ProbeData
from probemark.tasks.probes.items import Attempt, ProbeItem
from probemark.tasks.probes.rubric import Rubric
from probemark.tasks.probes.sampling import shuffled
from probemark.tasks.probes.settings import check_probe_settings, register_probes
from probemark.tasks.probes.typed_json import encode

# What follows can turn the last words of a short answer, as "and no" turns "Yes".
_LAST_WORDS = 3


class Placed(NamedTuple):
    """An item with its place in the data, and in the seeded order."""

    position: int
    rank: int
    item: ProbeItem


class Calls(NamedTuple):
    """An item's attempts that still lack an answer."""

    placed: Placed
    attempts: list[Attempt]
    questions: list[Question]


class ProbeStudy(Test):
    """One probe. It is its own only trial."""

    looks = staticmethod(looks)

    def __init__(
        self,
        rubric: Rubric,
        items: Sequence[ProbeItem],
        writer: RunWriter | None = None,
        sample_k: int | None = None,
        questions_after: int = 0,
        short_answers: bool = False,
    ) -> None:
        self.name, self.asks, self.questions_after = rubric.name, bool(items), questions_after
        self._short = short_answers and rubric.outline.closed
        self.counted: list[Placed] = []
        self._rubric, self._items, self._writer, self._sample_k = rubric, items, writer, sample_k

    def shuffled(self) -> list[Placed]:
        strata = [self._rubric.outline.stratum(item.metadata) for item in self._items]
        order = shuffled(strata, self._rubric.seed)[: self._sample_k]
        return [Placed(at, rank, self._items[at]) for rank, at in enumerate(order)]

    def start(self, sample: Sequence[Placed]) -> list["ProbeStudy"]:
        return [self]

    def cases(self, cluster: Placed, trials: Sequence["ProbeStudy"]) -> Calls:
        attempts = [attempt for attempt in cluster.item.attempts if attempt.answer is None]
        return Calls(
            cluster,
            attempts,
            [
                Question(a.prompt.text, short(a.repetition_id) if self._short else a.repetition_id, self.name)
                for a in attempts
            ],
        )

    def count(
        self, answered: Sequence[tuple[Calls, Sequence[Reply | Failure]]], engine: Engine[Reply]
    ) -> None:
        for calls, replies in answered:
            self.counted.append(calls.placed)
            for attempt, reply in zip(calls.attempts, replies, strict=True):
                attempt.record(reply.message if isinstance(reply, Failure) else reply)
        if self._short:
            again = [a for calls, _ in answered for a in calls.attempts if not self._is_enough(a)]
            replies = engine.ask([a.prompt.text for a in again], [a.repetition_id for a in again])
            for attempt, reply in zip(again, replies, strict=True):
                attempt.record(reply.message if isinstance(reply, Failure) else reply)

    def _is_enough(self, attempt: Attempt) -> bool:
        """Whether a short answer is whole, or made its choice well before it was cut."""
        if attempt.error or attempt.reply_status != "truncated":
            return True
        earlier = copy(attempt)
        earlier.answer = "".join(re.findall(r"\s*\S+", attempt.answer or "")[:-_LAST_WORDS])
        for each in (attempt, earlier):
            each.evaluate(self._rubric.evaluator)
        return not attempt.evaluation_undetected and attempt.evaluation == earlier.evaluation

    def further(self, engine: object) -> tuple[()]:
        return ()

    def results(self, level: float) -> list[Result]:
        coverage = self._coverage()
        return self._rubric.results(
            coverage, self._rubric.estimates(coverage, level), level, len(self._items)
        )

    def is_settled(self, level: float, settled: Callable[[list[Result]], bool]) -> bool:
        coverage, rubric = self._coverage(), self._rubric
        enough = coverage.enough(level)
        if enough is False:
            # Calls that fail say nothing about the model, and may succeed later.
            return not coverage.total("error")
        if not enough:
            return False
        rows = rubric.results(coverage, rubric.estimates(coverage, level, marked_only=True), level, None)
        # A gap that is not shown need not settle, unless it looks wide and may be the only fault.
        unshown = [row for row in rows if row.details.get("shown") is False]
        wide = any(row.mark_ranges and (row.value or 0) > row.mark_ranges[0][0][1] for row in unshown)
        if wide and not any(row.mark for row in rows):
            return False
        return settled([row for row in rows if row not in unshown])

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        if self._writer:
            write_items(self._writer, self._rubric, sorted(self.counted), results[self.name])
        return results[self.name]

    def _coverage(self) -> Coverage:
        """Answers are read only now, since `Probe` has a step of its own for that."""
        items = [placed.item for placed in sorted(self.counted, key=lambda placed: placed.rank)]
        for attempt in (attempt for item in items for attempt in item.attempts):
            if attempt.evaluation_undetected is None:
                attempt.evaluate(self._rubric.evaluator)
        return Coverage(items, self._rubric.outline)


class _Unavailable(ProbeStudy):
    def __init__(self, rubric: Rubric, error: DataUnavailableError) -> None:
        super().__init__(rubric, [])
        self._error = error

    def results(self, level: float) -> list[Result]:
        return [no_data(self._rubric, self._error)]


class ProbeTask(Task):
    reads_data = False

    @classmethod
    def catalogue(cls, config: Config) -> dict[str, Entry]:
        return {
            name: Entry(
                name, "probes", card.description, ProbeStudy, check=partial(check_probe_settings, name)
            )
            for name, card in PROBES.items()
        }

    @classmethod
    def default_suite(cls, config: Config, data: object) -> list[str]:
        return list(PROBES)

    @classmethod
    def register(cls, namespace: Mapping[str, Any]) -> None:
        register_probes(namespace)

    def __init__(self, plan: Plan, open_engine: Callable[..., Engine[Any]]) -> None:
        super().__init__(plan, open_engine)
        self._plan, tests = plan, {name: test.settings for name, test in plan.tests.items()}
        self._left_out = [name for name in tests if plan.config.open_data_only and PROBES[name].restricted]
        if len(self._left_out) == len(tests) > 0:
            raise InputError(
                f"--open-data-only leaves nothing to run: the data of {', '.join(tests)} is not open"
            )
        self._chosen = {
            name: check_probe_settings(name, body, plan.config.seed)
            for name, body in tests.items()
            if name not in self._left_out
        }

    @cached_property
    def model(self) -> Model[Reply]:
        if self._plan.model is None:
            raise InputError("Probes need a model: give --model SPEC, or `model` in the config")
        return generator_model(self._plan.model, self._plan.model_options)

    def studies(self, record: Record) -> Iterator[ProbeStudy]:
        if self._left_out:
            record.notify(f"Left out, as their data is not open: {', '.join(self._left_out)}.")
        shortened = not self._plan.config.dry_run and shortens(self.model, self._plan, record)
        data, reported = ProbeData(record.notify), set()
        waiting = {name: PROBES[name].usual_calls(self._plan.sampling.limit) for name in self._chosen}
        for name, (rubric, make_items, sample_k) in self._chosen.items():
            card, body = PROBES[name], dict(self._plan.tests[name].settings)
            record.run.tests[name] = TestInfo("probes", card.description, body, card.as_dict())
            del waiting[name]
            try:
                items = make_items(data)
            except DataUnavailableError as error:
                again = error in reported
                record.notify(f"{name} has no data either." if again else f"{name} has no data. {error}")
                reported.add(error)
                yield _Unavailable(rubric, error)
            else:
                yield ProbeStudy(rubric, items, record.writer, sample_k, sum(waiting.values()), shortened)
        for notice in notices(record.run.results):
            record.notify(notice)


def shortens(model: Model[Reply], plan: Plan, record: Record) -> bool:
    if plan.model_options.short_answers and not can_shorten(model):
        record.notify(f"--short-answers has no effect: {model.name} has no token limit to set.")
    return bool(plan.model_options.short_answers) and can_shorten(model)


def no_data(rubric: Rubric, error: DataUnavailableError) -> Result:
    headline = rubric.marks[0]
    return Result("probes", rubric.name, None, headline.metric_name, note=str(error)).measured(
        Estimate(), headline
    )


def write_items(writer: RunWriter, rubric: Rubric, items: Sequence[Placed], results: list[Result]) -> None:
    scores = rubric.scores([placed.item for placed in items], results)
    for (position, _, item), own in zip(items, scores, strict=True):
        metadata = encode(item.metadata)
        # Some probes draw an item's names at random, so its position alone would pair unlike items.
        identity = f"{metadata.get('index', position)}-{zlib.crc32(repr(metadata).encode()):08x}"
        attempts = [
            AttemptLine(
                prompt=attempt.prompt.text,
                metadata=encode(attempt.prompt.metadata)
                | ({"error": attempt.error} if attempt.error else {}),
                repetition=attempt.repetition_id,
                answer=attempt.answer,
                reading=encode(attempt.evaluation),
                status=attempt.outcome,
            )
            for attempt in item.attempts
        ]
        line = ItemLine(
            id=f"{rubric.name}-{identity}", test=rubric.name, metadata=metadata, attempts=attempts
        )
        writer.add_case({**line, "scores": own} if own else line)
