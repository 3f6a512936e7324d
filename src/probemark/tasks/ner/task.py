"""The NER task."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from probemark.core.plan import Plan
from probemark.core.task import Record
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Entities, NerModel, ner_model
from probemark.store.schema import Run
from probemark.tasks.ner.study import NerStudy


class NerTask:
    def __init__(self, plan: Plan, open_engine: Callable[..., Engine[Entities]]) -> None:
        self._plan, self._open_engine = plan, open_engine

    @cached_property
    def model(self) -> NerModel | None:
        """Setting the tests up on no sentences shows what they need, and whether the model's labels fit."""
        plan, model = self._plan, None
        if plan.model is not None:
            types = plan.model_options.entity_types or tuple(plan.labels)
            model = ner_model(plan.model, replace(plan.model_options, entity_types=types))
        trials = NerStudy(plan, Record(Run(), None, lambda _: None), model).start(())
        if model is None and any(trial.needs_model for trial in trials):
            raise InputError("These tests need a model: give --model SPEC, or `model` in the config")
        return model

    def studies(self, record: Record) -> Iterator[NerStudy]:
        model = self.model if record.writer else None
        yield NerStudy(
            self._plan, record, model, partial(self._open_engine, model, cache=False, progress=False)
        )
