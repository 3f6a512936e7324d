"""A GLiNER model as the NER model. It has no labels of its own, so it is given the data's."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn
from unittest.mock import patch

from probemark.errors import InputError, require
from probemark.models.base import Entities, NerModel, given
from probemark.models.huggingface.checkpoints import Checkpoint, quiet_loading
from probemark.models.huggingface.devices import evaluating, pick_device
from probemark.models.identity import installed_version, object_token
from probemark.models.options import ModelOptions
from probemark.models.windows import Found, Window, read_in_windows, windows
from probemark.text import Span

# Raise this when the same weights would give other entities, so that cached ones are not reused.
DECODING = 1
_DEFAULT_TYPES = ("person", "organization", "location")


class GlinerNer(NerModel):
    random = False
    batch_size = 32
    _network: Any

    def __init__(self, name: str, options: ModelOptions) -> None:
        super().__init__(name, options)
        self._types = list(dict.fromkeys(options.entity_types or _DEFAULT_TYPES))
        self.labels = frozenset(self._types)
        # A list, since the order of the labels changes the answers.
        self.settings = {"decoding": DECODING, "entity_types": self._types} | given(masked=options.masked)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        with evaluating(self._network):
            return read_in_windows(texts, self._windows, self._find)

    def _find(self, texts: list[str]) -> Iterable[Found]:
        return (
            [(Span(each["start"], each["end"], each["label"]), float(each["score"])) for each in found]
            for found in self._network.inference(texts, self._types)
        )

    def _windows(self, text: str) -> list[Window]:
        """GLiNER drops the words past its limit, and its tokenizer the pieces past its own."""
        if self._options.masked:
            # What a deployed redactor never reads, it leaks.
            return [Window(0, len(text), len(text))]
        config = self._network.config
        words = list(self._network.data_processor.words_splitter(text))
        size = config.max_len
        while True:
            some = list(windows(len(words), size, min(size // 4, max(size // 10, config.max_width))))
            if size == 1 or all(self._fits([word for word, _, _ in words[a:b]]) for a, b, _ in some):
                break
            size //= 2
        starts = [0, *(start for _, start, _ in words[1:]), len(text)]
        return [Window(*(starts[at] for at in window)) for window in some]

    def _fits(self, words: list[str]) -> bool:
        config, tokenizer = self._network.config, self._network.data_processor.transformer_tokenizer
        prompt = [*(part for label in self._types for part in (config.ent_token, label)), config.sep_token]
        pieces = tokenizer([*prompt, *words], is_split_into_words=True, verbose=False)["input_ids"]
        positions = getattr(config.encoder_config, "max_position_embeddings", None)
        return len(pieces) <= min(tokenizer.model_max_length, positions or len(pieces))


class SavedGlinerNer(GlinerNer):
    """A model on the hub or in a folder."""

    self_contained = True

    def __init__(self, spec: str, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self._checkpoint = Checkpoint(spec)
        if any(isinstance(part, dict) and part.get("auto_map") for part in self._checkpoint.config.values()):
            self._refuse_code()

    def identity(self) -> str:
        return f"{self._checkpoint.identity()} gliner=={installed_version('gliner')}"

    def load(self) -> None:
        gliner = require("gliner", "gliner")
        source, revision = self._checkpoint.source, self._checkpoint.revision
        try:
            # GLiNER trusts the code of every config that it follows, so the way to any such code is closed.
            with (
                quiet_loading(),
                patch("transformers.dynamic_module_utils.get_cached_module_file", self._refuse_code),
                patch("transformers.dynamic_module_utils.TIME_OUT_REMOTE_CODE", 0),
            ):
                network = gliner.GLiNER.from_pretrained(source, revision=revision)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.name} does not load: {str(error).strip().splitlines()[0]}") from error
        self._network = network.to(pick_device(self._options.device))

    def _refuse_code(self, *arguments: object, **options: object) -> NoReturn:
        raise self._checkpoint.needs_own_code("code of its own (an auto_map), which probemark does not run")


class LoadedGlinerNer(GlinerNer):
    """A model in memory has no identity, since it may be in training."""

    def __init__(self, network: Any, options: ModelOptions) -> None:
        if not hasattr(network, "inference"):
            raise InputError(f"A {type(network).__name__} is not a GLiNER model")
        super().__init__(f"gliner:{type(network).__name__}", options)
        self._network, self._token = network, object_token(network)


ADAPTERS = {"ner": SavedGlinerNer, "loaded_ner": LoadedGlinerNer}
