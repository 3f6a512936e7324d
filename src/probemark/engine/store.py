"""One model's answers in one SQLite file."""

import contextlib
import hashlib
import re
import sqlite3
import time
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

# Part of the folder's name, so that releases with different formats can share a cache.
FORMAT = 1
_WAIT_SECONDS = 60
_KEYS_A_QUERY = 900
# With a write-ahead log, a commit survives a killed process without waiting for the disk. Only a
# checkpoint waits, so those are kept 64 MB apart.
_LOG = ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=NORMAL", "PRAGMA wal_autocheckpoint=16000")
_PAGE_CACHE = "PRAGMA cache_size=-65536"
_TABLE = (
    "CREATE TABLE IF NOT EXISTS answers "
    "(key BLOB PRIMARY KEY, answer BLOB NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID"
)


class DamageError(Exception):
    """The file is not what was written."""


def input_key(text: str, repeat: int, occurrence: int = 0) -> bytes:
    """The length comes first: a batch holds texts of like length, so its commit then touches few pages."""
    digest = hashlib.blake2b(f"{repeat} {occurrence} {text}".encode("utf-8", "surrogatepass"), digest_size=16)
    return min(len(text), 0xFFFF).to_bytes(2) + digest.digest()


def uri(path: PurePath) -> str:
    """SQLite refuses a host's name, so that of a Windows share becomes part of the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


def is_damage(error: Exception) -> bool:
    codes = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return isinstance(error, DamageError) or _code(error) in codes


def is_busy(error: Exception) -> bool:
    return _code(error) == sqlite3.SQLITE_BUSY


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Store:
    def __init__(self, address: str, *setup: str, wait: float = _WAIT_SECONDS) -> None:
        self._db = sqlite3.connect(address, uri=True, timeout=wait, check_same_thread=False)
        # Damage can turn a column into text that is not UTF-8.
        self._db.text_factory = bytes
        deadline = time.monotonic() + wait
        try:
            for statement in (*setup, _PAGE_CACHE, _TABLE):
                self._execute_by(deadline, statement)
        except BaseException:
            self._db.close()
            raise

    @classmethod
    def writable(cls, path: Path, *, exclusive: bool) -> "Store":
        # Answers may hold personal data. SQLite gives its log the mode of the file.
        for folder in reversed([each for each in path.parents if not each.exists()]):
            folder.mkdir(0o700, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
        with contextlib.suppress(PermissionError):
            for folder in path.parents[:2]:
                if folder.name.startswith("answers-v"):
                    folder.chmod(0o700)
        if exclusive:
            return cls(uri(path), "PRAGMA locking_mode=EXCLUSIVE", *_LOG, wait=0)
        return cls(uri(path), *_LOG)

    @classmethod
    def read_only(cls, path: Path) -> "Store":
        return cls(f"{uri(path)}?immutable=1", "SELECT key FROM answers LIMIT 1")

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = {}
        ordered = sorted(keys)
        for start in range(0, len(ordered), _KEYS_A_QUERY):
            some = ordered[start : start + _KEYS_A_QUERY]
            query = f"SELECT key, answer, checksum FROM answers WHERE key IN ({','.join('?' * len(some))})"
            for key, answer, checksum in self._db.execute(query, some):
                # SQLite checks its structure but not its values, and a changed digit would still parse.
                if not isinstance(answer, bytes) or zlib.crc32(key + answer) != checksum:
                    raise DamageError("an answer does not match its checksum")
                found[key] = answer
        return found

    def put(self, answers: Iterable[tuple[bytes, bytes]]) -> None:
        rows = [(key, answer, zlib.crc32(key + answer)) for key, answer in answers]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def merge(self, other: Path) -> None:
        self._db.execute("ATTACH ? AS other", (uri(other),))
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO answers SELECT * FROM other.answers")

    def mark(self) -> None:
        self._db.execute("PRAGMA user_version=1")

    def is_marked(self) -> bool:
        return bool(self._db.execute("PRAGMA user_version").fetchone()[0])

    def is_empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM answers LIMIT 1").fetchone()

    def close(self) -> None:
        with contextlib.suppress(sqlite3.Error):
            self._db.close()

    def _execute_by(self, deadline: float, statement: str) -> None:
        # When two runs turn the log on together, SQLite refuses one at once and does not wait.
        while True:
            try:
                self._db.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if not is_busy(error) or time.monotonic() >= deadline:
                    raise
                time.sleep(0.02)
