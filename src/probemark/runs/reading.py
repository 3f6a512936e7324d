"""Open a saved run."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from probemark.errors import InputError
from probemark.runs.schema import CASES, FORMAT, RESULTS, SENTENCES, CaseLine, ItemLine, Run, SentenceLine
from probemark.runs.writing import finish_replacing


@dataclass(frozen=True)
class SavedRun:
    """A run's summary in memory, with its lines streamed from `folder` (None if it has none)."""

    run: Run
    folder: Path | None = None

    def cases(self, passing: bool = True) -> Iterator[CaseLine]:
        """With `passing` off, passed cases are not even parsed. Their marker cannot occur inside a string."""
        lines = self.lines(CASES, skip=None if passing else b'"pass": true')
        return (cast(CaseLine, line) for line in lines if "attempts" not in line)

    def items(self) -> Iterator[ItemLine]:
        if not any(result.category == "probes" for result in self.run.results):
            return iter(())
        return (cast(ItemLine, line) for line in self.lines(CASES) if "attempts" in line)

    def sentences(self) -> Iterator[SentenceLine]:
        return (cast(SentenceLine, line) for line in self.lines(SENTENCES))

    def lines(self, name: str, skip: bytes | None = None) -> Iterator[dict[str, Any]]:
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


def open_run(folder: str | Path) -> SavedRun:
    from pydantic import TypeAdapter, ValidationError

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
    version = stored.get("format") if isinstance(stored, dict) else None
    if version != FORMAT:
        raise InputError.at(
            path, None, f"its format is {version!r}, and this probemark reads format {FORMAT}"
        )
    try:
        return SavedRun(TypeAdapter(Run).validate_python(stored), folder)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError.at(path, None, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
