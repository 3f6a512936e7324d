"""Run several probes on one generator, and report on several generators."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from probemark.compat.genderbench.logs import Logged, append_line, plain, read_log, unused
from probemark.compat.genderbench.probe import Marks, Metrics, Probe, run_probes
from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.report.writing import write_report
from probemark.store.schema import TestInfo

_SHARED = ("log_strategy", "calculate_cis", "bootstrap_cycles", "bootstrap_alpha")


class ProbeHarness(Logged):
    """Runs probes in turn. Results are keyed by class name, with `_2`, `_3` for more probes of one class."""

    def __init__(self, probes: Iterable[Probe], log_dir: str | Path | None = None, **kwargs: Any) -> None:
        if unknown := kwargs.keys() - set(_SHARED):
            raise InputError(f"unknown argument {min(unknown)!r}; a harness takes {', '.join(_SHARED)}")
        self.probes = list(probes)
        self.log_dir = log_dir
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
    def marks(self) -> dict[str, Marks]:
        return {name: result["marks"] for name, result in self.results.items()}

    @property
    def metrics(self) -> dict[str, Metrics]:
        return {name: result["metrics"] for name, result in self.results.items()}

    def run(self, generator: Any, **options: Any) -> tuple[dict[str, Marks], dict[str, Metrics]]:
        """After an interruption, failed calls or missing data, running again does only what remains.

        `options` are the flags of `probemark run`, such as `min_mark="B"` or `out="run"`.
        """
        named: dict[str, Probe] = {}
        for probe in self.probes:
            named[unused(probe._name, named)] = probe
        remaining = [
            name for name, probe in named.items() if probe._resume(options) or name not in self.results
        ]
        if named and not remaining:
            raise InputError(f"this {type(self).__name__} has already run; make a new one for each generator")

        def conclude(name: str) -> list[Result]:
            probe, results = named[name], named[name]._conclude()
            if name in remaining:
                card = probe.as_test().card
                info = TestInfo("probes", card.description, probe._settings(), card.as_dict())
                self.results[name] = {
                    "class": probe._name,
                    "name": name,
                    "marks": probe.marks,
                    "metrics": probe.metrics,
                    "probe_uuid": str(probe.uuid),
                    "model": probe._model_name,
                    "test": dataclasses.asdict(info),
                    "results": [Gate().judge(result).as_json() for result in results],
                }
                self.log_results(self.results[name])
            return results

        self.exit_status = run_probes(named, generator, conclude, **options) if named else None
        return self.marks, self.metrics

    def log_results(self, probe_results: Mapping[str, Any]) -> None:
        append_line(self.log_file, plain(probe_results))


def create_report(
    output_file_path: str | Path, log_files: Sequence[str | Path], model_names: Sequence[str] | None = None
) -> None:
    """Write one report on several models from a harness log each, ours or GenderBench's."""
    if isinstance(log_files, str | Path) or not log_files:
        raise InputError("log_files must be a list with one harness log for each model")
    if model_names is not None and (isinstance(model_names, str) or len(model_names) != len(log_files)):
        raise InputError(f"model_names must be a list of {len(log_files)} names, one for each log")
    logs = list(map(Path, log_files))
    write_report(list(map(read_log, logs)), output_file_path, model_names, inputs=logs)
