"""Keeps apart the modules of models that run in one process, such as two that each have a helpers.py.

Python has one table of modules, so a model's own leave it when the next model loads.
"""

import importlib
import pkgutil
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class _Last:
    """The model that loaded last: what it put on `sys.path`, and the modules that were there before it."""

    folders: list[str] = field(default_factory=list)
    before: set[str] = field(default_factory=set)
    time: float = 0


_last = _Last()


@contextmanager
def own_imports(root: Path) -> Iterator[None]:
    """Load a model in this block, and its imports come from `root`, as they would in a process of its own."""
    if is_installed(root):
        yield
        return
    left = {Path(folder).resolve() for folder in _last.folders}
    homes = dict(_homes())
    theirs = {name for name, home in homes.items() if home in left and name not in _last.before}
    # The same project, unedited, need not be imported again.
    kept = theirs if _last.folders[:1] == [str(root)] and not any(map(_edited, _under(theirs))) else set()
    offered = {module.name for module in pkgutil.iter_modules([str(root)])}
    shadows = {name for name in offered & homes.keys() if homes[name] != root}
    for name in _under((theirs | shadows) - kept):
        del sys.modules[name]
    added = _last.folders[1:] if kept else []
    for folder in _last.folders:
        if folder in sys.path and folder not in added:
            sys.path.remove(folder)
    path = {str(root), *sys.path}
    _last.before, _last.time = set(sys.modules) - kept, time.time()
    sys.path.insert(0, str(root))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        _last.folders = [str(root), *added, *(folder for folder in sys.path if folder not in path)]


def is_installed(folder: Path) -> bool:
    standard = folder.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return standard or not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)


def _under(packages: set[str]) -> list[str]:
    return [name for name in list(sys.modules) if name.partition(".")[0] in packages]


def _edited(name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    # A file's clock is coarse.
    return bool(file) and (not Path(str(file)).exists() or Path(str(file)).stat().st_mtime > _last.time - 1)


def _homes() -> Iterator[tuple[str, Path]]:
    """The user's top-level modules, each with the folder in which it was found."""
    for name, module in list(sys.modules.items()):
        if "." in name or name in ("__main__", "probemark") or name in sys.stdlib_module_names:
            continue
        about = getattr(module, "__dict__", {})
        place = next(iter(about.get("__path__") or ()), None) or about.get("__file__")
        if isinstance(place, str) and not is_installed(home := Path(place).parent.resolve()):
            yield name, home
