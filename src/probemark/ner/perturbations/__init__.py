"""Perturbations by family. Importing a family registers its tests."""

from probemark.ner.perturbations import (  # noqa: F401
    bias,
    entities,
    letter_case,
    surroundings,
    typos,
)
from probemark.ner.perturbations.registry import PERTURBATIONS

__all__ = ["PERTURBATIONS"]
