"""Finds and loads the user's own code that a spec names.

Two models in one process may each have a helpers.py. Python has one table of modules, so a model's own
leave it when the next model loads.
"""

import ast
import importlib
import pkgutil
import sys
import time
import uuid
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from probemark.errors import InputError
from probemark.models.identity import code_digest, find_module, is_installed


class SourceTarget:
    """`python:FILE.py:NAME` or `python:MODULE:NAME`, which is located without running it.

    Without a name the module itself is the model, through its `predict` or `generate`.
    """

    def __init__(self, target: str) -> None:
        source, _, name = target.rpartition(":")
        if not source or not name.replace(".", "_").isidentifier() or name.endswith(".py"):
            source, name = target, ""
        dotted = all(part.isidentifier() for part in source.split(".")) and not source.endswith(".py")
        self.module, self.attribute = source if dotted else None, name
        # The root is where its imports are looked for.
        self.path, self._root = find_module(source) if dotted else _find_file(source)

    def source(self) -> str:
        return code_digest(self.path, self._root)

    def fingerprint(self) -> str:
        return f"{self.path}:{self.attribute} {self.source()}"

    def load(self) -> Any:
        with _own_imports(self._root):
            module = importlib.import_module(self.module) if self.module else _run_file(self.path)
        try:
            return attrgetter(self.attribute)(module) if self.attribute else module
        except AttributeError:
            raise InputError.at(self.path, None, f"defines no {self.attribute!r}") from None


class FactoryTarget:
    """`SCHEME:NAME`, for which another package's entry point names the function that makes the model."""

    def __init__(self, scheme: str, name: str) -> None:
        self._factory, self._name = added_schemes()[scheme], name

    def source(self) -> str:
        return f"{self._factory} {code_digest(*find_module(self._factory.partition(':')[0]))}"

    fingerprint = source

    def load(self) -> Any:
        return pkgutil.resolve_name(self._factory)(self._name)


def added_schemes() -> dict[str, str]:
    return {entry.name: entry.value for entry in metadata.entry_points(group="probemark.models")}


def _find_file(source: str) -> tuple[Path, Path]:
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise InputError.at(source, None, "no such file. Use python:FILE.py:FUNCTION")
    try:
        ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError) as error:
        cause = getattr(error, "msg", error)
        raise InputError.at(source, getattr(error, "lineno", None), f"not valid Python ({cause})") from None
    return path, path.parent


def _run_file(path: Path) -> ModuleType:
    # A file called `random.py` must not replace the real module.
    name = path.stem
    if not name.isidentifier() or name in sys.modules or name in sys.stdlib_module_names:
        name = f"model_{uuid.uuid4().hex}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    # Not imported, since cached bytecode misses an edit of equal length made within the same second.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


class _Last:
    """The model that loaded last: what it put on `sys.path`, and the modules that were there before it."""

    folders: Sequence[str] = ()
    before: Container[str] = ()
    time = 0.0


@contextmanager
def _own_imports(root: Path) -> Iterator[None]:
    """Load a model in this block, and its imports come from `root`, as they would in a process of its own."""
    if is_installed(root):
        yield
        return
    left = {Path(folder).resolve() for folder in _Last.folders}
    homes = dict(_homes())
    theirs = {name for name, home in homes.items() if home in left and name not in _Last.before}
    # The same project, unedited, need not be imported again.
    kept = theirs if str(root) in _Last.folders[:1] and not any(map(_edited, _under(theirs))) else set()
    offered = {module.name for module in pkgutil.iter_modules([str(root)])}
    shadows = {name for name in offered & homes.keys() if homes[name] != root}
    for name in _under((theirs | shadows) - kept):
        del sys.modules[name]
    added = _Last.folders[1:] if kept else []
    for folder in _Last.folders:
        if folder in sys.path and folder not in added:
            sys.path.remove(folder)
    path = {str(root), *sys.path}
    _Last.before, _Last.time = set(sys.modules) - kept, time.time()
    sys.path.insert(0, str(root))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        _Last.folders = [str(root), *added, *(folder for folder in sys.path if folder not in path)]


def _under(packages: set[str]) -> list[str]:
    return [name for name in list(sys.modules) if name.partition(".")[0] in packages]


def _edited(name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    # A file's clock is coarse.
    return bool(file) and (not Path(str(file)).exists() or Path(str(file)).stat().st_mtime > _Last.time - 1)


def _homes() -> Iterator[tuple[str, Path]]:
    """The user's top-level modules, each with the folder in which it was found."""
    for name, module in list(sys.modules.items()):
        if "." in name or name in ("__main__", "probemark") or name in sys.stdlib_module_names:
            continue
        about = getattr(module, "__dict__", {})
        place = next(iter(about.get("__path__") or ()), None) or about.get("__file__")
        if isinstance(place, str) and not is_installed(home := Path(place).parent.resolve()):
            yield name, home
