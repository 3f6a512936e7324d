"""Swaps of pronouns, countries and names. Importing this package registers them."""

from probemark.perturb.perturbations.bias import countries, names, pronouns  # noqa: F401
