"""Fine-tunes a copy of a transformers or spaCy model, within a limit of time."""

import copy
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from probemark.errors import require
from probemark.models import ModelOptions
from probemark.models.huggingface.checkpoints import Checkpoint, most_tokens, quiet_loading
from probemark.models.huggingface.devices import pick_device
from probemark.models.huggingface.ner import HEAD
from probemark.models.spacy_pipelines import PipelineFolder
from probemark.repair.examples import Example
from probemark.text import Span

# Makes a pass's examples from a seed.
Passes = Callable[[int], list[Example]]
_MOST_PASSES = 10
_BATCH_CHARACTERS = 3000
_WARM_UP = 0.06
_LINE_SECONDS = 10
# For 768 hidden units. A narrower network needs a higher rate, and a wider one a lower.
_TRANSFORMER_RATE = 6e-5
_SPACY_RATE = 5e-4


def tune(trainer: "Trainer", one_pass: Passes, deadline: float, seed: int, say: Callable[[str], None]) -> int:
    """Train until there were enough examples, the `deadline` or Ctrl-C, and give the number of examples.

    The learning rate follows whichever is nearer its end, so a short limit still gives a finished model.
    """
    rng = Random(seed)
    examples, seen = one_pass(rng.getrandbits(32)), 0
    total = min(trainer.enough, _MOST_PASSES * len(examples))
    started = printed = time.monotonic()
    try:
        for batch in _batches(examples, one_pass, rng):
            now = time.monotonic()
            if seen >= total or now >= deadline:
                break
            done = max((seen + len(batch) / 2) / total, (now - started) / (deadline - started))
            if now - printed >= _LINE_SECONDS:
                printed, left = now, round(min((now - started) * (1 / done - 1), deadline - now))
                say(f"Tuning: {done:.0%}, {left // 60}:{left % 60:02} left. Ctrl-C keeps the weights so far.")
            trainer.update(batch, max(0, min(done / _WARM_UP, 1 - done)))
            seen += len(batch)
    except KeyboardInterrupt:
        say("Tuning was stopped. The weights so far are tested; Ctrl-C again ends the repair.")
    return seen


def _batches(examples: list[Example], one_pass: Passes, rng: Random) -> Iterator[list[Example]]:
    """Examples of like length go together, and each pass has new edits."""
    for _ in range(_MOST_PASSES):
        rng.shuffle(examples)
        batches: list[list[Example]] = [[]]
        for example in sorted(examples, key=lambda each: len(each.text)):
            # A small set is still cut into enough steps to learn from.
            if len(batches[-1]) >= max(
                1, min(_BATCH_CHARACTERS // len(example.text), 64, len(examples) // 20)
            ):
                batches.append([])
            batches[-1].append(example)
        yield from filter(None, rng.sample(batches, len(batches)))
        examples = one_pass(rng.getrandbits(32))


class TransformersTrainer:
    """A word's target is the original's whole distribution for it, which keeps clean answers still."""

    # How many examples to train on.
    enough = 11_000

    def __init__(self, spec: str, options: ModelOptions) -> None:
        self._torch = torch = require("torch", "hf")
        network, self._tokenizer = Checkpoint(spec).load_whole(HEAD, "float32")
        self._device = pick_device(options.device)
        # Dropout stays off, since the targets were made without it.
        self._network = network.to(self._device).eval()
        self._teacher = copy.deepcopy(network).requires_grad_(False)
        # Most words never occur in the text, and should keep their places among those that do.
        getattr(network.base_model, "embeddings", network.get_input_embeddings()).requires_grad_(False)
        self._weights = [each for each in network.parameters() if each.requires_grad]
        self._optimizer = torch.optim.AdamW(self._weights, weight_decay=0, fused=True)
        self._rate = _TRANSFORMER_RATE * 768 / network.config.hidden_size
        self._numbers = {tag: number for number, tag in network.config.id2label.items()}
        # A stock pipeline reads the tag of every piece, and our own decoding only of a word's first.
        self._every_piece = bool(options.aggregation or options.masked)
        self._longest = most_tokens(network, self._tokenizer) or 512
        self._taught: dict[str, list[tuple[Span, Any]]] = {}
        if self._device.type == "cuda":
            self._bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            self._bfloat16 = self._device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

    def update(self, batch: Sequence[Example], rate: float) -> None:
        torch = self._torch
        if fresh := sorted({example.clean for example in batch} - self._taught.keys()):
            inputs, logits = self._run(self._teacher, fresh)
            for text, pieces, chances in zip(fresh, inputs.encodings, logits.softmax(-1).cpu(), strict=True):
                firsts = ((at, span) for at, span, first in _pieces(text, pieces) if first)
                self._taught[text] = [(span, chances[at]) for at, span in firsts]
        inputs, logits = self._run(self._network, [example.text for example in batch])
        targets = torch.zeros(logits.shape)
        for example, pieces, rows in zip(batch, inputs.encodings, targets, strict=True):
            self._fill(example, pieces, rows)
        loss = -(targets.to(self._device) * logits.log_softmax(-1)).sum() / targets.sum().clamp(min=1)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimizer.param_groups[0]["lr"] = rate * self._rate
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _run(self, network: Any, texts: list[str]) -> tuple[Any, Any]:
        inputs = self._tokenizer(
            texts, padding=True, truncation=True, max_length=self._longest, return_tensors="pt"
        )
        with self._torch.autocast(self._device.type, self._torch.bfloat16, enabled=self._bfloat16):
            return inputs, network(**inputs.to(self._device)).logits.float()

    def _fill(self, example: Example, pieces: Any, rows: Any) -> None:
        moved = ((example.move(span), chances) for span, chances in reversed(self._taught[example.clean]))
        taught = {span.start: chances for span, chances in moved if span}
        tags = self._network.config.id2label
        for at, piece, first in _pieces(example.text, pieces):
            if (not first and not self._every_piece) or any(map(piece.overlaps, example.unlabelled)):
                continue
            span = next(filter(piece.overlaps, example.spans), piece._replace(label="O"))
            label, chances = span.label, taught.get(piece.start) if first else None
            if chances is not None and label in (tag := tags[int(chances.argmax())], tag[2:]):
                rows[at] = chances
                continue
            opens, closes = piece.start <= span.start, " " not in example.text[piece.end : span.end]
            prefixes = "SU" * (opens and closes) + "B" * opens + "EL" * closes + "IB"
            if tag := next(
                filter(self._numbers.__contains__, [*(f"{p}-{label}" for p in prefixes), label]), None
            ):
                rows[at, self._numbers[tag]] = 1

    def save(self, folder: Path) -> None:
        with quiet_loading():
            self._network.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)


