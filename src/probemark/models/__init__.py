"""One adapter per back end, each imported only when it is used."""

from probemark.models.options import ModelOptions

__all__ = ["ModelOptions"]
