"""From a plan to a saved run."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import generator_model
from probemark.models.base import Model
from probemark.pipeline.ner import NerRun
from probemark.pipeline.plan import Plan
from probemark.report import write_run_files
from probemark.report.wording import plural
from probemark.runs.reading import SavedRun
from probemark.runs.schema import Run
from probemark.runs.writing import RunWriter
from probemark.stats import LETTERS, Result

_CAUSES_SHOWN = 3
_BACK_ENDS = {
    "hf": ("torch", "transformers"),
    "spacy": ("spacy",),
    "openai": ("openai",),
    "anthropic": ("anthropic",),
}


class Pipeline:
    """Building one checks the plan; `execute` runs it, once."""

    def __init__(self, plan: Plan, show: Callable[[str], None] | None = None) -> None:
        """`show` is given each notice as it arises."""
        if not plan.selection.ner and not plan.selection.probes:
            raise InputError("No test is chosen. `probemark list` shows them all.")
        if plan.selection.probes and plan.model is None:
            raise InputError("Probes need a model: give --model SPEC, or `model` in the config")
        self._plan, self._show = plan, show
        self._ner = NerRun(plan) if plan.selection.ner else None
        options = replace(plan.model_options, seed=plan.seed)
        self._generator = generator_model(plan.model, options) if plan.selection.probes else None
        self._engines: list[Engine[Any]] = []
        self._open = ExitStack()
        self._run = Run(seed=plan.seed, command=list(plan.command), strict=plan.strict)

    @property
    def left_a_call_hanging(self) -> bool:
        return any(engine.timed_out for engine in self._engines)

    def execute(self, out: str | Path) -> SavedRun:
        run = self._run
        # Engines close last: until the run is saved, their answers are needed to finish it.
        with self._open, RunWriter(out) as writer:
            for notice in self._plan.selection.notices:
                self._notify(notice)
            if self._ner:
                self._ner.execute(run, writer, self._open_engine, self._notify)
            if self._generator:
                self._run_probes(self._generator, writer)
            self._describe_model()
            if self._plan.min_mark is not None:
                self._require_mark(self._plan.min_mark)
            writer.add_results(run)
            write_run_files(SavedRun(run, writer.staging), writer.staging)
            writer.publish()
        return SavedRun(run, Path(out))

    def _require_mark(self, min_mark: int) -> None:
        results = self._run.results
        for result in results:
            require_mark(result, min_mark)
        marked = {result.test for result in results if result.mark is not None}
        unmarked = dict.fromkeys(r.test for r in results if r.status == "no_data" and r.test not in marked)
        if unmarked and not self._plan.strict:
            self._notify(
                f"--min-mark cannot judge what has no mark: {', '.join(unmarked)}. --strict fails these."
            )

    def _run_probes(self, generator: Model[Any], writer: RunWriter) -> None:
        from probemark.pipeline.probes import run_probes

        plan = self._plan
        run_probes(
            plan.selection.probes,
            self._open_engine(generator),
            writer,
            self._run,
            seed=plan.seed,
            limit=plan.limit,
            until_decided=plan.until_decided,
            open_data_only=plan.open_data_only,
            notify=self._notify,
        )

    def _open_engine(self, model: Model[Any], **changes: Any) -> Engine[Any]:
        own = self._plan.model_options
        options = replace(self._plan.engine_options, model_id=own.model_id, timeout=own.timeout, **changes)
        self._engines.append(self._open.enter_context(Engine(model, options)))
        return self._engines[-1]

    def _describe_model(self) -> None:
        run = self._run
        model = self._generator or (self._ner.model if self._ner else None)
        run.model = model.name if model else ""
        for engine in self._engines:
            run.requests.sent += engine.sent
            run.requests.cached += engine.cached
            run.requests.failed += engine.failed
            run.model_identity = self._plan.model_options.model_id or engine.identity
            run.model_settings |= engine.model.settings()
            for notice in engine.notices:
                self._notify(notice)
            for cause, inputs in engine.causes.most_common(_CAUSES_SHOWN):
                self._notify(f"The model broke on {plural(inputs, 'input')}: {cause}")
        run.versions = {"python": sys.version.split()[0]}
        for package in ("probemark", "numpy", *_BACK_ENDS.get(run.model.partition(":")[0], ())):
            run.versions[package] = _version(package)

    def _notify(self, notice: str) -> None:
        if notice not in self._run.notices:
            self._run.notices.append(notice)
            if self._show:
                self._show(notice)


def require_mark(result: Result, min_mark: int) -> None:
    """Fail a result whose interval reaches a mark worse than `min_mark`."""
    if result.mark is None or result.mark_worst is None or result.status == "fail":
        return
    if result.mark_worst > min_mark:
        result.status, result.decided = "fail", result.mark > min_mark
        result.note = f"Its mark is {result.letters}, and {LETTERS[min_mark]} or better is required."


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
