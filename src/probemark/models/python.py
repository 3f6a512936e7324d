"""The user's own Python code as the model: a function, or an object with `predict` or `generate`."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from probemark.errors import InputError
from probemark.models.base import A, Entities, Failure, Model, NerModel, Reply, given
from probemark.models.entities import EntityReader, redacted_text
from probemark.models.fields import ReplyFields
from probemark.models.generation import GeneratorModel, to_reply
from probemark.models.identity import object_source, object_token
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.options import ModelOptions
from probemark.models.prompted import PromptedNer
from probemark.models.registry import back_end_of_object, only_generates
from probemark.models.targets import FactoryTarget, SourceTarget
from probemark.secrets import Secrets


class PythonModel(Model[A]):
    """A function of a list of texts, or an object or class that has it as the method `_method`.

    A function of one text is known by its annotation, or by giving what `_is_one_answer` takes.
    """

    _method = "predict"
    _argument: inspect.Parameter | None = None
    _function: Callable[[Any], Any]
    # Whether the function takes one text. None until that is known.
    _single: bool | None = False

    def __init__(self, model: object, options: ModelOptions) -> None:
        """`model` is a spec, or the object itself."""
        self._model = model
        self._target: SourceTarget | FactoryTarget | None = None
        if isinstance(model, str):
            super().__init__(model, options)
            scheme, _, rest = model.partition(":")
            self._target = SourceTarget(rest) if scheme == "python" else FactoryTarget(scheme, rest)
        else:
            super().__init__(f"python:{getattr(model, '__qualname__', type(model).__qualname__)}", options)
            self._token = object_token(model)
            self._function_of(model)
        self.concurrency = options.concurrency or 1
        self.killable = bool(self._target) and self.concurrency == 1

    def source(self) -> str | None:
        return self._target.source() if self._target else object_source(self._model)

    def fingerprint(self) -> str | None:
        return self._target.fingerprint() if self._target else self._token

    def load(self) -> None:
        model = self._target.load() if self._target else self._model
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


class PythonNer(PythonModel[Entities], NerModel):
    """The function takes a list of texts and returns a list of `(start, end, label)` for each.

    What the code holds is seen only once it runs. A library's own pipeline then goes to its back end, and a
    function that returns strings is a redactor, or else a text generator, which is prompted for entities.
    """

    _delegate: NerModel | None = None
    _gave_entities = False

    def __init__(self, model: object, options: ModelOptions) -> None:
        super().__init__(model, options)
        self._reader = EntityReader(self.name, options)
        self._single = None if options.masked else False
        own = given(entity_types=list(options.entity_types), system_prompt=options.system_prompt)
        self.settings = self._reader.settings | own

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[Entities | Failure]:
        if self._delegate:
            return self._delegate.predict(texts, repeats)
        answers = self._call(texts)
        generates = not self._gave_entities and all(isinstance(each, str | Reply) for each in answers)
        if generates and not self._options.masked:
            return self._hand_to(PromptedNer(self._function, self._options)).predict(texts, repeats)
        if self._options.system_prompt:
            raise InputError(f"{self.name} returns entities, so it takes no system prompt. Leave it out")
        self._gave_entities = True
        return self._reader.read(texts, [self._reader.fields.returned(answer) for answer in answers])

    def _is_one_answer(self, returned: object) -> bool:
        return redacted_text(returned) is not None

    def _adopt(self, model: object) -> None:
        if only_generates(model):
            self._hand_to(PromptedNer(model, self._options))
        elif back_end := back_end_of_object(model):
            self._hand_to(back_end.find("loaded_ner")(model, self._options))
        else:
            super()._adopt(model)

    def _hand_to(self, model: NerModel) -> NerModel:
        model.load()
        self._delegate = model
        return model


class PythonClassifier(PythonModel[Prediction], Classifier):
    """A function, or an object with `predict`, such as a pipeline of scikit-learn or transformers."""

    _single = None

    def __init__(self, model: object, options: ModelOptions) -> None:
        super().__init__(model, options)
        self._fields = ReplyFields(options)
        self.settings = self._fields.settings

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Prediction | Failure]:
        return [read_prediction(self._fields.returned(each), self._fields) for each in self._call(texts)]

    def _function_of(self, model: object) -> Callable[[Any], Any]:
        if only_generates(model):
            raise InputError(f"{self.name} is a text generator: give --prompt FILE, with {{text}} in it")
        return getattr(model, "pipe") if hasattr(model, "pipe_names") else super()._function_of(model)  # noqa: B009

    def _is_one_answer(self, returned: object) -> bool:
        pair = isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], float)
        return pair or isinstance(returned, str | int | Mapping)


class PythonGenerator(PythonModel[Reply], GeneratorModel):
    """An object may have state, such as a random sequence, so it gets every prompt in the order asked."""

    _method = "generate"

    def __init__(self, model: object, options: ModelOptions) -> None:
        super().__init__(model, options)
        self.in_order = hasattr(model, "generate") and self.concurrency == 1
        self.settings = given(system_prompt=options.system_prompt)

    def _function_of(self, model: object) -> Callable[[Any], Any]:
        function = super()._function_of(model)
        if self._options.system_prompt and "system_prompt" not in inspect.signature(function).parameters:
            raise InputError(
                f"{self.name} takes no system prompt. Leave it out, or give the function an argument "
                "named system_prompt"
            )
        return partial(function, **self.settings)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        # A user's client may hand back an error, with the request in it, as the answer.
        scrub = Secrets().scrub_answer
        return [_read(answer, scrub) for answer in self._call(texts)]


def _read(answer: object, scrub: Callable[[str], str]) -> Reply | Failure:
    # None is how an API client passes on null content: an answer that cannot be read, not a fault.
    if not isinstance(answer, Reply | str | None):
        return Failure(f"the generator's answer is {type(answer).__name__}, not a string")
    reply = to_reply(answer)
    return replace(reply, text=scrub(reply.text))


def _generator(model: object, options: ModelOptions) -> Model[Reply]:
    if isinstance(model, str):
        return PythonGenerator(model, options)
    if isinstance(model, Model):
        return model
    from probemark.models.huggingface.generator import TransformersGenerator
    from probemark.models.web.api import ApiModel, AsyncApiGenerator

    if isinstance(model, TransformersGenerator) and _keeps(model, TransformersGenerator):
        return model._model
    if isinstance(model, AsyncApiGenerator) and _keeps(model, AsyncApiGenerator):
        return ApiModel(model)
    return PythonGenerator(model, options)


def _keeps(model: object, base: type) -> bool:
    """The engine goes around these methods, which is right only while nobody has replaced them."""
    methods = {"generate", "async_generate"} & vars(base).keys()
    return all(getattr(getattr(model, name), "__func__", None) is getattr(base, name) for name in methods)


ADAPTERS = {"ner": PythonNer, "classifier": PythonClassifier, "generator": _generator}
