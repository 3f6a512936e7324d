"""Which answers are kept, where, and for how long. No fault of the cache stops a run."""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from probemark.data.files import cache_dir
from probemark.engine.store import FORMAT, DamageError, Store, is_busy, is_damage
from probemark.models import Model

_FAULTS = (sqlite3.Error, OSError, DamageError)
_UNFINISHED_SECONDS = 7 * 24 * 3600


class AnswerCache:
    """A file for each model and its settings. Without one, answers last as long as the run."""

    def __init__(self, path: Path | None, *, unfinished: bool, notify: Callable[[str], None]) -> None:
        self.unfinished = unfinished and path is not None
        self._path, self._notify = path, notify
        self._kept: Store | None = None
        self._scratch: Store | None = None
        self._writable = self._set_aside = False
        if path:
            self._open(path)

    @classmethod
    def of(
        cls,
        model: Model[Any],
        identity: str | None,
        model_id: str | None,
        checkpoint: Path | None,
        notify: Callable[[str], None],
    ) -> "AnswerCache":
        folder = cache_dir().absolute() / f"answers-v{FORMAT}"
        _expire(folder / "unfinished")
        if identity or model_id:
            path = folder / _file_name(model, [identity, model_id and [model.name, model_id]])
            return cls(path, unfinished=False, notify=notify)
        if checkpoint:
            path = checkpoint.absolute() / folder.name / _file_name(model, model.name)
            return cls(path, unfinished=False, notify=notify)
        seen = model.fingerprint()
        return cls(
            folder / "unfinished" / _file_name(model, seen) if seen else None, unfinished=True, notify=notify
        )

    @property
    def saving(self) -> bool:
        """Whether an answer put now would outlive the process."""
        return self._writable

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
        if self._scratch:
            with contextlib.suppress(*_FAULTS):
                found |= self._scratch.get(keys)
        return found

    def put(self, answers: Sequence[tuple[bytes, bytes]]) -> None:
        while self._kept and self._writable:
            try:
                return self._kept.put(answers)
            except _FAULTS as error:
                self._recover(error)
        try:
            self._scratch = self._scratch or Store.scratch(in_memory=False)
            return self._scratch.put(answers)
        except _FAULTS:
            # The disk for temporary files is full too.
            self._scratch = Store.scratch(in_memory=True)
            return self._scratch.put(answers)

    def keep_only(self, keys: Sequence[bytes]) -> None:
        """Start an unfinished run's file afresh."""
        answers = self.get(keys)
        self.close(finished=True)
        if self._path and not self._path.exists():
            self._open(self._path)
        self.put(list(answers.items()))

    def close(self, *, finished: bool) -> None:
        for store in filter(None, (self._kept, self._scratch)):
            store.close()
        if finished and self.unfinished and self._path and self._kept:
            _remove(self._path)
        self._kept = self._scratch = None

    def _open(self, path: Path) -> None:
        try:
            self._kept = Store.writable(path, exclusive=self.unfinished)
            self._writable = True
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
        self._writable = False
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


def _file_name(model: Model[Any], seen: object) -> str:
    key = json.dumps([model.cache_name, seen, dict(model.settings())], sort_keys=True, default=str)
    return f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.sqlite"


def _remove(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        with contextlib.suppress(OSError):
            Path(f"{path}{suffix}").unlink()


def _expire(folder: Path) -> None:
    """A run that nobody took up for a week is not going to be finished."""
    with contextlib.suppress(OSError):
        for path in list(folder.glob("*.sqlite")):
            written = max(
                (file.stat().st_mtime for file in folder.glob(f"{path.name}*")), default=time.time()
            )
            if time.time() - written > _UNFINISHED_SECONDS:
                _remove(path)
