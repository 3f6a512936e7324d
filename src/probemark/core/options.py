"""The flags of `run` and `compare`, which are also config keys and Python arguments."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    WrapValidator,
    create_model,
    field_validator,
)

from probemark.data import ReadOptions
from probemark.models import ModelOptions
from probemark.secrets import SECRET_OPTIONS
from probemark.settings import Count, Settings, Share
from probemark.store.schema import FailOn
from probemark.text.matching import Match


def comma_separated(value: Any) -> Any:
    """Names, from one text or several."""
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return value
    if not (names := [name.strip() for text in texts for name in text.split(",") if name.strip()]) and texts:
        raise ValueError("it names nothing")
    return names


class RunOptions(Settings):
    seed: int = 0
    limit: Count | None = None
    cases: Path | None = None
    match: Match = "exact"
    confidence: Share | None = None
    shrink: Annotated[int, Field(ge=0)] = 3
    until_decided: bool = False
    strict: bool = False
    min_mark: str | None = None
    fail_on: FailOn = "value"
    open_data_only: bool = False
    dry_run: bool = False
    cache: bool = True
    scheduler: str | None = None
    workers: Count | None = None

    @field_validator("min_mark")
    @classmethod
    def _letter(cls, letter: str) -> str:
        if letter.upper() not in ("A", "B", "C"):
            raise ValueError(f"it is A, B or C, not {letter!r}")
        return letter.upper()


class CompareOptions(Settings):
    tolerance: Share = 0.0
    only: Annotated[list[str], BeforeValidator(comma_separated)] = Field(default_factory=list)


def _unquoted(value: Any, handler: Any) -> Any:
    """Pydantic's own error would repeat the value, which may hold a key."""
    try:
        return handler({str(k): str(v) for k, v in value.items()} if isinstance(value, Mapping) else value)
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].replace("Input should", "it should")) from None


def _settings_of(holder: type) -> type[Settings]:
    """A back end's or a reader's options as settings. The class that will hold a value checks it."""

    def held(name: str) -> AfterValidator:
        return AfterValidator(lambda value: holder(**{name: value}) and value)

    hints = get_type_hints(holder)
    hints |= {
        name: Annotated[hints[name], WrapValidator(_unquoted)] for name in hints if name in SECRET_OPTIONS
    }
    names = [option.name for option in fields(holder) if option.name != "seed"]
    options: dict[str, Any] = {name: (Annotated[hints[name], held(name)], None) for name in names}
    return create_model(holder.__name__, __base__=Settings, **options)


ModelSettings, ReadSettings = _settings_of(ModelOptions), _settings_of(ReadOptions)
