"""The user's own Python code: a function in a file or module, or an object in memory."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import os
import pkgutil
import re
import sys
import uuid
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from probemark.errors import InputError
from probemark.models.digests import installed_version
from probemark.models.python.imports import is_installed, own_imports

# An id can be reused once its object is gone, so each entry is removed along with its object.
_TOKENS: dict[int, str] = {}


class Target(ABC):
    name: str

    @abstractmethod
    def source(self) -> str | None:
        """A hash of the code that can be seen without running it."""

    def fingerprint(self) -> str | None:
        return self.source()

    @abstractmethod
    def load(self) -> Any:
        """The function or object. This may run the user's code."""


class ObjectTarget(Target):
    def __init__(self, model: object) -> None:
        self._model = model
        self._token = object_token(model)
        self.name = f"python:{getattr(model, '__qualname__', type(model).__qualname__)}"

    def source(self) -> str | None:
        return object_source(self._model)

    def fingerprint(self) -> str | None:
        return self._token

    def load(self) -> Any:
        return self._model


class SourceTarget(Target):
    """`module` is None for a file that is run by its path. `root` is where its imports are looked for."""

    def __init__(self, name: str, path: Path, root: Path, module: str | None, attribute: str) -> None:
        self.name = name
        self._path, self._root, self._module, self._attribute = path, root, module, attribute

    def source(self) -> str:
        return _code_digest(self._path, self._root)

    def fingerprint(self) -> str:
        return f"{self._path}:{self._attribute} {self.source()}"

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

    def source(self) -> str:
        return f"{self._factory} {_code_digest(*_find_module(self._factory.partition(':')[0]))}"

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


def object_source(model: object) -> str | None:
    """A hash of the file that defines a function or an object's class. In a notebook, of its own lines."""
    model = model.func if isinstance(model, partial) else getattr(model, "__self__", model)
    defined: Any = (
        inspect.unwrap(model) if inspect.isroutine(model) or inspect.isclass(model) else type(model)
    )
    with suppress(TypeError, OSError, IndexError, AttributeError):
        if (path := Path(inspect.getfile(defined))).is_file():
            depth = defined.__module__.count(".") + (path.stem == "__init__")
            return _code_digest(path.resolve(), path.resolve().parents[depth])
    lines = []
    for function in vars(defined).values() if inspect.isclass(defined) else [defined]:
        with suppress(TypeError, OSError):
            lines.append(inspect.getsource(function))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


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


def _code_digest(path: Path, root: Path) -> str:
    """Covers the file, the user's modules that it imports, and the versions of installed ones."""
    roots = [root, *(Path(folder).resolve() for folder in sys.path)]
    found, unread, parts = {path}, [path], set()
    while unread:
        with suppress(SyntaxError, ValueError, OSError):
            code = (file := unread.pop()).read_bytes()
            parts.add(hashlib.sha256(code).hexdigest())
            fresh = set(_imported(ast.parse(code), file, roots, parts)) - found if _is_users(file) else set()
            found |= fresh
            unread += fresh
    return hashlib.sha256(" ".join(sorted(parts)).encode()).hexdigest()


def _imported(tree: ast.AST, file: Path, roots: list[Path], versions: set[str]) -> Iterator[Path]:
    """A string may name a folder for `sys.path`, which joins `roots`, or a module for `import_module`."""
    names, strings = set[str](), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            members = {f"{node.module or ''}.{alias.name}".strip(".") for alias in node.names}
            if node.level:
                yield from _files(file.parents[min(node.level, len(file.parents)) - 1], members)
            else:
                names |= members
        elif isinstance(node, ast.Call):
            given = (str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant))
            strings.update(each for each in given if re.fullmatch(r"[\w./-]{1,100}", each))
    folders = {base / each.strip("/") for each in strings for base in file.parents[:2]}
    roots += sorted(set(filter(os.path.isdir, folders)) - set(roots))
    yield from _files(file.parent, {each.removesuffix(".py") for each in strings if "/" not in each})
    for name in names:
        if (top := name.partition(".")[0]) not in sys.stdlib_module_names and top != "probemark":
            yield from (each for root in roots for each in _files(root, {name}))
            with suppress(InputError):  # An editable install is on no path.
                yield from _files(_find_module(top)[1], {name})
            versions.add(f"{top}=={installed_version(top)}")


def _files(root: Path, names: set[str]) -> Iterator[Path]:
    """The modules of these names, and the packages that they are in."""
    for parts in (name.split(".") for name in names):
        yield from filter(None, (_module_file(root, ".".join(parts[: at + 1])) for at in range(len(parts))))


def _is_users(file: Path) -> bool:
    return not is_installed(file.parent) and not file.is_relative_to(Path(__file__).parents[2])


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
