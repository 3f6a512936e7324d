"""Text generators, as models for the engine."""

from probemark.models.registry import generator_model as build

__all__ = ["build"]
