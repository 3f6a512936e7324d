"""Hashes of content, which tell one model from another."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from probemark.errors import InputError


def digest_files(root: Path, paths: Iterable[Path]) -> str:
    """Depends on the files' bytes and their names under `root`, so a moved folder keeps its hash."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        try:
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
        except OSError as error:
            raise InputError.at(path, None, f"cannot be read ({error.strerror})") from None
        digest.update(bytes(path.relative_to(root)) + b"\0" + content)
    return f"sha256:{digest.hexdigest()}"


def installed_version(package: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
