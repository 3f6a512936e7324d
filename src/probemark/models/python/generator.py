"""Generators written in Python: a function, or any object with `generate(texts)`."""

import random
from collections.abc import Iterable, Sequence

from probemark.errors import InputError
from probemark.llm.reply import Reply
from probemark.models.base import Failure
from probemark.models.generation import GeneratorModel, to_reply
from probemark.models.options import ModelOptions
from probemark.models.python.adapter import PythonModel
from probemark.models.python.targets import ObjectTarget, Target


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


class PythonGenerator(PythonModel[Reply], GeneratorModel):
    """An object may have state, such as a random sequence, so it gets every prompt in the order asked."""

    _method = "generate"

    def __init__(self, target: Target, options: ModelOptions) -> None:
        super().__init__(target, options)
        if isinstance(target, ObjectTarget):
            self.in_order = hasattr(target.load(), "generate") and self.concurrency == 1

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        return [_read(answer) for answer in self._call(texts)]


def _read(answer: object) -> Reply | Failure:
    if isinstance(answer, Reply):
        return to_reply(answer.text, answer.status)
    # None is how an API client passes on null content: an answer that cannot be read, not a fault.
    if answer is None or isinstance(answer, str):
        return to_reply(answer)
    return Failure(f"the generator's answer is {type(answer).__name__}, not a string")
