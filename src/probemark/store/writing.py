"""Write a run's folder so that it holds one whole run at every moment."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, TextIO

from probemark.errors import InputError
from probemark.store.ownership import SOME_RUNS, check_folder, checksum, owned
from probemark.store.schema import CASES, COUNTS, FIGURES, RESULTS, SENTENCES, RunSummary

_INCOMING = ".probemark-incoming"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


def json_line(line: Mapping[str, object]) -> str:
    # These end a line for `str.splitlines`, though not for JSON.
    text = _ENCODER.encode(line)
    if not text.isascii():
        text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    return text + "\n"


def sha256(value: object) -> str:
    """Of JSON's content, whatever its layout."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def results_hash(stored: Mapping[str, Any]) -> str:
    return sha256({**stored, "hashes": {**stored.get("hashes", {}), "results": None}})


def open_json(path: Path) -> TextIO:
    # A lone surrogate can only be inside a JSON string, where its backslash form is valid.
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n")


class RunWriter:
    """Streams a run into a staging folder. Only `publish` touches the real one."""

    def __init__(self, folder: str | Path, inputs: Iterable[Path] = ()) -> None:
        self.folder, self._inputs = Path(folder).resolve(), inputs
        self._files = ExitStack()

    def __enter__(self) -> Self:
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; a run is saved in a folder")
        finish_replacing(self.folder)
        check_folder(self.folder, self._inputs)
        try:
            self.staging = _make_staging(self.folder)
        except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
            raise InputError(f"cannot write to {self.folder}: {error.strerror}") from None
        self._cases = self._files.enter_context(open_json(self.staging / CASES))
        self._sentences = self._files.enter_context(open_json(self.staging / SENTENCES))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with suppress(OSError):
            self._files.close()
        shutil.rmtree(self.staging, ignore_errors=True)
        # A failed write names no file, and the staging folder would mean nothing to the user.
        if isinstance(error, OSError) and error.errno in _NO_ROOM and not error.filename:
            error.filename = str(self.folder)

    def add_case(self, line: Mapping[str, object]) -> None:
        self._cases.write(json_line(line))

    def add_sentence(self, line: Mapping[str, object]) -> None:
        self._sentences.write(json_line(line))

    def add_file(self, name: str, lines: Iterable[Mapping[str, object]]) -> None:
        with open_json(self.staging / name) as file:
            file.writelines(map(json_line, lines))

    def add_results(self, run: RunSummary) -> None:
        """End the streams. Reports can then read `staging`, and add their files to it."""
        self._files.close()
        rows = list(enumerate(run.results))
        self.add_file(COUNTS, ({"result": at, "counts": dict(row.counts)} for at, row in rows if row.counts))
        self.add_file(FIGURES, ({"result": at, **asdict(each)} for at, row in rows for each in row.figures))
        run.checksums = {path.name: checksum(path) for path in sorted(self.staging.glob("*.jsonl"))}
        stored = asdict(replace(run, results=[]))
        stored["results"] = [row.as_json() for row in run.results]
        run.hashes["results"] = stored["hashes"]["results"] = results_hash(json.loads(json_line(stored)))
        with open_json(self.staging / RESULTS) as file:
            json.dump(stored, file, ensure_ascii=False, allow_nan=False, indent=1)
            file.write("\n")

    def publish(self) -> None:
        for path in self.staging.iterdir():
            path.chmod(0o600)
            with path.open("ab") as file:
                os.fsync(file.fileno())
        if not self.folder.exists():
            self.staging.rename(self.folder)
            return
        # The folder may hold the user's own files, so it is not swapped whole. Once this rename is
        # done the new run is safe, and whoever opens the folder next can finish the job.
        finish_replacing(self.folder)
        self.staging.rename(self.folder / _INCOMING)
        finish_replacing(self.folder)


def finish_replacing(folder: Path) -> None:
    incoming = folder / _INCOMING
    if not incoming.is_dir():
        return
    with suppress(FileNotFoundError):  # another process got there first
        new = owned(incoming)
        for name in (owned(folder).keys() & SOME_RUNS) - new.keys() if new else ():
            (folder / name).unlink(missing_ok=True)
        for path in sorted(incoming.iterdir(), key=lambda path: path.name == RESULTS):
            path.replace(folder / path.name)
        incoming.rmdir()


def _make_staging(folder: Path) -> Path:
    """Beside the folder if possible; inside it when it is a mount point or its parent is read-only."""
    parent = folder.parent
    parent.mkdir(parents=True, exist_ok=True)
    if folder.exists() and (folder.stat().st_dev != parent.stat().st_dev or not os.access(parent, os.W_OK)):
        parent = folder
    prefix = f".{folder.name}.partial-"
    for old in parent.iterdir():
        if old.name.startswith(prefix) and _is_gone(old.name.removeprefix(prefix).partition("-")[0]):
            shutil.rmtree(old, ignore_errors=True)
    # Its owner alone can read it, since a run holds the data.
    return Path(tempfile.mkdtemp(prefix=f"{prefix}{os.getpid()}-", dir=parent))


def _is_gone(pid: str) -> bool:
    import psutil

    return pid.isdecimal() and not psutil.pid_exists(int(pid))
