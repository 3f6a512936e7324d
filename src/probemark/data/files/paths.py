"""Where files go."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from probemark.errors import InputError, RunError

StrPath = str | os.PathLike[str]
_BAD_PATH = (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}


def cache_dir() -> Path:
    """The cache's folder, which may not exist yet."""
    if chosen := os.environ.get("PROBEMARK_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("probemark", appauthor=False)


@contextmanager
def atomic_write(path: StrPath, mode: Literal["w", "wb"] = "w") -> Iterator[IO[Any]]:
    """Write a file that appears only when complete. Text is UTF-8 and its newlines are not translated."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    encoding = {} if mode == "wb" else _TEXT
    try:
        if Path(path).exists() and not Path(path).is_file():
            # Renaming over a pipe or a device, such as /dev/stdout, would replace it.
            with Path(path).open(mode, **encoding) as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open(mode, **encoding) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        kind = InputError if isinstance(error, _BAD_PATH) else RunError
        raise kind(f"Cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: StrPath, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text)
