"""From a plan to a saved run."""

from collections import Counter
from pathlib import Path
from typing import Any

from probemark.core.loop import Loop
from probemark.core.plan import Plan
from probemark.core.recording import Recording
from probemark.core.task import Notify, Task
from probemark.errors import InputError
from probemark.models import Model
from probemark.store.reading import SavedRun
from probemark.tasks.ner.task import NerTask
from probemark.tasks.probes.task import ProbeTask

_CHARACTERS_A_TOKEN = 4


class Pipeline:
    """Building one checks the plan; `execute` runs it, once."""

    def __init__(self, plan: Plan, out: str | Path, show: Notify | None = None) -> None:
        selection, dry = plan.selection, plan.config.dry_run
        if not selection.ner and not selection.probes:
            raise InputError("No test is chosen. `probemark list` shows them all.")
        self._plan, self.recording = plan, Recording(plan, None if dry else out, show)
        self._tasks: list[Task] = [NerTask(plan, self.recording.engine)] if selection.ner else []
        self._tasks += [ProbeTask(plan)] if selection.probes else []
        self.models = [] if dry else [task.model for task in self._tasks]

    def execute(self) -> SavedRun:
        with self.recording:
            for task, model in zip(self._tasks, self.models, strict=True):
                self._run_task(task, model)
            return self.recording.finish(self.models[-1])

    def dry_run(self) -> str:
        """A table of what the run would send if nothing were cached."""
        calls: Counter[str] = Counter()
        characters: Counter[str] = Counter()
        for task in self._tasks:
            for study in task.studies(self.recording.record):
                for text, _, test in Loop(study, self._plan.sampling).questions():
                    calls[test] += 1
                    characters[test] += len(text)
        rows = [(test, count, characters[test] // _CHARACTERS_A_TOKEN) for test, count in calls.items()]
        rows.append(("total", sum(row[1] for row in rows), sum(row[2] for row in rows)))
        width = max(len(row[0]) for row in rows)
        lines = (f"{test:<{width}}  {count:>10,}  {tokens:>20,}" for test, count, tokens in rows)
        return "\n".join([f"{'test':<{width}}  {'calls':>10}  {'input tokens, about':>20}", *lines])

    def _run_task(self, task: Task, model: Model[Any] | None) -> None:
        run, engine = self.recording.record.run, None
        for study in task.studies(self.recording.record):
            loop = Loop(study, self._plan.sampling)
            if model and not engine and loop.asks:
                engine = self.recording.engine(model)
                engine.warm_up()
            run.results += loop.run(engine)
            if self._plan.config.until_decided:
                run.calls_saved = (run.calls_saved or 0) + loop.calls_saved
