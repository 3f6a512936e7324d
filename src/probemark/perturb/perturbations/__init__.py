"""Perturbations by family. Importing a family registers its tests."""

from probemark.perturb.perturbations import (  # noqa: F401
    bias,
    contractions,
    entities,
    letters,
    numbers,
    punctuation,
    typos,
    vocabulary,
    wrappers,
)
from probemark.perturb.perturbations.registry import PERTURBATIONS

__all__ = ["PERTURBATIONS"]
