"""Find a transformers model, and what pins it down, without importing transformers."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark.errors import InputError, RunError, require
from probemark.models.digests import digest_files, installed_version

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_GENERATOR_HEADS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
# A trainer leaves these beside the weights. They are large and change no answer.
_TRAINING_STATE = re.compile(r"optimizer\.|scheduler\.|rng_state|events\.out\.|\.")


@dataclass(frozen=True)
class Checkpoint:
    """`source` is a hub name with a `revision`, or a folder without one."""

    name: str
    source: str
    revision: str | None
    config: dict[str, Any]

    @classmethod
    def find(cls, target: str) -> "Checkpoint":
        """`target` is a folder, `NAME` or `NAME@REVISION`. A model not yet downloaded costs one request."""
        folder = Path(target).expanduser()
        if os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            return cls(f"hf:{target}", str(folder.resolve()), None, _read_config(folder, target))
        repository, _, revision = target.partition("@")
        if not _HUB_NAME.fullmatch(repository) or os.path.exists(folder):  # noqa: PTH110
            raise InputError.at(target, None, "neither a model's folder nor a Hugging Face model name")
        snapshot = _snapshot(repository, revision or "main")
        return cls(f"hf:{target}", repository, snapshot.name, _read_config(snapshot, target))

    @property
    def architectures(self) -> list[str]:
        return list(self.config.get("architectures") or ())

    @property
    def generates(self) -> bool:
        return any(name.endswith(_GENERATOR_HEADS) for name in self.architectures)

    def identity(self) -> str:
        if self.revision:
            weights = f"{self.source}@{self.revision}"
        else:
            folder = Path(self.source)
            files = [path for path in folder.iterdir() if not _TRAINING_STATE.match(path.name)]
            weights = digest_files(folder, filter(Path.is_file, files))
        return f"{weights} transformers=={installed_version('transformers')}"

    def load_whole(self, auto_class: Any, precision: str | None) -> tuple[Any, Any]:
        """The network and its tokenizer."""
        transformers = require("transformers", "hf")
        with quiet_loading(transformers.logging):
            tokenizer = self.load(transformers.AutoTokenizer)
            network, report = self.load(auto_class, dtype=precision or "auto", output_loading_info=True)
        # transformers fills either gap with something that runs and gives nonsense.
        if missing := sorted(report["missing_keys"]):
            raise InputError(f"{self.name} lacks trained weights, such as {missing[0]}")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"{self.name} has no tokenizer. Save it beside the model with save_pretrained")
        return network, tokenizer

    def load(self, auto_class: Any, **arguments: object) -> Any:
        """Call `from_pretrained` on exactly this revision."""
        try:
            return auto_class.from_pretrained(
                self.source, revision=self.revision or "main", trust_remote_code=False, **arguments
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            kind = RunError if self.revision and isinstance(error, OSError) else InputError
            raise kind(f"{self.name} does not load: {cause}") from error


@contextmanager
def quiet_loading(logging: Any) -> Iterator[None]:
    """Hide the table of unused weights, which for a fine-tuned model is no news, and bars in a log."""
    verbosity = logging.get_verbosity()
    hide_bars = logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    logging.set_verbosity_error()
    if hide_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if hide_bars:
            logging.enable_progress_bar()


def _snapshot(repository: str, revision: str) -> Path:
    """A model that is already downloaded stays at that revision, with no request."""
    hub = require("huggingface_hub", "hf")
    try:
        config = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
        if not isinstance(config, str):
            config = hub.hf_hub_download(repository, "config.json", revision=revision)
        return Path(config).parent
    except Exception as error:
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404):
            why = (
                "Hugging Face has no such transformers model, or it is private or gated (see `hf auth login`)"
            )
        else:
            why = f"it could not be fetched from Hugging Face ({type(cause).__name__})"
        raise InputError(f"hf:{repository}: there is no such folder, and {why}") from error


def _read_config(folder: Path, target: str) -> dict[str, Any]:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except FileNotFoundError:
        cause = "holds no config.json. Name a folder written by save_pretrained"
        raise InputError.at(target, None, cause) from None
    except (OSError, ValueError) as error:
        raise InputError.at(folder / "config.json", None, f"cannot be read ({error})") from None
    if not isinstance(config, dict):
        raise InputError.at(folder / "config.json", None, "is not a JSON object")
    return config
