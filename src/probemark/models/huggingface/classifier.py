"""A transformers sequence classifier."""

from collections.abc import Sequence

from probemark.errors import InputError, require
from probemark.models.base import Failure, given
from probemark.models.huggingface.checkpoints import Checkpoint, most_tokens, quiet_loading
from probemark.models.huggingface.devices import pick_device
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.options import ModelOptions

_HEAD = "AutoModelForSequenceClassification"


class TransformersClassifier(Classifier):
    """The stock text-classification pipeline, which reads a long text up to the model's limit."""

    random = False
    batch_size = 32

    def __init__(self, spec: str, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self._checkpoint = checkpoint = Checkpoint(spec)
        if any(not name.endswith("ForSequenceClassification") for name in checkpoint.architectures):
            raise InputError(f"{self.name} is a {checkpoint.architectures[0]}, not a sequence classifier")
        checkpoint.refuse_own(_HEAD)
        self.settings = given(precision=options.precision)
        names = checkpoint.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        self.labels = [str(names[number]) for number in sorted(names, key=int)]
        if len(self.labels) == 1:
            raise InputError(f"{self.name} gives one score. Turn it into a label in a Python function")

    def identity(self) -> str:
        return self._checkpoint.identity()

    def load(self) -> None:
        network, tokenizer = self._checkpoint.load_whole(_HEAD, self._options.precision)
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
