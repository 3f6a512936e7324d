"""A text generator that answers each text inside a prompt."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from probemark.data.files import read_text
from probemark.errors import InputError
from probemark.models.base import A, Failure, Model
from probemark.models.options import ModelOptions
from probemark.models.registry import generator_model
from probemark.models.reply import Reply
from probemark.secrets import Secrets


class Prompted(Model[A]):
    """`prompt` holds {text}. The user's own, from `options.prompt`, takes its place."""

    def __init__(self, generator: object, options: ModelOptions, prompt: str = "") -> None:
        # Sampling noise would count as a lack of robustness. APIs are left alone: some refuse a temperature.
        if options.temperature is None and isinstance(generator, str) and generator.startswith("hf:"):
            options = replace(options, temperature=0)
        self._generator = model = generator_model(generator, options)
        # `in_order` is not passed on: every test must see the same answer for one original.
        for name in ("name", "batch_size", "concurrency", "own_timeout", "random", "remote", "address"):
            setattr(self, name, getattr(model, name))
        self._prompt = read_text(options.prompt).strip() if options.prompt else prompt
        if not self._prompt:
            raise InputError(f"{self.name} is a text generator: give --prompt FILE, with {{text}} in it")
        if "{text}" not in self._prompt:
            raise InputError.at(options.prompt, None, "the prompt needs {text}, where each text goes")

    def identity(self) -> str | None:
        return self._generator.identity()

    def source(self) -> str | None:
        return self._generator.source()

    def fingerprint(self) -> str | None:
        return self._generator.fingerprint()

    def secrets(self) -> Secrets:
        return self._generator.secrets()

    def settings(self) -> Mapping[str, object]:
        digest = hashlib.sha256(self._prompt.removesuffix("{text}").encode()).hexdigest()
        return {**self._generator.settings(), "prompt": digest[:12]}

    def load(self) -> None:
        self._generator.load()

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        return self._generator.batches(self._prompts(texts))

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[A | Failure]:
        replies = self._generator.predict(self._prompts(texts), repeats)
        pairs = zip(texts, replies, strict=True)
        return [reply if isinstance(reply, Failure) else self._read(text, reply) for text, reply in pairs]

    @abstractmethod
    def _read(self, text: str, reply: Reply) -> A | Failure: ...

    def _prompts(self, texts: Sequence[str]) -> list[str]:
        return [self._prompt.replace("{text}", text) for text in texts]
