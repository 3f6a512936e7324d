"""A transformers model on this machine as the text generator."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from os import PathLike, fspath

from probemark.errors import InputError, RunError
from probemark.models.base import Failure, Reply, given
from probemark.models.generation import DEFAULT_MAX_TOKENS, Completion, GeneratorModel, occurrences
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.huggingface.devices import pack_linear_layers, pick_device
from probemark.models.options import ModelOptions

# Raise this when the same weights and seed would give other answers, so that cached ones are not reused.
DECODING = 1
# Up to this many parameters, memory is traded for speed on a CPU: float32, and packed copies of the weights.
_SMALL_MODEL = 2_000_000_000


class LocalModel(GeneratorModel):
    batch_size = 32
    limits_tokens = True

    def __init__(self, spec: str, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self._files: Checkpoint = Checkpoint(spec)
        if self._files.architectures and not self._files.generates:
            raise InputError(f"{self._files.name} is a {self._files.architectures[0]}, not a text generator")
        if options.top_p is not None and not 0 < options.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {options.top_p}")
        self.max_tokens, self.system_prompt = options.max_tokens or DEFAULT_MAX_TOKENS, options.system_prompt
        self.temperature = 1.0 if options.temperature is None else float(options.temperature)
        self.top_p, self.seed = float(options.top_p or 1), options.seed or 0
        self.random = bool(self.temperature)
        self.settings = {
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
            **({"top_p": self.top_p, "seed": self.seed} if self.random else {}),
            "precision": options.precision or "auto",
            "decoding": DECODING,
            **given(system_prompt=self.system_prompt),
        }

    def load(self) -> None:
        if hasattr(self, "decoder"):
            return
        device = pick_device(self._options.device)
        two_part = self._files.load("AutoConfig").is_encoder_decoder
        auto_class = "AutoModelForSeq2SeqLM" if two_part else "AutoModelForCausalLM"
        network, tokenizer = self._files.load_whole(auto_class, self._options.precision)
        if device.type == "cpu" and network.num_parameters() <= _SMALL_MODEL:
            network = network if self._options.precision else network.float()
            pack_linear_layers(network, self.batch_size)
        from probemark.models.huggingface.decoder import Decoder

        self.decoder = Decoder(network.to(device), tokenizer, self)

    def batches(self, texts: Sequence[str]) -> list[list[int]]:
        return self.decoder.plan(texts)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        return self._with_room(self.decoder.answer(texts, repeats), repeats)


@dataclass(eq=False, repr=False)
class TransformersGenerator:
    """A model from Hugging Face or a folder, run on this machine. It is loaded at first use.

    An answer depends on the seed, the prompt and how often that prompt came before it in the call.
    """

    model: str | PathLike[str]
    _: KW_ONLY
    max_tokens: int = DEFAULT_MAX_TOKENS
    temperature: float = 1.0
    top_p: float = 1.0
    seed: int = 0
    batch_size: int | None = None
    device: str | int | None = None
    precision: str | None = None
    system_prompt: str | None = None

    def __post_init__(self) -> None:
        options = {each.name: getattr(self, each.name) for each in fields(TransformersGenerator)[1:]}
        self._model = LocalModel(f"hf:{fspath(self.model)}", ModelOptions(**options))

    def generate(self, texts: Iterable[str]) -> list[str]:
        texts = list(texts)
        self._model.load()
        answers: list[str] = []
        for number, reply in enumerate(self._model.decoder.answer(texts, occurrences(texts)), 1):
            if isinstance(reply, Failure):
                raise RunError(f"prompt {number}: {reply.message}")
            answers.append(Completion(reply.text, reply.status))
        return answers
