"""Open a saved run."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from probemark.core.figures import AnyFigure
from probemark.core.result import Result
from probemark.errors import InputError
from probemark.stats import LETTERS
from probemark.store.migrations import lacks_lines, upgrade_run
from probemark.store.ownership import checksum
from probemark.store.schema import (
    CASES,
    COUNTS,
    FIGURES,
    RESULTS,
    SENTENCES,
    Line,
    RunSummary,
    check_format,
    validated,
)
from probemark.store.writing import finish_replacing, results_hash

_FIGURE: TypeAdapter[AnyFigure] = TypeAdapter(AnyFigure, config=ConfigDict(defer_build=True))


@dataclass(frozen=True)
class SavedRun:
    """A run's summary in memory, with its lines streamed from `folder` (None if it has none)."""

    run: RunSummary
    folder: Path | None = None

    @property
    def inputs(self) -> list[Path]:
        """The files that the run read."""
        run = self.run
        named = [run.data and run.data.source, *map(run.options.get, ("train", "cases"))]
        # Paths are as they were typed, in a folder that was most likely above the run's.
        bases = (Path(), *(self.folder.resolve().parents if self.folder else ()))
        return [base / each for each in named if isinstance(each, str) for base in bases]

    def cases(self) -> Iterator[Line]:
        return (line for line in self.lines(CASES) if "attempts" not in line)

    def items(self) -> Iterator[Line]:
        """The probes' lines of cases.jsonl. Only they have `attempts`."""
        if not any(result.category == "probes" for result in self.run.results):
            return iter(())
        return (line for line in self.lines(CASES) if "attempts" in line)

    def sentences(self) -> Iterator[Line]:
        return self.lines(SENTENCES)

    def counts(self) -> dict[tuple[str, str | None, str], dict[str, tuple[float, float]]]:
        """By a result's test, group and metric: each cluster's numerator and denominator."""
        rows = ((self.run.results[line["result"]], line["counts"]) for line in self.lines(COUNTS))
        return {(r.test, r.group, r.metric): {k: (a, b) for k, (a, b) in own.items()} for r, own in rows}

    def lines(self, name: str, skip: bytes | None = None) -> Iterator[dict[str, Any]]:
        """Lines that hold `skip` are not even parsed."""
        if self.folder is None or not (path := self.folder / name).exists():
            return
        with path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                if not raw.strip() or (skip and skip in raw):
                    continue
                try:
                    line = json.loads(raw)
                except (ValueError, RecursionError):
                    line = None
                if not isinstance(line, dict):
                    raise InputError.at(path, number, "the line is damaged: it is not a JSON object")
                yield line


@contextmanager
def damaged_lines_refused(saved: SavedRun) -> Iterator[None]:
    """Checking a million lines field by field would cost more than the reader's own work."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong form"
        raise InputError(f"{saved.folder}: a saved case or sentence is damaged: {cause}") from error


def open_run(folder: str | Path) -> SavedRun:
    folder = Path(folder)
    if folder.name == RESULTS:
        folder = folder.parent
    finish_replacing(folder)
    path = folder / RESULTS
    if not path.is_file():
        raise InputError(f"{folder} is not a run's folder: it has no {RESULTS}")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError.at(path, getattr(error, "lineno", None), "this is not valid JSON") from None
    check_format(stored.get("format") if isinstance(stored, dict) else None, path)
    run = validated(TypeAdapter(RunSummary), stored, path)
    for at, result in enumerate(run.results):
        if cause := _impossible(result):
            raise InputError.at(path, None, f"results.{at} is damaged: {cause}")
    saved = SavedRun(run, folder)
    _check_lines(saved, folder)
    for line in saved.lines(FIGURES):
        row = run.results[line["result"]]
        run.results[line["result"]] = replace(row, figures=(*row.figures, _FIGURE.validate_python(line)))
    if "verdict" not in stored and not run.hashes:
        upgrade_run(run)
    elif run.hashes.get("results") != results_hash(stored):
        raise InputError(
            f"{path} no longer matches its checksum, so it was edited. Restore it, or run again."
        )
    return saved


def _impossible(result: Result) -> str | None:
    marks = {result.mark, result.mark_worst, *(result.mark_ranges or ())}
    numbers = [x for x in (result.value, result.threshold, *(result.interval or ())) if x is not None]
    if not marks <= {None, *range(len(LETTERS))}:
        return "a mark is 0, 1, 2 or 3"
    if (result.mark is None) != (result.mark_worst is None):
        return "it has only one of mark and mark_worst"
    if not all(map(math.isfinite, numbers)) or min(result.n, result.errors, result.skipped) < 0:
        return "a number is out of range"
    return None


def _check_lines(saved: SavedRun, folder: Path) -> None:
    sums = saved.run.checksums
    changed = (x for x in sums if not (folder / x).is_file() or checksum(folder / x) != sums[x])
    if name := next(changed, None) if sums else lacks_lines(saved.run, saved.lines):
        for _ in saved.lines(name):  # A line that does not parse is named.
            pass
        cause = "does not hold what the run wrote" if (folder / name).exists() else "is missing"
        raise InputError(f"{folder / name} {cause}, so the run is damaged. Restore the file, or run again.")
