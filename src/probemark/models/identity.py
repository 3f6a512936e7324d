"""What tells one model from another: hashes of its files and its code, and tokens for objects."""

import ast
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import sysconfig
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from probemark.errors import InputError

# An id can be reused once its object is gone, so each entry is removed along with its object.
_TOKENS: dict[int, str] = {}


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
            return code_digest(path.resolve(), path.resolve().parents[depth])
    lines = []
    for function in vars(defined).values() if inspect.isclass(defined) else [defined]:
        with suppress(TypeError, OSError):
            lines.append(inspect.getsource(function))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def find_module(name: str) -> tuple[Path, Path]:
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


def code_digest(path: Path, root: Path) -> str:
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
                yield from _files(find_module(top)[1], {name})
            versions.add(f"{top}=={installed_version(top)}")


def _files(root: Path, names: set[str]) -> Iterator[Path]:
    """The modules of these names, and the packages that they are in."""
    for parts in (name.split(".") for name in names):
        yield from filter(None, (_module_file(root, ".".join(parts[: at + 1])) for at in range(len(parts))))


def _is_users(file: Path) -> bool:
    return not is_installed(file.parent) and not file.is_relative_to(Path(__file__).parents[1])


def is_installed(folder: Path) -> bool:
    standard = folder.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return standard or not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)
