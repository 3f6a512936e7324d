"""A saved run's tests and settings, run again on other models and other texts."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from probemark import __version__
from probemark.comparison.paired import Comparison, compare
from probemark.core.config import load_config
from probemark.core.evaluation import evaluate
from probemark.core.options import ModelSettings, ReadSettings
from probemark.core.selection import catalogue, with_task
from probemark.core.sources import DataSource
from probemark.core.test import CHAINS
from probemark.data.types import Dataset
from probemark.repair.failures import is_perturbation, tested_sentences
from probemark.store.reading import SavedRun

# A redactor that reads a text in several ways masks a little more. This much is accepted.
_MORE_MASKING = 0.02
_OWN_TO_THE_RUN = ("cases", "limit", "train", "until_decided")


class Reruns:
    """`options` are the model's, and `data` is the run's own."""

    def __init__(self, saved: SavedRun, spec: str, given: Mapping[str, Any]) -> None:
        self.saved, self.spec, run = saved, spec, saved.run
        self._settings: dict[str, Any] = run.options | {
            "seed": run.seed,
            "match": run.match,
            "shrink": 0,
            **given,
        }
        self._settings |= {"label_map": run.label_map, "custom_data": run.custom_data}
        self.config = with_task(load_config(self._settings).overlaid(model=spec), list(run.tests))
        self._tests: dict[str, dict[str, Any]] = {}
        known = catalogue(self.config)
        default_suite = not run.named and run.versions.get("probemark") == __version__
        for name, test in () if default_suite else run.tests.items():
            if name in known:
                self._tests.setdefault(test.category, {})[name] = test.settings
            elif is_perturbation(name):
                chains = self._tests.setdefault(test.category, {}).setdefault(CHAINS, dict(test.settings))
                chains[f"perturbations{len(chains)}"] = name.split("-")
        self.data = self._read(run.data.source) if run.data else None
        options = replace(self.config.model_options(), data_language=run.language)
        types = options.entity_types or tuple(self.data.labels if self.data else ())
        self.options = replace(options, redacts=self.config.task == "redaction", entity_types=types)

    def _read(self, source: str) -> Dataset:
        """Where the file is gone, the sentences that the run saved stand in for it."""
        for path in self.saved.inputs:
            if path.name == Path(source).name and path.exists():
                return self.config.read(DataSource(str(path)))
        return Dataset(source, tested_sentences(self.saved), language=self.saved.run.language or "en")

    def evaluate(self, model: Any, data: Dataset | None, **changes: Any) -> SavedRun:
        unwanted = {*ReadSettings.model_fields, *(() if data is self.data else _OWN_TO_THE_RUN)}
        if callable(model):
            # predict.py has these built in.
            unwanted |= {*ModelSettings.model_fields, "confidence"}
            changes["cache"] = False
        settings = {name: value for name, value in self._settings.items() if name not in unwanted}
        return evaluate(model, data, self._tests or None, notify=lambda _: None, **settings | changes).saved

    def compare(self, before: SavedRun, after: SavedRun) -> Comparison:
        comparison = compare(before, after)
        for row in comparison.differences if self.options.masked else ():
            if row.metric == "over_masking" and not row.group and row.difference < -_MORE_MASKING:
                row.change = "worse"
            elif row.change == "worse" and re.search("over_masking|precision|f1", row.metric):
                row.change = "tolerated" if row.group or row.difference >= -_MORE_MASKING else "worse"
        return comparison
