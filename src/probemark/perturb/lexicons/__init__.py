"""Name, country and word tables."""

from probemark.perturb.lexicons.lexicons import Lexicons

__all__ = ["Lexicons"]
