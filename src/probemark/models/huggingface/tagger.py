"""Runs a loaded token classifier: windows over long text, and batches with a budget of tokens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from probemark.errors import InputError
from probemark.models.huggingface.checkpoints import most_tokens
from probemark.models.huggingface.pieces import Pieces

# On a CPU, larger batches only fall out of its cache. An accelerator needs many tokens to be kept busy.
CPU_TOKENS = 512
ACCELERATOR_TOKENS = 16_384
# A batch ends early once this share of the budget has gone on padding, which is about what a call costs.
_PADDING = 1 / 32
# A text over the model's limit is read in windows well under it: a model trained on sentences has
# seldom seen its last positions, and misses entities there.
_SHORTEST_WINDOW = 128
_USUAL_LIMIT = 512


class TokenRow(NamedTuple):
    """All that the network sees of a window. Texts that differ only in spaces, say, have the same."""

    ids: tuple[int, ...]
    type_ids: tuple[int, ...]


class _TokenWindow(NamedTuple):
    row: TokenRow
    # The pieces that this window labels: where each is in the row, and its offsets in the text.
    positions: list[int]
    offsets: list[tuple[int, int]]


class Tagger:
    def __init__(self, name: str, network: Any, tokenizer: Any, batch_size: int) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(f"{name} has no fast tokenizer, so its entities cannot be placed in the text")
        self._network, self._batch_size = network, batch_size
        self._budget = CPU_TOKENS if network.device.type == "cpu" else ACCELERATOR_TOKENS
        # transformers makes an encoder causal only in a batch that has no padding.
        self._padding = 0 if getattr(network.config, "is_causal", False) else self._budget * _PADDING
        self._pad = tokenizer.pad_token_id or 0
        self._typed = "token_type_ids" in tokenizer.model_input_names
        self._limit = most_tokens(network, tokenizer) or _USUAL_LIMIT
        self._window = min(self._limit, max(_SHORTEST_WINDOW, self._limit // 4))
        self._overlap = self._window // 4
        # A copy, since truncation is a setting and the tokenizer may be the user's own.
        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # Long texts that differ in one place share their other windows, whose logits are kept for the plan.
        self._shared: dict[TokenRow, Any] = {}

    def plan(self, texts: Sequence[str]) -> list[list[int]]:
        """Batch texts by their number of tokens, and those with the same tokens together."""
        alike: dict[tuple[TokenRow, ...], list[int]] = {}
        for at, some in enumerate(self._windows(texts)):
            alike.setdefault(tuple(window.row for window in some), []).append(at)
        uses = Counter(row for rows in alike for row in rows)
        self._shared = {row: None for row, count in uses.items() if count > 1}
        groups = list(alike.values())
        lengths = [sum(len(row.ids) for row in rows) for rows in alike]
        return [[at for group in batch for at in groups[group]] for batch in self._pack(lengths)]

    def fits(self, text: str) -> bool:
        return len(self._tokenizer.encode(text)) <= self._limit

    def score(self, texts: Sequence[str]) -> list[Pieces]:
        by_text = self._windows(texts)
        logits: dict[TokenRow, Any] = {w.row: self._shared.get(w.row) for some in by_text for w in some}
        rows = [row for row, known in logits.items() if known is None]
        for batch in self._pack([len(row.ids) for row in rows]):
            chosen = [rows[at] for at in batch]
            logits.update(zip(chosen, self._classify(chosen), strict=True))
        self._shared.update((row, logits[row].copy()) for row in rows if row in self._shared)
        # Half precision can overflow, and the largest of NaNs would read as the first label.
        if any(np.isnan(scores[: len(row.ids)]).any() for row, scores in logits.items()):
            raise ValueError("the model's scores are not numbers")
        return [
            Pieces(
                [row.ids[at] for row, positions, _ in some for at in positions],
                [pair for window in some for pair in window.offsets],
                np.concatenate([logits[row][positions] for row, positions, _ in some]) if some else None,
                len(some) > 1,
            )
            for some in by_text
        ]

    def _classify(self, rows: Sequence[TokenRow]) -> Sequence[Any]:
        """Each row's logits. The longest row comes first."""
        shape = len(rows), len(rows[0].ids)
        ids, types, mask = np.full(shape, self._pad, np.int64), *np.zeros((2, *shape), np.int64)
        for at, row in enumerate(rows):
            length = len(row.ids)
            ids[at, :length], types[at, :length], mask[at, :length] = row.ids, row.type_ids, 1
        arrays = {"input_ids": ids, "attention_mask": mask}
        if self._typed:
            arrays["token_type_ids"] = types
        inputs = {name: torch.from_numpy(array).to(self._network.device) for name, array in arrays.items()}
        with torch.inference_mode():
            return list(self._network(**inputs, return_dict=True).logits.float().cpu().numpy())

    def _windows(self, texts: Sequence[str]) -> list[list[_TokenWindow]]:
        by_text = []
        for text, whole in zip(texts, self._tokenizer.encode_batch(list(texts)), strict=True):
            first = whole if len(whole) <= self._limit else self._splitter.encode(text)
            encodings = [first, *first.overflowing]
            windows = []
            for number, encoding in enumerate(encodings):
                real = [at for at, special in enumerate(encoding.special_tokens_mask) if not special]
                if own := real[_own_share(number, len(encodings), len(real), self._overlap)]:
                    row, offsets = TokenRow(tuple(encoding.ids), tuple(encoding.type_ids)), encoding.offsets
                    windows.append(_TokenWindow(row, own, [offsets[at] for at in own]))
            by_text.append(windows)
        return by_text

    @cached_property
    def _splitter(self) -> Any:
        splitter = Tokenizer.from_str(self._tokenizer.to_str())
        splitter.enable_truncation(self._window, stride=self._overlap)
        return splitter

    def _pack(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Longest first, so that a batch is padded to the length of its first row."""
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        budget, start = self._budget, 0
        while start < len(order):
            width = lengths[order[start]]
            rows = min(self._batch_size, budget // max(1, width))
            padding = accumulate(width - lengths[at] for at in order[start : start + rows])
            rows = max(1, sum(total <= self._padding for total in padding))
            yield order[start : start + rows]
            start += rows


def _own_share(window: int, windows: int, pieces: int, overlap: int) -> slice:
    """Where two windows overlap, each labels the half that it sees with more context."""
    first = overlap // 2 if window else 0
    return slice(first, pieces - (overlap - overlap // 2 if window < windows - 1 else 0))
