"""Probes as a task: each probe is a study, whose clusters are its items."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from probemark.config.probes import check_probe_settings
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.llm.catalogue import PROBES
from probemark.llm.data import DataUnavailableError, ProbeData
from probemark.llm.items import Attempt, ProbeItem
from probemark.llm.reply import Reply
from probemark.llm.results import Coverage
from probemark.llm.rubric import Rubric
from probemark.llm.sampling import shuffled
from probemark.llm.typed_json import encode
from probemark.models import Failure, Model, generator_model
from probemark.pipeline.plan import Plan
from probemark.pipeline.task import Question, Record
from probemark.runs.schema import AttemptLine, ItemLine, TestInfo
from probemark.runs.writing import RunWriter
from probemark.stats import Estimate, Result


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


class ProbeStudy:
    """One probe. It is its own only trial."""

    def __init__(
        self,
        rubric: Rubric,
        items: Sequence[ProbeItem],
        writer: RunWriter | None = None,
        sample_k: int | None = None,
        questions_after: int = 0,
    ) -> None:
        self.name, self.asks, self.questions_after = rubric.name, bool(items), questions_after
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
            cluster, attempts, [Question(a.prompt.text, a.repetition_id, self.name) for a in attempts]
        )

    def count(
        self, answered: Sequence[tuple[Calls, Sequence[Reply | Failure]]], engine: Engine[Reply]
    ) -> None:
        for calls, replies in answered:
            self.counted.append(calls.placed)
            for attempt, reply in zip(calls.attempts, replies, strict=True):
                attempt.record(reply.message if isinstance(reply, Failure) else reply)

    def results(self, level: float) -> list[Result]:
        coverage = self._coverage()
        return self._rubric.results(coverage, self._rubric.estimates(coverage, level))

    def is_settled(self, level: float, settled: Callable[[list[Result]], bool]) -> bool:
        coverage, rubric = self._coverage(), self._rubric
        enough = coverage.enough(level)
        if enough is False:
            # Calls that fail say nothing about the model, and may succeed later.
            return not coverage.total("error")
        return bool(enough) and settled(rubric.results(coverage, rubric.estimates(coverage, level, True)))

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


class ProbeTask:
    def __init__(self, plan: Plan) -> None:
        self._plan, tests = plan, plan.selection.probes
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

    @property
    def model(self) -> Model[Reply]:
        if self._plan.model is None:
            raise InputError("Probes need a model: give --model SPEC, or `model` in the config")
        return generator_model(self._plan.model, self._plan.model_options)

    def studies(self, record: Record) -> Iterator[ProbeStudy]:
        if self._left_out:
            record.notify(f"Left out, as their data is not open: {', '.join(self._left_out)}.")
        data, reported = ProbeData(record.notify), set()
        waiting = {name: PROBES[name].usual_calls(self._plan.sampling.limit) for name in self._chosen}
        for name, (rubric, make_items, sample_k) in self._chosen.items():
            card, body = PROBES[name], dict(self._plan.selection.probes[name] or {})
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
                yield ProbeStudy(rubric, items, record.writer, sample_k, sum(waiting.values()))


def no_data(rubric: Rubric, error: DataUnavailableError) -> Result:
    headline = rubric.marks[0]
    return Result("probes", rubric.name, None, headline.metric_name, note=str(error)).judge(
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
