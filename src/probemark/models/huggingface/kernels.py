"""Faster float32 linear layers on x86 processors.

They take over nine tenths of a BERT's time. torch sends them to its BLAS, which repacks the weights at
each call; oneDNN, also part of torch, can pack them once. The sums are the same up to rounding.
"""

from functools import partial
from typing import Any

import torch


def pack_linear_layers(network: Any, rows: int) -> None:
    """Change `network` in place, for inputs of about `rows` tokens. Anything unusual is left alone."""
    if network.device.type != "cpu" or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return
    if not _works():
        return
    for layer in network.modules():
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
            layer.forward = _packed(layer, rows)


def _packed(layer: Any, rows: int) -> Any:
    weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), rows)
    return partial(_linear, weight, None if layer.bias is None else layer.bias.detach())


def _linear(weight: Any, bias: Any, inputs: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def _works() -> bool:
    """These operators are torch's own business, so a release may drop or change them."""
    layer = torch.nn.utils.skip_init(torch.nn.Linear, 8, 4, dtype=torch.float32)
    inputs = torch.arange(48, dtype=torch.float32).reshape(2, 3, 8)
    with torch.no_grad():
        layer.weight.copy_(torch.arange(32).reshape(4, 8))
        layer.bias.copy_(torch.arange(4))
        try:
            return bool(torch.equal(_packed(layer, 6)(inputs), layer(inputs)))
        except (AttributeError, RuntimeError, TypeError):
            return False
