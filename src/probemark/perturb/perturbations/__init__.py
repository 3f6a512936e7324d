"""Perturbations by family. Importing a family registers its tests."""

from probemark.perturb.perturbations import (  # noqa: F401
    bias,
    contractions,
    entities,
    letter_case,
    letters,
    numbers,
    punctuation,
    spacing,
    typos,
    vocabulary,
    wrappers,
)
from probemark.perturb.perturbations.registry import PERTURBATIONS

__all__ = ["PERTURBATIONS"]
