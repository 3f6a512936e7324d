"""Specs, and a back end in another package."""

import json
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

from probemark.cli.app import app
from probemark.errors import InputError
from probemark.models import generator_model, ner_model, registry
from probemark.tasks.classification import task as classification
from tests.engine.stand_ins import run

FACTORIES = """
import re

def finder(word):
    return lambda texts: [[(*found.span(), "PER") for found in re.finditer(word, text)] for text in texts]

class Parrot:
    def __init__(self, word):
        self.word = word

    def generate(self, texts):
        return [self.word] * len(texts)
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    about = tmp_path / "acme_models-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: acme-models\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        "[probemark.models]\nfinder = acme_models:finder\nparrot = acme_models:Parrot\n"
        "hf = acme_models:finder\n"
    )
    (tmp_path / "acme_models.py").write_text(FACTORIES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_another_package_adds_a_back_end(installed):
    Path("data.conll").write_text("Ann B-PER\nleft O\n\nBo B-PER\nstayed O\n")
    command = "run --model finder:Ann --data data.conll --tests min_micro_f1_score --out run"
    CliRunner().invoke(app, command.split(), catch_exceptions=False)
    saved = json.loads(Path("run/results.json").read_text())
    assert (saved["model"], saved["results"][0]["value"]) == ("finder:Ann", pytest.approx(2 / 3))
    assert run(generator_model("parrot:No: never"), ["Is it?"])[0][0].text == "No: never"


def test_an_added_scheme_is_offered_and_replaces_no_built_in_one(installed):
    with pytest.raises(InputError, match=r"not a model spec.*hf:NAME_OR_DIR.*finder:NAME, parrot:NAME$"):
        ner_model("findr:Ann")
    with pytest.raises(InputError, match="neither a model's folder"):
        ner_model("hf:/no/such/folder")


@pytest.mark.parametrize("scheme", registry.BACK_ENDS)
def test_every_registered_back_end_finds_entities(scheme):
    prompted = scheme in ("openai", "anthropic")
    assert callable(registry.BACK_ENDS[scheme].find("generator" if prompted else "ner"))


def test_adapters_keep_the_names_that_are_in_cache_keys():
    modules = [import_module(each.module, "probemark.models") for each in registry.BACK_ENDS.values()]
    names = {name for module in (*modules, classification) for name in vars(module)}
    libraries = ("Transformers", "Spacy", "Presidio", "Gliner")
    assert names >= {f"{form}{library}Ner" for form in ("Saved", "Loaded") for library in libraries}
    assert names >= {f"{kind}Classifier" for kind in ("Transformers", "Spacy", "Python", "Http", "Prompted")}
    assert names >= {"HttpNer", "PythonNer", "PromptedNer"}
    assert names >= {"HttpGenerator", "PythonGenerator", "LocalModel", "ApiModel"}


def test_a_path_in_a_spec_is_taken_from_the_configs_folder(tmp_path):
    (tmp_path / "model.py").touch()
    for spec in ("python:model.py:predict", "python:model.py", "spacy:model.py"):
        assert registry.beside(spec, tmp_path) == spec.replace("model.py", str(tmp_path / "model.py"))
    for spec in ("openai:model.py", "hf:other", "python:" + "x" * 5000):
        assert registry.beside(spec, tmp_path) == spec
