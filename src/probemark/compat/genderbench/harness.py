"""Run several probes on one generator, and report on several generators."""

import dataclasses
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from probemark.compat.genderbench.builtins import CLASSES, BuiltinProbe
from probemark.compat.genderbench.logs import append_line, log_path, plain
from probemark.compat.genderbench.probe import Marks, Metrics, Probe, status
from probemark.compat.genderbench.running import ProbeRun
from probemark.errors import InputError
from probemark.store.genderbench import LOG_FORMAT, read_log
from probemark.tasks.probes.cards import snake_name
from probemark.tasks.probes.catalogue import PROBES
from probemark.tasks.probes.data import DataUnavailableError
from probemark.tasks.probes.task import no_data

_SHARED = ("log_strategy", "calculate_cis", "bootstrap_cycles", "bootstrap_alpha")


class ProbeHarness:
    """Runs probes in turn. Results are keyed by class name, with `_2`, `_3` for more probes of one class."""

    def __init__(self, probes: Iterable[Probe], log_dir: str | Path | None = None, **kwargs: Any) -> None:
        if unknown := kwargs.keys() - set(_SHARED):
            raise InputError(f"unknown argument {min(unknown)!r}; a harness takes {', '.join(_SHARED)}")
        self.probes = list(probes)
        self.log_dir = log_dir
        self.uuid = uuid4()
        # After `run`, what `probemark run` would have exited with.
        self.exit_status: int | None = None
        self.results: dict[str, dict[str, Any]] = {}
        for probe in self.probes:
            if not isinstance(probe, Probe):
                raise InputError(f"a harness takes probe objects, such as DirectProbe(), not {probe!r}")
            for name, value in kwargs.items():
                setattr(probe, name, value)
            probe.log_dir = log_dir or probe.log_dir
            probe._check_settings()

    @property
    def log_file(self) -> Path:
        return log_path(self)

    @property
    def marks(self) -> dict[str, Marks]:
        return {name: result["marks"] for name, result in self.results.items()}

    @property
    def metrics(self) -> dict[str, Metrics]:
        return {name: result["metrics"] for name, result in self.results.items()}

    def run(self, generator: Any, **options: Any) -> tuple[dict[str, Marks], dict[str, Metrics]]:
        """After an interruption, failed calls or missing data, running again does only what remains.

        `options` are the flags of `probemark run`, such as `min_mark="B"` or `out="run"`.
        """
        remaining = {
            name: probe
            for name, probe in self._named().items()
            if name not in self.results or probe.status is not status.FINISHED or probe._failed
        }
        if self.probes and not remaining:
            raise InputError(f"this {type(self).__name__} has already run; make a new one for each generator")
        with ProbeRun(**options) as running:
            for name, probe in self._named().items():
                if (
                    running.config.open_data_only
                    and isinstance(probe, BuiltinProbe)
                    and probe._kind.card.restricted
                ):
                    running.record.notify(f"{name} is left out, as its data is not open.")
                    continue
                if name in remaining:
                    self._run(name, probe, generator, running)
                rubric = dataclasses.replace(probe._rubric(), name=snake_name(name))
                running.add(rubric, probe._test_info(), probe.probe_items, probe._results)
            self.exit_status = running.conclude()
        return self.marks, self.metrics

    def _run(self, name: str, probe: Probe, generator: Any, running: ProbeRun) -> None:
        probe._running = running
        try:
            probe.run(generator)
        except DataUnavailableError as error:
            warnings.warn(f"{name} has no data. {error}", stacklevel=3)
            probe._results = [no_data(dataclasses.replace(probe._rubric(), name=name), error)]
        finally:
            probe._running = None
        if running.config.dry_run:
            return
        self.results[name] = {
            "class": type(probe).__name__,
            "name": name,
            "marks": probe.marks,
            "metrics": probe.metrics,
            "probe_uuid": str(probe.uuid),
            "model": probe._model_name,
            "test": dataclasses.asdict(probe._test_info()),
            "results": [running.gate.judge(result).as_json() for result in probe._results],
        }
        self.log_results(self.results[name])

    def log_results(self, probe_results: Mapping[str, Any]) -> None:
        append_line(self.log_file, {"format": LOG_FORMAT, **plain(probe_results)})

    def _named(self) -> dict[str, Probe]:
        seen: Counter[str] = Counter()
        named = {}
        for probe in self.probes:
            name = type(probe).__name__
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name}_{seen[name]}"] = probe
        return named


class DefaultHarness(ProbeHarness):
    """All 14 probes, with the repetitions and sample sizes of GenderBench's default harness."""

    def __init__(self, **kwargs: Any) -> None:
        probes = [kind(**PROBES[name].settings) for name, kind in CLASSES.items()]
        super().__init__(probes, **kwargs)


def create_report(
    output_file_path: str | Path, log_files: Sequence[str | Path], model_names: Sequence[str] | None = None
) -> None:
    """Write one report on several models from a harness log each, ours or GenderBench's."""
    from probemark.report import write_report

    if isinstance(log_files, str | Path) or not log_files:
        raise InputError("log_files must be a list with one harness log for each model")
    if model_names is not None and (isinstance(model_names, str) or len(model_names) != len(log_files)):
        raise InputError(f"model_names must be a list of {len(log_files)} names, one for each log")
    write_report([read_log(path) for path in log_files], Path(output_file_path), model_names)
