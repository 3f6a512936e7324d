"""The NER tests as one study: each sentence's cases, and what its answers add to the trials."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple
from zlib import crc32

from pydantic_core import to_jsonable_python

from probemark.core.plan import Plan
from probemark.core.result import Result
from probemark.core.stopping import close_looks
from probemark.core.task import Question, Record
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Entities, Failure, NerModel
from probemark.perturb.cases import Case
from probemark.store.lines import outcome_line
from probemark.store.schema import DataInfo, TestInfo
from probemark.tasks.ner.entry import NerTest
from probemark.tasks.ner.judging import Original, Outcome
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.shrinking import Shrunk, shrink
from probemark.tasks.ner.suite import Unit
from probemark.tasks.ner.trials import agreement, finds
from probemark.tasks.ner.trials.base import FOUND_NOTHING, Book, Round, Seen, Trial

_ORIGINALS = "original sentences"
Answers = Sequence[Entities | Failure]


class SentenceCases(NamedTuple):
    unit: Unit
    books: list[Book]
    cases: list[tuple[Trial, list[Case]]]
    # The original comes first.
    questions: list[Question]


class NerStudy:
    questions_after = 0
    looks = staticmethod(close_looks)

    def __init__(
        self,
        plan: Plan,
        record: Record,
        model: NerModel | None = None,
        timer: Callable[[], Engine[Entities]] | None = None,
    ) -> None:
        """`timer` opens an engine without a cache. Making cases needs neither that nor the model."""
        self._plan, self._record, self._model, self._timer = plan, record, model, timer
        self._seen: set[int] = set()
        self._shrunk: Counter[str] = Counter()
        self._invented: dict[int, tuple[str, ...]] = {}

    def shuffled(self) -> list[Unit]:
        return self._plan.shuffled

    def start(self, sample: Sequence[Unit]) -> list[Trial]:
        self._suite, self._trials = self._plan.trials(sample)
        self._check_types(
            self._model.labels()
            if self._model and any(t.asks or t.needs_evidence for t in self._trials)
            else None
        )
        self._finds, self._agreement = finds.Finds(self._suite), self._suite.shared(agreement.SelfAgreement)
        leaders = any(trial.asks and not trial.follows for trial in self._trials)
        self._followers = [trial for trial in self._trials if trial.asks and trial.follows and leaders]
        for trial in self._followers:
            trial.asks = False
        obstacles: dict[str, list[str]] = {}
        for trial in self._trials:
            if trial.obstacle:
                obstacles.setdefault(trial.obstacle, []).append(trial.name)
        for notice in self._plan.data.notices:
            self._record.notify(notice)
        for reason, tests in obstacles.items():
            self._record.notify(f"No data for {', '.join(tests)}. {reason}")
        return self._trials

    def cases(self, cluster: Unit | Round, trials: Sequence[Trial]) -> SentenceCases:
        books: list[Book] = []
        if isinstance(cluster, Round):
            unit, cases = cluster.unit, [(trial, made) for trial in trials if (made := cluster.cases())]
        else:
            unit, wanted = cluster, (book for trial in (*trials, *self._followers) for book in trial.books)
            books = [book for book in dict.fromkeys(wanted) if book.wants(unit)]
            trials = [trial for trial in trials if self._suite.takes(trial.name, unit)]
            own = ((trial, trial.cases(unit.position, unit.sentence)) for trial in trials)
            cases = [(trial, made + trial.controls(made)) for trial, made in own if made]
        questions = [Question(unit.sentence.text, 0, _ORIGINALS)] if books or cases else []
        questions += [Question(case.test_case, 0, case.test) for _, made in cases for case in made]
        return SentenceCases(unit, books, cases, questions)

    def count(self, answered: Sequence[tuple[SentenceCases, Answers]], engine: Engine[Entities]) -> None:
        asked = [(work, answers) for work, answers in answered if answers]
        originals = self._originals([work.unit for work, _ in asked], [a[0] for _, a in asked], engine)
        outcomes = [
            (original, outcome)
            for (work, answers), original in zip(asked, originals, strict=True)
            for outcome in self._observe(work, original, answers)
        ]
        shrunk = self._shrink(outcomes, engine)
        assert self._record.writer
        for _, outcome in outcomes:
            line = outcome_line(outcome, shrunk.get(id(outcome)))
            self._record.writer.add_case(line | {"language": self._plan.data.language})

    def further(self, engine: Engine[Entities] | None) -> Iterator[tuple[Trial, Sequence[Round]]]:
        def ask(units: Sequence[Unit]) -> list[Original]:
            assert engine
            return self._originals(units, engine.ask([unit.sentence.text for unit in units]), engine)

        for trial in self._trials:
            if (rounds := trial.rounds(ask if engine else None)) is not None:
                yield trial, rounds

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        self._check_types()
        run, data, sample = self._record.run, self._plan.data, self._suite.sample
        ending = _Ending(results, self._record, self._timer)
        rows = [row for trial in self._trials for row in trial.conclude(ending)]
        run.tests |= {trial.name: _test_info(trial.test) for trial in self._trials}
        notices, rows = list(self._notices(rows)), self._with_checks(rows)
        run.language = data.language
        entities = sum(len(sentence.entities or ()) for sentence in sample)
        run.data = DataInfo(
            data.source, len(data.sentences), len(sample), entities, data.skipped_rows, data.detected
        )
        for notice in notices:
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

    def _originals(self, units: Sequence[Unit], answers: Answers, engine: Engine[Entities]) -> list[Original]:
        """Also notes what the answers say of the model as a whole."""
        scorer = self._suite.scorer
        predictions = list(map(self._prediction, (unit.sentence.text for unit in units), answers))
        # Whether the model and the data share a type must not hang on which sentence comes first.
        found = scorer.renamed(span for each in predictions if not isinstance(each, str) for span in each)
        scorer.found_any |= bool(found)
        originals, telling = [], []
        for unit, prediction, answer in zip(units, predictions, answers, strict=True):
            originals.append(original := Original(unit.sentence, prediction, scorer))
            if unit.position not in self._seen:
                self._seen.add(unit.position)
                self._finds.add(original)
                if isinstance(answer, Entities) and (answer.spans or unit.sentence.entities):
                    telling.append((original, answer))
        if engine.model.random and self._agreement.wanted:
            self._ask_again(telling, engine)
        return originals

    def _ask_again(self, answered: list[tuple[Original, Entities]], engine: Engine[Entities]) -> None:
        by_text = {original.sentence.text: (original, answer) for original, answer in answered}
        texts = sorted(by_text, key=lambda text: crc32(text.encode("utf-8", "surrogatepass")))
        # A run that the cache has answered so far stays free.
        if not engine.sent:
            texts = list(compress(texts, engine.knows(texts, [1] * len(texts))))
        while some := texts[: self._agreement.wanted]:
            del texts[: len(some)]
            for text, again in zip(some, engine.ask(some, [1] * len(some)), strict=True):
                original, first = by_text[text]
                differed = isinstance(again, Entities) and set(again.spans) != set(first.spans)
                self._agreement.add(original, self._prediction(text, again), differed)

    def _observe(self, work: SentenceCases, original: Original, answers: Answers) -> list[Outcome]:
        position, sentence, _ = work.unit
        predictions = map(self._prediction, (question.text for question in work.questions[1:]), answers[1:])
        outcomes = [
            outcome
            for trial, cases in work.cases
            for outcome in trial.observe(cases, original, [next(predictions) for _ in cases])
        ]
        answer = answers[0] if isinstance(answers[0], Entities) else Entities(())
        seen = Seen(work.unit, original.answer, answer.spans, answer.confidences, outcomes)
        line = {"sentence": position, "text": sentence.text, "gold": sentence.entities}
        for book in work.books:
            line |= book.add(seen)
        if "predicted" in line and self._record.writer:
            self._record.writer.add_sentence(line)
        return outcomes

    def _shrink(
        self, outcomes: Sequence[tuple[Original, Outcome]], engine: Engine[Entities]
    ) -> dict[int, Shrunk]:
        chosen = []
        for original, outcome in outcomes:
            case, harmed = outcome.case, outcome.failures and outcome.effect in ("broke", None)
            if harmed and not case.slots and self._shrunk[case.test] < self._plan.config.shrink:
                self._shrunk[case.test] += 1
                chosen.append((original, outcome))
        if chosen:
            engine.expect(0)
        smallest = shrink(chosen, partial(self._ask, engine))
        return {id(outcome): each for (_, outcome), each in zip(chosen, smallest, strict=True)}

    def _with_checks(self, rows: list[Result]) -> list[Result]:
        """Add what was learnt of the model as a whole: that it is random, or finds too little to judge."""
        tests, judged = self._record.run.tests, {t.name: t.test for t in self._trials if t.needs_evidence}
        if noise := self._agreement.result():
            tests[noise.test] = TestInfo(noise.category, agreement.DESCRIPTION)
            rows.insert(sum(row.category in ("accuracy", "robustness") for row in rows), noise)
        if judged and (failure := self._finds.result()):
            tests[failure.test] = TestInfo(failure.category, finds.DESCRIPTION)
            rows = [failure, *(finds.unearned(row, judged.get(row.test)) for row in rows)]
        return rows

    def _check_types(self, declared: Iterable[str] | None = None) -> None:
        scorer = self._suite.scorer
        for label in declared or ():
            scorer.aligner(label)
        if any(trial.needs_shared_types for trial in self._trials) and (complaint := scorer.mismatch()):
            raise InputError(complaint)

    def _notices(self, results: Sequence[Result]) -> Iterator[str]:
        if any(result.note == FOUND_NOTHING for result in results):
            yield FOUND_NOTHING
        yield from self._suite.notices
        yield from self._suite.scorer.notices()
        scored = any(trial.needs_shared_types for trial in self._trials)
        declared = self._model.labels() if self._model and scored else None
        if declared and (missing := self._suite.scorer.lacking(declared)):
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
