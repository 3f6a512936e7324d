"""The redaction task: the NER tests under the masked rule, on spans or returned text, and pii_audit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.task import Record, Study, Unit
from probemark.core.test import Entry
from probemark.data import Dataset
from probemark.data.language import language_code
from probemark.errors import InputError
from probemark.models import NerModel
from probemark.perturb.audits import AUDITS
from probemark.tasks.ner.base import Suite
from probemark.tasks.ner.limits import AUDIT, LEAKS
from probemark.tasks.ner.task import NerStudy, NerTask
from probemark.tasks.redaction import audit
from probemark.tasks.redaction.planting import built_in_texts

_NAMES_PLANTED = 300


class RedactionTask(NerTask):
    implies: ClassVar[Mapping[str, Any]] = {"match": "masked"}
    model_options: ClassVar[Mapping[str, Any]] = {"masked": True, "redacts": True}

    def __init__(self, plan: Plan, open_engine: Any) -> None:
        if plan.config.match != "masked":
            raise InputError(
                "--task redaction judges what is hidden, so leave --match out, or make it masked"
            )
        if not plan.dataset and not plan.stored:
            plan = replace(plan, dataset=built_in_texts(_language(plan.config, None)))
        super().__init__(plan, open_engine)

    @classmethod
    def catalogue(cls, config: Config) -> dict[str, Entry]:
        return {AUDIT: audit.entry()} | super().catalogue(config)

    @classmethod
    def default_suite(cls, config: Config, data: Dataset | None) -> list[str]:
        """Leaks and over-masking where there are labels, formats, changed case, and whose names leak."""
        labelled = bool(data and data.labels)
        names = [*([LEAKS] if labelled else []), AUDIT, *(["uppercase", "lowercase"] if data else [])]
        lexicons = config.lexicons.in_language(_language(config, data))
        audits = ["name_audit", "origin_audit"][:: 1 if lexicons.language == "en" else -1]
        hides_names = not config.plant or not {"name", "all"}.isdisjoint(config.plant)
        usable = [name for name in audits if hides_names and not AUDITS[name].unsupported(lexicons)]
        return [*names, *(["repeat_mentions"] if labelled else []), *usable[:1]]

    def _studies(self, record: Record, model: NerModel | None) -> Iterator[Study[Any, Any, Any, Any]]:
        plan = self.plan
        if others := {name: test for name, test in plan.tests.items() if name != AUDIT}:
            yield NerStudy(self, replace(plan, tests=others), record, model)
        if AUDIT in plan.tests:
            yield audit.PiiAudit(plan.tests[AUDIT], plan, record)

    def planted(self, suite: Suite) -> Sequence[Unit]:
        """A mask does not say that it hides a name, so texts with no labelled person get one planted."""
        if suite.scorer.aligner.in_data("PER") or not suite.units or AUDITS.keys().isdisjoint(suite.tests):
            return ()
        sentences = audit.planter(self.plan, ["name"]).with_names(_NAMES_PLANTED)
        return [Unit(at, each) for at, each in enumerate(sentences, self.plan.data.size)]


def _language(config: Config, data: Dataset | None) -> str:
    """Without data, that of --language or of the first locale."""
    if data:
        return data.language
    return language_code(config.language) if config.language else (config.locales or ["en"])[0][:2].lower()
