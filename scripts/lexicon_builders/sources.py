"""Fetch a pinned package once, and give the folder that it is unpacked in."""

import importlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Sources:
    downloads: Path

    def pypi(self, name: str, version: str) -> Path:
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--ignore-requires-python"]
        return self._fetch(f"pypi-{name}-{version}", [*command, f"{name}=={version}"])

    def npm(self, name: str, version: str) -> Path:
        return self._fetch(f"npm-{name}-{version}", ["npm", "pack", f"{name}@{version}"])

    def debian(self, name: str, version: str) -> Path:
        return self._fetch(f"debian-{name}-{version}", ["apt-get", "download", f"{name}={version}"])

    def _fetch(self, key: str, command: list[str]) -> Path:
        folder = self.downloads / key
        if folder.exists():
            return folder
        self.downloads.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.downloads) as scratch:
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            (archive,) = Path(scratch).iterdir()
            shutil.move(_unpack(archive, Path(scratch, "unpacked")), folder)
        return folder


@cache
def imported(folder: Path, module: str) -> ModuleType:
    """A module of a pinned package that holds its data as code."""
    sys.path.insert(0, str(folder))
    return importlib.import_module(module)


def _unpack(archive: Path, folder: Path) -> Path:
    if archive.suffix == ".deb":
        subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
        return folder
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            wheel.extractall(folder)
        return folder
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    # Source archives and npm packages wrap their files in one folder.
    (inner,) = folder.iterdir()
    return inner
