"""Tests that users write: each gives a text's cases, counts the answers, and has metrics of the sums."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from probemark.core.result import Result
from probemark.core.task import Question, Study, Task, Unit
from probemark.core.test import Entry, Test, TestConfig
from probemark.data import Sentence
from probemark.errors import InputError, users_code
from probemark.models import Failure
from probemark.settings import Settings
from probemark.stats import Array, Bootstrap, Counts, Estimate, MarkDefinition

_REGISTERED: dict[str, type["TextTest"]] = {}
T = TypeVar("T", bound="type[TextTest]")


class TextTest(Test):
    """A test of your own. Write `count` and `results`, and decorate the class with `register`.

    Its name is the class's in snake case, and its description is the docstring's first line.

    Attributes:
        category: The category under which it is listed and configured.
        tasks: The tasks whose models it suits.
    """

    category: ClassVar[str] = "robustness"
    tasks: ClassVar[Collection[str]] = ("ner", "redaction")
    asks = True

    def __init__(self, config: TestConfig, seed: int) -> None:
        self.name, self._config, self._seed = config.name, config, seed
        self._texts = Counts(0)
        self._rows: list[Sequence[float]] = []
        self._errors = 0

    def cases(self, sentence: Sentence) -> Iterable[str]:
        """The texts to ask the model about; by default, the sentence's own. Give none to skip it."""
        return [sentence.text]

    def count(self, sentence: Sentence, answers: Sequence[Any]) -> Sequence[float]:
        """One row of numbers that can be summed over sentences.

        Args:
            sentence: Its `text`, and its gold `entities` or `label` where the data has them.
            answers: One for each case. From an NER model or a redactor, (start, end, label) spans.
        """
        raise NotImplementedError

    def measure(
        self,
        metric: str,
        formula: Callable[..., Any],
        level: float,
        *,
        minimum: float | None = None,
        maximum: float | None = None,
        bounds: tuple[float, float] = (0, 1),
        marks: MarkDefinition | None = None,
        summary: str | None = None,
        **fields: Any,
    ) -> Result:
        """A result with its bootstrap interval, which `compare` can pair with another run's.

        Args:
            metric: Its name.
            formula: Takes the sum of each column of `count`, as NumPy arrays, and gives the value.
            level: The interval's level, as `results` got it.
            minimum: A lower limit. `limit` in the test's config replaces it.
            maximum: An upper limit, likewise.
            bounds: The least and the most that the value can be.
            marks: The bands of its mark from A to D.
            summary: Its sentence as a finding, in which `{value}` is formatted.
            fields: Further fields of the result, such as `advice`.
        """

        def of(sums: Array) -> Array:
            with np.errstate(divide="ignore", invalid="ignore"):
                values = np.asarray(formula(*sums.T), dtype=float)
            return np.where(np.isfinite(values), values, np.nan)

        estimate, pairs = Estimate(), None
        if self._rows:
            clusters = self._texts.by_cluster(self._rows)
            estimate = Bootstrap(clusters, [], level=level, seed=self._seed).estimate(of, bounds)
            pairs = None if estimate.value is None else self._pseudo_values(of, estimate.value)
        own = minimum if maximum is None else maximum
        row = Result(self.category, self.name, fields.pop("group", None), metric, errors=self._errors)
        return row.measured(
            estimate,
            marks,
            None if own is None else self._config.settings.get("limit", own),
            "min" if maximum is None else "max",
            **{"n": len(self._rows), "unit": "texts", "label": metric.replace("_", " "), "counts": pairs}
            | fields,
            summary=summary.format(value=estimate.value) if summary and estimate.value is not None else None,
        )

    def _pseudo_values(
        self, metric: Callable[[Array], Array], value: float
    ) -> dict[str, tuple[float, float]]:
        """By the jackknife, any smooth metric of sums is a plain mean over the texts."""
        weights = self._texts.weights
        rows = np.array(self._rows) * weights[:, None]
        without = np.nan_to_num(metric(rows.sum(axis=0) - rows), nan=value)
        values = value + (len(rows) - 1) * (without.mean() - without)
        return self._texts.by_id(values / weights, 1 / weights)


def register(test: T) -> T:
    """A decorator that lets a `TextTest` be run by name, for the rest of the process."""
    if not isinstance(test, type) or not issubclass(test, TextTest):
        raise InputError("register takes a subclass of probemark.TextTest")
    _REGISTERED[re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", test.__name__).lower()] = test
    return test


class _Body(Settings):
    limit: float | None = None


def custom_entries(task: str) -> Iterator[Entry]:
    for name, kind in _REGISTERED.items():
        if task in kind.tasks:
            yield Entry(name, kind.category, (kind.__doc__ or "").strip().partition("\n")[0], kind, _Body)


def is_custom(test: TestConfig) -> bool:
    return _REGISTERED.get(test.name) is test.entry.make is not None


class _Cases(NamedTuple):
    sentence: Sentence
    texts: list[tuple[TextTest, list[str]]]
    questions: list[Question]


class CustomStudy(Study[Unit, _Cases, TextTest, Any]):
    """The user's own tests, on the texts and the model of a task."""

    def __init__(self, task: Task, tests: Iterable[TestConfig]) -> None:
        self._task = task
        self._tests: list[TextTest] = [test.entry.make(test, task.plan.config.seed) for test in tests]

    def shuffled(self) -> list[Unit]:
        return [unit for unit in self._task.plan.shuffled if unit.scored]

    def start(self, sample: Sequence[Unit]) -> list[TextTest]:
        return self._tests

    def cases(self, unit: Unit, tests: Sequence[TextTest]) -> _Cases:
        texts = []
        for test in tests:
            with users_code(test.name):
                made = test.cases(unit.sentence)
                texts.append((test, [made] if isinstance(made, str) else list(made)))
        questions = [Question(text, 0, test.name) for test, own in texts for text in own]
        return _Cases(unit.sentence, texts, questions)

    def count(self, answered: Sequence[tuple[_Cases, Sequence[Any]]], engine: object) -> None:
        for (sentence, texts, _), answers in answered:
            left = iter(answers)
            for test, own in ((test, [next(left) for _ in made]) for test, made in texts if made):
                if failures := sum(isinstance(answer, Failure) for answer in own):
                    test._errors += failures
                    continue
                with users_code(test.name):
                    row = [float(cell) for cell in test.count(sentence, list(map(self._task.plain, own)))]
                    if len(row) != len((test._rows or [row])[0]) or not np.isfinite(row).all():
                        raise ValueError("count must give as many finite numbers for each sentence")
                test._texts.add(sentence, ())
                test._rows.append(row)

    def finish(self, results: dict[str, list[Result]]) -> list[Result]:
        if empty := [name for name, rows in results.items() if not rows]:
            raise InputError(f"{empty[0]}: its `results` gave nothing")
        return super().finish(results)
