"""Batched generation with torch. Importing this module imports torch and transformers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from os.path import commonprefix
from typing import Any

import torch
import transformers

from probemark.errors import InputError
from probemark.models.base import Failure, Reply
from probemark.models.generation import sample_seed, to_reply, token_limit
from probemark.models.huggingface.generator import LocalModel
from probemark.models.thinking import opens_thinking

# Memory grows with the tokens that a batch holds, prompts and answers together.
_BATCH_TOKENS = 16_384
# Padding needs a mask, which keeps a CPU off its fast attention. For long prompts that outweighs batching.
_LONG_ON_A_CPU = 2048
_WINDOW_FIELDS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")
# On a CPU, one more pass over the weights takes about as long as reading this many tokens.
TOKENS_A_PASS = 16


@dataclass
class _Row:
    prompt: list[int]
    seed: int
    # How many tokens may follow the prompt.
    room: int
    # Each answer has its own random numbers, so it does not depend on the rest of its batch.
    random: Any = None
    tokens: list[int] = field(default_factory=list)
    ended: bool = False


class Decoder:
    def __init__(self, network: Any, tokenizer: Any, model: LocalModel) -> None:
        self._network, self._tokenizer, self._model = network, tokenizer, model
        if model.system_prompt:
            self._check_system_prompt()
        self._two_part = bool(network.config.is_encoder_decoder)
        self._window = _context_window(network.config, tokenizer)
        own = network.generation_config
        ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
        self._ends = {*ends, tokenizer.eos_token_id} - {None}
        self._pad = tokenizer.pad_token_id or min(self._ends, default=0)
        # A checkpoint's own beams, penalties and top-k would act unseen, and some depend on the padding.
        network.generation_config = transformers.GenerationConfig(
            bos_token_id=own.bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            forced_bos_token_id=own.forced_bos_token_id,
            eos_token_id=sorted(self._ends) or None,
            pad_token_id=self._pad,
        )
        special = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
        special = special.union(tokenizer.all_special_tokens)
        self._special = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))))

    def plan(self, texts: Sequence[str]) -> list[list[int]]:
        return self._group([self._row(text, 0) for text in texts])

    def answer(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Reply | Failure]:
        rows = [self._row(text, repeat) for text, repeat in zip(texts, repeats, strict=True)]
        fitting = [row for row in rows if row.room]
        for batch in self._group(fitting):
            self._generate([fitting[at] for at in batch])
        return [self._reply(row) for row in rows]

    def _row(self, text: str, repeat: int) -> _Row:
        templated = bool(self._tokenizer.chat_template)
        encoded = self._tokenizer(
            self._render(text, self._model.system_prompt),
            add_special_tokens=not templated,
            truncation=False,
            verbose=False,
        )
        ids = list(encoded["input_ids"]) or [self._tokenizer.bos_token_id or self._pad]
        room = self._room(len(ids), token_limit(self._model.max_tokens, repeat))
        return _Row(ids, sample_seed(self._model.seed, text, repeat), room)

    def _render(self, text: str, system_prompt: str | None) -> str:
        if not self._tokenizer.chat_template:
            return f"{system_prompt}\n\n{text}" if system_prompt else text
        system = [{"role": "system", "content": system_prompt}] if system_prompt else []
        messages = [*system, {"role": "user", "content": text}]
        return str(self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))

    def _check_system_prompt(self) -> None:
        """A template with no system role may raise, or drop one of the two messages without a word."""
        from jinja2 import TemplateError

        try:
            rendered = self._render("(question)", "(instruction)")
        except TemplateError:
            rendered = ""
        if "(question)" not in rendered or "(instruction)" not in rendered:
            raise InputError("The model's chat template takes no system prompt. Leave it out")

    def _room(self, length: int, limit: int) -> int:
        if self._window is None:
            return limit
        if self._two_part:
            return min(limit, self._window - 1) if length <= self._window else 0
        return max(0, min(limit, self._window - length))

    def _group(self, rows: Sequence[_Row]) -> list[list[int]]:
        """Longest first, so that padding is small and a lack of memory shows at once. Like ones meet."""
        batches: list[list[int]] = []
        for at in sorted(
            range(len(rows)), key=lambda at: (rows[at].room, -len(rows[at].prompt), rows[at].prompt)
        ):
            if batches and self._joins(rows[at], rows[batches[-1][0]], len(batches[-1])):
                batches[-1].append(at)
            else:
                batches.append([at])
        return batches

    def _joins(self, row: _Row, first: _Row, rows: int) -> bool:
        longest = len(first.prompt)
        return (
            rows < self._model.batch_size
            and (longest < _LONG_ON_A_CPU or self._network.device.type != "cpu")
            and (rows + 1) * (longest + first.room) <= _BATCH_TOKENS
            and row.room == first.room
            and longest - len(row.prompt) <= max(64, longest // 4)
        )

    def _generate(self, rows: list[_Row]) -> None:
        """Generate in stages, dropping the rows that have ended, which transformers would compute on."""
        device = self._network.device
        width = max(len(row.prompt) for row in rows)
        ids = torch.full((len(rows), width), self._pad, device=device)
        mask = torch.zeros_like(ids)
        for at, row in enumerate(rows):
            place = slice(len(row.prompt)) if self._two_part else slice(width - len(row.prompt), width)
            ids[at, place], mask[at, place] = torch.tensor(row.prompt, device=device), 1
            row.random = torch.Generator(device).manual_seed(row.seed)
        left = rows[0].room
        with torch.inference_mode():
            past = {} if self._two_part else _read_prompts(self._network, [row.prompt for row in rows])
        while True:
            stage = _Stage(rows, self._model, self._ends, may_pause=not self._two_part)
            with torch.inference_mode():
                output = self._network.generate(
                    input_ids=ids,
                    attention_mask=mask,
                    max_new_tokens=left,
                    logits_processor=transformers.LogitsProcessorList([stage.choose]),
                    stopping_criteria=transformers.StoppingCriteriaList([stage.pause]),
                    return_dict_in_generate=True,
                    **past,
                )
                left -= stage.steps
                going = [at for at, row in enumerate(rows) if not row.ended]
                if not going or left <= 0:
                    return
                rows, kept = [rows[at] for at in going], torch.tensor(going, device=device)
                ids = output.sequences[kept]
                mask = torch.nn.functional.pad(mask[kept], (0, stage.steps), value=1)
                past = _caches(output)
                for cache in past.values():
                    cache.reorder_cache(kept)

    def _reply(self, row: _Row) -> Reply | Failure:
        if not row.room:
            return Failure(
                f"the prompt has {len(row.prompt):,} tokens, and the model's window is {self._window:,}"
            )
        text = self._tokenizer.decode(row.tokens, clean_up_tokenization_spaces=False)
        if opens_thinking(self._tokenizer.decode(row.prompt[-8:])):
            text = f"<think>{text}"
        # Special tokens go last, because some models mark their thinking with them.
        reply = to_reply(text, "complete" if row.ended else "truncated")
        return Reply(self._special.sub("", reply.text).strip(), reply.status)


class _Stage:
    """Hooks for one call of `generate`, which runs greedily over scores that leave it one choice."""

    def __init__(self, rows: list[_Row], model: LocalModel, ends: set[int], may_pause: bool) -> None:
        self.steps = 0
        self._rows, self._model, self._ends, self._may_pause = rows, model, ends, may_pause
        self._wasted = 0

    def choose(self, input_ids: Any, scores: Any) -> Any:
        if scores.isnan().any():
            raise FloatingPointError("the model's scores are NaN: try --precision float32")
        chosen = self._sample(scores) if self._model.temperature else scores.argmax(-1)
        self.steps += 1
        for row, token in zip(self._rows, chosen.tolist(), strict=True):
            self._wasted += row.ended
            row.ended = row.ended or token in self._ends
            if not row.ended:
                row.tokens.append(token)
        return torch.full_like(scores, -torch.inf).scatter_(1, chosen[:, None], 0.0)

    def pause(self, input_ids: Any, scores: Any, **_: object) -> Any:
        """Starting a new stage costs about one step, so pause once that much work has been wasted."""
        worthwhile = self._may_pause and self._wasted >= len(self._rows)
        return torch.full((len(self._rows),), worthwhile, device=input_ids.device)

    def _sample(self, scores: Any) -> Any:
        """The Gumbel-max trick: unlike a walk along the cumulative sum, it rarely feels a rounding error."""
        scores = scores / self._model.temperature
        if self._model.top_p < 1:
            scores = transformers.TopPLogitsWarper(self._model.top_p)(None, scores)
        uniform = torch.empty_like(scores)
        for at, row in enumerate(self._rows):
            uniform[at].uniform_(generator=row.random)
        return (scores - uniform.log_().neg_().log_()).argmax(-1)


def _context_window(config: Any, tokenizer: Any) -> int | None:
    text_config = config.get_text_config()
    sizes = [*(getattr(text_config, name, None) for name in _WINDOW_FIELDS), tokenizer.model_max_length]
    # A tokenizer with no limit reports 1e30.
    return next((int(size) for size in sizes if size and 0 < size < 1e9), None)


def _caches(output: Any) -> dict[str, Any]:
    """Releases differ on the name. A cache of a model's own kind is rebuilt from the tokens."""
    return {name: cache for name, cache in output.items() if type(cache) is transformers.DynamicCache}


def _read_prompts(network: Any, prompts: Sequence[list[int]]) -> dict[str, Any]:
    """The cache of a batch padded on the left, up to its last column. Empty where that would not pay.

    A system prompt is common to all prompts, and a probe's variants often differ only near their ends. So
    the prompts are read one at a time in sorted order, each from where it parts from the one before.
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
            past = _caches(network.base_model(input_ids=torch.tensor([tokens]), use_cache=True, **past))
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
