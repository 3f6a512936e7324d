"""Generators written in Python: a function, or any object with `generate(texts)`."""

import asyncio
import inspect
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from probemark.errors import InputError
from probemark.llm.reply import Reply
from probemark.models.base import Failure
from probemark.models.generation import GeneratorModel, to_reply
from probemark.models.options import ModelOptions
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


class PythonGenerator(GeneratorModel):
    """An object may have state, such as a random sequence, so it gets every prompt in the order asked."""

    def __init__(self, target: Target, options: ModelOptions) -> None:
        self.name = target.name
        self.batch_size = options.batch_size or self.batch_size
        self.concurrency = options.concurrency or 1
        self._target = target
        if isinstance(target, ObjectTarget):
            self._function_of(target.load())
            self.in_order = hasattr(target.load(), "generate") and self.concurrency == 1

    def fingerprint(self) -> str | None:
        return self._target.fingerprint()

    def load(self) -> None:
        generator = self._target.load()
        self._function = self._function_of(generator() if inspect.isclass(generator) else generator)

    def _function_of(self, generator: object) -> Callable[[list[str]], Any]:
        function = getattr(generator, "generate", generator)
        if not callable(function):
            raise InputError(f"{self.name} is not a function, and has no generate method")
        return function

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        returned = self._function(list(texts))
        if inspect.iscoroutine(returned):
            # In a thread of its own, because this one may be running a notebook's event loop.
            with ThreadPoolExecutor(1) as pool:
                returned = pool.submit(asyncio.run, returned).result()
        if isinstance(returned, str | bytes | Mapping | set) or not isinstance(returned, Iterable):
            raise TypeError(f"the generator returned {type(returned).__name__}, not a list of strings")
        answers = list(islice(returned, len(texts) + 1))
        if len(answers) != len(texts):
            amount = "few" if len(answers) < len(texts) else "many"
            raise ValueError(
                f"the generator returned too {amount} answers: it must return one for each prompt"
            )
        return [_read(answer) for answer in answers]


def _read(answer: object) -> Reply | Failure:
    if isinstance(answer, Reply):
        return to_reply(answer.text, answer.status)
    # None is how an API client passes on null content: an answer that cannot be read, not a fault.
    if answer is None or isinstance(answer, str):
        return to_reply(answer)
    return Failure(f"the generator's answer is {type(answer).__name__}, not a string")
