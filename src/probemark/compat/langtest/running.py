"""Run each of a Harness's models on each of its datasets."""

import re
import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from probemark.compat.langtest.case_sets import CaseSet
from probemark.core.config import Config
from probemark.core.evaluation import evaluate, print_notice
from probemark.core.sources import ModelSource
from probemark.data.files import StrPath
from probemark.models.base import Model
from probemark.store.reading import SavedRun
from probemark.text.wording import plural

_ANSWERS = "probemark-answers"
_SEE_NOTE = "See `note` in generated_results()."


class NamedRun(NamedTuple):
    """A name is None unless there are several of its kind."""

    model_name: str | None
    dataset_name: str | None
    saved: SavedRun

    @property
    def name(self) -> str:
        return " on ".join(filter(None, [self.model_name, self.dataset_name])) or self.saved.run.model


class Checkpoint(NamedTuple):
    """A saved harness, with the answers of models that the cache cannot recognise in another process."""

    folder: Path
    every: int = Model.batch_size

    def start(self, resumed: "Checkpoint | None") -> None:
        """Earlier answers go, since the model may have changed, unless they are being `resumed`."""
        if resumed and resumed.folder.resolve() == self.folder.resolve():
            return
        if (self.folder / _ANSWERS).exists():
            shutil.rmtree(self.folder / _ANSWERS)
        if resumed and (resumed.folder / _ANSWERS).exists():
            shutil.copytree(resumed.folder / _ANSWERS, self.folder / _ANSWERS)

    def applied_to(self, config: Config, model_number: int) -> Config:
        """Answers are saved after each batch, so a function's batches are cut to the checkpoint's size."""
        spec = config.model.model
        is_function = not isinstance(spec, str) or spec.startswith("python:")
        if is_function and self.every < (config.model_options().batch_size or Model.batch_size):
            config = config.overlaid(batch_size=self.every)
        config._checkpoint = self.folder / _ANSWERS / str(model_number)
        return config


def run_all(
    models: Mapping[str | None, ModelSource],
    case_sets: Sequence[CaseSet],
    config: Config,
    out: StrPath | None,
    checkpoint: Checkpoint | None,
) -> list[NamedRun]:
    notify_once = cache(print_notice)
    runs: list[NamedRun] = []
    for (number, name), case_set in product(enumerate(models, 1), case_sets):
        own = config.overlaid(model=models[name])
        own = checkpoint.applied_to(own, number) if checkpoint else own
        own._stored = case_set.cases
        tests = list(case_set.test_configs(own).values())
        folder = None if out is None else Path(out, _folder_name(len(runs) + 1, name, case_set.name))
        saved = evaluate(None, case_set.dataset, tests, out=folder, config=own, notify=notify_once).saved
        runs.append(NamedRun(name, case_set.name, saved))
        if failed := saved.run.requests.failed:
            notify_once(f"{saved.run.model} failed on {plural(failed, 'input')}. {_SEE_NOTE}")
    return [] if config.dry_run else runs


def _folder_name(number: int, *names: str | None) -> str:
    """A single run takes the folder itself."""
    parts = [re.sub(r"[^\w.]+", "-", name)[-40:].strip("-.") for name in names if name]
    return "-".join([str(number), *parts]) if parts else ""
