"""A transformers token classifier as the NER model."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from probemark.errors import InputError, require
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.huggingface import pieces
from probemark.models.huggingface.checkpoints import Checkpoint, quiet_loading
from probemark.models.huggingface.devices import pick_device
from probemark.models.options import ModelOptions
from probemark.models.python.entities import read_entities

if TYPE_CHECKING:
    from probemark.models.huggingface.tagger import Tagger

# Raise this when the same weights would give other entities, so that cached ones are not reused.
DECODING = 4


class TransformersNer(NerModel):
    """With an aggregation strategy, a pipeline makes the entities from the network's scores."""

    random = False
    _tags: dict[int, str]
    _tagger: "Tagger"
    _pipeline: Any

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name = name
        self.batch_size = options.batch_size or self.batch_size
        self._aggregation = options.aggregation
        self._ignored: list[str] = []

    def labels(self) -> frozenset[str] | None:
        if self._aggregation:
            return frozenset(tag.split("-", 1)[-1] for tag in self._tags.values()) - {"O", *self._ignored}
        return pieces.entity_types(tag for tag in self._tags.values() if tag not in self._ignored)

    def settings(self) -> Mapping[str, object]:
        return {"decoding": DECODING} | ({"aggregation": self._aggregation} if self._aggregation else {})

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        return self._tagger.plan(texts)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities | Failure]:
        read = self._aggregated if self._aggregation else self._decoded
        return [
            read(text, some) if some.ids else Entities(())
            for text, some in zip(texts, self._tagger.score(texts), strict=True)
        ]

    def _check(self, heads: list[str]) -> None:
        if heads and not any("TokenClassification" in head for head in heads):
            raise InputError(f"{self.name} is a {heads[0]}, not a token classifier or a text generator")
        if all(re.fullmatch(r"LABEL_\d+", tag) for tag in self._tags.values()):
            raise InputError(
                f"{self.name} does not name its labels. Set id2label in its config to O, B-PER and so on"
            )

    def _start(self, model: Any, tokenizer: Any) -> None:
        from probemark.models.huggingface.tagger import StockNetwork, Tagger

        self._tagger = Tagger(self.name, StockNetwork(model, tokenizer), tokenizer, self.batch_size)

    def _decoded(self, text: str, some: pieces.Pieces) -> Entities:
        best = (self._tags[number] for number in some.logits.argmax(-1).tolist())
        tags = ["O" if tag in self._ignored else tag for tag in best]
        if set(tags) == {"O"}:
            return Entities(())
        chances = (1 / np.exp(some.logits - some.logits.max(-1, keepdims=True)).sum(-1)).tolist()
        return pieces.entities(text, map(pieces.TaggedPiece, *zip(*some.offsets, strict=True), tags, chances))

    def _aggregated(self, text: str, some: pieces.Pieces) -> Entities | Failure:
        torch = require("torch", "hf")
        outputs = {
            "sentence": text,
            "logits": torch.from_numpy(some.logits)[None],
            "input_ids": [some.ids],
            "offset_mapping": [some.offsets],
            "special_tokens_mask": torch.zeros(1, len(some.ids)),
        }
        strategy = require("transformers.pipelines", "hf").AggregationStrategy(self._aggregation)
        with warnings.catch_warnings(action="ignore"):
            groups = self._pipeline.postprocess([outputs], strategy, ["O", *self._ignored])
        return read_pipeline_answer(text, groups)


class SavedTransformersNer(TransformersNer):
    """A model on the hub or in a folder."""

    self_contained = True

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        super().__init__(checkpoint.name, options)
        self._checkpoint, self._options = checkpoint, options
        if own := (checkpoint.config.get("auto_map") or {}).get("AutoModelForTokenClassification"):
            raise checkpoint.needs_own_code(f"a class of its own ({own}), which probemark does not run")
        self._tags = read_tags(self.name, checkpoint.config.get("id2label") or {})
        self._check(checkpoint.architectures)

    def identity(self) -> str:
        return self._checkpoint.identity()

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), "precision": self._options.precision or "as saved"}

    def load(self) -> None:
        device = pick_device(self._options.device)
        plain = self._options.precision in (None, "float32") and not self._aggregation
        if not (plain and device.type == "cpu" and self._load_encoder()):
            self._load_stock(device)

    def _load_encoder(self) -> bool:
        from probemark.models.huggingface.encoder import Encoder
        from probemark.models.huggingface.tagger import Tagger

        # Reading the weights leaves Python free to import the tokenizer.
        with ThreadPoolExecutor(1) as pool:
            packing = pool.submit(Encoder.load, self._checkpoint)
            tokenizer = self._checkpoint.load_tokenizer()
        if encoder := packing.result():
            self._tagger = Tagger(self.name, encoder, tokenizer, self.batch_size)
        return bool(encoder)

    def _load_stock(self, device: Any) -> None:
        from probemark.models.huggingface.kernels import pack_linear_layers
        from probemark.models.huggingface.tagger import CPU_TOKENS

        transformers = require("transformers", "hf")
        network, tokenizer = self._checkpoint.load_whole(
            transformers.AutoModelForTokenClassification, self._options.precision
        )
        pack_linear_layers(network.to(device), CPU_TOKENS)
        self._start(network, tokenizer)
        if self._aggregation:
            with quiet_loading(transformers.logging):
                self._pipeline = transformers.TokenClassificationPipeline(
                    model=network, tokenizer=tokenizer, device=device
                )


def read_tags(name: str, id2label: Any) -> dict[int, str]:
    try:
        return {int(number): str(tag) for number, tag in id2label.items()}
    except (AttributeError, ValueError):
        raise InputError(f"{name}: id2label in its config must map numbers to tags") from None


def read_pipeline_answer(text: str, answer: Any) -> Entities | Failure:
    """A pipeline gives groups, or with no aggregation strategy a tag for each piece that is not O."""
    if not isinstance(answer, list) or not all(isinstance(item, dict) for item in answer):
        return read_entities(text, answer)
    if answer and all("entity" in item and "entity_group" not in item for item in answer):
        return pieces.entities(text, _tagged(text, answer))
    # A group can be a lone space, which has no width.
    return read_entities(
        text,
        [
            item
            for item in answer
            if item.get("entity_group") != "O" and item.get("start", 0) != item.get("end")
        ],
    )


def _tagged(text: str, answer: list[dict[str, Any]]) -> Iterable[pieces.TaggedPiece]:
    """With the pieces that were left out, which may open or end a word, put back a character at a time."""
    reached = 0
    for item in answer:
        yield from (pieces.TaggedPiece(at, at + 1, "O", None) for at in range(reached, item["start"]))
        score = item.get("score")
        yield pieces.TaggedPiece(item["start"], item["end"], item["entity"], score and float(score))
        reached = item["end"]
    yield from (pieces.TaggedPiece(at, at + 1, "O", None) for at in range(reached, len(text)))
