"""The one rule for every command that writes: nothing is destroyed that probemark did not write.

An input, a run's data or a path that cannot be written is refused. Any other file that probemark did
not write, or that has been edited since, is kept beside the new one as NAME.bak.
"""

import filecmp
import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from probemark.data.files import cache_dir
from probemark.errors import InputError
from probemark.store.schema import CASES, JUNIT, REPORT, RESULTS, SENTENCES
from probemark.text.wording import Notify, print_notice

# Every name that a run may write. Those that are not in every run are listed in its `checksums`.
EVERY_RUN = (CASES, SENTENCES, REPORT, JUNIT, RESULTS)
SOME_RUNS = ("counts.jsonl", "figures.jsonl", "suspects.jsonl", "unstable.jsonl")
_BRAT = (".ann", ".txt")


def check_file(out: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that is one of `inputs`, holds a run's data or cannot be written.

    Call it before any slow work, and write the file inside `replacing`.
    """
    _check_writable(out)
    _check_not_read(out, list(inputs), "name")
    real = out.resolve()
    if real.name not in (REPORT, JUNIT) and real.name in owned(real.parent):
        raise InputError(f"{out} holds a run's own results; choose another name")
    if out.is_dir():
        raise InputError(f"{out} is a folder; choose another name")


def check_new_folder(out: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder unless it is new, empty or just as `replacing` left it, and holds none of `inputs`."""
    _check_writable(out)
    if out.exists() and not (out.is_dir() and _may_replace(out)):
        raise InputError(f"{out} holds what probemark did not write; choose another folder")
    if any(os.path.exists(path) and path.resolve().is_relative_to(out.resolve()) for path in inputs):  # noqa: PTH110
        raise InputError(f"{out} holds an input, which would be overwritten; choose another folder")


@contextmanager
def replacing(out: Path, notify: Notify = print_notice) -> Iterator[None]:
    """Write `out`, a file or a folder, inside this. `notify` hears where an old file was kept."""
    if out.is_dir():
        check_new_folder(out)
    kept = _back_up(out) if out.is_file() and not _may_replace(out) else None
    try:
        yield
    finally:
        if kept and out.is_file() and filecmp.cmp(kept, out, shallow=False):
            kept.unlink()
        elif kept:
            notify(f"The earlier {out} is kept as {kept.name}.")
    # Without this record, the next write only keeps a copy that it need not.
    with suppress(OSError):
        if out.is_file() or out.is_dir():
            record = _record_of(out)
            cache_dir().mkdir(0o700, parents=True, exist_ok=True)
            record.parent.mkdir(0o700, exist_ok=True)
            record.write_text(digest(out))


def _record_of(out: Path) -> Path:
    """Where the digest of what was last written at a path is stored."""
    return cache_dir() / "written-1" / hashlib.sha256(os.fsencode(out.resolve())).hexdigest()


def digest(path: Path) -> str:
    if path.is_dir():
        inner = sorted(each for each in path.iterdir() if each.name != "__pycache__")
        return hashlib.sha256(repr([(each.name, digest(each)) for each in inner]).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _may_replace(out: Path) -> bool:
    try:
        is_empty = not any(out.iterdir()) if out.is_dir() else not out.stat().st_size
        return is_empty or _record_of(out).read_text() == digest(out)
    except OSError:
        return False


def _back_up(out: Path) -> Path:
    names = (out.with_name(f"{out.name}.bak{number if number > 1 else ''}") for number in count(1))
    kept = next(name for name in names if not os.path.lexists(name))
    try:
        shutil.copy2(out, kept)
    except OSError as error:
        raise InputError(f"Cannot keep {out} as {kept.name}: {error.strerror}") from None
    return kept


def _check_writable(out: Path) -> None:
    try:
        if out.exists() and not out.is_file() and not out.is_dir():
            return  # a pipe or a device, such as /dev/stdout
        real = out.resolve()
        folder = next(path for path in (*real.parents, real) if path.exists())
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot write {out}: {getattr(error, 'strerror', error)}") from None
    if not folder.is_dir():
        raise InputError(f"Cannot write {out}: {folder} is not a folder")
    needed = [real] if real.is_dir() else [folder, real] if real.exists() else [folder]
    if not all(os.access(path, os.W_OK) for path in needed):
        raise InputError(f"Cannot write {out}: Permission denied")


def _check_not_read(out: Path, inputs: list[Path], what: str) -> None:
    # brat keeps a text and its labels in two files.
    paired = (path.with_suffix(end) for path in inputs if path.suffix in _BRAT for end in _BRAT)
    files = [path for path in (*inputs, *paired) if os.path.isfile(path)]  # noqa: PTH113 (it may be a long text)
    if out.exists() and any(map(out.samefile, files)):
        raise InputError(f"{out} is an input, and would be overwritten; choose another {what}")


def checksum(path: Path) -> str:
    """Of the lines alone, since git may change their ends in a run that was committed."""
    total = 0
    with path.open("rb") as file:
        for line in filter(None, map(bytes.strip, file)):
            total = zlib.crc32(line, total)
    return f"{total:08x}"


def owned(folder: Path) -> dict[str, str | None]:
    """The files that a run in this folder wrote, with results.json last, and the checksums that it kept."""
    try:
        stored = json.loads((folder / RESULTS).read_bytes())
        if not stored.keys() >= {"format", "model", "requests", "results", "versions"}:
            return {}
        sums = stored.get("checksums", {})
        return {name: sums.get(name) for name in (*SOME_RUNS, *EVERY_RUN) if name in (*sums, *EVERY_RUN)}
    except (OSError, ValueError, RecursionError, AttributeError, TypeError):
        return {}


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which a new run would replace anything but an earlier one.

    Lines of the earlier run that have been edited since, such as reviewed suspects, are kept as NAME.bak.
    """
    earlier, inputs = owned(folder), list(inputs)
    for name in (*EVERY_RUN, *SOME_RUNS):
        _check_not_read(folder / name, inputs, "folder")
        if name not in earlier and (folder / name).exists():
            raise InputError(
                f"{folder / name} is not part of an earlier run, and the run would replace it. "
                "Choose another folder, or remove the file."
            )
    for name, written in earlier.items():
        path = folder / name
        if written and path.suffix == ".jsonl" and path.is_file() and checksum(path) != written:
            print_notice(f"{path} was edited after its run, and is kept as {_back_up(path).name}.")
