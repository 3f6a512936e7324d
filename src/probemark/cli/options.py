"""Flags made from the options, so that each is also a config key and a keyword of `evaluate`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_origin

import typer
from pydantic.fields import FieldInfo

from probemark.cli.messages import status_of
from probemark.errors import InputError
from probemark.settings import Flag, SettingError, Settings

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


def command(*groups: Flags) -> Callable[[Callable[..., int]], Callable[..., None]]:
    """Make a command of a function that returns its exit status. Its `**options` get the flags given."""
    fields: dict[str, tuple[FieldInfo, str | None]] = {}
    for options, heading, names in groups:
        for name in names or options.model_fields:
            if flag_of(options.model_fields[name]):
                fields.setdefault(name, (options.model_fields[name], heading))

    def decorate(function: Callable[..., int]) -> Callable[..., None]:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        made = [
            _parameter(name, *field) for name, field in fields.items() if name not in signature.parameters
        ]
        parameters = sorted([*made, *own], key=lambda each: each.kind)

        @functools.wraps(function, assigned=("__name__", "__doc__"))
        def run(**arguments: Any) -> None:
            try:
                values = {each.name: arguments.pop(each.name) for each in made}
                given = {name: value for name, value in values.items() if value not in (None, False, [])}
                status = function(**arguments, **{n: _value(n, fields[n][0], v) for n, v in given.items()})
            except SettingError as error:
                flag = f"--{str(error.keys[0]).replace('_', '-')}: " if error.keys else ""
                status = status_of(InputError(flag + error.cause.removeprefix(flag)))
            except (Exception, KeyboardInterrupt) as error:
                status = status_of(error)
            raise typer.Exit(status)

        vars(run).update(__signature__=signature.replace(parameters=parameters))
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def flag_of(field: FieldInfo) -> Flag | None:
    return next((each for each in field.metadata if isinstance(each, Flag)), None)


def _is_block(field: FieldInfo) -> bool:
    return "Mapping" in str(field.annotation) or get_origin(field.annotation) is dict


def _parameter(name: str, field: FieldInfo, heading: str | None) -> inspect.Parameter:
    """Values stay text, for the options to check. A list's or a block's flag can be repeated."""
    flag = flag_of(field)
    assert flag
    several = _is_block(field) or get_origin(field.annotation) is list
    kind = bool if field.annotation is bool else list[str] | None if several else str | None
    option = typer.Option(
        f"--{flag.name or name.replace('_', '-')}",
        help=flag.help,
        metavar=flag.metavar,
        show_default=False,
        rich_help_panel=heading,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind, option],
    )


def _value(name: str, field: FieldInfo, value: Any) -> Any:
    if field.annotation is bool:
        return not field.default
    if not _is_block(field):
        return value
    flag = flag_of(field)
    assert flag and flag.metavar
    sign = "=" if "=" in flag.metavar else ":"
    if not all(sign in each for each in value):
        raise InputError(f"--{flag.name or name.replace('_', '-')} takes {flag.metavar}")
    pairs = dict(each.split(sign, 1) for each in value)
    return {key.strip(): item.strip() for key, item in pairs.items()}
