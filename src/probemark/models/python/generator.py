"""Generators written in Python: a function, or any object with `generate(texts)`."""

import inspect
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from probemark.errors import InputError
from probemark.models.base import Failure
from probemark.models.generation import GeneratorModel, to_reply
from probemark.models.options import ModelOptions
from probemark.models.python.adapter import PythonModel
from probemark.models.python.targets import ObjectTarget, Target
from probemark.models.reply import Reply
from probemark.secrets import Secrets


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

    cache_name = "PythonGenerator"
    _method = "generate"

    def __init__(self, target: Target, options: ModelOptions) -> None:
        super().__init__(target, options)
        if isinstance(target, ObjectTarget):
            self.in_order = hasattr(target.load(), "generate") and self.concurrency == 1

    def settings(self) -> Mapping[str, object]:
        return {"system_prompt": self._options.system_prompt} if self._options.system_prompt else {}

    def _function_of(self, model: object) -> Callable[[Any], Any]:
        function = super()._function_of(model)
        if self._options.system_prompt and "system_prompt" not in inspect.signature(function).parameters:
            raise InputError(
                f"{self.name} takes no system prompt. Leave it out, or give the function an argument "
                "named system_prompt"
            )
        return partial(function, **self.settings())

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        # A user's client may hand back an error, with the request in it, as the answer.
        scrub = Secrets().scrub_answer
        return [_read(answer, scrub) for answer in self._call(texts)]


def _read(answer: object, scrub: Callable[[str], str]) -> Reply | Failure:
    # None is how an API client passes on null content: an answer that cannot be read, not a fault.
    if not isinstance(answer, Reply | str | None):
        return Failure(f"the generator's answer is {type(answer).__name__}, not a string")
    reply = (
        to_reply(answer.text, answer.status, answer.usage) if isinstance(answer, Reply) else to_reply(answer)
    )
    return Reply(scrub(reply.text), reply.status, reply.usage)
