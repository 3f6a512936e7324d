"""A transformers token classifier as the NER model."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from probemark.errors import InputError, require
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.entities import read_entities
from probemark.models.huggingface import pieces
from probemark.models.huggingface.checkpoints import Checkpoint, quiet_loading
from probemark.models.huggingface.devices import pick_device
from probemark.models.options import ModelOptions

if TYPE_CHECKING:
    from probemark.models.huggingface.tagger import Tagger

# Raise this when the same weights would give other entities, so that cached ones are not reused.
DECODING = 5


class TransformersNer(NerModel):
    """With an aggregation strategy, the entities are exactly those of the stock pipeline."""

    random = False
    _tags: dict[int, str]
    _tagger: "Tagger"
    _pipeline: Any

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name = name
        self.batch_size = options.batch_size or self.batch_size
        # Our own decoding stretches a piece to its word, which no deployed mask does.
        self._aggregation = options.aggregation or ("simple" if options.masked else None)
        self._stride, self._masked = options.stride, options.masked
        self._ignored: list[str] = []

    def labels(self) -> frozenset[str] | None:
        if self._aggregation:
            return frozenset(tag.split("-", 1)[-1] for tag in self._tags.values()) - {"O", *self._ignored}
        return pieces.entity_types(tag for tag in self._tags.values() if tag not in self._ignored)

    def settings(self) -> Mapping[str, object]:
        given = {"aggregation": self._aggregation, "stride": self._stride}
        return {"decoding": DECODING} | {name: value for name, value in given.items() if value is not None}

    def batches(self, texts: Sequence[str]) -> Iterable[Sequence[int]]:
        return self._tagger.plan(texts)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities | Failure]:
        read = self._aggregated if self._aggregation else self._decoded
        # What a pipeline does with a text past the model's limit, cutting it off or not, is part of the test.
        answers = {
            text: self._call(text) for text in texts if self._aggregation and not self._tagger.fits(text)
        }
        rest = [text for text in texts if text not in answers]
        for text, some in zip(rest, self._tagger.score(rest), strict=True):
            answers[text] = read(text, some) if some.ids else Entities(())
        return [answers[text] for text in texts]

    def _call(self, text: str) -> Entities | Failure:
        given = {"aggregation_strategy": self._aggregation, "stride": self._stride}
        with warnings.catch_warnings(action="ignore"):
            answer = self._pipeline(
                text, **{name: value for name, value in given.items() if value is not None}
            )
        return self._read(text, answer)

    def _check(self, heads: list[str]) -> None:
        if self._stride is not None and not self._aggregation:
            raise InputError("--stride needs --aggregation. Without both, long text is read to its end")
        if heads and not any("TokenClassification" in head for head in heads):
            raise InputError(f"{self.name} is a {heads[0]}, not a token classifier or a text generator")
        if all(re.fullmatch(r"LABEL_\d+", tag) for tag in self._tags.values()):
            raise InputError(
                f"{self.name} does not name its labels. Set id2label in its config to O, B-PER and so on"
            )

    def _start(self, network: Any, tokenizer: Any) -> None:
        from probemark.models.huggingface.tagger import Tagger

        room = tokenizer.model_max_length - tokenizer.num_special_tokens_to_add()
        if not 0 <= (self._stride or 0) < room:
            raise InputError(
                f"{self.name} reads {room} pieces at once, so --stride must be from 0 to {room - 1}"
            )
        self._tagger = Tagger(self.name, network, tokenizer, self.batch_size)

    def _decoded(self, text: str, some: pieces.Pieces) -> Entities:
        best = (self._tags[number] for number in some.logits.argmax(-1).tolist())
        tags = ["O" if tag in self._ignored else tag for tag in best]
        if set(tags) == {"O"}:
            return Entities((), windowed=some.windowed)
        chances = (1 / np.exp(some.logits - some.logits.max(-1, keepdims=True)).sum(-1)).tolist()
        tagged = map(pieces.TaggedPiece, *zip(*some.offsets, strict=True), tags, chances)
        return replace(pieces.entities(text, tagged), windowed=some.windowed)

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
        return self._read(text, groups)

    def _read(self, text: str, answer: Any) -> Entities | Failure:
        """A pipeline gives groups, or with no aggregation strategy a tag for each piece that is not O."""
        if not isinstance(answer, list) or not all(isinstance(item, dict) for item in answer):
            return read_entities(text, answer, as_given=self._masked)
        # A group can be a lone space, which has no width.
        found = [item for item in answer if item.get("start", 0) != item.get("end")]
        return read_entities(
            text, found, as_given=self._masked or any("entity_group" in each for each in found)
        )


class SavedTransformersNer(TransformersNer):
    """A model on the hub or in a folder."""

    cache_name = "SavedTransformersNer"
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
        require("torch", "hf")
        from probemark.models.huggingface.kernels import pack_linear_layers
        from probemark.models.huggingface.tagger import CPU_TOKENS

        transformers, device = require("transformers", "hf"), pick_device(self._options.device)
        network, tokenizer = self._checkpoint.load_whole(
            transformers.AutoModelForTokenClassification, self._options.precision
        )
        pack_linear_layers(network.to(device), CPU_TOKENS)
        self._start(network, tokenizer)
        if self._aggregation:
            with quiet_loading():
                self._pipeline = transformers.TokenClassificationPipeline(
                    model=network, tokenizer=tokenizer, device=device
                )


def read_tags(name: str, id2label: Any) -> dict[int, str]:
    try:
        return {int(number): str(tag) for number, tag in id2label.items()}
    except (AttributeError, ValueError):
        raise InputError(f"{name}: id2label in its config must map numbers to tags") from None
