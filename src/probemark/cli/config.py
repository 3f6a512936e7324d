"""A config file with a command's flags laid over it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from probemark.core.config import Config, load_config
from probemark.errors import InputError
from probemark.settings import SettingError


def config_with_flags(path: Path | None, flags: Mapping[str, Any]) -> Config:
    config = load_config(path)
    try:
        return config.overlaid(**flags)
    except SettingError as error:
        flag = f"--{str(error.keys[0]).replace('_', '-')}"
        raise InputError(f"{flag}: {error.cause.removeprefix(f'{flag}: ')}") from None
