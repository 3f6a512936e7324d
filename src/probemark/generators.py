"""Text generators for probes. Any other object with `generate(texts)` works as well."""

from probemark.models.huggingface.generator import TransformersGenerator
from probemark.models.python.generator import RandomGenerator
from probemark.models.web.api import AsyncApiGenerator
from probemark.models.web.sdks import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator

__all__ = [
    "AnthropicAsyncApiGenerator",
    "AsyncApiGenerator",
    "OpenAiAsyncApiGenerator",
    "RandomGenerator",
    "TransformersGenerator",
]
