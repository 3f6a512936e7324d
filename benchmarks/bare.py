"""The model alone, well batched, on the texts that probemark sent: `bare.py SPEC TEXTS RESULT`."""

import json
import sys
import time
from pathlib import Path

TOKENS_A_BATCH = 512


def transformers_model(name):
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    network = AutoModelForTokenClassification.from_pretrained(name)

    def run(texts):
        rows = sorted(tokenizer(texts)["input_ids"], key=len, reverse=True)
        while rows:
            size = max(1, TOKENS_A_BATCH // len(rows[0]))
            batch, rows = rows[:size], rows[size:]
            with torch.inference_mode():
                network(**tokenizer.pad({"input_ids": batch}, return_tensors="pt")).logits.argmax(-1)

    return run


def spacy_model(name):
    import spacy

    nlp = spacy.load(name, disable=["tagger", "attribute_ruler", "lemmatizer"])
    return lambda texts: [doc.ents for doc in nlp.pipe(sorted(texts, key=len, reverse=True))]


spec, texts, result = sys.argv[1:]
kind, _, name = spec.partition(":")
model = {"hf": transformers_model, "spacy": spacy_model}[kind](name)
inputs = json.loads(Path(texts).read_text())["texts"]
started = time.perf_counter()
model(inputs)
Path(result).write_text(json.dumps({"seconds": time.perf_counter() - started}))
