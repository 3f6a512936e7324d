"""Fine-tunes a copy of a transformers or spaCy model, within a limit of time.

It needs no labels: the targets are the model's answers on clean text, moved across a test's edits.
"""

import copy
import re
import time
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from probemark.data.types import Dataset, Sentence
from probemark.errors import require
from probemark.models import ModelOptions
from probemark.models.huggingface.checkpoints import Checkpoint, most_tokens, quiet_loading
from probemark.models.huggingface.classifiers import TOKEN_HEAD
from probemark.models.huggingface.devices import pick_device
from probemark.models.spacy_pipelines import PipelineFolder
from probemark.perturb.cases import CaseMaker, PerturbationTest
from probemark.perturb.lexicons import Lexicons
from probemark.repair.failures import audits_names
from probemark.text import Edit, OffsetMap, Span
from probemark.text.labels import LabelAligner
from probemark.text.spans import isolated

# predict.py's `readings`: each version of a text, with every character's start and end in the original.
Readings = Callable[[str], Sequence[tuple[str, Sequence[tuple[int, int]]]]]
_LONGEST = 400
_SENTENCE_END = re.compile(r"\w{3}[.!?]['\"”)]?\s+|[。！？\n]\s*")
# A sentence with no entity teaches less, so only this share of them is used in a pass.
_WITHOUT_ENTITIES = 0.3
# Most of a changed sentence is clean too, so only this share is also used as it is.
_UNCHANGED = 0.5
_MOST_PASSES = 10
_BATCH_CHARACTERS = 3000
_WARM_UP = 0.06
_LINE_SECONDS = 10
# For 768 hidden units. A narrower network needs a higher rate, and a wider one a lower.
_TRANSFORMER_RATE = 6e-5
_SPACY_RATE = 5e-4


class Example:
    """A changed sentence as the wrapper hands it to the model, with the entities that it should find."""

    def __init__(self, clean: Sentence, edits: Sequence[Edit], readings: Readings) -> None:
        self.clean, self._offsets = clean.text, OffsetMap(clean.text, edits)
        self.text, origins = readings(self._offsets.changed)[-1]
        self._starts = [start for start, _ in origins]
        self.spans = isolated(filter(None, map(self.move, clean.entities or ())))
        # Added context may hold entities of its own, so nothing is taught there.
        added = (self._offsets.replaced(at) for at, edit in enumerate(edits) if edit.kind == "context")
        self.unlabelled = [self._as_read(Span(start, end, "")) for start, end in added]

    def move(self, span: Span) -> Span | None:
        """From the clean sentence to `text`."""
        moved = self._offsets.move(span)
        return moved and self._as_read(moved)

    def _as_read(self, span: Span) -> Span:
        return Span(bisect_left(self._starts, span.start), bisect_left(self._starts, span.end), span.label)


# Makes a pass's examples from a seed.
Passes = Callable[[int], list[Example]]


def split_sentences(sentence: Sentence, longest: int = _LONGEST) -> Iterator[Sentence]:
    """A long text in parts, cut at the ends of sentences but never inside an entity."""
    text, gold, start = sentence.text, sentence.entities, 0
    inside = {at for span in gold or () for at in range(span.start + 1, span.end)}
    ends = [end.end() for end in _SENTENCE_END.finditer(text)] if len(text) > longest else []
    for end in sorted({*ends, len(text)} - inside):
        own = gold and tuple(Span(a - start, b - start, label) for a, b, label in gold if start <= a < end)
        yield Sentence(text[start:end], own)
        start = end


def with_targets(
    sentences: Sequence[Sentence], answers: Sequence[Iterable[tuple[int, int, str]]], aligner: LabelAligner
) -> list[Sentence]:
    """Gold under the model's own labels where there is some. Its answers stand for every other type."""
    counts = Counter(label for answer in answers for _, _, label in answer)
    usual = {aligner(label): label for label, _ in reversed(counts.most_common())}
    targets = []
    for sentence, answer in zip(sentences, answers, strict=False):
        spans = [Span(*span) for span in answer]
        if (gold := sentence.entities) is not None:
            own = {Span(start, end, str(aligner(label))): label for start, end, label in spans}
            spans = [span for span in spans if not aligner(span.label) and not any(map(span.overlaps, gold))]
            spans += [s._replace(label=own.get(s) or usual[s.label]) for s in gold if s.label in usual]
        targets.append(Sentence(sentence.text, tuple(sorted(spans))))
    return targets


def one_pass(
    data: Dataset, tests: Sequence[PerturbationTest], lexicons: Lexicons, readings: Readings, seed: int
) -> list[Example]:
    """Each sentence as it is and under each test. Those that the wrapper reads alike count once."""
    rng, maker, examples = Random(seed), CaseMaker(data, lexicons, seed), dict[str, Example]()
    # One typo teaches little for a sentence's length, so it gets two. Few have a person, so those get three.
    tests = [
        replace(
            test, steps=test.steps * (1 + ("typo" in test.name)), count=3 if audits_names(test.name) else 1
        )
        for test in tests
    ]
    for index, sentence in enumerate(data.sentences):
        if sentence.entities or rng.random() < _WITHOUT_ENTITIES:
            changes = [case.edits for test in tests for case in maker.perturb(test, index, sentence)]
            for edits in [*changes, ()] if not changes or rng.random() < _UNCHANGED else changes:
                if sum(len(edit.replacement) for edit in edits) < 2 * _LONGEST:
                    example = Example(sentence, edits, readings)
                    examples.setdefault(example.text, example)
    return [example for text, example in examples.items() if text.strip()]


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
        network, self._tokenizer = Checkpoint(spec).load_whole(TOKEN_HEAD, "float32")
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
