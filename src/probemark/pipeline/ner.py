"""The NER half of a run: the plan's trials, the engine and the run's files, joined."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import ner_model
from probemark.models.base import Entities, Failure, NerModel
from probemark.ner.catalogue import NerTest
from probemark.ner.evaluation import Evaluation, Unit
from probemark.ner.shrinking import Shrunk
from probemark.ner.trials.audit import Audit
from probemark.ner.trials.base import FOUND_NOTHING, Inapplicable, Outcome, Prediction
from probemark.ner.trials.consistency import Consistency
from probemark.pipeline.plan import Plan
from probemark.pipeline.speed import measure_speed
from probemark.runs.lines import outcome_line, sentence_line
from probemark.runs.schema import DataInfo, Run, TestInfo
from probemark.runs.writing import RunWriter
from probemark.stats import LEVEL, Look, Result, looks, settled
from probemark.text import Span

Notify = Callable[[str], None]
OpenEngine = Callable[..., Engine[Entities]]


class NerRun:
    """Building one checks all that can be checked without loading the model."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._suite = plan, plan.suite()
        trials, self._aligner = self._suite.trials, self._suite.scorer.aligner
        self._needs_shared_types = any(t.scores_originals or isinstance(t, Audit) for t in trials)
        self._asks = self._needs_shared_types or any(isinstance(trial, Consistency) for trial in trials)
        self.model = self._model()
        for label in (self.model.labels() if self.model and self._asks else None) or ():
            self._aligner(label)
        self._check_types()

    def _model(self) -> NerModel | None:
        plan = self._plan
        if plan.model is None:
            if self._asks or "speed" in plan.selection.ner:
                raise InputError("These tests need a model: give --model SPEC, or `model` in the config")
            return None
        types = plan.model_options.entity_types or tuple(self._aligner.data_labels)
        return ner_model(plan.model, replace(plan.model_options, entity_types=types, seed=plan.seed))

    def _check_types(self) -> None:
        if self._needs_shared_types and (complaint := self._aligner.mismatch()):
            raise InputError(complaint)

    def execute(self, run: Run, writer: RunWriter, open_engine: OpenEngine, notify: Notify) -> None:
        plan, trials = self._plan, self._suite.trials
        run.data = self._data_info()
        for notice in (*plan.data.notices, *self._inapplicable()):
            notify(notice)
        units = plan.shuffled if plan.until_decided else plan.units
        schedule = looks(len(units)) if plan.until_decided else [Look(len(units), LEVEL)]
        recorder = _Recorder(writer, open_engine(self.model) if self.model and self._asks else None)
        evaluation = Evaluation(self._suite, recorder.ask, recorder, plan.shrink)
        results = evaluation.run(units, schedule, partial(_settled, plan.min_mark))
        self._check_types()
        for trial in trials:
            if trial.test.entry.kind == "speed":
                engine = open_engine(self.model, cache=False, progress=False)
                results[trial.test.name] = [measure_speed(trial, engine, [u.sentence for u in plan.shuffled])]
            run.results += results[trial.test.name]
            run.tests[trial.test.name] = _test_info(trial.test)
        run.confusion = [
            (*pair, count) for pair, count in sorted(self._suite.book.confusion.items(), key=str)
        ]
        run.calls_saved = evaluation.calls_saved if plan.until_decided else None
        for notice in (*self._findings(run.results), *recorder.notices()):
            notify(notice)

    def _data_info(self) -> DataInfo:
        data, sample = self._plan.data, self._suite.sample
        entities = sum(len(sentence.entities or ()) for sentence in sample)
        return DataInfo(
            data.source, len(data.sentences), len(sample), entities, data.skipped_rows, data.detected
        )

    def _inapplicable(self) -> Iterable[str]:
        names: dict[str, list[str]] = {}
        for trial in self._suite.trials:
            if isinstance(trial, Inapplicable):
                names.setdefault(trial.reason, []).append(trial.test.name)
        return (f"No data for {', '.join(tests)}. {reason}" for reason, tests in names.items())

    def _findings(self, results: Sequence[Result]) -> Iterable[str]:
        if any(result.note == FOUND_NOTHING for result in results):
            yield FOUND_NOTHING
        if complaint := self._aligner.mismatch():
            yield f"F1 before and after is left out. {complaint}"
        else:
            yield from self._aligner.notices()
        declared = self.model.labels() if self.model and self._needs_shared_types else None
        missing = sorted(set(self._aligner.data_labels) - set(map(self._aligner, declared or ())))
        if declared and missing:
            yield f"The model has no label for {', '.join(missing)}, so each such gold entity is a miss."


class _Recorder:
    def __init__(self, writer: RunWriter, engine: Engine[Entities] | None) -> None:
        self._writer, self._engine = writer, engine
        self._invented: dict[int, int] = {}
        self._example = ""

    def ask(self, texts: list[str]) -> list[Prediction]:
        answers: list[Prediction] = []
        for text, answer in zip(texts, self._engine.ask(texts) if self._engine else (), strict=True):
            answers.append(answer.message if isinstance(answer, Failure) else answer.spans)
            if isinstance(answer, Entities) and answer.invented:
                self._invented[hash(text)], self._example = len(answer.invented), answer.invented[0]
        return answers

    def notices(self) -> Iterable[str]:
        if self._invented:
            yield (
                f"In {len(self._invented):,} answers the model invented {sum(self._invented.values()):,} "
                f"entities that are not in the text, such as {self._example[:60]!r}. "
                "They have no span, so no score counts them."
            )

    def case(self, outcome: Outcome, shrunk: Shrunk | None) -> None:
        self._writer.add_case(outcome_line(outcome, shrunk))

    def sentence(self, unit: Unit, predicted: Sequence[Span] | str, group: str | None) -> None:
        self._writer.add_sentence(sentence_line(unit, predicted, group))

    def expect(self, inputs: int) -> None:
        if self._engine:
            self._engine.expect(inputs)


def _settled(min_mark: int | None, rows: list[Result]) -> bool:
    marks = [
        (row.mark, row.mark_worst) for row in rows if row.mark is not None and row.mark_worst is not None
    ]
    return settled(rows) and (min_mark is None or not any(best <= min_mark < worst for best, worst in marks))


def _test_info(test: NerTest) -> TestInfo:
    settings = {key: value for key, value in test.settings.items() if key != "parameters"}
    if parameters := test.settings.get("parameters"):
        from pydantic_core import to_jsonable_python

        settings["parameters"] = to_jsonable_python(parameters, fallback=repr)
    if test.entry.threshold_key and test.threshold is not None:
        settings[test.entry.threshold_key] = test.threshold
    return TestInfo(test.entry.category, test.entry.description, settings)
