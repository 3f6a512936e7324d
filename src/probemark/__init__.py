"""Find where a language model fails, for whom, and how sure we are."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from probemark.errors import ProbemarkError
    from probemark.harness.api import Harness
    from probemark.ner.perturbations.registry import perturbation
    from probemark.stats import MarkDefinition
    from probemark.text import Edit

__all__ = ["Edit", "Harness", "MarkDefinition", "ProbemarkError", "perturbation"]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Edit": "text",
    "Harness": "harness.api",
    "MarkDefinition": "stats",
    "ProbemarkError": "errors",
    "perturbation": "ner.perturbations.registry",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'probemark' has no attribute {name!r}")
    return getattr(importlib.import_module(f"probemark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
