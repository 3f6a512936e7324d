"""From flags and a config to a plan. A flag wins over the config."""

import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from probemark.config.loading import Config, load_config
from probemark.config.selection import DEFAULT_SUITE, Selection
from probemark.config.sources import DataSource, ModelSource, check_task
from probemark.datasets import Dataset
from probemark.engine import EngineOptions
from probemark.errors import InputError
from probemark.pipeline.plan import Plan
from probemark.runs.case_file import StoredCases, read_cases

_URL_SECRETS = re.compile(r"(?<=://).*@|[?#].*", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The flags of `run`, or those of them that `generate` has."""

    out: Path
    config: Path | None = None
    model: str | None = None
    data: str | None = None
    tests: list[str] | None = None
    task: str | None = None
    cases: Path | None = None
    seed: int | None = None
    limit: int | None = None
    no_cache: bool = False
    strict: bool = False
    min_mark: str | None = None
    shrink: int = 3
    until_decided: bool = False
    scheduler: str | None = None
    workers: int | None = None
    dry_run: bool = False
    open_data_only: bool = False
    reading: dict[str, Any] = field(default_factory=dict)
    calling: dict[str, Any] = field(default_factory=dict)

    def plan(self) -> Plan:
        if self.min_mark is not None and self.min_mark.upper() not in ("A", "B", "C"):
            raise InputError(f"--min-mark is A, B or C, not {self.min_mark!r}")
        config = load_config(self.config)
        selection = self._selection(config)
        dataset = self._dataset(config) if selection.ner or self.cases else None
        stored = read_cases(self.cases, dataset.sentences if dataset else ()) if self.cases else None
        model = ModelSource(self.model) if self.model else config.model or ModelSource(None)
        return Plan(
            selection=self._with_cases(selection, config, stored) if stored else selection,
            model=model.model,
            dataset=dataset,
            stored=stored,
            lexicons=config.lexicons,
            label_map=config.label_map,
            seed=(config.seed or 0) if self.seed is None else self.seed,
            limit=self.limit,
            shrink=self.shrink,
            until_decided=self.until_decided,
            strict=self.strict,
            min_mark="ABC".index(self.min_mark.upper()) if self.min_mark else None,
            open_data_only=self.open_data_only,
            model_options=model.model_options(config.model_parameters, **self._calling()),
            engine_options=EngineOptions(
                cache=not self.no_cache, scheduler=self.scheduler, workers=self.workers, progress=True
            ),
            command=without_secrets(["probemark", *sys.argv[1:]]),
        )

    @property
    def _names(self) -> list[str]:
        return [name.strip() for names in self.tests or () for name in names.split(",") if name.strip()]

    def _selection(self, config: Config) -> Selection:
        task, selection = check_task(self.task) if self.task else config.task, config.selection
        if self.tests and not self._names:
            raise InputError("--tests names no test. `probemark list` shows them all.")
        if self.cases:
            return selection
        if self._names:
            return selection.named(self._names)
        if selection.ner or selection.probes:
            return selection
        return selection.named(["probes"] if task == "probes" else DEFAULT_SUITE)

    def _with_cases(self, selection: Selection, config: Config, stored: StoredCases) -> Selection:
        """The file's tests, and those of the config or --tests that have no cases of their own."""
        known = [name for name in self._names if name not in stored.tests]
        chosen = selection.named(known) if self._names else selection
        in_file = [
            name for name in stored.tests if not self._names or name in self._names or name in chosen.ner
        ]
        caseless = {name: test for name, test in chosen.ner.items() if not test.entry.has_cases}
        for name in known:
            if name in chosen.ner and name not in caseless:
                raise InputError.at(stored.source, None, f"it has no cases of {name}")
        return replace(chosen, ner={name: config.selection.for_cases(name) for name in in_file} | caseless)

    def _dataset(self, config: Config) -> Dataset | None:
        if self.data and config.data:
            return replace(config.data, source=self.data).load(**self.reading)
        source = DataSource(self.data) if self.data else config.data
        return source.load(**self.reading) if source else None

    def _calling(self) -> dict[str, Any]:
        options = dict(self.calling)
        if headers := [header.partition(":") for header in options.pop("header", ())]:
            if not all(colon for _, colon, _ in headers):
                raise InputError("--header takes 'Name: value'")
            options["headers"] = {name.strip(): value.strip() for name, _, value in headers}
        return options


def without_secrets(command: list[str]) -> list[str]:
    """A command line fit to be saved: no header's value, and no password or query in an address."""
    safe: list[str] = []
    for word in command:
        if word.startswith("--header=") or safe[-1:] == ["--header"]:
            safe.append(f"{word.partition(':')[0]}: ...")
        else:
            safe.append(_URL_SECRETS.sub("", word) if "://" in word else word)
    return safe
