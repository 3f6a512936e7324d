"""The config: its keys, the tests that it selects, and where the model and the data come from."""

from probemark.config.schema import Config, load_config

__all__ = ["Config", "load_config"]
