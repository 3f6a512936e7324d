"""Flags made from the options, so that each is also a config key and a keyword of `evaluate`."""

import functools
import traceback
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_origin

import typer
from pydantic.fields import FieldInfo

from probemark.errors import InputError, ProbemarkError
from probemark.settings import Flag, SettingError, Settings
from probemark.text.wording import say

_INCOMPLETE, _INTERRUPTED = 3, 130
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Tests = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="Tests, categories or probes; see `probemark list`.")
]
ConfigFile = Annotated[Path | None, typer.Argument(metavar="[CONFIG.yaml]", help="Tests and their settings.")]


class Flags(NamedTuple):
    """The flags of these options, or of all that no earlier group has, under a heading of `--help`."""

    options: type[Settings]
    heading: str | None = None
    names: tuple[str, ...] = ()


class _Option:
    """A flag, whose value stays text for the options to check. A list's or a block's can be repeated."""

    def __init__(self, name: str, field: FieldInfo, flag: Flag, heading: str | None) -> None:
        self._field, self._metavar = field, flag.metavar or ""
        self._flag = f"--{flag.name or name.replace('_', '-')}"
        self._is_block = "Mapping" in str(field.annotation) or get_origin(field.annotation) is dict
        several = self._is_block or get_origin(field.annotation) is list
        kind = bool if field.annotation is bool else list[str] | None if several else str | None
        option = typer.Option(
            self._flag, help=flag.help, metavar=flag.metavar, show_default=False, rich_help_panel=heading
        )
        self.parameter = Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[kind, option],
        )

    def value(self, given: Any) -> Any:
        if self._field.annotation is bool:
            return not self._field.default
        if not self._is_block:
            return given
        sign = "=" if "=" in self._metavar else ":"
        if not all(sign in each for each in given):
            raise InputError(f"{self._flag} takes {self._metavar}")
        return {key.strip(): item.strip() for key, item in (each.split(sign, 1) for each in given)}


def command(*groups: Flags) -> Callable[[Callable[..., int]], Callable[..., None]]:
    """Make a command of a function that returns its exit status. Its `**options` get the flags given."""

    def decorate(function: Callable[..., int]) -> Callable[..., None]:
        own, made = signature(function).parameters, dict[str, _Option]()
        for options, heading, names in groups:
            for name in names or options.model_fields:
                field = options.model_fields[name]
                flag = next((each for each in field.metadata if isinstance(each, Flag)), None)
                if flag and name not in made and name not in own:
                    made[name] = _Option(name, field, flag, heading)

        @functools.wraps(function, assigned=("__name__", "__doc__"))
        def run(**arguments: Any) -> None:
            try:
                for name, option in made.items():
                    if (given := arguments.pop(name)) not in (None, False, []):
                        arguments[name] = option.value(given)
                status = function(**arguments)
            except (Exception, KeyboardInterrupt) as error:
                status = _status_of(error)
            raise typer.Exit(status)

        parameters = [option.parameter for option in made.values()]
        parameters += [each for each in own.values() if each.kind is not each.VAR_KEYWORD]
        vars(run).update(__signature__=Signature(sorted(parameters, key=lambda each: each.kind)))
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _status_of(error: BaseException) -> int:
    """Report what stopped a command. Status 1 is never used, since it means that a test failed."""
    if isinstance(error, SettingError) and error.keys:
        flag = f"--{str(error.keys[0]).replace('_', '-')}: "
        error = InputError(flag + error.cause.removeprefix(flag))
    if isinstance(error, ProbemarkError):
        say(f"error: {error}")
        return error.exit_status
    if isinstance(error, KeyboardInterrupt):
        say("Interrupted. Run the same command again to continue from the answers in the cache.")
        return _INTERRUPTED
    if isinstance(error, OSError) and error.strerror:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error.strerror}")
    elif isinstance(error, MemoryError):
        say("error: out of memory. --limit tests a sample of the data.")
    else:
        say("".join(traceback.format_exception(error)))
    return _INCOMPLETE
