"""The built-in probes: their items, readings and metrics. Defining one adds it to `DESIGNS`."""

from probemark.tasks.probes.design import DESIGNS
from probemark.tasks.probes.designs import business_vocabulary, characters, choices, hiring, one_word  # noqa: F401

__all__ = ["DESIGNS"]
