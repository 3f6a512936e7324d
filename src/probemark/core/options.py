"""The flags of `run` and `compare`, which are also config keys and Python arguments."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import AfterValidator, Field, ValidationError, WrapValidator, create_model, field_validator

from probemark.core.gate import FailOn, Gate
from probemark.data import ReadOptions
from probemark.models import ModelOptions
from probemark.secrets import SECRET_OPTIONS
from probemark.settings import Count, Flag, Names, Settings, Share
from probemark.text.matching import Match


class VerdictOptions(Settings):
    fail_on: Annotated[
        FailOn, Flag("What gives exit 1: value (any failure; the default), decided or unproven.", "RULE")
    ] = "value"
    min_mark: Annotated[str | None, Flag("Fail any result that may have a worse mark.", "A|B|C")] = None
    strict: Annotated[bool, Flag("Fail a test that has no data.")] = False
    match: Annotated[
        Match, Flag("When an entity counts as found: exact (the default), overlap or masked.", "RULE")
    ] = "exact"
    confidence: Annotated[Share | None, Flag("Leave out predictions that are less confident.", "X")] = None

    @field_validator("min_mark")
    @classmethod
    def _letter(cls, letter: str) -> str:
        if letter.upper() not in ("A", "B", "C"):
            raise ValueError(f"it is A, B or C, not {letter!r}")
        return letter.upper()

    @property
    def gate(self) -> Gate:
        return Gate("ABC".index(self.min_mark) if self.min_mark else None, self.fail_on, self.strict)


class RunOptions(VerdictOptions):
    limit: Annotated[Count | None, Flag("Test a sample of N texts or items.", "N")] = None
    seed: Annotated[int, Flag("Seeds the cases and the sample. [default: 0]", "N")] = 0
    verbose: Annotated[bool, Flag("Print every result.")] = False
    show_text: Annotated[bool, Flag("Show a redactor's texts in the terminal, Markdown and JUnit.")] = False
    cases: Annotated[Path | None, Flag("Run the cases in this file.", "FILE")] = None
    shrink: Annotated[int, Field(ge=0), Flag("Failures of each test to shrink. [default: 3]", "N")] = 3
    open_data_only: Annotated[bool, Flag("Leave out probes whose data has restricted terms.")] = False
    until_decided: Annotated[bool, Flag("Stop each test once it is settled.")] = False
    dry_run: Annotated[bool, Flag("Print the calls and tokens needed, and stop.")] = False
    cache: Annotated[bool, Flag("Neither reuse nor keep answers.", name="no-cache")] = True
    workers: Annotated[
        Count | None, Flag("Processes for the model. spaCy and Presidio take every core.", "N")
    ] = None
    scheduler: Annotated[str | None, Flag("Run the model on this Dask cluster.", "ADDRESS")] = None


class TaskOptions(Settings):
    labels: Annotated[Names, Flag("The labels that an LLM may answer with.", "A,B")] = []  # noqa: RUF012
    positive: Annotated[str | None, Flag("The label whose rate the audits compare.", "LABEL")] = None
    plant: Annotated[Names, Flag("The types of value that pii_audit plants.", "TYPE,...")] = []  # noqa: RUF012
    locales: Annotated[Names, Flag("Whose formats it plants, such as en_GB,de_DE.", "LOCALE,...")] = []  # noqa: RUF012


class CompareOptions(Settings):
    tolerance: Annotated[Share, Flag("Allow a measure to be this much worse. [default: 0]", "X")] = 0.0
    only: Annotated[Names, Flag("Judge only these tests, metrics or categories.", "MEASURE,...")] = Field(
        default_factory=list
    )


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

    hints = get_type_hints(holder, include_extras=True)
    hints |= {
        name: Annotated[hints[name], WrapValidator(_unquoted)] for name in hints if name in SECRET_OPTIONS
    }
    set_by_the_run = ("seed", "masked", "redacts", "data_language")
    names = [option.name for option in fields(holder) if option.name not in set_by_the_run]
    options: dict[str, Any] = {name: (Annotated[hints[name], held(name)], None) for name in names}
    return create_model(holder.__name__, __base__=Settings, **options)


ModelSettings, ReadSettings = _settings_of(ModelOptions), _settings_of(ReadOptions)
