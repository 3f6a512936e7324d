"""`evaluate`: from a model, data and tests to a saved run. Every front calls it."""

import os
import shutil
import sys
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from probemark.core.config import Config, load_config
from probemark.core.custom import CustomStudy, is_custom
from probemark.core.loop import Loop
from probemark.core.plan import Plan
from probemark.core.recording import Recording
from probemark.core.run import Run
from probemark.core.task import Notify, Record, Study, Task, task_class
from probemark.report.wording import visible
from probemark.secrets import scrub
from probemark.store.reading import SavedRun

_CHARACTERS_A_TOKEN = 4


def print_notice(notice: str) -> None:
    print(f"notice: {visible(scrub(notice))}", file=sys.stderr, flush=True)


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
        recording = Recording(plan, None, notify)
        print(_calls_needed(plan, recording))
        return Run(SavedRun(recording.record.run))
    if out is not None:
        return Run(_execute(plan, Recording(plan, Path(out), notify)))
    scratch = tempfile.mkdtemp(prefix="probemark-")
    try:
        saved = _execute(plan, Recording(plan, Path(scratch, "run"), notify))
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    weakref.finalize(saved, shutil.rmtree, scratch, ignore_errors=True)
    return Run(saved)


def _tasks(plan: Plan, recording: Recording) -> dict[str, Task]:
    tasks = {}
    for name in dict.fromkeys(test.entry.task for test in plan.tests.values()):
        own = {
            key: test for key, test in plan.tests.items() if test.entry.task == name and not is_custom(test)
        }
        tasks[name] = task_class(name)(replace(plan, tests=own), recording.engine)
    return dict(sorted(tasks.items(), key=lambda pair: not pair[1].reads_data))


def _studies(plan: Plan, name: str, task: Task, record: Record) -> Iterator[Study[Any, Any, Any, Any]]:
    if task.plan.tests:
        yield from task.studies(record)
    if custom := [test for test in plan.tests.values() if test.entry.task == name and is_custom(test)]:
        if not plan.config.dry_run:
            plan.require_model()
        yield CustomStudy(task, custom)


def _execute(plan: Plan, recording: Recording) -> SavedRun:
    tasks, run = _tasks(plan, recording), recording.record.run
    # Every model is built, and so checked, before the first is loaded.
    models = [task.model for task in tasks.values()]
    with recording:
        for (name, task), model in zip(tasks.items(), models, strict=True):
            engine = None
            for study in _studies(plan, name, task, recording.record):
                loop = Loop(study, plan.sampling)
                if model and not engine and loop.asks:
                    engine = recording.engine(model)
                    engine.warm_up()
                run.results += loop.run(engine)
                if plan.config.until_decided:
                    run.calls_saved = (run.calls_saved or 0) + loop.calls_saved
        return recording.finish(models[-1])


def _calls_needed(plan: Plan, recording: Recording) -> str:
    """A table of what the run would send if nothing were cached."""
    calls: Counter[str] = Counter()
    characters: Counter[str] = Counter()
    for name, task in _tasks(plan, recording).items():
        for study in _studies(plan, name, task, recording.record):
            for text, _, test in Loop(study, plan.sampling).questions():
                calls[test] += 1
                characters[test] += len(text)
    rows = [(test, count, characters[test] // _CHARACTERS_A_TOKEN) for test, count in calls.items()]
    rows.append(("total", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    width = max(len(row[0]) for row in rows)
    lines = (f"{test:<{width}}  {count:>10,}  {tokens:>20,}" for test, count, tokens in rows)
    return "\n".join([f"{'test':<{width}}  {'calls':>10}  {'input tokens, about':>20}", *lines])
