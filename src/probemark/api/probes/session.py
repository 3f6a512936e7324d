"""What the probes of one call to `run` share."""

import warnings
from contextlib import ExitStack
from typing import Any

from probemark.engine import Engine, EngineOptions
from probemark.llm.data import ProbeData
from probemark.models import ModelOptions, generator_model
from probemark.pipeline.loop import Loop, Sampling
from probemark.pipeline.probes import ProbeStudy


class Session(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.data = ProbeData()
        self._loaded: dict[tuple[str, int], Engine[Any]] = {}

    def ask(self, study: ProbeStudy, generator: Any, seed: int) -> tuple[str, float | None]:
        with ExitStack() as own:
            named = isinstance(generator, str)
            if not (engine := self._loaded.get((generator, seed)) if named else None):
                model = generator_model(generator, ModelOptions(seed=seed))
                engine = (self if named else own).enter_context(Engine(model, EngineOptions()))
            if named:
                self._loaded[generator, seed] = engine
            loop = Loop(study, Sampling())
            loop.advance(loop.sample, loop.trials, engine)
        for notice in engine.notices:
            warnings.warn(notice, stacklevel=3)
        return engine.model.name, None
