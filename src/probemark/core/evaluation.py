"""`evaluate`: from a model, data and tests to a saved run. Every front calls it."""

import os
import shutil
import sys
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from probemark import __version__
from probemark.core.config import Config, load_config
from probemark.core.custom import CustomStudy, is_custom
from probemark.core.loop import Loop
from probemark.core.plan import Plan
from probemark.core.run import Run
from probemark.core.task import Record, Study, Task, task_class
from probemark.engine import Engine, EngineOptions
from probemark.models import Model
from probemark.models.base import Usage
from probemark.models.registry import packages_of
from probemark.report.privacy import hide, shows_text
from probemark.report.wording import plural
from probemark.report.writing import write_run_files
from probemark.store.ownership import digest
from probemark.store.reading import SavedRun
from probemark.store.schema import DataInfo, RunSummary, TestInfo
from probemark.store.writing import RunWriter, sha256
from probemark.text.wording import Notify, print_notice

_CHARACTERS_A_TOKEN = 4
_CAUSES_SHOWN = 3


def evaluate(
    model: Any,
    data: Any = None,
    tests: str | Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | Config | None = None,
    notify: Notify = print_notice,
    **options: Any,
) -> Run:
    """Test a model, as `probemark run` does.

    Args:
        model: A spec such as "hf:NAME", a function of texts, or a loaded pipeline.
        data: A path, a DataFrame, or a list of texts or records.
        tests: Names of tests or categories, or a config's `tests` block. By default, the task's suite.
        out: The folder in which to save the run. Without it, the run lasts as long as the `Run`.
        config: A config's path or content. The other arguments win over it.
        notify: Gets each notice. By default they go to standard error.
        options: Any flag of `probemark run` or key of a config, with underscores: `fail_on="unproven"`.

    Raises:
        ProbemarkError: For bad input, or a model that cannot go on. A failed test raises nothing.
    """
    settings = config if isinstance(config, Config) else load_config(config)
    block, names = (tests, None) if isinstance(tests, Mapping) else (None, tests)
    plan = Plan.of(settings.overlaid(model=model, data=data, tests=block, **options), names)
    if plan.config.dry_run:
        execution = Execution(plan, None, notify)
        print(execution.calls_needed())
        return Run(SavedRun(execution.record.run))
    if out is not None:
        return Run(Execution(plan, Path(out), notify).execute())
    scratch = tempfile.mkdtemp(prefix="probemark-")
    try:
        saved = Execution(plan, Path(scratch, "run"), notify).execute()
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    weakref.finalize(saved, shutil.rmtree, scratch, ignore_errors=True)
    return Run(saved)


