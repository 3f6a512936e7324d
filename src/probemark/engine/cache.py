"""Which answers are kept, where, and for how long. No fault of the cache stops a run.

Answers are reused when the model is known to be the same: by its content, or by the user's `model_id` with
the source that can be seen. Those of any other model only finish an interrupted run. A service's are then
set aside, and read again only on request.
"""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from probemark.data.files import cache_dir
from probemark.engine.calls import EngineOptions
from probemark.engine.store import FORMAT, DamageError, Store, is_busy, is_damage
from probemark.models import Model

_FAULTS = (sqlite3.Error, OSError, DamageError)
_UNFINISHED_SECONDS = 7 * 24 * 3600
_PAUSE_SECONDS = 3600
# Such a file's answers are set aside, and not deleted, when their run is over.
_PAID = ".paid.sqlite"
# Raise this when a reply of a function or a service would be read otherwise.
_READER = 2


class AnswerCache:
    """A file for each model and its settings. Without one, answers last as long as the run."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self.unfinished = False
        # The run was interrupted a moment ago, so this one is its continuation.
        self.paused = False
        self._path: Path | None = None
        self._kept: Store | None = None
        self._scratch: Store | None = None
        self._earlier: list[Store] = []
        # Whether an answer put now would outlive the process.
        self.saving = False
        self._set_aside = False

    def attach(self, model: Model[Any], identity: str | None, options: EngineOptions) -> None:
        model_id, checkpoint, reuse = options.model_id, options.checkpoint, options.reuse
        folder = cache_dir().absolute() / f"answers-v{FORMAT}"
        _expire(folder / "unfinished")
        stem = _digest(model, [identity or model.address, model_id and [model.name, model_id]])
        if identity:
            return self._open(folder / f"{stem}.sqlite")
        unnamed = _digest(model, [model.address, None] if model.address else model.name)
        seen = model.source() if model_id else model.fingerprint()
        variant = _digest(model, [seen, _READER])
        if model_id:
            self._open(folder / f"{stem}.{variant}.sqlite")
        elif checkpoint:
            name = _digest(model, model.address or model.name)
            self._open(checkpoint.absolute() / folder.name / f"{name}.sqlite")
        elif seen:
            path = folder / "unfinished" / f"{unnamed}.{variant}{_PAID if model.remote else '.sqlite'}"
            self.unfinished = not reuse
            if reuse and model.remote:
                _retire(path)
            self._open(folder / path.name if reuse else path)
        if not reuse:
            return None
        # Edited code may be the same model, but another route to a service is not. Old files have no variant.
        endings = (".sqlite", f".{variant if model.remote and seen == model.source() else ''}*.sqlite")
        patterns = [each + end for each in (unnamed, stem if model_id else unnamed) for end in endings]
        with contextlib.suppress(*_FAULTS):
            files = {file for each in patterns for file in folder.glob(each)} - {self._path}
            self._earlier = [Store.read_only(file) for file in sorted(files, key=_written, reverse=True)]
        return None

    @property
    def empty(self) -> bool:
        with contextlib.suppress(*_FAULTS):
            return not self._kept or self._kept.is_empty()
        return True

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        if self._kept:
            try:
                found = self._kept.get(keys)
            except _FAULTS as error:
                self._recover(error)
        for store in filter(None, (self._scratch, *self._earlier)):
            with contextlib.suppress(*_FAULTS):
                found |= store.get([key for key in keys if key not in found])
        return found

    def put(self, answers: Sequence[tuple[bytes, bytes]], *, lasting: bool = True) -> None:
        while lasting and self._kept and self.saving:
            try:
                return self._kept.put(answers)
            except _FAULTS as error:
                self._recover(error)
        try:
            # SQLite gives the empty name a file of its own, which vanishes with the process.
            self._scratch = self._scratch or Store("")
            return self._scratch.put(answers)
        except _FAULTS:
            # The disk for temporary files is full too.
            self._scratch = Store(":memory:")
            return self._scratch.put(answers)

    def keep_only(self, keys: Sequence[bytes]) -> None:
        """Start an unfinished run's file afresh."""
        answers = self.get(keys)
        self.close(finished=True)
        if self._path and not self._path.exists():
            self._open(self._path)
        self.put(list(answers.items()))

    def close(self, *, finished: bool, doubtful: bool = False) -> None:
        """`doubtful` says that the model may be replaced before the run is taken up again."""
        if doubtful and self._kept and self.unfinished:
            with contextlib.suppress(*_FAULTS):
                self._kept.mark()
        for store in filter(None, (self._kept, self._scratch, *self._earlier)):
            store.close()
        if finished and self.unfinished and self._path and self._kept:
            _retire(self._path)
        self._kept = self._scratch = None

    def _open(self, path: Path) -> None:
        self._path = path
        try:
            recent = time.time() - _written(path) < _PAUSE_SECONDS
            self._kept = Store.writable(path, exclusive=self.unfinished)
            self.paused = recent and self.unfinished and not self._kept.is_marked()
            self.saving = True
        except _FAULTS as error:
            if self.unfinished and is_busy(error):
                # Another run is under way, and its model may differ in ways that cannot be seen.
                return
            self._recover(error)
            # Answers that cannot be deleted afterwards would be reused for ever.
            if not self._kept and not self.unfinished and not is_damage(error):
                with contextlib.suppress(*_FAULTS):
                    self._kept = Store.read_only(path)

    def _recover(self, error: Exception) -> None:
        assert self._path
        self.saving = False
        if not is_damage(error):
            self._notify(
                f"The cache in {self._path.parent} cannot be written ({error}), so new answers are not "
                "kept for later runs. PROBEMARK_CACHE moves it."
            )
            return
        if self._kept:
            self._kept.close()
            self._kept = None
        aside = self._path.with_suffix(".damaged")
        try:
            self._path.replace(aside)
        except OSError:
            self._notify(f"The cache file {self._path} is damaged ({error}) and is not used.")
            return
        _remove(self._path)
        self._notify(f"A damaged cache file ({error}) was set aside as {aside}. Its inputs are asked again.")
        if not self._set_aside:
            self._set_aside = True
            self._open(self._path)


def _digest(model: Model[Any], seen: object) -> str:
    key = json.dumps([type(model).__name__, seen, model.settings], sort_keys=True, default=str)
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _remove(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        with contextlib.suppress(OSError):
            Path(f"{path}{suffix}").unlink()


def _written(path: Path) -> float:
    return max((file.stat().st_mtime for file in path.parent.glob(f"{path.name}*")), default=time.time())


def _retire(path: Path) -> None:
    """End an unfinished run. A service's answers move up a folder, where only `reuse` reads them."""
    with contextlib.suppress(*_FAULTS):
        if path.name.endswith(_PAID) and path.exists():
            with contextlib.closing(Store.writable(path.parent.parent / path.name, exclusive=False)) as store:
                store.merge(path)
        _remove(path)


def _expire(folder: Path) -> None:
    """A run that nobody took up for a week is not going to be finished."""
    with contextlib.suppress(OSError):
        for path in list(folder.glob("*.sqlite")):
            if time.time() - _written(path) > _UNFINISHED_SECONDS:
                _retire(path)
