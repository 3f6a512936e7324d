"""Find a saved spaCy pipeline, and what pins it down, without importing spaCy."""

import importlib.util
import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from probemark.errors import InputError
from probemark.models.digests import digest_files, installed_version
from probemark.models.spacy.components import BUILT_IN

_RUN_TIME_SECTION = re.compile(r"^\[(?:nlp|components)\b.*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_REGISTERED_NAME = re.compile(r'(?:^factory|@\w+"?)\s*[=:]\s*"([^"]+)"', re.MULTILINE)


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

    @cached_property
    def outside_code(self) -> set[str]:
        """The factories and functions that its config names and that are not spaCy's own."""
        configs = "".join(path.read_text("utf-8", "replace") for path in self.path.rglob("config.cfg"))
        names = _REGISTERED_NAME.findall("".join(_RUN_TIME_SECTION.findall(configs)))
        return {name for name in names if not name.startswith(("spacy.", "spacy-legacy."))} - BUILT_IN

    def content(self) -> str:
        return f"{_digest(self.path)} spacy=={installed_version('spacy')}"

    def identity(self) -> str | None:
        """Its files, and the packages that offer its outside code. None if no package offers some of it."""
        if not self.outside_code:
            return self.content()
        offered = metadata.entry_points()
        entries = [
            entry for group in offered.groups if "spacy" in group for entry in offered.select(group=group)
        ]
        packages = set()
        for name in self.outside_code:
            # A package's functions are often named after it, as `spacy-transformers.strided_spans.v1` is.
            owners = [each for each in entries if each.name.partition(".")[0] == name.partition(".")[0]]
            if not owners:
                return None
            packages |= {(each.module.partition(".")[0], each.dist and each.dist.version) for each in owners}
        code = sorted(f"{module}=={version} {_source_digest(module)}" for module, version in packages)
        return " ".join([self.content(), *code])


def _digest(path: Path) -> str:
    files = [each for each in (path, *path.rglob("*")) if "__pycache__" not in each.parts and each.is_file()]
    return digest_files(path, files)


def _source_digest(module: str) -> str:
    """A package that is installed for editing changes without a new version."""
    spec = importlib.util.find_spec(module)
    places = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
    return " ".join(_digest(Path(place)) for place in places)


def _package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() and installed_version(name) else None
    return Path(spec.origin).parent if spec and spec.origin else None
