"""One call to `run`: its options, and what its probes share."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from probemark.core.config import load_config
from probemark.core.loop import Loop
from probemark.core.options import ModelSettings, RunOptions
from probemark.core.plan import Plan
from probemark.core.recording import Recording
from probemark.core.result import Result
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import generator_model
from probemark.settings import suggestion
from probemark.store.schema import TestInfo
from probemark.tasks.probes.advice import notices
from probemark.tasks.probes.data import ProbeData
from probemark.tasks.probes.items import ProbeItem
from probemark.tasks.probes.rubric import Rubric
from probemark.tasks.probes.task import Placed, ProbeStudy, shortens, write_items


class ProbeRun(Recording):
    def __init__(self, out: str | Path | None = None, **options: Any) -> None:
        known = ["out", *RunOptions.model_fields, *ModelSettings.model_fields]
        for name in options.keys() - known:
            raise InputError(f"unknown option {name!r}. {suggestion(name, known)}")
        self.config = load_config(None).overlaid(progress=False, **options)
        out = None if self.config.dry_run else out
        super().__init__(Plan(config=self.config, tests={}), out, _warn)
        self.data = ProbeData()
        self._loaded: tuple[object, int | None] | None = None

    def ask(
        self, rubric: Rubric, items: list[ProbeItem], generator: Any
    ) -> tuple[list[ProbeItem], dict[str, Any]]:
        """The items that were taken and, if the probe stopped early, when."""
        engine = self._engine(generator, rubric.seed)
        study = ProbeStudy(rubric, items, short_answers=shortens(engine.model, self._plan, self.record))
        loop = Loop(study, self._plan.sampling)
        stopped: dict[str, Any] = {}
        if self.config.until_decided:
            details = next((result.details for result in loop.run(engine)), {})
            stopped = {key: details[key] for key in ("stopped_after", "level") if key in details}
            self.record.run.calls_saved = (self.record.run.calls_saved or 0) + loop.calls_saved
        else:
            loop.advance(loop.sample, loop.trials, engine)
        return [placed.item for placed in sorted(study.counted)], stopped

    def add(self, rubric: Rubric, info: TestInfo, items: list[ProbeItem], results: list[Result]) -> None:
        run = self.record.run
        run.seed, run.tests[rubric.name] = rubric.seed, info
        run.results += [replace(result, test=rubric.name) for result in results]
        if self.record.writer:
            write_items(
                self.record.writer, rubric, [Placed(at, at, item) for at, item in enumerate(items)], results
            )

    @property
    def model_name(self) -> str:
        return self._engines[-1].model.name

    def conclude(self) -> int:
        for notice in notices(self.record.run.results):
            self.record.notify(notice)
        return self.finish(self._engines[-1].model if self._engines else None).run.exit_status

    def _engine(self, generator: Any, seed: int) -> Engine[Any]:
        """A spec is loaded once. An object has nothing to load, and answers each probe anew."""
        named, options = isinstance(generator, str), self._plan.model_options
        # A probe's own seed is for local sampling. A service gets a seed only if the user gave that option.
        if named and generator.startswith("hf:"):
            options = replace(options, seed=seed)
        if not named or self._loaded != (generator, options.seed):
            self._open_engines.close()
            self.engine(generator_model(generator, options))
            self._loaded = generator, options.seed
        return self._engines[-1]


def _warn(notice: str) -> None:
    # Each probe warns of its own failed calls.
    if not notice.startswith("The model broke"):
        warnings.warn(notice, stacklevel=2)
