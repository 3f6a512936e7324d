"""Calls a model: each input once, from the cache where possible, in batches, surviving faults."""

from probemark.engine.engine import Engine, EngineOptions

__all__ = ["Engine", "EngineOptions"]
