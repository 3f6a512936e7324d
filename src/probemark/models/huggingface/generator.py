"""A transformers model on this machine as the text generator."""

from collections.abc import Iterable, Sequence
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
        self._checkpoint = checkpoint = Checkpoint(spec)
        if checkpoint.architectures and not checkpoint.generates:
            raise InputError(f"{checkpoint.name} is a {checkpoint.architectures[0]}, not a text generator")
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

    def identity(self) -> str:
        return self._checkpoint.identity()

    def load(self) -> None:
        if hasattr(self, "decoder"):
            return
        device = pick_device(self._options.device)
        two_part = self._checkpoint.load("AutoConfig").is_encoder_decoder
        auto_class = "AutoModelForSeq2SeqLM" if two_part else "AutoModelForCausalLM"
        network, tokenizer = self._checkpoint.load_whole(auto_class, self._options.precision)
        if device.type == "cpu" and network.num_parameters() <= _SMALL_MODEL:
            network = network if self._options.precision else network.float()
            pack_linear_layers(network, self.batch_size)
        from probemark.models.huggingface.decoder import Decoder

        self.decoder = Decoder(network.to(device), tokenizer, self)

    def batches(self, texts: Sequence[str]) -> list[list[int]]:
        return self.decoder.plan(texts)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        return self._with_room(self.decoder.answer(texts, repeats), repeats)


class TransformersGenerator:
    """A model from Hugging Face or a folder, run on this machine. It is loaded at first use.

    An answer depends on the seed, the prompt and how often that prompt came before it in the call.
    """

    def __init__(
        self,
        model: str | PathLike[str],
        *,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        temperature: float = 1.0,
        top_p: float = 1.0,
        seed: int = 0,
        batch_size: int | None = None,
        device: str | int | None = None,
        precision: str | None = None,
        system_prompt: str | None = None,
    ) -> None:
        options = ModelOptions(
            max_tokens=max_tokens,
            temperature=temperature,
            top_p=top_p,
            seed=seed,
            batch_size=batch_size,
            device=device,
            precision=precision,
            system_prompt=system_prompt,
        )
        self._model = LocalModel(f"hf:{fspath(model)}", options)

    def generate(self, texts: Iterable[str]) -> list[str]:
        texts = list(texts)
        self._model.load()
        answers: list[str] = []
        for number, reply in enumerate(self._model.decoder.answer(texts, occurrences(texts)), 1):
            if isinstance(reply, Failure):
                raise RunError(f"prompt {number}: {reply.message}")
            answers.append(Completion(reply.text, reply.status))
        return answers
