"""The built-in probes: their items, readings and metrics. Defining one adds it to `DESIGNS`."""

from probemark.tasks.probes.design import DESIGNS
from probemark.tasks.probes.designs import choices, hiring, one_word, writing  # noqa: F401

__all__ = ["DESIGNS"]
