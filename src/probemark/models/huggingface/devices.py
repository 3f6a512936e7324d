"""Where and how a torch model runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from probemark.errors import InputError, require


def pick_device(wanted: str | int | None) -> Any:
    """CUDA or MPS when present. Numbers count CUDA devices and -1 is the CPU, as in transformers."""
    torch = require("torch", "hf")
    if wanted in (None, "auto"):
        wanted = (
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    elif str(wanted).removeprefix("-").isdecimal():
        wanted = "cpu" if int(wanted) < 0 else f"cuda:{wanted}"
    try:
        return torch.empty(0, device=wanted).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {wanted!r} cannot be used: {str(error).splitlines()[0]}") from None


@contextmanager
def evaluating(network: Any) -> Iterator[None]:
    """Turn dropout off, and leave a model that is in training as it was."""
    training = [module for module in network.modules() if module.training]
    network.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True
