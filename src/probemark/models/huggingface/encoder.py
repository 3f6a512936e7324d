"""The BERT family's token classifiers, run on a CPU straight from their weights.

transformers' model classes take longer to import than torch does, and pad each batch. The sums here are
theirs, and a checkpoint with anything unusual about it is left to them.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch.nn import functional

from probemark.models.huggingface import kernels
from probemark.models.huggingface.checkpoints import Checkpoint, is_left_from_training
from probemark.models.huggingface.tagger import TokenRow

# With no padding to pay for, larger batches read the weights less often.
_TOKENS = 2048


class _Layout(NamedTuple):
    """What a family calls its parts."""

    base: str
    heads: str
    layers: str
    activation: str
    layer: str
    # Query, key, value, the attention's output and its norm; then the two feed-forward layers and theirs.
    parts: str


_BERT = _Layout(
    "bert",
    "num_attention_heads",
    "num_hidden_layers",
    "hidden_act",
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm",
)
_DISTILBERT = _Layout(
    "distilbert",
    "n_heads",
    "n_layers",
    "activation",
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
)
_ROBERTA = _BERT._replace(base="roberta")
_LAYOUTS = {"bert": _BERT, "distilbert": _DISTILBERT, "roberta": _ROBERTA, "xlm-roberta": _ROBERTA}
# Settings that would change the sums, with the value that does not.
_USUAL = {
    "is_decoder": False,
    "position_embedding_type": "absolute",
    "sinusoidal_pos_embds": False,
    "quantization_config": None,
    "dtype": "float32",
    "torch_dtype": "float32",
}


class Encoder:
    budget = _TOKENS
    pads = False

    def __init__(self, layout: _Layout, config: dict[str, Any], weights: dict[str, Any]) -> None:
        """Takes from `weights` those that it uses."""

        def pair(name: str) -> tuple[Any, Any]:
            return weights.pop(f"{name}.weight"), weights.pop(f"{name}.bias")

        start = f"{layout.base}.embeddings"
        self._words = weights.pop(f"{start}.word_embeddings.weight")
        self._places = weights.pop(f"{start}.position_embeddings.weight")
        self._types = None if layout is _DISTILBERT else weights.pop(f"{start}.token_type_embeddings.weight")
        self._first_norm, self._classifier = pair(f"{start}.LayerNorm"), pair("classifier")
        self._padding = config.get("pad_token_id", 1) if layout is _ROBERTA else None
        self.positions = len(self._places) - (0 if self._padding is None else self._padding + 1)
        self._heads = config[layout.heads]
        self._epsilon = 1e-12 if layout is _DISTILBERT else config.get("layer_norm_eps", 1e-12)
        self._layers: list[tuple[Any, ...]] = []
        for number in range(config[layout.layers]):
            names = (f"{layout.base}.{layout.layer}.{number}.{part}" for part in layout.parts.split())
            *inputs, output, norm, up, down, last_norm = map(pair, names)
            weight, bias = (torch.cat(parts) for parts in zip(*inputs, strict=True))
            linears = [kernels.linear(w, b, _TOKENS) for w, b in ((weight, bias), output, up, down)]
            self._layers.append((*linears, norm, last_norm))

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> "Encoder | None":
        config, path = checkpoint.config, checkpoint.file("model.safetensors")
        layout = _LAYOUTS.get(config.get("model_type", ""))
        if not (layout and path and kernels.available() and config.get(layout.activation) == "gelu"):
            return None
        if checkpoint.file("adapter_config.json") or any(config.get(k, v) != v for k, v in _USUAL.items()):
            return None
        try:
            weights = safetensors.torch.load_file(path)
            if any(each.is_floating_point() and each.dtype != torch.float32 for each in weights.values()):
                return None
            encoder = cls(layout, config, weights)
        except (KeyError, TypeError, OSError, safetensors.SafetensorError):
            return None
        fits = len(encoder._classifier[1]) == len(config["id2label"])
        return encoder if fits and all(map(is_left_from_training, weights)) else None

    def classify(self, rows: Sequence[TokenRow]) -> Sequence[Any]:
        """All rows go through the linear layers as one sequence, so none is padded."""
        lengths = [len(row.ids) for row in rows]
        states = self._norm(torch.cat([self._embed(row) for row in rows]), self._first_norm)
        for inputs, output, up, down, norm, last_norm in self._layers:
            states = self._norm(output(self._attend(inputs(states), lengths)).add_(states), norm)
            states = self._norm(down(torch.ops.aten.gelu_(up(states))).add_(states), last_norm)
        return [part.numpy() for part in functional.linear(states, *self._classifier).split(lengths)]

    def _embed(self, row: TokenRow) -> Any:
        ids, places = torch.tensor(row.ids), torch.arange(len(row.ids))
        if self._padding is not None:
            # RoBERTa counts positions from after the padding index, and passes over padding.
            real = ids != self._padding
            places = real.cumsum(0) * real + self._padding
        words = self._words[ids]
        return (words if self._types is None else words + self._types[list(row.type_ids)]) + self._places[
            places
        ]

    def _attend(self, projected: Any, lengths: list[int]) -> Any:
        """Rows of one length are taken together."""
        runs = [(length, len(list(same))) for length, same in groupby(lengths)]
        attended = []
        for (length, rows), part in zip(runs, projected.split([a * b for a, b in runs]), strict=True):
            query, key, value = part.view(rows, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            attended.append(mixed.transpose(1, 2).reshape(rows * length, -1))
        return torch.cat(attended)

    def _norm(self, states: Any, weights: tuple[Any, Any]) -> Any:
        return functional.layer_norm(states, states.shape[-1:], *weights, self._epsilon)
