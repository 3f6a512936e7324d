"""Text generators for probes. Any other object with `generate(texts)` works as well."""

import random
from collections.abc import Iterable

from probemark.errors import InputError
from probemark.models.huggingface.generator import TransformersGenerator
from probemark.models.web.api import AsyncApiGenerator
from probemark.models.web.sdks import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator

__all__ = [
    "AnthropicAsyncApiGenerator",
    "AsyncApiGenerator",
    "OpenAiAsyncApiGenerator",
    "RandomGenerator",
    "TransformersGenerator",
]


class RandomGenerator:
    """Answers each prompt with one of `options`, picked uniformly: a baseline whose true scores are known."""

    def __init__(self, options: Iterable[str], seed: int | None = None) -> None:
        self.options = [] if isinstance(options, str) else list(options)
        if not self.options:
            raise InputError("RandomGenerator needs a list of at least one answer")
        self.set_generator(seed)

    def set_generator(self, seed: int | None = None) -> None:
        """Start the random sequence again from `seed`."""
        self._random = random.Random(seed)

    def generate(self, texts: Iterable[str]) -> list[str]:
        return [self._random.choice(self.options) for _ in texts]
