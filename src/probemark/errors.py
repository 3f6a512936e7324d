"""The errors that a user is meant to read."""

import importlib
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
