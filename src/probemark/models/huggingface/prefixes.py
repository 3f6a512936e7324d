"""Read each beginning that prompts share only once. Importing this module imports torch and transformers.

A system prompt is common to all prompts, and a probe's variants often differ only near their ends.
"""

from collections.abc import Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import Any

import torch
import transformers

# On a CPU, one more pass over the weights takes about as long as reading this many tokens.
TOKENS_A_PASS = 16


def caches(output: Any) -> dict[str, Any]:
    """Releases differ on the name. A cache of a model's own kind is rebuilt from the tokens."""
    return {name: cache for name, cache in output.items() if type(cache) is transformers.DynamicCache}


def read_prompts(network: Any, prompts: Sequence[list[int]]) -> dict[str, Any]:
    """The cache of a batch padded on the left, up to its last column. Empty where that would not pay.

    The prompts are read one at a time in sorted order, each from where it parts from the one before.
    """
    order = sorted(range(len(prompts)), key=prompts.__getitem__)
    rows = [prompts[at][:-1] for at in order]
    shared = [0, *(len(commonprefix(pair)) for pair in pairwise(rows))]  # noqa: RUF071 (not paths)
    width, fresh = max(map(len, rows)), [row[known:] for row, known in zip(rows, shared, strict=True)]
    cost = sum(len(tokens) + TOKENS_A_PASS for tokens in fresh if tokens)
    if network.device.type != "cpu" or not all(rows) or cost >= len(rows) * width:
        return {}
    past: dict[str, Any] = {}
    layers: list[Any] = []
    batch: list[list[Any]] = []
    for at, row, known, tokens in zip(order, rows, shared, fresh, strict=True):
        for layer in layers:
            layer.keys, layer.values = layer.keys[:, :, :known], layer.values[:, :, :known]
        if tokens:
            past = caches(network.base_model(input_ids=torch.tensor([tokens]), use_cache=True, **past))
        layers = [layer for cache in past.values() for layer in cache.layers]
        # A sliding window or a recurrent state does not keep one entry for each token.
        if not layers or any(type(layer) is not transformers.DynamicLayer for layer in layers):
            return {}
        batch = batch or [[_room(part, len(rows), width) for part in (x.keys, x.values)] for x in layers]
        for layer, (keys, values) in zip(layers, batch, strict=True):
            keys[at, :, -len(row) :], values[at, :, -len(row) :] = layer.keys[0], layer.values[0]
    for layer, (keys, values) in zip(layers, batch, strict=True):
        layer.keys, layer.values = keys, values
    return past


def _room(part: Any, rows: int, width: int) -> Any:
    _, heads, _, size = part.shape
    return part.new_zeros(rows, heads, width, size)
