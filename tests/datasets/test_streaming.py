"""Of a large file only a sample is held, and reading in blocks changes nothing."""

import gzip
from collections import Counter
from random import Random

import pytest

from probemark.data import collector, load
from probemark.data.files import limits, text
from probemark.errors import InputError
from tests.datasets.forms import delimited, jsonl

ROWS = [(f"Zoë has {n}", [[0, 3, "RARE" if n == 77 else "PER"]]) for n in range(300)]
POOLS = {
    "a.txt": "".join(f"{line}\n" for line, _ in ROWS),
    "a.jsonl": jsonl({"text": line, "spans": spans} for line, spans in ROWS),
    "a.csv": delimited([["text", "spans"], *([f"{line}\n, too", str(spans)] for line, spans in ROWS)]),
    "a.conll": "".join(f"Zoë B-{spans[0][2]}\nhas O\n{line[8:]} O\n\n" for line, spans in ROWS),
}


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(collector, "HELD_TEXTS", 50)
    monkeypatch.setattr(text, "_BLOCK", 256)


def saved(tmp_path, name):
    (tmp_path / name).write_text(POOLS[name], encoding="utf-8")
    return tmp_path / name


def test_an_ordinary_file_is_held_whole_and_shuffled_by_its_seed(tmp_path):
    dataset = load(saved(tmp_path, "a.txt"), limit=5, seed=3)
    Random("sample 3").shuffle(order := list(range(300)))
    assert (dataset.pool, [position for position, _ in dataset.shuffled(3)]) == (None, order)


@pytest.mark.parametrize("name", POOLS)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_sample_of_a_large_file(tmp_path, name, end, request):
    (path := tmp_path / name).write_bytes(gzip.compress(POOLS[name].replace("\n", end).encode()))
    whole = load(path)
    request.getfixturevalue("large")
    small, larger = (load(path, limit=limit) for limit in (7, 40))
    assert (len(small.sentences), small.size, small.labels) == (7, 300, whole.labels)
    assert small.shuffled(0) == larger.shuffled(0)[:7] != load(path, limit=7, seed=1).shuffled(1)
    assert all(whole.sentences[position] == sentence for position, sentence in larger.numbered())


def test_every_text_is_as_likely_to_be_drawn(large):
    drawn = Counter()
    for seed in range(200):
        sample = collector.Sample(30, seed)
        for n in range(300):
            sample.add(collector.Sentence(str(n)))
        drawn.update(position // 50 for position in sample.result()[1].positions)
    assert all(880 < drawn[part] < 1120 for part in range(6))  # four standard deviations


@pytest.mark.parametrize("name", POOLS)
@pytest.mark.parametrize("limit", ["SENTENCES", "FILE_BYTES"])
def test_a_file_too_large_to_hold_can_be_sampled(tmp_path, monkeypatch, large, name, limit):
    monkeypatch.setattr(limits, limit, 299)
    with pytest.raises(InputError, match="--limit"):
        load(saved(tmp_path, name))
    assert load(saved(tmp_path, name), limit=5).size == 300
