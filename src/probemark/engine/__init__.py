"""Calls a model: each input once, from the cache where possible, in batches, surviving faults."""

from probemark.engine.calls import EngineOptions
from probemark.engine.engine import Engine

__all__ = ["Engine", "EngineOptions"]