def _pieces(text: str, encoding: Any) -> Iterator[tuple[int, Span, bool]]:
    """Each piece's position, its span without a leading space, and whether it opens a word."""
    reached = 0
    for at, (start, end) in enumerate(encoding.offsets):
        start = max(reached, end - len(text[start:end].lstrip()))
        if start < end:
            yield at, Span(start, end, ""), not (start and text[start - 1 : start + 1].isalnum())
            reached = end


class SpacyTrainer:
    """Only the entity recognizer changes."""

    enough = 30_000

    def __init__(self, spec: str, options: ModelOptions) -> None:
        self._spacy = spacy = require("spacy", "spacy")
        if str(options.device) not in ("cpu", "-1"):
            spacy.prefer_gpu()
        spacy.util.fix_random_seed(options.seed or 0)
        self._nlp = nlp = PipelineFolder(spec.removeprefix("spacy:"), spec).load()
        for name, component in nlp.pipeline:
            # With an encoder of its own, the tagger and the parser stay as they are.
            if "ner" in getattr(component, "listening_components", ()):
                nlp.replace_listeners(name, "ner", ["model.tok2vec"])
        self._ner = nlp.get_pipe("ner")
        self._optimizer = require("thinc.api", "spacy").Adam(_SPACY_RATE, use_averages=False)

    def update(self, batch: Sequence[Example], rate: float) -> None:
        examples = []
        for example in batch:
            doc, labels = self._nlp.make_doc(example.text), self._ner.labels
            spans = [span for span in example.spans if span.label in labels]
            # A span that is off the edges of tokens gives "-", which teaches nothing.
            with warnings.catch_warnings(action="ignore"):
                tags = self._spacy.training.offsets_to_biluo_tags(doc, spans)
            for start, end, _ in example.unlabelled:
                for token in doc.char_span(start, end, alignment_mode="contract") or ():
                    tags[token.i] = "-"
            examples.append(self._spacy.training.Example.from_dict(doc, {"entities": tags}))
        self._optimizer.learn_rate = rate * _SPACY_RATE
        self._ner.update(examples, sgd=self._optimizer, drop=0.1)

    def save(self, folder: Path) -> None:
        self._nlp.to_disk(folder)


Trainer = TransformersTrainer | SpacyTrainer
TRAINERS: dict[str, type[Trainer]] = {"hf": TransformersTrainer, "spacy": SpacyTrainer}
