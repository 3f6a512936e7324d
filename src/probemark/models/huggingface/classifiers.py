"""A transformers token classifier as the NER model, and a sequence classifier as the classifier."""

import hashlib
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from probemark.data.tags import split
from probemark.errors import InputError, require
from probemark.models.base import Entities, Failure, NerModel, given, longest_first
from probemark.models.entities import EntityReader
from probemark.models.huggingface import pieces
from probemark.models.huggingface.checkpoints import Checkpoint, most_tokens, quiet_loading
from probemark.models.huggingface.devices import evaluating, pack_linear_layers, pick_device
from probemark.models.identity import object_source, object_token
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.options import ModelOptions

if TYPE_CHECKING:
    from probemark.models.huggingface.tagger import Tagger

# Raise this when the same weights would give other entities, so that cached ones are not reused.
DECODING = 5
TOKEN_HEAD = "AutoModelForTokenClassification"
_STEPS = {"preprocess", "_forward", "forward", "postprocess", "aggregate", "group_entities"}
_SEQUENCE_HEAD = "AutoModelForSequenceClassification"


class TransformersNer(NerModel):
    """With an aggregation strategy, the entities are exactly those of the stock pipeline."""

    random = False
    _tagger: "Tagger"
    _pipeline: Any

    def __init__(self, name: str, options: ModelOptions, id2label: Any, ignored: Sequence[str] = ()) -> None:
        super().__init__(name, options)
        try:
            self._tags = {int(number): str(tag) for number, tag in id2label.items()}
        except (AttributeError, ValueError):
            raise InputError(f"{name}: id2label in its config must map numbers to tags") from None
        self._aggregation, self._ignored = options.aggregation, ignored
        self._stride = {} if options.stride is None else {"stride": options.stride}
        self.settings = given(decoding=DECODING, aggregation=self._aggregation) | self._stride
        if self._aggregation:
            self.labels = frozenset(tag.split("-", 1)[-1] for tag in self._tags.values()) - {"O", *ignored}
        else:
            self.labels = frozenset(split(tag)[1] for tag in self._tags.values() if tag not in ignored) - {""}
        # A group's word has been rewritten, and so is not checked. Nor are its pieces joined again.
        self._groups = EntityReader(name, ModelOptions(masked=True, reply_field=["mention=none"]))
        self._pieces = self._groups if options.masked else EntityReader(name, ModelOptions())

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
        with warnings.catch_warnings(action="ignore"):
            answer = self._pipeline(text, **given(aggregation_strategy=self._aggregation), **self._stride)
        return self._read(text, answer)

    def _check(self, heads: list[str]) -> None:
        if self._stride and not self._aggregation:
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
        if not 0 <= (self._options.stride or 0) < room:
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
        reader = self._pieces
        if isinstance(answer, list) and all(isinstance(item, dict) for item in answer):
            # A group can be a lone space, which has no width.
            answer = [item for item in answer if item.get("start", 0) != item.get("end")]
            reader = self._groups if any("entity_group" in item for item in answer) else reader
        return reader.read([text], [answer])[0]


class SavedTransformersNer(TransformersNer):
    """A model on the hub or in a folder."""

    self_contained = True

    def __init__(self, spec: str, options: ModelOptions) -> None:
        self._files: Checkpoint = Checkpoint(spec)
        self._files.refuse_own(TOKEN_HEAD)
        if options.masked:
            # Our own decoding stretches a piece to its word, which no deployed mask does.
            options = replace(options, aggregation=options.aggregation or "simple")
        super().__init__(spec, options, self._files.config.get("id2label") or {})
        self.settings["precision"] = options.precision or "as saved"
        self._check(self._files.architectures)

    def load(self) -> None:
        device = pick_device(self._options.device)
        from probemark.models.huggingface.tagger import CPU_TOKENS

        network, tokenizer = self._files.load_whole(TOKEN_HEAD, self._options.precision)
        pack_linear_layers(network.to(device), CPU_TOKENS)
        self._start(network, tokenizer)
        if self._aggregation:
            with quiet_loading():
                self._pipeline = require("transformers", "hf").TokenClassificationPipeline(
                    model=network, tokenizer=tokenizer, device=device
                )


class LoadedTransformersNer(TransformersNer):
    """A stock pipeline's network is run in batches. One with code of its own is simply called."""

    def __init__(self, pipeline: Any, options: ModelOptions) -> None:
        if not hasattr(pipeline, "model") or getattr(pipeline, "tokenizer", None) is None:
            raise InputError(
                f"A {type(pipeline).__name__} is not a pipeline with a tokenizer. "
                "Pass transformers.pipeline('ner', model=model, tokenizer=tokenizer)"
            )
        self._pipeline, self._network, self._tokenizer = pipeline, pipeline.model, pipeline.tokenizer
        self._stock = _is_stock(pipeline) and _STEPS.isdisjoint(vars(pipeline))
        self._token, self.random = object_token(pipeline), not self._stock
        # transformers offers no other way to read what a pipeline was built with.
        built = pipeline._postprocess_params
        strategy = getattr(built.get("aggregation_strategy"), "value", "none")
        ignored = sorted(set(built.get("ignore_labels") or ()) - {"O"})
        aggregation = options.aggregation or (None if strategy == "none" else strategy)
        stride = options.stride
        if stride is None and aggregation:
            stride = pipeline._preprocess_params.get("tokenizer_params", {}).get("stride")
        network, options = pipeline.model, replace(options, aggregation=aggregation, stride=stride)
        name = f"hf:{network.name_or_path or type(network).__name__}"
        super().__init__(name, options, network.config.id2label, ignored)
        self.settings["precision"] = precision = str(network.dtype).removeprefix("torch.")
        if options.precision not in (None, precision):
            raise InputError(f"{name} is loaded in {precision}: precision applies only to hf: specs")
        # A mask is made of the pipeline's own pieces, not of the words that we would join them into.
        self._batched = self._stock and bool(aggregation or not options.masked)
        self.settings |= given(ignore_labels=ignored, masked=options.masked and not self._batched)
        if self._stock:
            self._check([type(network).__name__] if _is_stock(network) else [])
        else:
            self.labels = None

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


class TransformersClassifier(Classifier):
    """The stock text-classification pipeline, which reads a long text up to the model's limit."""

    random = False
    batch_size = 32

    def __init__(self, spec: str, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self._files: Checkpoint = Checkpoint(spec)
        if any(not name.endswith("ForSequenceClassification") for name in self._files.architectures):
            raise InputError(f"{self.name} is a {self._files.architectures[0]}, not a sequence classifier")
        self._files.refuse_own(_SEQUENCE_HEAD)
        self.settings = given(precision=options.precision)
        names = self._files.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        self.labels = [str(names[number]) for number in sorted(names, key=int)]
        if len(self.labels) == 1:
            raise InputError(f"{self.name} gives one score. Turn it into a label in a Python function")

    def load(self) -> None:
        network, tokenizer = self._files.load_whole(_SEQUENCE_HEAD, self._options.precision)
        with quiet_loading():
            self._pipeline = require("transformers", "hf").TextClassificationPipeline(
                model=network, tokenizer=tokenizer, device=pick_device(self._options.device)
            )
        self._pads = tokenizer.pad_token is not None and network.config.pad_token_id is not None
        self._limit = most_tokens(network, tokenizer)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Prediction | Failure]:
        size = len(texts) if self._pads else 1
        answers = self._pipeline(
            list(texts), batch_size=size, top_k=None, truncation=True, max_length=self._limit
        )
        return list(map(read_prediction, answers))
