"""A token classifier alone, well batched, on the texts that probemark sent: `bare.py NAME TEXTS RESULT`."""

import json
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

TOKENS_A_BATCH = 512


name, texts, result = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(name)
network = AutoModelForTokenClassification.from_pretrained(name)
inputs = json.loads(Path(texts).read_text())["texts"]
started = time.perf_counter()
# A text past the model's limit is cut into parts that do not overlap, which is the least work that reads it.
parts = tokenizer(inputs, truncation=True, max_length=TOKENS_A_BATCH, return_overflowing_tokens=True)
rows = sorted(parts["input_ids"], key=len, reverse=True)
distinct = len(set(map(tuple, rows)))
while rows:
    size = max(1, TOKENS_A_BATCH // len(rows[0]))
    batch, rows = rows[:size], rows[size:]
    with torch.inference_mode():
        network(**tokenizer.pad({"input_ids": batch}, return_tensors="pt")).logits.argmax(-1)
Path(result).write_text(json.dumps({"seconds": time.perf_counter() - started, "sequences": distinct}))
