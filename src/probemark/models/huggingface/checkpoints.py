"""Find a transformers model, and what pins it down, without importing transformers."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from probemark.errors import InputError, RunError, require
from probemark.models.identity import digest_files, installed_version

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_GENERATOR_HEADS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
# Fine-tuned checkpoints often keep the heads of pretraining, fixed buffers, and the loss's class weights.
_LEFT_FROM_TRAINING = re.compile(
    r"^(cls\.(predictions|seq_relationship)|lm_head|pred_layer|sop_classifier|vocab_\w+|(\w+_)?predictions)\."
    r"|\bpooler\.|\b(position_ids|inv_freq|class_weights?|(loss|loss_\w+|criterion)\.(pos_)?weight)$"
)
# A trainer leaves these beside the weights. They are large and change no answer.
_TRAINING_STATE = re.compile(r"optimizer\.|scheduler\.|rng_state|events\.out\.|\.")


class Checkpoint:
    """`source` is a hub name with a `revision`, or a folder without one."""

    def __init__(self, spec: str) -> None:
        """`hf:` or `gliner:` with a folder, `NAME` or `NAME@REVISION`. A new model costs one request."""
        scheme, _, target = spec.partition(":")
        config = "gliner_config.json" if scheme == "gliner" else "config.json"
        self.name, folder = spec, Path(target).expanduser()
        self.revision: str | None = None
        if os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            self.source, path = str(folder.resolve()), folder / config
        else:
            self.source, _, revision = target.partition("@")
            if not _HUB_NAME.fullmatch(self.source) or os.path.exists(folder):  # noqa: PTH110
                raise InputError.at(target, None, "neither a model's folder nor a Hugging Face model name")
            path = _hub_file(scheme, self.source, config, revision or "main")
            self.revision = path.parent.name
        self.config = _read_config(path, target)
        self.architectures: list[str] = list(self.config.get("architectures") or ())
        self.generates = any(name.endswith(_GENERATOR_HEADS) for name in self.architectures)

    def identity(self) -> str:
        if self.revision:
            weights = f"{self.source}@{self.revision}"
        else:
            folder = Path(self.source)
            files = [path for path in folder.iterdir() if not _TRAINING_STATE.match(path.name)]
            # The config may name a file of weights in a folder below.
            named = folder / str(self.config.get("transformers_weights"))
            weights = digest_files(folder, filter(Path.is_file, {*files, named}))
        return f"{weights} transformers=={installed_version('transformers')}"

    def load_whole(self, auto_class: str, precision: str | None) -> tuple[Any, Any]:
        """The network and its tokenizer."""
        if Path(self.source, "adapter_config.json").exists() and not installed_version("peft"):
            raise InputError(f"{self.name} has an adapter, which would go unused: pip install peft")
        with quiet_loading():
            network, report = self.load(auto_class, dtype=precision or "auto", output_loading_info=True)
            tokenizer = self.load("AutoTokenizer")
        if missing := sorted(report["missing_keys"]):
            raise InputError(f"{self.name} lacks trained weights, such as {missing[0]}")
        if unused := _unused(report["unexpected_keys"], network):
            kind = type(network).__name__
            raise self.needs_own_code(f"weights that {kind} does not use, such as {unused[0]}")
        # transformers fills this gap, like one in the weights, with something that runs and gives nonsense.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"{self.name} has no tokenizer. Save it beside the model with save_pretrained")
        return network, tokenizer

    def refuse_own(self, auto_class: str) -> None:
        if own := (self.config.get("auto_map") or {}).get(auto_class):
            raise self.needs_own_code(f"a class of its own ({own}), which probemark does not run")

    def needs_own_code(self, evidence: str) -> InputError:
        return InputError(
            f"{self.name} has {evidence}, so this would not be the model that was trained. "
            "Load it with its own code in a Python function, and use python:FILE.py:FUNCTION"
        )

    def load(self, auto_class: str, **arguments: object) -> Any:
        """Call `from_pretrained` on exactly this revision."""
        kind = getattr(require("transformers", "hf"), auto_class)
        try:
            return kind.from_pretrained(
                self.source, revision=self.revision or "main", trust_remote_code=False, **arguments
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            fault = RunError if self.revision and isinstance(error, OSError) else InputError
            raise fault(f"{self.name} does not load: {cause}") from error


def most_tokens(network: Any, tokenizer: Any) -> int | None:
    """The longest row that an encoder reads, if it or its tokenizer says."""
    positions = getattr(network.config, "max_position_embeddings", None) or 0
    # RoBERTa and its kin count positions from after the padding index.
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    reserved = getattr(table, "padding_idx", None)
    limits = (tokenizer.model_max_length, positions - (0 if reserved is None else reserved + 1))
    # A tokenizer with no limit reports 1e30.
    return min((int(limit) for limit in limits if 0 < limit < 1e9), default=None)


def _unused(keys: Iterable[str], network: Any) -> list[str]:
    """Those of the weights that were not loaded that the trained model would have used."""
    if network.can_generate():
        # Its spare heads, for training or drafting, leave its text as it is. Additions to a layer do not.
        layers = tuple(f"{name.rpartition('.')[0]}." for name, _ in network.named_parameters())
        keys = [key for key in keys if key.startswith(layers)]
    return sorted(key for key in keys if not _LEFT_FROM_TRAINING.search(key))


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide the table of unused weights, which for a fine-tuned model is no news, and bars in a log."""
    logging = require("transformers", "hf").logging
    with ExitStack() as undo:
        undo.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled() and not sys.stderr.isatty():
            undo.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield


def _hub_file(scheme: str, repository: str, name: str, revision: str) -> Path:
    """A model that is already downloaded stays at that revision, with no request."""
    hub = require("huggingface_hub", scheme)
    try:
        path = hub.try_to_load_from_cache(repository, name, revision=revision)
        return Path(
            path if isinstance(path, str) else hub.hf_hub_download(repository, name, revision=revision)
        )
    except Exception as error:
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404):
            why = f"Hugging Face has no {name} for it, or it is private or gated: see `hf auth login`"
        else:
            why = f"it could not be fetched from Hugging Face ({type(cause).__name__})"
        raise InputError(f"{scheme}:{repository}: there is no such folder, and {why}") from error


def _read_config(path: Path, target: str) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except FileNotFoundError:
        cause = f"holds no {path.name}. Name a folder written by save_pretrained"
        raise InputError.at(target, None, cause) from None
    except (OSError, ValueError) as error:
        raise InputError.at(path, None, f"cannot be read ({error})") from None
    if not isinstance(config, dict):
        raise InputError.at(path, None, "is not a JSON object")
    return config
