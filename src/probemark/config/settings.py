"""Checks on a config's values, with errors that point at the key."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from probemark.errors import InputError

Keys = tuple[str | int, ...]


class SettingError(InputError):
    """A bad value under `keys`. Whoever knows the file adds its name and the line."""

    def __init__(self, keys: Keys, cause: str) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {cause}" if keys else cause)
        self.keys = keys


@contextmanager
def under(keys: Keys) -> Iterator[None]:
    """Blame any complaint on these keys."""
    try:
        yield
    except SettingError:
        raise
    except ValueError as error:
        raise SettingError(keys, str(error)) from None


def suggestion(name: object, known: Collection[str], otherwise: str | None = None) -> str:
    if close := difflib.get_close_matches(str(name).lower(), list(known), n=1, cutoff=0.7):
        return f"Did you mean {close[0]}?"
    return otherwise or f"Choose from: {', '.join(known)}."


def mapping(value: Any, keys: Keys, allowed: Collection[str] | None = None) -> dict[str, Any]:
    """A block of settings. An empty body counts as one with no keys."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise SettingError(keys, f"expected a block of `key: value` settings, not {_shown(value)}")
    for key in value:
        if allowed is not None and key not in allowed:
            hint = suggestion(key, allowed) if allowed else "There are no settings here."
            raise SettingError((*keys, str(key)), f"unknown setting. {hint}")
    return {str(key): item for key, item in value.items()}


def typed(value: Any, kind: Any, keys: Keys) -> Any:
    """`value` as the type `kind`, which may carry limits from annotated-types."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    if isinstance(value, bool) and kind is not Any and "bool" not in str(kind):
        raise SettingError(keys, f"{str(value).lower()} is not a value that fits here")
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    try:
        return TypeAdapter(kind, config=config).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise SettingError(keys, f"{cause}, not {_shown(problem['input'])}") from None


def number(value: Any, keys: Keys, highest: float | None = 1) -> float:
    """A threshold. YAML reads `1e-3` as text, so text that spells a number counts."""
    try:
        parsed = float("nan") if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        parsed = float("nan")
    if not 0 <= parsed <= (1e300 if highest is None else highest):
        wanted = "a number, 0 or more" if highest is None else f"a number from 0 to {highest}"
        raise SettingError(keys, f"expected {wanted}, not {_shown(value)}")
    return value if type(value) is int else parsed


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
