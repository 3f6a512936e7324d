"""A transformers token classifier as the NER model."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from probemark.errors import InputError, require
from probemark.models.base import Entities, NerModel
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.huggingface.devices import pick_device
from probemark.models.huggingface.pieces import entity_types
from probemark.models.options import ModelOptions

if TYPE_CHECKING:
    from probemark.models.huggingface.tagger import Tagger

# Raise this when the same weights would give other entities, so that cached ones are not reused.
DECODING = 4


class TransformersNer(NerModel):
    random = False
    _tagger: "Tagger"

    def __init__(self, name: str, heads: list[str], tags: Iterable[str], options: ModelOptions) -> None:
        self.name = name
        self.batch_size = options.batch_size or self.batch_size
        self._tags = [str(tag) for tag in tags]
        if heads and not any("TokenClassification" in head for head in heads):
            raise InputError(f"{name} is a {heads[0]}, not a token classifier or a text generator")
        if all(re.fullmatch(r"LABEL_\d+", tag) for tag in self._tags):
            raise InputError(
                f"{name} does not name its labels. Set id2label in its config to O, B-PER and so on"
            )

    def labels(self) -> frozenset[str]:
        return entity_types(self._tags)

    def settings(self) -> Mapping[str, object]:
        return {"decoding": DECODING}

    def batches(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tagger.plan(texts)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        return self._tagger.tag(texts)


class SavedTransformersNer(TransformersNer):
    """A model on the hub or in a folder."""

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        tags = checkpoint.config.get("id2label") or {}
        super().__init__(checkpoint.name, checkpoint.architectures, tags.values(), options)
        self._checkpoint, self._options = checkpoint, options

    def identity(self) -> str:
        return self._checkpoint.identity()

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), "precision": self._options.precision or "as saved"}

    def load(self) -> None:
        device = pick_device(self._options.device)
        transformers = require("transformers", "hf")
        from probemark.models.huggingface.kernels import pack_linear_layers
        from probemark.models.huggingface.tagger import CPU_TOKENS, Tagger

        network, tokenizer = self._checkpoint.load_whole(
            transformers.AutoModelForTokenClassification, self._options.precision
        )
        pack_linear_layers(network.to(device), CPU_TOKENS)
        self._tagger = Tagger(self.name, network, tokenizer, self.batch_size)


class LoadedTransformersNer(TransformersNer):
    """A pipeline in memory. Only its model and tokenizer are used, and they are left as they were."""

    def __init__(self, pipeline: Any, options: ModelOptions) -> None:
        if not hasattr(pipeline, "model") or getattr(pipeline, "tokenizer", None) is None:
            raise InputError(
                f"A {type(pipeline).__name__} is not a pipeline with a tokenizer. "
                "Pass transformers.pipeline('ner', model=model, tokenizer=tokenizer)"
            )
        self._network, self._tokenizer = network, _ = pipeline.model, pipeline.tokenizer
        name = f"hf:{network.name_or_path or type(network).__name__}"
        heads = [type(network).__name__] if type(network).__module__.startswith("transformers.") else []
        super().__init__(name, heads, network.config.id2label.values(), options)

    def identity(self) -> str:
        """From the weights themselves, since they may have been trained since they were loaded."""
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

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), "precision": str(self._network.dtype).removeprefix("torch.")}

    def load(self) -> None:
        from probemark.models.huggingface.tagger import Tagger

        self._tagger = Tagger(self.name, self._network, self._tokenizer, self.batch_size)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        training = [module for module in self._network.modules() if module.training]
        self._network.eval()
        try:
            return super().predict(texts, repeats)
        finally:
            for module in training:
                module.training = True
