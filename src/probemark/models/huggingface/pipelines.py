"""A transformers pipeline in memory as the NER model, tested as it is set up."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from probemark.errors import InputError, require
from probemark.models.base import Entities, Failure, longest_first
from probemark.models.huggingface.devices import evaluating
from probemark.models.huggingface.ner import TransformersNer, read_tags
from probemark.models.options import ModelOptions
from probemark.models.python.targets import object_source, object_token

_STEPS = {"preprocess", "_forward", "forward", "postprocess", "aggregate", "group_entities"}


class LoadedTransformersNer(TransformersNer):
    """A stock pipeline's network is run in batches. One with code of its own is simply called."""

    cache_name = "LoadedTransformersNer"

    def __init__(self, pipeline: Any, options: ModelOptions) -> None:
        if not hasattr(pipeline, "model") or getattr(pipeline, "tokenizer", None) is None:
            raise InputError(
                f"A {type(pipeline).__name__} is not a pipeline with a tokenizer. "
                "Pass transformers.pipeline('ner', model=model, tokenizer=tokenizer)"
            )
        self._pipeline, self._network, self._tokenizer = pipeline, pipeline.model, pipeline.tokenizer
        self._stock = _is_stock(pipeline) and _STEPS.isdisjoint(vars(pipeline))
        self._token, self.random = object_token(pipeline), not self._stock
        super().__init__(f"hf:{self._network.name_or_path or type(self._network).__name__}", options)
        heads = [type(self._network).__name__] if _is_stock(self._network) else []
        self._tags = read_tags(self.name, self._network.config.id2label)
        if options.precision not in (None, self._precision):
            raise InputError(
                f"{self.name} is loaded in {self._precision}: precision applies only to hf: specs"
            )
        # transformers offers no other way to read what a pipeline was built with.
        given = pipeline._postprocess_params
        strategy = getattr(given.get("aggregation_strategy"), "value", "none")
        self._ignored = sorted(set(given.get("ignore_labels") or ()) - {"O"})
        self._aggregation = options.aggregation or (None if strategy == "none" else strategy)
        # A mask is made of the pipeline's own pieces, not of the words that we would join them into.
        self._batched = self._stock and bool(self._aggregation or not options.masked)
        if self._stride is None and self._aggregation:
            self._stride = pipeline._preprocess_params.get("tokenizer_params", {}).get("stride")
        if self._stock:
            self._check(heads)

    @property
    def _precision(self) -> str:
        return str(self._network.dtype).removeprefix("torch.")

    def identity(self) -> str | None:
        """From the weights themselves, since they may have been trained since they were loaded."""
        if not self._stock:
            return None
        torch = require("torch", "hf")
        digest = hashlib.sha256(self._network.config.to_json_string().encode())
        if self._tokenizer.is_fast:
            backend = self._tokenizer.backend_tokenizer
            # Truncation and padding are left over from the tokenizer's last call.
            copy = type(backend).from_str(backend.to_str())
            copy.no_padding()
            copy.no_truncation()
            digest.update(f"{self._tokenizer.model_max_length} {copy.to_str()}".encode())
        for name, weights in self._network.state_dict().items():
            digest.update(name.encode())
            for part in weights if isinstance(weights, tuple) else [weights]:
                if torch.is_tensor(part):
                    plain = part.dequantize() if part.is_quantized else part
                    digest.update(plain.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
        return f"sha256:{digest.hexdigest()}"

    def source(self) -> str | None:
        return object_source(self._pipeline)

    def fingerprint(self) -> str | None:
        return self._token

    def labels(self) -> frozenset[str] | None:
        return super().labels() if self._stock else None

    def settings(self) -> Mapping[str, object]:
        given = {"ignore_labels": self._ignored, "masked": self._masked and not self._batched}
        own = {name: value for name, value in given.items() if value}
        return {**super().settings(), "precision": self._precision, **own}

    def load(self) -> None:
        if self._batched:
            self._start(self._network, self._tokenizer)

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        return super().batches(texts) if self._batched else longest_first(texts, self.batch_size)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities | Failure]:
        with evaluating(self._network):
            return super().predict(texts, repeats) if self._batched else list(map(self._call, texts))


def _is_stock(thing: object) -> bool:
    return type(thing).__module__.startswith("transformers.")
