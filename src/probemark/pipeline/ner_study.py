"""The NER tests as one study: each sentence's cases, and what its answers add to the trials."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Entities, Failure, NerModel
from probemark.ner.cases import Case
from probemark.ner.entry import NerTest
from probemark.ner.scorer import Prediction
from probemark.ner.shrinking import Shrunk, shrink
from probemark.ner.suite import Unit
from probemark.ner.trials.base import FOUND_NOTHING, Book, Outcome, Seen, Trial
from probemark.pipeline.plan import Plan
from probemark.pipeline.task import Question, Record
from probemark.runs.lines import outcome_line
from probemark.runs.schema import DataInfo, TestInfo
from probemark.stats import Result

_ORIGINALS = "original sentences"


class SentenceCases(NamedTuple):
    unit: Unit
    books: list[Book]
    cases: list[tuple[Trial, list[Case]]]
    # The original comes first, if any test needs it.
    questions: list[Question]


class NerStudy:
    questions_after = 0

    def __init__(
        self,
        plan: Plan,
        record: Record,
        model: NerModel | None = None,
        timer: Callable[[], Engine[Entities]] | None = None,
    ) -> None:
        """`timer` opens an engine without a cache. Making cases needs neither that nor the model."""
        self._plan, self._record, self._model, self._timer = plan, record, model, timer
        self._shrunk: Counter[str] = Counter()
        self._invented: dict[int, tuple[str, ...]] = {}

    def shuffled(self) -> list[Unit]:
        return self._plan.shuffled

    def start(self, sample: Sequence[Unit]) -> list[Trial]:
        self._suite, self._trials = self._plan.trials(sample)
        self._check_types(self._model.labels() if self._model and any(t.asks for t in self._trials) else None)
        obstacles: dict[str, list[str]] = {}
        for trial in self._trials:
            if trial.obstacle:
                obstacles.setdefault(trial.obstacle, []).append(trial.name)
        for notice in self._plan.data.notices:
            self._record.notify(notice)
        for reason, tests in obstacles.items():
            self._record.notify(f"No data for {', '.join(tests)}. {reason}")
        return self._trials

    def cases(self, cluster: Unit, trials: Sequence[Trial]) -> SentenceCases:
        position, sentence, _ = cluster
        books = [
            book for book in dict.fromkeys(b for trial in trials for b in trial.books) if book.wants(cluster)
        ]
        cases = [(trial, made) for trial in trials if (made := trial.cases(position, sentence))]
        original = books or any(trial.needs_originals for trial, _ in cases)
        questions = [Question(sentence.text, 0, _ORIGINALS)] if original else []
        questions += [Question(case.test_case, 0, case.test) for _, made in cases for case in made]
        return SentenceCases(cluster, books, cases, questions)

    def count(
        self, answered: Sequence[tuple[SentenceCases, Sequence[Entities | Failure]]], engine: Engine[Entities]
    ) -> None:
        outcomes = [outcome for cases, answers in answered for outcome in self._observe(cases, answers)]
        shrunk = self._shrink(outcomes, engine)
        assert self._record.writer
        for outcome in outcomes:
            self._record.writer.add_case(outcome_line(outcome, shrunk.get(id(outcome))))

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        self._check_types()
        run, data, sample = self._record.run, self._plan.data, self._suite.sample
        ending = _Ending(results, self._record, self._timer)
        rows = [row for trial in self._trials for row in trial.conclude(ending)]
        run.tests |= {trial.name: _test_info(trial.test) for trial in self._trials}
        run.language = data.language
        entities = sum(len(sentence.entities or ()) for sentence in sample)
        run.data = DataInfo(
            data.source, len(data.sentences), len(sample), entities, data.skipped_rows, data.detected
        )
        for notice in self._notices(rows):
            self._record.notify(notice)
        return rows

    def _prediction(self, text: str, answer: Entities | Failure) -> Prediction:
        if isinstance(answer, Failure):
            return answer.message
        if answer.invented:
            self._invented[hash(text)] = answer.invented
        return self._suite.scorer.kept(answer.spans, answer.confidences)

    def _ask(self, engine: Engine[Entities], texts: list[str]) -> list[Prediction]:
        return list(map(self._prediction, texts, engine.ask(texts)))

    def _observe(self, work: SentenceCases, answers: Sequence[Entities | Failure]) -> list[Outcome]:
        position, sentence, _ = work.unit
        predictions = map(self._prediction, (question.text for question in work.questions), answers)
        original = next(predictions) if work.questions and work.questions[0].test == _ORIGINALS else ()
        if original and not isinstance(original, str):
            self._suite.scorer.found_any = True
        outcomes = [
            outcome
            for trial, cases in work.cases
            for outcome in trial.observe(cases, original, [next(predictions) for _ in cases])
        ]
        if work.books and self._record.writer:
            answer = answers[0] if isinstance(answers[0], Entities) else Entities(())
            seen = Seen(work.unit, original, answer.spans, answer.confidences, outcomes)
            line = {"sentence": position, "text": sentence.text, "gold": sentence.entities}
            for book in work.books:
                line |= book.add(seen)
            self._record.writer.add_sentence(line)
        return outcomes

    def _shrink(self, outcomes: Sequence[Outcome], engine: Engine[Entities]) -> dict[int, Shrunk]:
        chosen = []
        for outcome in outcomes:
            case = outcome.case
            if outcome.failures and not case.slots and self._shrunk[case.test] < self._plan.config.shrink:
                self._shrunk[case.test] += 1
                chosen.append(outcome)
        if chosen:
            engine.expect(0)
        return dict(zip(map(id, chosen), shrink(chosen, partial(self._ask, engine)), strict=True))

    def _check_types(self, declared: Iterable[str] | None = None) -> None:
        aligner = self._suite.scorer.aligner
        for label in declared or ():
            aligner(label)
        if any(trial.needs_shared_types for trial in self._trials) and (complaint := aligner.mismatch()):
            raise InputError(complaint)

    def _notices(self, results: Sequence[Result]) -> Iterator[str]:
        if any(result.note == FOUND_NOTHING for result in results):
            yield FOUND_NOTHING
        yield from self._suite.notices
        yield from self._suite.scorer.notices()
        aligner, scored = self._suite.scorer.aligner, any(trial.needs_shared_types for trial in self._trials)
        declared = self._model.labels() if self._model and scored else None
        if declared and (missing := sorted(set(aligner.data_labels) - set(map(aligner, declared)))):
            yield f"The model has no label for {', '.join(missing)}, so each such gold entity is a miss."
        if invented := list(self._invented.values()):
            yield (
                f"In {len(invented):,} answers the model invented {sum(map(len, invented)):,} "
                f"entities that are not in the text, such as {invented[-1][0][:60]!r}. "
                "They have no span, so no score counts them."
            )


@dataclass
class _Ending:
    results: Mapping[str, list[Result]]
    _record: Record
    _timer: Callable[[], Engine[Entities]] | None
    _calls: int = 0

    @cached_property
    def _engine(self) -> Engine[Entities]:
        assert self._timer
        return self._timer()

    def time(self, texts: Sequence[str]) -> tuple[float, int]:
        # Each call has its own repeat number, or the engine would answer from memory.
        started, self._calls = self._engine.seconds, self._calls + 1
        answers = self._engine.ask(texts, [self._calls] * len(texts))
        return self._engine.seconds - started, sum(isinstance(answer, Failure) for answer in answers)

    def write(self, name: str, lines: Iterable[Mapping[str, object]]) -> None:
        if self._record.writer:
            self._record.writer.add_file(name, lines)

    def record(self, **fields: Any) -> None:
        vars(self._record.run).update(fields)


def _test_info(test: NerTest) -> TestInfo:
    settings = dict(test.settings)
    if parameters := settings.pop("parameters", None):
        settings["parameters"] = to_jsonable_python(parameters, fallback=repr)
    if test.entry.threshold_key and test.threshold is not None:
        settings[test.entry.threshold_key] = test.threshold
    return TestInfo(test.entry.category, test.entry.description, settings)
