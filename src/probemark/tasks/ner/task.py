"""The NER task and its one study: each sentence's cases, and what its answers add to the tests."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.result import Result
from probemark.core.task import Question, Record, Study, Task, Unit
from probemark.core.test import Entry
from probemark.data import Dataset, Sentence
from probemark.data.checks import check_finished
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Entities, Failure, NerModel, ner_model
from probemark.perturb.cases import Case
from probemark.store.case_file import case_line
from probemark.store.schema import DataInfo, RunSummary, TestInfo
from probemark.tasks.ner import finds_entities
from probemark.tasks.ner.base import (
    FOUND_NOTHING,
    UNWEIGHTED,
    BaseTest,
    NoData,
    Round,
    RunEnd,
    Seen,
    Suite,
    Unsupported,
    rated,
)
from probemark.tasks.ner.catalogue import CATEGORIES, catalogue, default_suite, not_tested
from probemark.tasks.ner.judging import Original, Outcome, Prediction, Scorer, shrink
from probemark.tasks.ner.limits import LEAKS
from probemark.tasks.ner.scoring import Scored, Scores
from probemark.text import Span
from probemark.text.labels import LabelAligner

Answers = Sequence[Entities | Failure]


class SentenceCases(NamedTuple):
    unit: Unit
    # The tests that count the answer on the original.
    readers: list[BaseTest]
    cases: list[tuple[BaseTest, list[Case]]]
    # The original comes first.
    questions: list[Question]
    # Whether the answer on the original is saved.
    saved: bool


class NerStudy(Study[Any, SentenceCases, BaseTest, Entities]):
    def __init__(self, task: "NerTask", plan: Plan, record: Record, model: NerModel | None) -> None:
        """Making cases needs no model."""
        self._task, self._plan, self._record, self._model = task, plan, record, model
        self._engine: Engine[Entities] | None = None
        self._seen: set[int] = set()
        self._shrunk: Counter[str] = Counter()
        self._inventions = finds_entities.Inventions()

    def shuffled(self) -> list[Unit]:
        return self._plan.shuffled

    def start(self, sample: Sequence[Unit]) -> list[BaseTest]:
        plan, config = self._plan, self._plan.config
        aligner = LabelAligner(plan.labels, config.label_map)
        self._scorer = scorer = Scorer(aligner, config.seed, config.match, config.confidence)
        lexicons, marks = config.lexicons.in_language(plan.data.language), bool(config.min_mark)
        self._suite = Suite(plan.data, sample, lexicons, scorer, plan.stored, plan.train, plan.tests, marks)
        self._suite.planted = self._task.planted(self._suite)
        self._tests, reasons = list[BaseTest](), dict[str, list[str]]()
        for asked in sorted(plan.tests.values(), key=lambda test: CATEGORIES.index(test.entry.category)):
            try:
                self._tests.append(asked.entry.make(asked, self._suite))
            except Unsupported as why:
                self._tests.append(NoData(asked, self._suite, *why.args))
                reasons.setdefault(why.args[1], []).append(asked.name)
        if self._model and any(test.asks or test.needs_evidence for test in self._tests):
            for label in self._model.labels or ():
                aligner(label)
        self._typed = any(test.needs_shared_types for test in self._tests)
        self._check_types()
        self._finds = finds_entities.Finds(self._suite)
        leaders = any(test.asks and not test.follows for test in self._tests)
        self._followers = [test for test in self._tests if test.asks and test.follows and leaders]
        for test in self._followers:
            test.asks = False
        for reason, names in reasons.items():
            self._record.notify(f"No data for {', '.join(names)}. {reason}")
        return self._tests

    def cases(self, cluster: Unit | Round, tests: Sequence[BaseTest]) -> SentenceCases:
        readers: list[BaseTest] = []
        if isinstance(cluster, Round):
            unit, saved = cluster.unit, False
            cases = [(test, made) for test in tests if (made := cluster.cases())]
        else:
            unit = cluster
            readers = [test for test in (*tests, *self._followers) if test.reads(unit)]
            # With no labels, what the model finds in each sentence is all that two runs can be compared by.
            saved = bool(readers or (tests and not self._suite.labelled))
            taking = (test for test in tests if self._suite.takes(test.name, unit))
            own = ((test, test.cases(unit.position, unit.sentence)) for test in taking)
            cases = [(test, made + test.controls(made)) for test, made in own if made]
        questions = [Question(unit.sentence.text, 0, "original sentences")] if saved or cases else []
        questions += [Question(case.test_case, 0, case.test) for _, made in cases for case in made]
        return SentenceCases(unit, readers, cases, questions, saved and unit.scored)

    def count(self, answered: Sequence[tuple[SentenceCases, Answers]], engine: Engine[Entities]) -> None:
        if self._engine is None:
            self._engine = engine
            check_finished(self._plan.data, self._finds_any)
        asked = [(work, answers) for work, answers in answered if answers]
        originals = self._originals([work.unit for work, _ in asked], [answers[0] for _, answers in asked])
        outcomes = [
            (original, outcome)
            for (work, answers), original in zip(asked, originals, strict=True)
            for outcome in self._observe(work, original, answers)
        ]
        self._shrink(outcomes)
        assert self._record.writer
        for _, outcome in outcomes:
            self._record.writer.add_case(_outcome_line(outcome) | {"language": self._plan.data.language})

    def further(self, engine: Engine[Entities] | None) -> Iterator[tuple[BaseTest, Sequence[Round]]]:
        def ask(units: Sequence[Unit]) -> list[Original]:
            assert engine
            return self._originals(units, engine.ask([unit.sentence.text for unit in units]))

        for test in self._tests:
            if (rounds := test.rounds(ask if engine else None)) is not None:
                yield test, rounds

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        self._check_types()
        run, data, sample = self._record.run, self._plan.data, self._suite.sample
        assert self._record.writer
        timer = partial(self._task.open_engine, self._model, cache=False, progress=False)
        end = RunEnd(results, partial(self._ask, repeat=1), timer, self._record.writer.add_file)
        scores = self._suite.shared(Scores)
        run.confusion = [(*pair, n) for pair, n in sorted(scores.confusion.items(), key=str)]
        self._suite.notices += scores.notices()
        weighted = len({sentence.weight for sentence in sample}) > 1
        rows: list[Result] = []
        for test in self._tests:
            own, entry = test.conclude(results[test.name], end), test.test.entry
            if weighted and not test.uses_weights:
                own = [replace(own[0], note=" ".join(filter(None, [own[0].note, UNWEIGHTED]))), *own[1:]]
            rows += own
            run.tests[test.name] = TestInfo(entry.category, entry.description, test.test.stored_settings)
        for notice in self._notices(rows):
            self._record.notify(notice)
        # Redaction has its own test of whether enough is found, and its own list of what is left out.
        if self._plan.config.task != "redaction":
            rows = self._with_checks(rows)
            run.not_tested += not_tested(self._suite)
        entities = sum(len(sentence.entities or ()) for sentence in sample)
        run.data = DataInfo(data.source, data.size, len(sample), entities, data.skipped_rows, data.detected)
        return rows

    def _prediction(self, answer: Entities | Failure) -> Prediction:
        if isinstance(answer, Failure):
            return answer.message
        return self._scorer.kept(answer.spans, answer.confidences)

    def _ask(self, texts: Sequence[str], repeat: int = 0) -> list[Prediction]:
        assert self._engine
        return list(map(self._prediction, self._engine.ask(texts, [repeat] * len(texts))))

    def _finds_any(self, sentences: list[Sentence]) -> list[bool]:
        """Whether the model finds, in each, an entity of a type that is scored."""
        found = self._ask([sentence.text for sentence in sentences])
        return [not isinstance(each, str) and bool(self._scorer.aligned(each)) for each in found]

    def _originals(self, units: Sequence[Unit], answers: Answers) -> list[Original]:
        """Also notes what the answers say of the model as a whole."""
        scorer = self._scorer
        predictions = list(map(self._prediction, answers))
        # Whether the model and the data share a type must not hang on which sentence comes first.
        found = scorer.renamed(span for each in predictions if not isinstance(each, str) for span in each)
        scorer.found_any |= bool(found)
        originals = []
        for unit, answer, prediction in zip(units, answers, predictions, strict=True):
            originals.append(Original(unit.sentence, prediction, scorer))
            if unit.position not in self._seen:
                self._seen.add(unit.position)
                self._finds.add(originals[-1])
                self._inventions.add(unit, unit.sentence.text, answer)
        return originals

    def _observe(self, work: SentenceCases, original: Original, answers: Answers) -> list[Outcome]:
        for question, given in zip(work.questions[1:], answers[1:], strict=True):
            self._inventions.add(work.unit, question.text, given)
        predictions = map(self._prediction, answers[1:])
        outcomes = [
            outcome
            for test, cases in work.cases
            for outcome in test.observe(cases, original, [next(predictions) for _ in cases])
        ]
        answer = answers[0] if isinstance(answers[0], Entities) else Entities(())
        seen = Seen(work.unit, original, answer, outcomes)
        scored = any(isinstance(test, Scored) for test in work.readers)
        failed = isinstance(original.answer, str)
        line = self._suite.shared(Scores).add(seen) if scored and not failed else {}
        for test in work.readers:
            line |= test.add_error(original.sentence) if failed else test.add(seen)
        if work.saved and (scored or not self._suite.labelled) and self._record.writer:
            self._record.writer.add_sentence(_sentence_line(seen, line))
        return outcomes

    def _shrink(self, outcomes: Sequence[tuple[Original, Outcome]]) -> None:
        chosen = []
        for original, outcome in outcomes:
            case, harmed = outcome.case, outcome.failures and outcome.effect in ("broke", None)
            if harmed and not case.slots and self._shrunk[case.test] < self._plan.config.shrink:
                self._shrunk[case.test] += 1
                chosen.append((original, outcome))
        if chosen and self._engine:
            self._engine.expected = 0
        shrink(chosen, self._ask)

    def _with_checks(self, rows: list[Result]) -> list[Result]:
        """Add that the model finds too little to judge, or invents entities, if it does."""
        judged = {test.name: test.test for test in self._tests if test.needs_evidence}
        if failure := self._finds.result() if judged else None:
            rows = [finds_entities.unearned(row, judged.get(row.test)) for row in rows]
        # A mask over nothing hides nothing, and harms nothing.
        invented = None if self._scorer.match == "masked" else self._inventions.result()
        checks = list(filter(None, [failure, invented]))
        for row in checks:
            self._record.run.tests[row.test] = TestInfo(row.category, finds_entities.DESCRIPTIONS[row.test])
        return checks + rows

    def _check_types(self) -> None:
        if self._typed and (complaint := self._scorer.mismatch()):
            raise InputError(complaint)

    def _notices(self, results: Sequence[Result]) -> Iterator[str]:
        if any(result.note == FOUND_NOTHING for result in results):
            yield FOUND_NOTHING
        yield from self._suite.notices
        yield from self._scorer.notices()
        aligner, types_matter = self._scorer.aligner, self._typed and self._scorer.match != "masked"
        declared = self._model.labels if self._model and types_matter else None
        if declared and (missing := sorted(set(aligner.data_labels) - set(map(aligner, declared)))):
            yield f"The model has no label for {', '.join(missing)}, so each such gold entity is a miss."


def _sampling(sentence: Sentence) -> dict[str, Any]:
    document = {} if sentence.document is None else {"document": sentence.document}
    return document | ({} if sentence.weight == 1 else {"weight": sentence.weight})


def _outcome_line(outcome: Outcome) -> dict[str, Any]:
    line = case_line(outcome.case) | _sampling(outcome.case.sentence)
    line["expected"], line["actual"], line["pass"] = outcome.expected, outcome.actual, outcome.passed
    if outcome.failures:
        line["failures"] = [failure._asdict() for failure in outcome.failures]
    if outcome.effect:
        line["effect"] = outcome.effect
    if outcome.error is not None:
        line["error"] = outcome.error
    if shrunk := outcome.shrunk:
        line["minimal_edits"] = [edit.to_json() for edit in shrunk.edits]
        line["minimal_failure"] = shrunk.failure._asdict()
    return line


def _sentence_line(seen: Seen, counted: Mapping[str, Any]) -> dict[str, Any]:
    """A line of sentences.jsonl, with what the tests have `counted`."""
    (position, sentence, _), answer = seen.unit, seen.original.answer
    line: dict[str, Any] = {"sentence": position, "text": sentence.text, "gold": sentence.entities}
    line |= _sampling(sentence)
    if isinstance(answer, str):
        return line | {"predicted": None, "error": answer, **counted}
    line |= {"predicted": seen.original.scorer.renamed(answer), **counted}
    if levels := seen.confidence_of(line["predicted"]):
        line["confidences"] = [levels.get(span) for span in line["predicted"]]
    return line | ({} if seen.answer.redacted is None else {"redacted": seen.answer.redacted})


class NerTask(Task):
    model_options: ClassVar[Mapping[str, Any]] = {}

    @classmethod
    def catalogue(cls, config: Config) -> dict[str, Entry]:
        """Only a redactor is held to a leak rate unasked."""
        entries = catalogue()
        return entries | {LEAKS: replace(entries[LEAKS], in_category=config.match == "masked")}

    @classmethod
    def default_suite(cls, config: Config, data: Dataset | None) -> list[str]:
        return default_suite(config.match, config.lexicons.in_language(data.language if data else "en"))

    def plain(self, answer: Entities) -> list[Span]:
        levels = rated(answer.spans, answer.confidences)
        return [span for span in answer.spans if levels[span] >= (self.plan.config.confidence or 0)]

    @cached_property
    def model(self) -> NerModel | None:
        """Setting the tests up on no sentences shows what they need, and whether the model's labels fit."""
        plan, model = self.plan, None
        if plan.model is not None:
            types = plan.model_options.entity_types or tuple(plan.labels)
            model = ner_model(
                plan.model, replace(plan.model_options, entity_types=types, **self.model_options)
            )
        studies = self._studies(Record(RunSummary(), None, lambda _: None), model)
        tests = [test for study in studies for test in study.start(())]
        if plan.config.task == "redaction" or any(test.needs_model for test in tests):
            plan.require_model()
        return model

    def planted(self, suite: Suite) -> Sequence[Unit]:
        return ()

    def studies(self, record: Record) -> Iterator[Study[Any, Any, Any, Any]]:
        return self._studies(record, self.model if record.writer else None)

    def _studies(self, record: Record, model: NerModel | None) -> Iterator[Study[Any, Any, Any, Any]]:
        yield NerStudy(self, self.plan, record, model)
