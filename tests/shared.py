"""Outside truth: the corpora and golden values in the `shared` folder beside the checkout."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not beside this checkout")

PUD = SHARED / "data/uner_english_pud/en_pud-ud-test.iob2"
ENGLISH_CORPORA = [
    PUD,
    SHARED / "data/uner_english_ewt/en_ewt-ud-dev.iob2",
    SHARED / "data/uner_english_ewt/en_ewt-ud-test.iob2",
    SHARED / "data/wnut17/emerging.test.annotated",
    SHARED / "data/wikigold/wikigold.conll.txt",
    SHARED / "data/broad_twitter_corpus/f.conll",
    SHARED / "data/ncbi_disease/test.tsv",
]


def golden(name):
    """A golden file, or {} without `shared`, so that parametrised tests can be collected and skip."""
    path = SHARED / "golden" / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
