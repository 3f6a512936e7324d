"""Text generators for probes. Any other object with `generate(texts)` works as well."""

from probemark.models.generators.api import AsyncApiGenerator
from probemark.models.generators.local import TransformersGenerator
from probemark.models.generators.plain import RandomGenerator
from probemark.models.generators.sdks import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator

__all__ = [
    "AnthropicAsyncApiGenerator",
    "AsyncApiGenerator",
    "OpenAiAsyncApiGenerator",
    "RandomGenerator",
    "TransformersGenerator",
]
