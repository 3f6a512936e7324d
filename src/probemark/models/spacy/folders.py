"""Find a saved spaCy pipeline, and what pins it down, without importing spaCy."""

import importlib.util
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark.errors import InputError
from probemark.models.digests import digest_files, installed_version


@dataclass(frozen=True)
class PipelineFolder:
    # What `spacy.load` takes: a package's name, or the path.
    source: str
    path: Path
    meta: dict[str, Any]

    @classmethod
    def find(cls, target: str, name: str) -> "PipelineFolder":
        """`target` is an installed package or a folder, and `name` is what an error calls it."""
        package = _package_folder(target)
        path = package or Path(target).expanduser().absolute()
        try:
            meta = dict(json.loads((path / "meta.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            if os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
                raise InputError(f"{name} is not a spaCy pipeline: it has no readable meta.json") from None
            raise InputError(
                f"{name}: no such folder or installed package. "
                "Published pipelines are installed with: python -m spacy download NAME"
            ) from None
        return cls(target if package else str(path), path, meta)

    def identity(self) -> str:
        files = [path for path in self.path.rglob("*") if "__pycache__" not in path.parts and path.is_file()]
        return f"{digest_files(self.path, files)} spacy=={installed_version('spacy')}"


def _package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() and installed_version(name) else None
    return Path(spec.origin).parent if spec and spec.origin else None
