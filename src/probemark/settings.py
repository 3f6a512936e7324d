"""Blocks of settings as Pydantic models, with errors that point at the key."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from probemark.errors import InputError, shown

Keys = tuple[str | int, ...]
S = TypeVar("S", bound="Settings")


@dataclass(frozen=True)
class Flag:
    """Makes an option, which is a config key and a keyword of `evaluate`, a flag as well."""

    help: str
    metavar: str | None = None
    # Where it is not the option's own name.
    name: str | None = None


class SettingError(InputError):
    """A bad value under `keys`. Whoever knows the file adds its name and the line."""

    def __init__(self, keys: Keys, cause: str) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {cause}" if keys else cause)
        self.keys, self.cause = keys, cause


class Settings(BaseModel):
    """A block of `key: value` settings. An empty block or value counts as left out."""

    model_config = ConfigDict(
        arbitrary_types_allowed=True, allow_inf_nan=False, protected_namespaces=(), defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> dict[str, Any]:
        given, fields = block(value), cls.model_fields
        for key, item in given.items():
            if key not in fields:
                hint = suggestion(key, fields) if fields else "There are no settings here."
                raise SettingError((key,), f"unknown setting. {hint}")
            # Pydantic would take YAML's `yes` for the number 1.
            kind = fields[key].annotation
            if isinstance(item, bool) and kind is not Any and "bool" not in str(kind):
                raise SettingError((key,), f"{str(item).lower()} is not a value that fits here")
        return {key: item for key, item in given.items() if item is not None}

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self if key in self.model_fields_set}


def checked(kind: type[S], value: Any, keys: Keys = (), **context: Any) -> S:
    with under(keys):
        return kind.model_validate({} if value is None else value, context=context)


@contextmanager
def under(keys: Keys) -> Iterator[None]:
    """Blame any complaint on these keys, and on any that it names below them."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        with under((*keys, *problem["loc"])):
            raise problem.get("ctx", {}).get("error") or ValueError(
                f"{problem['msg'].replace('Input should', 'it should')}, not {_shown(problem['input'])}"
            ) from None
    except SettingError as error:
        raise SettingError((*keys, *error.keys), error.cause) from None
    except ValueError as error:
        raise SettingError(keys, str(error)) from None


def block(value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"expected a block of `key: value` settings, not {_shown(value)}")
    return {str(key): item for key, item in (value or {}).items()}


def suggestion(name: object, known: Collection[str], otherwise: str | None = None) -> str:
    if close := difflib.get_close_matches(str(name).lower(), list(known), n=1, cutoff=0.7):
        return f"Did you mean {close[0]}?"
    return otherwise or f"Choose from: {', '.join(known)}."


def _expecting(wanted: str) -> WrapValidator:
    def check(value: Any, handler: Any) -> Any:
        try:
            if not isinstance(value, bool):
                parsed = handler(value)
                return value if type(value) is int else parsed
        except ValidationError:
            pass
        raise PydanticCustomError("number", f"expected {wanted}")

    return WrapValidator(check)


def comma_separated(value: Any) -> Any:
    """Names, from one text or several."""
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return value
    if not (names := [name.strip() for text in texts for name in text.split(",") if name.strip()]) and texts:
        raise ValueError("it names nothing")
    return names


Share = Annotated[float, Field(ge=0, le=1), _expecting("a number from 0 to 1")]
Amount = Annotated[float, Field(ge=0, le=1e300), _expecting("a number, 0 or more")]
Count = Annotated[int, Field(ge=1)]
Names = Annotated[list[str], BeforeValidator(comma_separated)]
_adapter = cache(TypeAdapter[Any])


def _by_group(kind: Any) -> PlainValidator:
    def check(value: Any) -> Any:
        if value and isinstance(value, Mapping):
            return _adapter(dict[str, kind]).validate_python(block(value))
        return _adapter(kind).validate_python(value)

    return PlainValidator(check)


# One limit for all groups, or a block with one for each.
Shares = Annotated[float | dict[str, float], _by_group(Share)]
Amounts = Annotated[float | dict[str, float], _by_group(Amount)]


def _shown(value: Any) -> str:
    if isinstance(value, Mapping | list | tuple):  # It may hold a key.
        return "a block" if isinstance(value, Mapping) else "a list"
    return shown(value)
