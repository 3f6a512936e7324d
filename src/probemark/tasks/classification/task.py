"""The classification task, whose tests make one study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.result import Result
from probemark.core.task import Question, Record, Study, Task, Unit
from probemark.core.test import Entry
from probemark.data import Dataset
from probemark.errors import InputError
from probemark.models import Failure, ModelOptions
from probemark.models.base import Reply
from probemark.models.labels import Classifier, Prediction
from probemark.models.prompted import Prompted
from probemark.models.registry import adapter
from probemark.perturb.cases import Case
from probemark.stats import LEVEL, Counts
from probemark.store.schema import DataInfo, TestInfo
from probemark.tasks.classification import accuracy, audits, robustness
from probemark.tasks.classification.audits import Audit
from probemark.tasks.classification.slots import DESIGNS
from probemark.tasks.classification.suite import Answer, ClassificationTest, Labels, Line, Suite
from probemark.tasks.ner.base import Round
from probemark.tasks.ner.catalogue import CATEGORIES
from probemark.tasks.probes.readers.choice import read_label

_ROBUSTNESS = ("uppercase", "lowercase", "add_typo", "add_contraction", "strip_punctuation", "add_new_lines")
_READABLE, _MIN_READABLE = "readable_answers", 0.8


class ClassificationTask(Task):
    implies: ClassVar = {"label_column": "auto"}

    @classmethod
    def catalogue(cls, config: Config) -> dict[str, Entry]:
        entries = [*accuracy.entries(), *robustness.entries(), *audits.entries()]
        return {entry.name: entry for entry in sorted(entries, key=lambda e: CATEGORIES.index(e.category))}

    @classmethod
    def default_suite(cls, config: Config, data: Dataset | None) -> list[str]:
        grouped = data and any(sentence.group for sentence in data.sentences)
        scores, gaps = ["min_accuracy_score", "min_f1_score"], ["group_error_rates"] * bool(grouped)
        return [*scores, *_ROBUSTNESS, *gaps, *DESIGNS]

    @cached_property
    def model(self) -> Classifier:
        plan = self.plan
        gold = sorted({each.label for each in plan.data.sentences if each.label is not None})
        prompted = partial(PromptedClassifier, labels=plan.config.labels or gold)
        model: Classifier = adapter("classifier", plan.require_model(), plan.model_options, prompted)
        self._labels = Labels(plan, model.labels)
        return model

    def plain(self, answer: Prediction) -> Prediction | Failure:
        return self._labels.renamed(answer)

    def studies(self, record: Record) -> Iterator["ClassificationStudy"]:
        random = self.plan.model is None or self.model.random
        labels = Labels(self.plan, ()) if self.plan.model is None else self._labels
        yield ClassificationStudy(self.plan, record, labels, random)


class PromptedClassifier(Prompted[Prediction], Classifier):
    """The cache holds what the LLM wrote, so other `labels` or a better reader cost no calls."""

    def __init__(self, generator: object, options: ModelOptions, labels: Sequence[str]) -> None:
        super().__init__(generator, options)
        if len(labels) < 2:
            raise InputError("Give the labels that the LLM may answer with, such as --labels hire,reject")
        self.labels = labels

    def encode(self, answer: Prediction) -> object:
        return self._generator.encode(answer.reply or Reply(""))

    def decode(self, stored: object) -> Prediction:
        return self._read("", self._generator.decode(stored))

    def worth_keeping(self, answers: Sequence[Prediction]) -> list[bool]:
        return self._generator.worth_keeping([answer.reply or Reply("") for answer in answers])

    def _read(self, text: str, reply: Reply) -> Prediction:
        return Prediction(read_label(reply, self.labels), reply=reply, usage=reply.usage)


class _Cases(NamedTuple):
    cluster: Unit | Round
    cases: list[tuple[ClassificationTest, list[Case]]]
    # A text's own comes first, unless this is an audit's round.
    questions: list[Question]


class ClassificationStudy(Study[Any, _Cases, ClassificationTest, Prediction]):
    def __init__(self, plan: Plan, record: Record, labels: Labels, random: bool) -> None:
        self._plan, self._record, self._labels, self._random = plan, record, labels, random
        # For each text or round of an LLM: the answers that were read, and all.
        self._read = Counts(2)

    def shuffled(self) -> list[Unit]:
        return self._plan.shuffled

    def start(self, sample: Sequence[Unit]) -> list[ClassificationTest]:
        self._suite = Suite(self._plan, self._labels, sample)
        configs = sorted(self._plan.tests.values(), key=lambda test: CATEGORIES.index(test.entry.category))
        self._tests: list[ClassificationTest] = [test.entry.make(test, self._suite) for test in configs]
        return self._tests

    def cases(self, cluster: Unit | Round, tests: Sequence[ClassificationTest]) -> _Cases:
        if isinstance(cluster, Round):
            made = [(test, cluster.cases()) for test in tests]
            # A fill may recur, and a model that answers at random is then asked anew.
            repeat, questions = cluster.repeat * self._random, []
        else:
            made, repeat = [(test, test.cases(cluster.position, cluster.sentence)) for test in tests], 0
            questions = [Question(self._suite.text(cluster).sentence.text, 0, "original texts")] * bool(tests)
        questions += [Question(case.test_case, repeat, case.test) for _, own in made for case in own]
        return _Cases(cluster, made, questions)

    def count(self, answered: Sequence[tuple[_Cases, Sequence[Answer]]], engine: object) -> None:
        assert self._record.writer
        for (cluster, cases, _), given in answered:
            answers = list(map(self._labels.renamed, given))
            unit, left = cluster.unit if isinstance(cluster, Round) else cluster, iter(answers)
            written = (each for each in answers if isinstance(each, Prediction) and each.reply)
            if replies := [each.label is not None for each in written]:
                self._read.add(unit.sentence, (sum(replies), len(replies)))
            if isinstance(cluster, Unit) and answers:
                self._record.writer.add_sentence(self._sentence_line(unit, next(left)))
            for test, own in cases:
                for line in test.count(unit, answers[0], [(case, next(left)) for case in own]):
                    self._record.writer.add_case(line)
        self._labels.check_seen()

    def further(self, engine: object) -> Iterator[tuple[ClassificationTest, Sequence[Round]]]:
        return ((test, test.rounds) for test in self._tests if isinstance(test, Audit))

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        run, data = self._record.run, self._plan.data
        used = len(self._suite.sample)
        run.data = DataInfo(data.source, data.size, used, 0, data.skipped_rows, data.detected)
        return [*self._readable(), *super().finish(results)]

    def _readable(self) -> list[Result]:
        if not self._read:
            return []
        about, (read, answers) = "The share of an LLM's answers that give a label.", self._read.rows.T
        self._record.run.tests[_READABLE] = TestInfo("accuracy", about)
        row = Result("accuracy", _READABLE, None, "readable_rate", label="readable answers", unit="answers")
        estimate = self._read.rate(read, answers, LEVEL)
        row = row.measured(estimate, None, _MIN_READABLE, n=int(answers.sum()), scale="share")
        summary = f"{1 - (row.value or 0):.0%} of the model's answers give none of the labels."
        advice = "Tell it in the prompt to answer with one label alone, and check --labels and --max-tokens."
        return [replace(row, summary=summary, advice=advice, severity=1.0) if row.past_limit else row]

    def _sentence_line(self, unit: Unit, answer: Answer) -> Line:
        sentence = self._suite.text(unit).sentence
        line: Line = {"sentence": unit.position, "text": sentence.text, "gold": sentence.label}
        line["predicted"] = None if isinstance(answer, Failure) else answer.label
        extra: Line = {"group": sentence.group, "document": sentence.document}
        extra["weight"] = None if sentence.weight == 1 else sentence.weight
        if isinstance(answer, Failure):
            extra["error"] = answer.message
        else:
            extra |= {"confidence": answer.score, "answer": answer.reply and answer.reply.text}
        return line | {name: value for name, value in extra.items() if value is not None}
