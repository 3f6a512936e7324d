"""Name, country and word tables."""

from probemark.lexicons.lexicons import Lexicons

__all__ = ["Lexicons"]
