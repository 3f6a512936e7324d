"""What the adapters of the user's own code share."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from probemark.errors import InputError
from probemark.models.base import A, Model
from probemark.models.options import ModelOptions
from probemark.models.python.targets import ObjectTarget, Target


class PythonModel(Model[A]):
    """A function of a list of texts, or an object or class that has it as the method `_method`.

    A function of one text is known by its annotation, or by giving what `_is_one_answer` takes.
    """

    _method: str
    _argument: inspect.Parameter | None = None
    _function: Callable[[Any], Any]
    # Whether the function takes one text. None until that is known.
    _single: bool | None = False

    def __init__(self, target: Target, options: ModelOptions) -> None:
        self.name = target.name
        self.batch_size = options.batch_size or self.batch_size
        self.concurrency = options.concurrency or 1
        self._target, self._options = target, options
        self.killable = not isinstance(target, ObjectTarget) and self.concurrency == 1
        if isinstance(target, ObjectTarget):
            self._function_of(target.load())

    def source(self) -> str | None:
        return self._target.source()

    def fingerprint(self) -> str | None:
        return self._target.fingerprint()

    def load(self) -> None:
        model = self._target.load()
        self._adopt(model() if inspect.isclass(model) else model)

    def _adopt(self, model: object) -> None:
        self._function = self._function_of(model)
        with suppress(TypeError, ValueError, StopIteration):
            self._argument = next(iter(inspect.signature(self._function).parameters.values()))
            if self._argument.annotation in (str, "str"):
                self._single = True

    def _is_one_answer(self, returned: object) -> bool:
        return False

    def _function_of(self, model: object) -> Callable[[Any], Any]:
        function = getattr(model, self._method, model)
        if not callable(function):
            raise InputError(f"{self.name} is not a function, and has no {self._method} method")
        return function

    def _call(self, texts: Sequence[str]) -> list[Any]:
        # Given a list, a function of one text may well return it unchanged.
        if self._single is None and self._argument and self._argument.name == "text":
            self._single = self._takes_one(texts[0])
        if self._single:
            return [self._returned(text) for text in texts]
        try:
            answers = self._call_with_list(texts)
        except Exception:
            if self._single is None and self._takes_one(texts[-1]):
                self._single = True
                return self._call(texts)
            raise
        self._single = False
        return answers

    def _takes_one(self, text: str) -> bool | None:
        with suppress(Exception):
            return self._is_one_answer(self._returned(text))
        return None

    def _returned(self, argument: object) -> Any:
        returned = self._function(argument)
        if inspect.iscoroutine(returned):
            import asyncio
            from concurrent.futures import ThreadPoolExecutor

            # In a thread of its own, because this one may be running a notebook's event loop.
            with ThreadPoolExecutor(1) as pool:
                returned = pool.submit(asyncio.run, returned).result()
        return returned

    def _call_with_list(self, texts: Sequence[str]) -> list[Any]:
        returned = self._returned(list(texts))
        one = isinstance(returned, str | bytes | Mapping | set) or self._is_one_answer(returned)
        if one or not isinstance(returned, Iterable):
            raise TypeError(f"returned {type(returned).__name__}, not a list with one answer for each text")
        # An iterator may never end.
        answers = list(islice(returned, len(texts) + 1))
        if len(answers) != len(texts):
            amount = "few" if len(answers) < len(texts) else "many"
            raise ValueError(f"returned too {amount} answers: it must return one for each text")
        return answers
