"""The whole path with tuning, on tiny models that were trained on clean text alone."""

import re
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import spacy
import torch
import transformers

from probemark import perturbation
from probemark.data.types import Dataset, Sentence
from probemark.models.identity import digest_files
from probemark.perturb.audits import AUDITS
from probemark.perturb.cases import CaseMaker
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.repair import tuning
from probemark.repair.failures import training_tests
from probemark.store.schema import RunSummary
from probemark.text import Edit, Span
from probemark.text.labels import LabelAligner
from tests.models.tiny import one_thread, tagger_of  # noqa: F401
from tests.repair.conftest import PEOPLE, TESTED, UNTESTED, predict

pytestmark = pytest.mark.usefixtures("one_thread")


def digest(folder):
    return digest_files(Path(folder), filter(Path.is_file, Path(folder).rglob("*")))


@pytest.fixture(autouse=True)
def misspell():
    with patch.dict(PERTURBATIONS):

        @perturbation
        def misspell(sentence, context):
            return [(name.end(), name.end(), "h") for name in re.finditer("|".join(PEOPLE), sentence.text)]

        yield


def test_a_transformer_learns_to_read_misspelt_names(repaired, monkeypatch):
    """It knows ten names, and any misspelt word is one unknown piece."""
    words = {word: "O" for frame in (*TESTED, *UNTESTED) for word in frame.split()}
    network, tokenizer = tagger_of(words | dict.fromkeys(PEOPLE, "B-PER"))
    with torch.no_grad():
        network.get_input_embeddings().weight[tokenizer.unk_token_id, 5] = 1
    for part in (network, tokenizer):
        part.save_pretrained("tiny")
    before, taught, update = digest("tiny"), [], tuning.TransformersTrainer.update
    monkeypatch.setattr(
        tuning.TransformersTrainer, "update", lambda *given: taught.extend(given[1]) or update(*given)
    )
    Path("texts.txt").write_text(Path("texts.txt").read_text() + "\n" + TESTED[0].format("Amara").lower())
    done = repaired("hf:tiny", "min_micro_f1_score,misspell")
    assert "Repaired with tuning" in done.stdout, done.output
    assert predict("We met Amarah at the station .") == [[(7, 13, "PER")]]
    stock = transformers.pipeline("ner", "mended/model", aggregation_strategy="simple", device="cpu")
    assert [each["word"] for each in stock("We met Kenjih at the station .")] == ["Kenjih"]
    assert digest("tiny") == before
    assert taught and not any(each.clean.lower().startswith("we met") for each in taught)


def test_a_spacy_pipeline_learns_to_read_misspelt_names(repaired):
    """It was taught that they are not people."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    encoder = {"@architectures": "spacy.HashEmbedCNN.v2", "width": 16, "depth": 1, "embed_size": 300}
    encoder |= {"window_size": 1, "maxout_pieces": 2, "subword_features": True, "pretrained_vectors": None}
    nlp.add_pipe("ner", config={"model": {"hidden_width": 16, "tok2vec": encoder}})
    others = [name + "h" for name in PEOPLE]
    lessons = [
        spacy.training.Example.from_dict(
            nlp.make_doc(frame.format(name)),
            {"entities": [(at := frame.index("{"), at + len(name), "PER")] * (name in PEOPLE)},
        )
        for frame, name in product([*TESTED, *UNTESTED[::4]], [*PEOPLE, *others])
    ]
    optimizer = nlp.initialize(lambda: lessons)
    for at in range(150):
        nlp.update(lessons[at % 11 :: 11], sgd=optimizer)
    nlp.to_disk("tiny")
    before = digest("tiny")
    done = repaired("spacy:tiny", "min_micro_f1_score,misspell", both=("--device", "cpu"))
    assert "Repaired with tuning" in done.stdout, done.output
    found = [spacy.load(folder)("We met Kenjih at the station .").ents for folder in ("tiny", "mended/model")]
    assert [list(map(str, each)) for each in found] == [[], ["Kenjih"]]
    assert digest("tiny") == before


def test_no_name_in_training_is_one_that_an_audit_can_draw():
    sentences = [Sentence(f"We met Ann Lee {number} times", (Span(7, 14, "PER"),)) for number in range(200)]
    maker = CaseMaker(Dataset("", sentences), lexicons := Lexicons(), 0)
    [test] = training_tests(RunSummary(), ["name_audit"], lexicons, print)

    def names(cases):
        return {
            word for case in cases for edit in case.edits for word in re.findall(r"\w+", edit.replacement)
        }

    trained = names(case for at, each in enumerate(sentences) for case in maker.perturb(test, at, each))
    assert len(trained) > 300
    for audit in (name for name, design in AUDITS.items() if design.label == "PER"):
        audited = names(
            c for at, each in enumerate(sentences) for c in maker.fill(audit, at, each, each.entities, 0)
        )
        assert audited and not trained & audited


def test_gold_is_used_under_the_models_labels_and_its_other_types_stay():
    gold = Sentence("Ann left Oslo today", (Span(0, 3, "PER"), Span(9, 13, "LOC")))
    answers = [[(0, 3, "GPE"), (4, 8, "PERSON"), (14, 19, "DATE")], [(0, 2, "PERSON")]]
    targets = tuning.with_targets([gold, Sentence("Bo")], answers, LabelAligner(["LOC", "PER"], {}))
    assert targets[0].entities == ((0, 3, "PERSON"), (9, 13, "GPE"), (14, 19, "DATE"))
    assert targets[1].entities == ((0, 2, "PERSON"),)


def test_targets_follow_the_edits_and_then_the_wrapper():
    def without_stars(text):
        kept = [at for at, letter in enumerate(text) if letter != "*"]
        return [(text.replace("*", ""), [(at, at + 1) for at in kept])]

    edits = [Edit(0, 0, "Bo** ", "context"), Edit(5, 6, "*mm")]
    example = tuning.Example(Sentence("Ask Ann now", (Span(4, 7, "PER"),)), edits, without_stars)
    assert (example.text, example.spans) == ("Bo Ask Ammn now", [(7, 11, "PER")])
    assert example.unlabelled == [(0, 3, "")]


@pytest.mark.parametrize("stop", ["time", "Ctrl-C"])
def test_tuning_ends_at_the_limit_or_at_ctrl_c_and_shows_the_time_left(monkeypatch, stop):
    rates, lines = [], []

    def update(batch, rate):
        if stop == "Ctrl-C" and len(rates) == 3:
            raise KeyboardInterrupt
        rates.append(rate)

    monkeypatch.setattr(tuning, "time", SimpleNamespace(monotonic=lambda: 6 * len(rates)))
    trainer = SimpleNamespace(enough=10**6, update=update)
    seen = tuning.tune(trainer, lambda _: [SimpleNamespace(text="x" * 3000)] * 500, 60, 0, lines.append)
    assert seen == len(rates) == (10 if stop == "time" else 3)
    assert lines[0].startswith("Tuning: 20%, 0:48 left")
    assert rates[-1] == pytest.approx(0.1 if stop == "time" else 0.8)