class Execution(ExitStack):
    """Carries out a plan. Without `out` nothing is saved. `show` gets each notice as it arises."""

    def __init__(self, plan: Plan, out: Path | None, show: Notify) -> None:
        super().__init__()
        self._plan, self._out = plan, out
        self._engines: list[Engine[Any]] = []
        # Engines close last: until the run is saved, their answers are needed to finish it.
        self._open_engines = self.enter_context(ExitStack())
        config = plan.config
        run = RunSummary(
            seed=config.seed,
            command=list(config._command),
            strict=config.strict,
            fail_on=config.fail_on,
            min_mark=config.gate.min_mark,
            named=list(plan.named),
            show_text=config.show_text,
            match=config.match,
            confidence=config.confidence,
            options=config.repeatable(),
            label_map=config.label_map,
            custom_data=[custom.stored for custom in config.custom_data],
        )
        writer = RunWriter(out, plan.inputs) if out else None
        self.record = Record(run, writer, partial(_notify, run, show))

    def __enter__(self) -> Self:
        if self.record.writer:
            self.enter_context(self.record.writer)
        plan = self._plan
        read = (notice for data in (plan.train, plan.dataset) if data for notice in data.notices)
        for notice in (*plan.notices, *read):
            self.record.notify(notice)
        return self

    def engine(self, model: Model[Any], **changes: Any) -> Engine[Any]:
        config, own = self._plan.config, self._plan.model_options
        options = EngineOptions(
            cache=config.cache,
            scheduler=config.scheduler,
            workers=config.workers,
            model_id=own.model_id,
            timeout=own.timeout,
            checkpoint=config._checkpoint,
            progress=config.progress,
            reuse=own.reuse_answers,
            show_text=config.shows_text,
        )
        engine = Engine(model, replace(options, **changes))
        self._engines.append(self._open_engines.enter_context(engine))
        return engine

    def execute(self) -> SavedRun:
        tasks, run = self._tasks(), self.record.run
        # Every model is built, and so checked, before the first is loaded.
        models = [task.model for task in tasks.values()]
        with self:
            for (name, task), model in zip(tasks.items(), models, strict=True):
                engine = None
                for study in self._studies(name, task):
                    loop = Loop(study, self._plan.config)
                    if model and not engine and loop.asks:
                        engine = self.engine(model)
                        engine.warm_up()
                    run.results += loop.run(engine)
                    if self._plan.config.until_decided:
                        run.calls_saved = (run.calls_saved or 0) + loop.calls_saved
            return self._finish(models[-1])

    def calls_needed(self) -> str:
        """A table of what the run would send if nothing were cached."""
        calls: Counter[str] = Counter()
        characters: Counter[str] = Counter()
        for name, task in self._tasks().items():
            for study in self._studies(name, task):
                for text, _, test in Loop(study, self._plan.config).questions():
                    calls[test] += 1
                    characters[test] += len(text)
        rows = [(test, count, characters[test] // _CHARACTERS_A_TOKEN) for test, count in calls.items()]
        rows.append(("total", sum(row[1] for row in rows), sum(row[2] for row in rows)))
        width = max(len(row[0]) for row in rows)
        lines = (f"{test:<{width}}  {count:>10,}  {tokens:>20,}" for test, count, tokens in rows)
        return "\n".join([f"{'test':<{width}}  {'calls':>10}  {'input tokens, about':>20}", *lines])

    def _tasks(self) -> dict[str, Task]:
        tasks, tests = {}, self._plan.tests
        for name in dict.fromkeys(test.entry.task for test in tests.values()):
            own = {
                key: test for key, test in tests.items() if test.entry.task == name and not is_custom(test)
            }
            tasks[name] = task_class(name)(replace(self._plan, tests=own), self.engine)
        return dict(sorted(tasks.items(), key=lambda pair: not pair[1].reads_data))

    def _studies(self, name: str, task: Task) -> Iterator[Study[Any, Any, Any, Any]]:
        if task.plan.tests:
            yield from task.studies(self.record)
        if custom := [
            test for test in self._plan.tests.values() if test.entry.task == name and is_custom(test)
        ]:
            if not self._plan.config.dry_run:
                self._plan.require_model()
            yield CustomStudy(task, custom)

    def _finish(self, model: Model[Any] | None) -> SavedRun:
        run, writer = self.record.run, self.record.writer
        run.model = model.name if model else ""
        self.describe_model()
        run.results = [run.gate.judge(result) for result in run.results]
        run.verdict = run.gate.verdict(run.results, run.named, run.requests.failed)
        empty = run.gate.without_data(run.results, dict.fromkeys(row.test for row in run.results))
        notes = {row.test: row.note for row in reversed(run.results) if row.note}
        run.not_tested[:0] = [f"{test}: {notes.get(test, 'It had no data.')}" for test in empty]
        self._describe_inputs()
        if writer:
            writer.add_results(run)
            write_run_files(SavedRun(run, writer.staging), writer.staging, final=self._out)
            writer.publish()
        return SavedRun(run, self._out)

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
            run.hashes["data"] = digest(Path(data.source))
        else:
            run.hashes["data"] = sha256([(each.text, each.entities, each.label) for each in data.sentences])
        used = min(data.size, self._plan.config.limit or data.size)
        run.data = run.data or DataInfo(data.source, data.size, used, 0, data.skipped_rows, data.detected)

    def describe_model(self) -> None:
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
            try:
                run.versions[package] = metadata.version(package)
            except metadata.PackageNotFoundError:
                run.versions[package] = "not installed"


def _notify(run: RunSummary, show: Notify, notice: str) -> None:
    notice = notice if shows_text(run) else hide(notice)
    if notice not in run.notices:
        run.notices.append(notice)
        show(notice)
