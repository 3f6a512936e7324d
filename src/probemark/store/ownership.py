"""Which files a run owns. Nothing else, and no input, is ever overwritten."""

import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from probemark.errors import InputError
from probemark.store.schema import CASES, JUNIT, REPORT, RESULTS, SENTENCES

# Every name that a run may write. Those that are not in every run are listed in its `checksums`.
EVERY_RUN = (CASES, SENTENCES, REPORT, JUNIT, RESULTS)
SOME_RUNS = ("suspects.jsonl", "unstable.jsonl")
_BRAT = (".ann", ".txt")


def checksum(path: Path) -> str:
    """Of the lines alone, since git may change their ends in a run that was committed."""
    total = 0
    with path.open("rb") as file:
        for line in filter(None, map(bytes.strip, file)):
            total = zlib.crc32(line, total)
    return f"{total:08x}"


def owned(folder: Path) -> list[str]:
    """The names of the files that a run in this folder wrote, with results.json last."""
    try:
        stored = json.loads((folder / RESULTS).read_bytes())
        is_a_run = stored.keys() >= {"format", "model", "requests", "results", "versions"}
        return [*(name for name in SOME_RUNS if name in stored.get("checksums", ())), *EVERY_RUN] * is_a_run
    except (OSError, ValueError, RecursionError, AttributeError, TypeError):
        return []


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which a new run would replace anything but an earlier one."""
    earlier, inputs = owned(folder), list(inputs)
    for name in (*EVERY_RUN, *SOME_RUNS):
        _check_not_read(folder / name, inputs, "folder")
        if name not in earlier and (folder / name).exists():
            raise InputError(
                f"{folder / name} is not part of an earlier run, and the run would replace it. "
                "Choose another folder, or remove the file."
            )


def check_file(out: Path, inputs: Iterable[Path] = ()) -> None:
    """A file that the user names may be replaced, unless it is read or holds a run's data."""
    _check_not_read(out, list(inputs), "name")
    real = out.resolve()
    if real.name not in (REPORT, JUNIT) and real.name in owned(real.parent):
        raise InputError(f"{out} holds a run's own results; choose another name")


def _check_not_read(out: Path, inputs: list[Path], what: str) -> None:
    # brat keeps a text and its labels in two files.
    paired = (path.with_suffix(end) for path in inputs if path.suffix in _BRAT for end in _BRAT)
    files = [path for path in (*inputs, *paired) if os.path.isfile(path)]  # noqa: PTH113 (it may be a long text)
    if out.exists() and any(map(out.samefile, files)):
        raise InputError(f"{out} is an input, and would be overwritten; choose another {what}")
