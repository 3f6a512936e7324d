"""`Harness`: the Python API, which takes LangTest's calls."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

from pydantic import TypeAdapter

from probemark.compat.langtest import arguments, edited, frames, saved
from probemark.compat.langtest.arguments import ConfigSource
from probemark.compat.langtest.case_sets import CaseSet, Checkpoint, NamedRun, run_all
from probemark.core.config import Config, CustomEntry
from probemark.core.options import ReadSettings
from probemark.core.selection import Selection
from probemark.data import Dataset, Sentence
from probemark.data.files import StrPath
from probemark.data.files.tables import write_table
from probemark.errors import InputError, RunError
from probemark.report.writing import notebook_html
from probemark.settings import Count, checked, suggestion, under
from probemark.store.ownership import check_file, replacing
from probemark.store.reading import SavedRun, open_run
from probemark.store.schema import RunSummary
from probemark.tasks.ner.catalogue import catalogue
from probemark.text.wording import print_notice

if TYPE_CHECKING:
    import pandas as pd

_NO_LEADERBOARD = (
    "Keep each run with run(out=DIR), then use `probemark report A B` or `probemark compare A B`."
)
_SHAPE_THE_CASES = {*ReadSettings.model_fields, "seed", "tests", "cases", "data", "custom_data", "model"}
_NO_UPLOADS = "probemark uploads nothing. Use huggingface_hub's upload_file or upload_folder."


class Harness:
    """Tests an NER model or a classifier: `Harness("ner", model, data, config).generate().run().report()`.

    `task` is "ner" or "text-classification".
    `model` is a spec such as "hf:NAME", a function, a loaded pipeline, or LangTest's {"model", "hub"}.
    `data` is a path, records, a DataFrame, or LangTest's {"data_source"}. Either may be a list of several.
    `config` is a dict or the path of a YAML file.
    """

    def __init__(
        self,
        task: str | Mapping[str, Any] = "ner",
        model: Any = None,
        data: Any = None,
        config: ConfigSource = None,
        benchmarking: Any = None,
    ) -> None:
        if benchmarking:
            raise InputError(f"benchmarking is not supported. {_NO_LEADERBOARD}")
        self._task = arguments.harness_task(task)
        self.task = "text-classification" if self._task == "classification" else self._task
        self._custom: list[CustomEntry] = []
        self._sets: list[CaseSet] = []
        self.df_report: pd.DataFrame | None = None
        self.configure(config)
        self.model = self._config.model.model and self._config.model if model is None else model
        data = self._config.data if data is None else data
        if data is None and self._task == "classification":
            raise InputError("A classifier needs data: give `data` a file or a list of texts")
        if data is None:
            print_notice(
                "No data was given, so the tests use the built-in sample (model-written and model-labelled). "
                "Judge a model on your own data."
            )
        self._take_data(arguments.named_datasets(data, self._config))

    @property
    def model(self) -> Any:
        """The model as it was given. Assign another to run it on the same cases."""
        return self._model

    @model.setter
    def model(self, model: Any) -> None:
        self._model, self._models = model, arguments.named_models(model, self._config)
        self._resume: Checkpoint | None = None
        self._take_runs([])

    @property
    def test_names(self) -> list[str]:
        """The tests that `run` runs."""
        held = dict.fromkeys(name for each in self._sets for name in each.tests)
        return list(held or Selection(self._config).configured)

    def configure(self, config: ConfigSource) -> dict[str, Any]:
        """Replace the config. Cases are kept for each test whose `prob` and `parameters` stay the same."""
        new, settings = arguments.read_config(config, self._task)
        self._own_seed = new.seed
        new = new.model_copy(update={"custom_data": [*new.custom_data, *self._custom]})
        if self._sets and new.seed != self._config.seed:
            new = new.overlaid(seed=self._config.seed)
        self._sets = [each.reconfigured(self._config, new) for each in self._sets]
        self._config: Config = new
        self._settings, self._generated = settings, False
        self._take_runs([])
        return settings

    def pass_custom_data(
        self, file_path: StrPath, test_name: str | None = None, task: str | None = None, append: bool = False
    ) -> None:
        """Replace or extend a dictionary of names, countries, pronouns or labels, for this harness only."""
        if self._generated:
            raise RunError("The cases are already made. Call pass_custom_data before generate().")
        notices: list[str] = []
        entry = {"file_path": file_path, "test_name": test_name, "task": task, "append": append}
        self._custom.append(checked(CustomEntry, entry, folder=Path(), notices=notices))
        self._config.custom_data.append(self._custom[-1])
        for notice in notices:
            print_notice(notice)
        self._sets = []
        self._take_runs([])

    def generate(self, seed: int | None = None) -> Self:
        """Make the cases. The seed defaults to the config's, and then to 0."""
        if self._generated:
            raise RunError("The cases are already made. Call run(), or make a new Harness.")
        config = self._config
        if seed is not None or self._own_seed != config.seed:
            config = config.overlaid(seed=self._own_seed if seed is None else seed)
        case_sets = [CaseSet(*pair) for pair in arguments.with_sentences(self._datasets, self.data).items()]
        for case_set in case_sets:
            case_set.generate(config)
        self._sets, self._config, self._generated = case_sets, config, True
        self._take_runs([])
        return self

    def run(
        self,
        checkpoint: bool = False,
        batch_size: int = 500,
        save_checkpoints_dir: StrPath = "checkpoints",
        *,
        out: StrPath | None = None,
        cache: bool = True,
        **options: Any,
    ) -> Self:
        """Ask the model and score its answers. `out` keeps the run's folder, as `--out` does.

        With `checkpoint`, answers are saved at least every `batch_size` inputs for `load_checkpoints`.
        Any other flag of `probemark run` is an argument too, such as `match="masked"`.
        """
        case_sets, saving = self._case_sets(), self._resume
        if early := [name for name in options if name in _SHAPE_THE_CASES]:
            raise InputError(f"{early[0]} is needed before the cases are made: put it in the config")
        config = self._config.overlaid(cache=cache and self._config.cache, **options)
        if not config.cache and (checkpoint or saving):
            raise InputError("A checkpoint keeps answers, so it cannot go with cache=False")
        if checkpoint:
            with under(("batch_size",)):
                saving = Checkpoint(
                    Path(save_checkpoints_dir), TypeAdapter(Count).validate_python(batch_size)
                )
            saving.start(self._resume)
            self.save(saving.folder)
        self._take_runs([])
        self._take_runs(run_all(self._models, case_sets, config, out, saving))
        self._resume = None
        return self

    def report(
        self, format: str = "dataframe", save_dir: StrPath | None = None, mlflow_tracking: bool = False
    ) -> Any:
        """A DataFrame with one row for each test; with several models, a Styler of their pass rates.

        Any other `format` also writes the file `save_dir`.
        """
        if mlflow_tracking:
            raise InputError(
                "mlflow_tracking is not supported. Give the folder of run(out=DIR) to mlflow.log_artifacts."
            )
        if format not in frames.FORMATS:
            raise InputError(f"There is no report format {format!r}. {suggestion(format, frames.FORMATS)}")
        if format != "dataframe" and not save_dir:
            raise InputError(f"The {format} format needs save_dir, the path of the file to write")
        runs = self._finished()
        table = frames.of_runs(runs, frames.report_rows, frames.REPORT_COLUMNS)
        if format != "dataframe" and save_dir:
            check_file(Path(save_dir), self._inputs)
            with replacing(Path(save_dir)):
                frames.write_report(format, Path(save_dir), table, runs)
        shaped = frames.shaped(table)
        self.df_report = table if "model_name" in table else shaped
        return shaped

    def testcases(self, additional_cols: bool = False) -> "pd.DataFrame":
        """The cases; after `run`, with `expected_result`. The flag adds `transformations`."""
        columns = [*frames.CASE_COLUMNS, *(["expected_result"] if self._runs else [])]
        columns += ["transformations"] if additional_cols else []
        if self._runs:
            return frames.of_runs(self._runs, frames.result_rows, columns)
        planned = [(each.name, list(frames.planned_rows(each, self._config))) for each in self._case_sets()]
        return frames.frame([(model, *block) for model in self._models for block in planned], columns)

    def generated_results(self) -> "pd.DataFrame | None":
        """Each case with its verdict, or None before `run`."""
        return frames.of_runs(self._runs, frames.result_rows, frames.RESULT_COLUMNS) if self._runs else None

    def model_response(self, category: str) -> "pd.DataFrame":
        """The gold and the predicted entities of each sentence that `accuracy` or `fairness` scored."""
        if category not in ("accuracy", "fairness"):
            raise InputError(f"category is accuracy or fairness, not {category!r}. See generated_results().")
        runs = self._finished()
        chosen = (run.saved.run.tests.get(name) for run in runs for name in self.test_names)
        if not any(test and test.category == category for test in chosen):
            raise InputError(f"The run has no {category} test. Add one to the config.")
        return frames.of_runs(runs, frames.response_rows, frames.RESPONSE_COLUMNS)

    def edit_testcases(
        self, output_path: StrPath = "./edit_testcases.csv", return_dataframe: bool = False
    ) -> "pd.DataFrame | None":
        """Write the robustness and bias cases as CSV or xlsx, or return them instead."""
        table = frames.frame(edited.editable(self._case_sets(), self._config), edited.COLUMNS)
        if return_dataframe:
            return table
        check_file(Path(output_path), self._inputs)
        table["transformations"] = table["transformations"].map(json.dumps)
        with replacing(Path(output_path)):
            write_table(output_path, list(table.columns), table.to_numpy().tolist())
        return None

    def import_edited_testcases(self, input_path: StrPath) -> Self:
        """Replace the robustness and bias cases with those in a file from `edit_testcases`."""
        if not self._sets:
            self.generate()
        edited.import_edited(input_path, self._sets, self._config)
        self._resume = None
        self._take_runs([])
        return self

    def save(self, save_dir: StrPath, include_generated_results: bool = False) -> None:
        """Write the config, data, custom data and cases, and the results if asked. The model is not saved."""
        custom = [each.stored for each in self._config.custom_data]
        settings = self._settings | {"custom_data": custom or None}
        runs = self._finished() if include_generated_results else []
        saved.save(Path(save_dir), settings, self._config, self._case_sets(), runs)

    @classmethod
    def load(
        cls,
        save_dir: StrPath,
        task: str | Mapping[str, Any] = "ner",
        model: Any = None,
        load_testcases: bool = False,
        load_model_response: bool = False,
    ) -> Self:
        """Open a saved harness. Its cases are made anew, from the saved seed, unless either flag is set."""
        folder = Path(save_dir)
        manifest = saved.read_manifest(folder)
        datasets = saved.read_datasets(folder, manifest)
        harness = cls(task, model, next(iter(datasets.values())), folder / saved.CONFIG)
        harness._take_data(datasets)
        if not load_testcases and not load_model_response:
            return harness.generate(manifest.seed)
        harness._sets = saved.read_case_sets(folder, manifest, datasets)
        harness._config, harness._generated = harness._config.overlaid(seed=manifest.seed), True
        if load_model_response:
            runs = enumerate(manifest.runs, 1)
            harness._take_runs([NamedRun(*names, open_run(folder / f"run-{n}")) for n, names in runs])
            if not manifest.runs:
                print_notice(f"{folder} was saved without include_generated_results, so call run().")
        return harness

    @classmethod
    def load_checkpoints(
        cls, task: str | Mapping[str, Any], model: Any, save_checkpoints_dir: StrPath
    ) -> Self:
        """Open an interrupted `run(checkpoint=True)`. The next `run` asks only what is still unanswered."""
        harness = cls.load(save_checkpoints_dir, task, model, load_testcases=True)
        harness._resume = Checkpoint(Path(save_checkpoints_dir))
        return harness

    @staticmethod
    def available_tests(test_type: str | None = None) -> dict[str, list[str]]:
        """The names of the tests in each category, or in one."""
        tests: dict[str, list[str]] = {}
        for entry in catalogue().values():
            tests.setdefault(entry.category, []).append(entry.name)
        if test_type is not None and test_type not in tests:
            raise InputError(f"There is no category {test_type!r}. {suggestion(test_type, tests)}")
        return tests if test_type is None else {test_type: tests[test_type]}

    def augment(
        self,
        training_data: Any,
        save_data_path: StrPath,
        custom_proportions: Mapping[str, float] | Sequence[str] | None = None,
        export_mode: str = "add",
        templates: str | Sequence[str] | None = None,
        append_original: bool = False,
        generate_templates: bool = False,
        show_templates: bool = False,
    ) -> Self:
        """Write training data weighted toward the failed tests, or filled in from `templates`."""
        from probemark.repair.augmentation import augment

        if generate_templates:
            raise InputError(
                "generate_templates is not supported. Write more templates and pass them as `templates`."
            )
        runs = self._runs if templates else self._finished()
        if len(runs) > 1 and not templates:
            raise InputError(
                "augment follows one run's failures: use a Harness with one model and one dataset."
            )
        train = arguments.read_data(training_data)
        check_file(Path(save_data_path), [path for path in self._inputs if path != Path(train.source)])
        augment(
            runs[0].saved if runs else SavedRun(RunSummary()),
            train,
            Path(save_data_path),
            mode=export_mode,
            proportions=custom_proportions,
            templates=templates,
            append_original=append_original,
            seed=self._config.seed,
            lexicons=self._config.lexicons,
            notify=print_notice,
        )
        if show_templates and templates:
            print(*([templates] if isinstance(templates, str) else templates), sep="\n")
        return self

    def get_leaderboard(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(f"There is no leaderboard. {_NO_LEADERBOARD}")

    @staticmethod
    def upload_file_to_hub(*args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(_NO_UPLOADS)

    upload_folder_to_hub = upload_file_to_hub

    def _repr_html_(self) -> str | None:
        """In a notebook, a harness that has run shows its report."""
        return "".join(notebook_html(run.saved) for run in self._runs) or None

    @property
    def _inputs(self) -> list[Path]:
        return [*self._config.files, *(Path(dataset.source) for dataset in self._datasets.values())]

    def _take_data(self, datasets: dict[str | None, Dataset]) -> None:
        self._datasets = datasets
        by_name = {str(name): list(dataset.sentences) for name, dataset in datasets.items()}
        self.data: list[Sentence] | dict[str, list[Sentence]] = (
            by_name["None"] if None in datasets else by_name
        )

    def _take_runs(self, runs: list[NamedRun]) -> None:
        self._runs, self.df_report = runs, None

    def _case_sets(self) -> list[CaseSet]:
        if not self._sets:
            raise RunError("There are no cases yet. Call generate() first.")
        return self._sets

    def _finished(self) -> list[NamedRun]:
        if not self._runs:
            raise RunError("There are no results yet. Call run() first.")
        return self._runs

    def _run_once(self) -> list[NamedRun]:
        """For `probemark.testing`."""
        return self._runs or (self if self._sets else self.generate()).run()._runs
