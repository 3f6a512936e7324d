"""The probes that can be run by name: the built-in ones, and those of a config's plugins."""

from importlib import import_module
from pkgutil import iter_modules

from probemark.tasks.probes import designs
from probemark.tasks.probes.cards import CARDS as PROBES
from probemark.tasks.probes.design import DESIGNS

__all__ = ["DESIGNS", "PLUGINS", "PROBES"]
# A user's classes. An instance gives its test with `as_test`.
PLUGINS: dict[str, type] = {}

for module in iter_modules(designs.__path__):
    import_module(f"{designs.__name__}.{module.name}")
