"""Where and how a torch model runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from probemark.errors import InputError, require

# From here on the repacking is repaid, unless oneDNN has AVX-512, which the BLAS uses only on Intel's chips.
_MANY_ROWS = 256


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


def pack_linear_layers(network: Any, rows: int) -> None:
    """Make float32 linear layers faster on x86, in place, for inputs of about `rows` tokens.

    They take over nine tenths of a BERT's time. torch sends them to its BLAS, which repacks the weights at
    each call; oneDNN, also part of torch, can pack them once. The sums are the same up to rounding.
    """
    torch = require("torch", "hf")
    pays = rows < _MANY_ROWS or torch.backends.cpu.get_cpu_capability() != "AVX2"
    if network.device.type == "cpu" and pays and _can_pack(torch):
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
                layer.forward = _packed(torch, layer.weight, layer.bias, rows)


def _packed(torch: Any, weight: Any, bias: Any, rows: int) -> Callable[[Any], Any]:
    weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), rows)
    bias = None if bias is None else bias.detach()
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def _can_pack(torch: Any) -> bool:
    """These operators are torch's own business, so a release may drop or change them."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    inputs, weight, bias = (torch.linspace(-1, 1, size, dtype=torch.float32) for size in (48, 32, 4))
    inputs, weight = inputs.reshape(2, 3, 8), weight.reshape(4, 8)
    try:
        packed = _packed(torch, weight, bias, 6)(inputs)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return bool(torch.allclose(packed, torch.nn.functional.linear(inputs, weight, bias), atol=1e-5))
