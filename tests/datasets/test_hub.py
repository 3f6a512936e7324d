"""The hub's client is replaced: these check what is asked of it."""

import pytest

from probemark.data import ReadOptions, load
from probemark.errors import InputError
from tests.datasets.forms import CLEAN, RECORDS, content

COPY = "refs/convert/parquet"


@pytest.fixture
def asked(monkeypatch, tmp_path):
    import datasets

    calls = []

    def load_dataset(name, subset, **more):
        calls.append((name, subset, more))
        if "/" not in name or (name == "someone/private" and more):
            raise FileNotFoundError("not found")
        if name in ("eriktks/conll2003", "someone/private") and more.get("revision") != COPY:
            raise RuntimeError("Dataset scripts are no longer supported, but found x.py")
        return {"test": datasets.Dataset.from_list(RECORDS)}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.load_dataset", load_dataset)
    return calls


@pytest.mark.parametrize(
    ("source", "subset", "call"),
    [
        ("someone/corpus", "en", ("someone/corpus", "en", {})),
        ("someone/corpus@v1.2", None, ("someone/corpus", None, {"revision": "v1.2"})),
        (f"someone/corpus@{COPY}", "en", ("someone/corpus", None, {"revision": COPY, "data_dir": "en"})),
        ("eriktks/conll2003", None, ("eriktks/conll2003", None, {"revision": COPY})),
        ("hf:conll2003", None, ("eriktks/conll2003", None, {"revision": COPY})),
        ("wikiann", "en", ("unimelb-nlp/wikiann", "en", {})),
    ],
)
def test_what_is_asked_for(asked, source, subset, call):
    dataset = load(source, ReadOptions(subset=subset))
    assert (content(dataset), asked[-1]) == (CLEAN, call)
    assert any("Parquet copy" in notice for notice in dataset.notices) == (call[2].get("revision") == COPY)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("wikiann", "write unimelb-nlp/wikiann"),
        ("hf:unheard_of", "write OWNER/NAME"),
        ("someone/private", "Parquet copy or a local file"),
        ("eriktks/conll2003@abc123", f"eriktks/conll2003@{COPY}"),
    ],
)
def test_a_refusal_says_what_to_write(asked, source, advice):
    with pytest.raises(InputError, match=advice):
        load(source)


@pytest.mark.parametrize(
    "name", ["test.conll", "missing", "data/test", "a/test.iob2", "./a/b", "a/b/c", "/no/such", "data/a@b"]
)
def test_a_missing_file_is_not_looked_for_on_the_hub(asked, name):
    with pytest.raises(InputError, match="no such file"):
        load(name)
    assert not asked
