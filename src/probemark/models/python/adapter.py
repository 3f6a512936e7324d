"""What the adapters of the user's own code share."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from probemark.errors import InputError
from probemark.models.base import A, Model
from probemark.models.options import ModelOptions
from probemark.models.python.targets import ObjectTarget, Target


class PythonModel(Model[A]):
    """A function of a list of texts, or an object or class that has it as the method `_method`."""

    _method: str
    _function: Callable[[list[str]], Any]

    def __init__(self, target: Target, options: ModelOptions) -> None:
        self.name = target.name
        self.batch_size = options.batch_size or self.batch_size
        self.concurrency = options.concurrency or 1
        self._target, self._options = target, options
        if isinstance(target, ObjectTarget):
            self._function_of(target.load())

    def fingerprint(self) -> str | None:
        return self._target.fingerprint()

    def load(self) -> None:
        model = self._target.load()
        self._adopt(model() if inspect.isclass(model) else model)

    def _adopt(self, model: object) -> None:
        self._function = self._function_of(model)

    def _function_of(self, model: object) -> Callable[[list[str]], Any]:
        function = getattr(model, self._method, model)
        if not callable(function):
            raise InputError(f"{self.name} is not a function, and has no {self._method} method")
        return function

    def _call(self, texts: Sequence[str]) -> list[Any]:
        returned = self._function(list(texts))
        if inspect.iscoroutine(returned):
            import asyncio
            from concurrent.futures import ThreadPoolExecutor

            # In a thread of its own, because this one may be running a notebook's event loop.
            with ThreadPoolExecutor(1) as pool:
                returned = pool.submit(asyncio.run, returned).result()
        if isinstance(returned, str | bytes | Mapping | set) or not isinstance(returned, Iterable):
            raise TypeError(f"returned {type(returned).__name__}, not a list with one answer for each text")
        # An iterator may never end.
        answers = list(islice(returned, len(texts) + 1))
        if len(answers) != len(texts):
            amount = "few" if len(answers) < len(texts) else "many"
            raise ValueError(f"returned too {amount} answers: it must return one for each text")
        return answers
