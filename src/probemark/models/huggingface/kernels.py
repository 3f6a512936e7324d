"""Faster float32 linear layers on x86 processors.

They take over nine tenths of a BERT's time. torch sends them to its BLAS, which repacks the weights at
each call; oneDNN, also part of torch, can pack them once. The sums are the same up to rounding.
"""

from typing import Any

import torch

# From here on the repacking is repaid, unless oneDNN has AVX-512, which the BLAS uses only on Intel's chips.
_MANY_ROWS = 256


class PackedLinear:
    """For inputs of about `rows` tokens."""

    def __init__(self, weight: Any, bias: Any, rows: int) -> None:
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), rows)
        self._bias = None if bias is None else bias.detach()

    def __call__(self, inputs: Any) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "none", [], "")


def pack_linear_layers(network: Any, rows: int) -> None:
    """Change `network` in place. Anything unusual is left alone."""
    pays = rows < _MANY_ROWS or torch.backends.cpu.get_cpu_capability() != "AVX2"
    if network.device.type == "cpu" and pays and _available():
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
                layer.forward = PackedLinear(layer.weight, layer.bias, rows)


def _available() -> bool:
    """These operators are torch's own business, so a release may drop or change them."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    inputs, weight, bias = (torch.linspace(-1, 1, size, dtype=torch.float32) for size in (48, 32, 4))
    inputs, weight = inputs.reshape(2, 3, 8), weight.reshape(4, 8)
    try:
        packed = PackedLinear(weight, bias, 6)(inputs)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return bool(torch.allclose(packed, torch.nn.functional.linear(inputs, weight, bias), atol=1e-5))
