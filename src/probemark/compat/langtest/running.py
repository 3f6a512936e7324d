"""Run each of a Harness's models on each of its datasets."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from probemark.compat.langtest.arguments import NamedModel
from probemark.compat.langtest.case_sets import CaseSet
from probemark.compat.langtest.frames import NamedRun
from probemark.core.config import Config
from probemark.core.evaluation import evaluate
from probemark.core.selection import Selection
from probemark.data.files.paths import StrPath
from probemark.models import ner_model
from probemark.models.base import Model
from probemark.settings import Count, under
from probemark.text.wording import plural

_ANSWERS = "probemark-answers"
_SEE_NOTE = "See `note` in generated_results()."


@dataclass(frozen=True)
class SavedProgress:
    """A saved harness, with the answers of models that the cache cannot recognise in another process."""

    folder: Path
    every: int = Model.batch_size

    @classmethod
    def start(cls, folder: Path, every: int, resumed: "SavedProgress | None") -> "SavedProgress":
        """Earlier answers go, since the model may have changed, unless they are being `resumed`."""
        with under(("batch_size",)):
            checkpoint = cls(folder, TypeAdapter(Count).validate_python(every))
        if resumed and resumed.folder.resolve() == folder.resolve():
            return checkpoint
        if (folder / _ANSWERS).exists():
            shutil.rmtree(folder / _ANSWERS)
        if resumed and (resumed.folder / _ANSWERS).exists():
            shutil.copytree(resumed.folder / _ANSWERS, folder / _ANSWERS)
        return checkpoint

    def answers(self, model_number: int) -> Path:
        return self.folder / _ANSWERS / str(model_number)


class RunMaker:
    """Runs that the user gives no folder for live in a temporary one, for as long as this object."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._scratch: Path | None = None

    @staticmethod
    def check(models: Sequence[NamedModel], config: Config) -> None:
        for model in models:
            if model.source.model is not None and config.task in (None, "ner"):
                ner_model(model.source.model, config.overlaid(model=model.source).model_options())

    def run(
        self,
        models: Sequence[NamedModel],
        case_sets: Sequence[CaseSet],
        config: Config,
        out: StrPath | None,
        checkpoint: SavedProgress | None,
    ) -> list[NamedRun]:
        shown: set[str] = set()

        def show(notice: str) -> None:
            if notice not in shown:
                shown.add(notice)
                self._notify(notice)

        runs: list[NamedRun] = []
        parent = self._temporary() if out is None else Path(out)
        for number, model in enumerate(models, 1):
            for case_set in case_sets:
                own = _with_model(config, model, checkpoint)
                own._stored, own._checkpoint = (
                    case_set.cases,
                    checkpoint.answers(number) if checkpoint else None,
                )
                tests = list(case_set.plan_tests(Selection(own)).values())
                folder = parent / _folder_name(len(runs) + 1, model.name, case_set.name)
                saved = evaluate(None, case_set.dataset, tests, out=folder, config=own, notify=show).saved
                runs.append(NamedRun(model.name, case_set.name, saved))
                if failed := saved.run.requests.failed:
                    show(f"{saved.run.model} failed on {plural(failed, 'input')}. {_SEE_NOTE}")
        return [] if config.dry_run else runs

    def _temporary(self) -> Path:
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix="probemark-"))
            weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        return self._scratch / "run"


def _with_model(config: Config, model: NamedModel, checkpoint: SavedProgress | None) -> Config:
    """Answers are saved after each batch, so a function's batches are cut to the checkpoint's size."""
    config, spec = config.overlaid(model=model.source), model.source.model
    is_function = not isinstance(spec, str) or spec.startswith("python:")
    if (
        checkpoint
        and is_function
        and checkpoint.every < (config.model_options().batch_size or Model.batch_size)
    ):
        return config.overlaid(batch_size=checkpoint.every)
    return config


def _folder_name(number: int, *names: str | None) -> str:
    """A single run takes the folder itself."""
    parts = [re.sub(r"[^\w.]+", "-", name)[-40:].strip("-.") for name in names if name]
    return "-".join([str(number), *parts]) if parts else ""
