"""What surrounds the loop in every run: its engines, its notices, its verdict by mark, and saving it."""

import hashlib
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from probemark import __version__
from probemark.core.plan import Plan
from probemark.core.task import Notify, Record
from probemark.engine import Engine
from probemark.models import Model
from probemark.models.base import Usage
from probemark.models.registry import packages_of
from probemark.report import write_run_files
from probemark.report.privacy import hide, shows_text
from probemark.report.wording import plural
from probemark.store.reading import SavedRun
from probemark.store.schema import DataInfo, RunSummary, TestInfo
from probemark.store.writing import RunWriter, sha256

_CAUSES_SHOWN = 3


class Recording:
    """One run, in a `with` block. Without `out` nothing is saved. `show` gets each notice as it arises."""

    def __init__(self, plan: Plan, out: str | Path | None, show: Notify | None = None) -> None:
        self._plan, self._out = plan, out
        self._engines: list[Engine[Any]] = []
        self._open_engines, self._open = ExitStack(), ExitStack()
        config = plan.config
        run = RunSummary(
            seed=config.seed,
            command=list(config._command),
            strict=config.strict,
            fail_on=config.fail_on,
            min_mark=plan.sampling.min_mark,
            named=list(plan.named),
            show_text=config.show_text,
            match=config.match,
            confidence=config.confidence,
            options=config.repeatable(),
            label_map=config.label_map,
            custom_data=[custom.stored for custom in config.custom_data],
        )
        self.gate = run.gate
        self.record = Record(
            run, None if out is None else RunWriter(out, plan.inputs), partial(_notify, run, show)
        )

    def __enter__(self) -> Self:
        # Engines close last: until the run is saved, their answers are needed to finish it.
        self._open.enter_context(self._open_engines)
        if self.record.writer:
            self._open.enter_context(self.record.writer)
        plan = self._plan
        read = (notice for data in (plan.train, plan.dataset) if data for notice in data.notices)
        for notice in (*plan.notices, *read):
            self.record.notify(notice)
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)

    def engine(self, model: Model[Any], **changes: Any) -> Engine[Any]:
        engine = Engine(model, replace(self._plan.engine_options, **changes))
        self._engines.append(self._open_engines.enter_context(engine))
        return engine

    def finish(self, model: Model[Any] | None) -> SavedRun:
        run, writer = self.record.run, self.record.writer
        run.model = model.name if model else ""
        self._describe_model()
        run.results = [self.gate.judge(result) for result in run.results]
        run.verdict = self.gate.verdict(run.results, run.named, run.requests.failed)
        empty = run.gate.without_data(run.results, dict.fromkeys(row.test for row in run.results))
        notes = {row.test: row.note for row in reversed(run.results) if row.note}
        run.not_tested[:0] = [f"{test}: {notes.get(test, 'It had no data.')}" for test in empty]
        self._describe_inputs()
        if writer:
            writer.add_results(run)
            write_run_files(SavedRun(run, writer.staging), writer.staging, final=Path(self._out or ""))
            writer.publish()
        return SavedRun(run, None if self._out is None else Path(self._out))

    def _describe_inputs(self) -> None:
        """A study may have said more of a test or of the data already."""
        run, data = self.record.run, self._plan.dataset
        for name in dict.fromkeys(row.test for row in run.results if row.test in self._plan.tests):
            test = self._plan.tests[name]
            run.tests.setdefault(
                name, TestInfo(test.entry.category, test.entry.description, test.stored_settings)
            )
        tests = {name: test.settings for name, test in run.tests.items()}
        run.hashes["config"] = sha256([run.seed, run.options, tests, run.label_map, run.custom_data])
        if data or self._plan.stored:
            run.language = self._plan.data.language
        if data is None:
            return
        if os.path.isfile(data.source):  # noqa: PTH113 (it may be no path at all)
            with Path(data.source).open("rb") as file:
                run.hashes["data"] = hashlib.file_digest(file, "sha256").hexdigest()
        else:
            run.hashes["data"] = sha256([(each.text, each.entities, each.label) for each in data.sentences])
        used = min(data.size, self._plan.config.limit or data.size)
        run.data = run.data or DataInfo(data.source, data.size, used, 0, data.skipped_rows, data.detected)

    def _describe_model(self) -> None:
        run = self.record.run
        for engine in self._engines:
            run.requests.sent += engine.sent
            run.requests.cached += engine.cached
            run.requests.failed += engine.failed
            run.model_identity = self._plan.model_options.model_id or engine.identity
            run.model_settings |= engine.settings
            for notice in engine.notices:
                self.record.notify(notice)
            for cause, inputs in engine.causes.most_common(_CAUSES_SHOWN):
                self.record.notify(f"The model raised an error on {plural(inputs, 'input')}: {cause}")
        run.usage = sum((engine.usage for engine in self._engines), Usage()) or None
        run.versions = {"python": sys.version.split()[0], "probemark": __version__}
        for package in ("numpy", *packages_of(run.model)):
            run.versions[package] = _version(package)


def _notify(run: RunSummary, show: Notify | None, notice: str) -> None:
    notice = notice if shows_text(run) else hide(notice)
    if notice not in run.notices:
        run.notices.append(notice)
        if show:
            show(notice)


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
