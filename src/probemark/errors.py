"""The errors that a user is meant to read."""

import importlib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


class ProbemarkError(Exception):
    """An error whose message is complete without a traceback."""

    exit_status = 3


class InputError(ProbemarkError, ValueError):
    """Bad data, config or usage."""

    exit_status = 2

    @classmethod
    def at(cls, source: object, line: int | None, cause: str) -> "InputError":
        """Name the file and, where it is known, the line."""
        return cls(f"{source}, line {line}: {cause}" if line else f"{source}: {cause}")


class RunError(ProbemarkError, RuntimeError):
    """The model or the machine broke."""


class BadRow(Exception):
    """A fault in part of a file. Whoever reads the file adds its name and the line.

    `place` names the file and line of spans that stand apart from their text. `line` counts within the part.
    """

    def __init__(self, cause: str, place: str | None = None, line: int | None = None) -> None:
        super().__init__(cause)
        self.place, self.line = place, line


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """A fault in a user's own code is theirs to mend, so it gets a short error."""
    try:
        yield
    except ProbemarkError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{place.filename}, line {place.lineno}"
        raise InputError(f"{name}: its code raised {type(error).__name__} ({where}): {error}") from error


def missing_extra(module: str, extra: str) -> InputError:
    return InputError(
        f"{module} is not installed. In probemark's source folder, run: pip install '.[{extra}]'"
    )


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name and module.partition(".")[0] != error.name.partition(".")[0]:
            raise
        raise missing_extra(module, extra) from None


def shown(value: object) -> str:
    """A user's value, short and with control characters escaped, for a message."""
    text = repr(value[:200] if isinstance(value, str | list) else value)
    return text if len(text) <= 60 else f"{text[:57]}..."
