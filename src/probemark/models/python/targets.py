"""The user's own Python code: a function in a file or module, or an object in memory."""

import ast
import importlib
import importlib.util
import os
import pkgutil
import sys
import uuid
import weakref
from abc import ABC, abstractmethod
from functools import reduce
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from probemark.errors import InputError
from probemark.models.digests import digest_files
from probemark.models.python.imports import is_installed, own_imports

# An id can be reused once its object is gone, so each entry is removed along with its object.
_TOKENS: dict[int, str] = {}


class Target(ABC):
    name: str

    @abstractmethod
    def fingerprint(self) -> str | None: ...

    @abstractmethod
    def load(self) -> Any:
        """The function or object. This may run the user's code."""


class ObjectTarget(Target):
    def __init__(self, model: object) -> None:
        self._model = model
        self._token = object_token(model)
        self.name = f"python:{getattr(model, '__qualname__', type(model).__qualname__)}"

    def fingerprint(self) -> str | None:
        return self._token

    def load(self) -> Any:
        return self._model


class SourceTarget(Target):
    """`module` is None for a file that is run by its path. `root` is where its imports are looked for."""

    def __init__(self, name: str, path: Path, root: Path, module: str | None, attribute: str) -> None:
        self.name = name
        self._path, self._root, self._module, self._attribute = path, root, module, attribute

    def fingerprint(self) -> str:
        sources = _local_sources(self._path, self._root)
        return f"{self._path}:{self._attribute}:{digest_files(Path(self._path.anchor), sources)}"

    def load(self) -> Any:
        with own_imports(self._root):
            module = importlib.import_module(self._module) if self._module else _run_file(self._path)
        if not self._attribute:
            return module
        try:
            return reduce(getattr, self._attribute.split("."), module)
        except AttributeError:
            raise InputError.at(self._path, None, f"defines no {self._attribute!r}") from None


class FactoryTarget(Target):
    """`SCHEME:NAME`, for which another package's entry point names the function that makes the model."""

    def __init__(self, spec: str, factory: str) -> None:
        self.name, self._factory = spec, factory

    def fingerprint(self) -> str:
        return f"{self._factory} {self.name}"

    def load(self) -> Any:
        return pkgutil.resolve_name(self._factory)(self.name.partition(":")[2])


def added_schemes() -> dict[str, str]:
    return {entry.name: entry.value for entry in metadata.entry_points(group="probemark.models")}


def find_target(spec: str) -> Target:
    """Locate `python:FILE.py:NAME` or `python:MODULE:NAME` without running it.

    Without a name the module itself is the model, through its `predict` or `generate`.
    """
    scheme, _, rest = spec.partition(":")
    if scheme != "python":
        return FactoryTarget(spec, added_schemes()[scheme])
    source, _, attribute = rest.rpartition(":")
    if not source or not attribute.replace(".", "_").isidentifier() or attribute.endswith(".py"):
        source, attribute = rest, ""
    if all(part.isidentifier() for part in source.split(".")) and not source.endswith(".py"):
        path, root = _find_module(source)
        return SourceTarget(spec, path, root, source, attribute)
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise InputError.at(source, None, "no such file. Use python:FILE.py:FUNCTION")
    try:
        ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError) as error:
        cause = getattr(error, "msg", error)
        raise InputError.at(source, getattr(error, "lineno", None), f"not valid Python ({cause})") from None
    return SourceTarget(spec, path, path.parent, None, attribute)


def object_token(model: object) -> str | None:
    """A value that stands for this object for as long as it lives, and never for another."""
    if hasattr(model, "__self__") and hasattr(model, "__func__"):
        # A bound method is a new object at each look-up.
        owner, function = object_token(model.__self__), object_token(model.__func__)
        return owner and function and owner + function
    if id(model) not in _TOKENS:
        try:
            weakref.finalize(model, _TOKENS.pop, id(model))
        except TypeError:
            return None
        _TOKENS[id(model)] = uuid.uuid4().hex
    return _TOKENS[id(model)]


def _find_module(name: str) -> tuple[Path, Path]:
    """A module's source and the folder above its package. The working folder comes first."""
    top = name.partition(".")[0]
    if path := _module_file(Path.cwd(), name):
        return path, Path.cwd()
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:
        spec = None
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    for place in filter(None, places):
        root = Path(place).resolve().parent
        if path := _module_file(root, name):
            return path, root
    raise InputError(f"No module named {name!r}. Use python:MODULE:FUNCTION or python:FILE.py:FUNCTION")


def _module_file(root: Path, name: str) -> Path | None:
    stem = root.joinpath(*name.split("."))
    return next(filter(os.path.isfile, (stem / "__init__.py", Path(f"{stem}.py"))), None)


def _local_sources(path: Path, root: Path) -> set[Path]:
    """The file and what it imports from its own project, so that an edit to either is noticed."""
    found, unread = {path}, [path]
    while unread and not is_installed(root):
        fresh = _imported(unread.pop(), root) - found
        found |= fresh
        unread += fresh
    return found


def _imported(path: Path, root: Path) -> set[Path]:
    try:
        nodes = ast.walk(ast.parse(path.read_bytes()))
    except (SyntaxError, ValueError, OSError):
        return set()
    files = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            files |= {_module_file(root, alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[min(node.level, len(path.parents)) - 1] if node.level else root
            package = node.module or ""
            names = [package, *(f"{package}.{alias.name}" for alias in node.names)]
            files |= {_module_file(base, name) for name in names}
    return {file for file in files if file}


class _FreshLoader(SourceFileLoader):
    """Cached bytecode misses an edit of equal length made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _run_file(path: Path) -> ModuleType:
    # A file called `random.py` must not replace the real module.
    name = path.stem
    if not name.isidentifier() or name in sys.modules or name in sys.stdlib_module_names:
        name = f"model_{uuid.uuid4().hex}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _FreshLoader(name, str(path)).exec_module(module)
    return module
