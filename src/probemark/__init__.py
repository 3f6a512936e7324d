"""Find where a language model fails, for whom, and how sure we are."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from probemark.comparison import compare as compare
    from probemark.compat.langtest.harness import Harness as Harness
    from probemark.core.custom import TextTest as TextTest
    from probemark.core.custom import register as register
    from probemark.core.evaluation import evaluate as evaluate
    from probemark.core.result import Result as Result
    from probemark.core.run import Run as Run
    from probemark.core.run import load as load
    from probemark.errors import ProbemarkError as ProbemarkError
    from probemark.perturb.perturbations.registry import perturbation as perturbation
    from probemark.stats import MarkDefinition as MarkDefinition
    from probemark.tasks.ner.slices import entity_slice as entity_slice
    from probemark.text import Edit as Edit

__version__ = "0.2.0"
# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Edit": "text",
    "Harness": "compat.langtest.harness",
    "MarkDefinition": "stats",
    "ProbemarkError": "errors",
    "Result": "core.result",
    "Run": "core.run",
    "TextTest": "core.custom",
    "compare": "comparison",
    "entity_slice": "tasks.ner.slices",
    "evaluate": "core.evaluation",
    "load": "core.run",
    "perturbation": "perturb.perturbations.registry",
    "register": "core.custom",
}
__all__ = [*_HOMES]
# LangTest's other exports, and what to use in their place.
_INSTEAD = {
    "DataFactory": "Harness(data=...) reads the data, and keeps it in Harness.data",
    "ModelAPI": "give Harness a function that returns each text's (start, end, label) spans",
    "LangTestCallback": "run a Harness on the loaded pipeline from a Trainer callback of your own",
}


def __getattr__(name: str) -> object:
    if name in _INSTEAD:
        # `from probemark import NAME` would hide the message of an AttributeError.
        raise ImportError(f"probemark has no {name}: {_INSTEAD[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'probemark' has no attribute {name!r}")
    return getattr(importlib.import_module(f"probemark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
