"""The NER task."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from probemark.core.config import Config
from probemark.core.task import Record, Task
from probemark.core.test import Entry
from probemark.data import Dataset
from probemark.errors import InputError
from probemark.models import Entities, NerModel, ner_model
from probemark.store.schema import RunSummary
from probemark.tasks.ner.catalogue import catalogue, default_suite
from probemark.tasks.ner.limits import LEAKS
from probemark.tasks.ner.study import NerStudy
from probemark.text import Span


class NerTask(Task):
    @classmethod
    def catalogue(cls, config: Config) -> dict[str, Entry]:
        """Only a redactor is held to a leak rate unasked."""
        entries = catalogue()
        return entries | {LEAKS: replace(entries[LEAKS], in_category=config.match == "masked")}

    @classmethod
    def default_suite(cls, config: Config, data: Dataset | None) -> list[str]:
        return default_suite(config.match, config.lexicons.in_language(data.language if data else "en"))

    def plain(self, answer: Entities) -> list[Span]:
        least = self.plan.config.confidence or 0
        levels = answer.confidences or [None] * len(answer.spans)
        return [
            span for span, level in zip(answer.spans, levels, strict=True) if level is None or level >= least
        ]

    @cached_property
    def model(self) -> NerModel | None:
        """Setting the tests up on no sentences shows what they need, and whether the model's labels fit."""
        plan, model = self.plan, None
        if plan.model is not None:
            types = plan.model_options.entity_types or tuple(plan.labels)
            model = ner_model(plan.model, replace(plan.model_options, entity_types=types))
        tests = NerStudy(plan, Record(RunSummary(), None, lambda _: None), model).start(())
        if model is None and any(test.needs_model for test in tests):
            raise InputError("These tests need a model: give --model SPEC, or `model` in the config")
        return model

    def studies(self, record: Record) -> Iterator[NerStudy]:
        model = self.model if record.writer else None
        yield NerStudy(
            self.plan, record, model, partial(self.open_engine, model, cache=False, progress=False)
        )
