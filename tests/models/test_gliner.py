"""The real library, on a tiny model with random weights."""

import json
import shutil

import pytest
import torch
import transformers

from probemark.errors import InputError
from probemark.models import ModelOptions, ner_model
from tests.engine.stand_ins import run
from tests.models.tiny import one_thread, tokenizer_of  # noqa: F401

gliner = pytest.importorskip("gliner")
pytestmark = pytest.mark.usefixtures("one_thread")
WORDS = ["Ann", "Lee", "left", "Oslo", "and", "PER", "LOC", "##x"]
TYPES = ("PER", "LOC")
TEXTS = ["Ann Lee left Oslo", "Oslo and Ann", " "]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    encoder, folder = tmp_path_factory.mktemp("encoder"), tmp_path_factory.mktemp("gliner")
    tokenizer = tokenizer_of("wordpiece", WORDS)
    tokenizer.model_max_length = 64
    tokenizer.save_pretrained(encoder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.BertConfig(vocab_size=len(tokenizer), max_position_embeddings=64, **sizes).save_pretrained(
        encoder
    )
    torch.manual_seed(0)
    config = {"model_name": str(encoder), "hidden_size": 16, "max_len": 24, "max_width": 2}
    gliner.GLiNER.from_config(config, backbone_from_pretrained=False).save_pretrained(folder)
    return folder


def answers_of(model, texts, types=TYPES):
    return run(ner_model(model, ModelOptions(entity_types=types)), texts)


def test_a_folder_and_a_loaded_model_give_the_librarys_entities(folder):
    network = gliner.GLiNER.from_pretrained(folder)
    theirs = network.inference(TEXTS, list(TYPES))
    assert theirs[0]
    network.train()
    for model in (f"gliner:{folder}", network):
        for answer, found in zip(answers_of(model, TEXTS)[0], theirs, strict=True):
            assert list(answer.spans) == [(each["start"], each["end"], each["label"]) for each in found]
            assert answer.confidences == pytest.approx([each["score"] for each in found], abs=1e-5)
    assert network.training


def test_other_labels_or_another_order_are_asked_anew(folder):
    orders = (TYPES, TYPES, TYPES[::-1])
    assert [answers_of(f"gliner:{folder}", TEXTS, types)[1].sent for types in orders] == [3, 0, 3]


@pytest.mark.filterwarnings("error:Sentence of length")
@pytest.mark.parametrize("word", ["Ann", "Annxxxxx"], ids=["many words", "many pieces"])
def test_no_part_of_a_long_text_goes_unread(folder, word):
    network = gliner.GLiNER.from_pretrained(folder)
    inference = network.inference
    network.inference = lambda texts, labels: inference(texts, labels, threshold=0)
    text = " ".join([word] * 100)
    [answer], _ = answers_of(network, [text])
    edges = [0, *(edge for start, end, _ in answer.spans for edge in (start, end)), len(text)]
    # Random weights pair words up differently in two windows, so a seam may fall on a word of no pair.
    assert edges == sorted(edges)
    assert max(len(text[a:b].split()) for a, b in zip(edges[::2], edges[1::2], strict=True)) <= 1


@pytest.mark.filterwarnings("ignore:Sentence of length")
def test_a_mask_ends_where_the_library_stops_reading(folder):
    text, model = " ".join(["Ann Lee left Oslo"] * 25), f"gliner:{folder}"
    [theirs] = gliner.GLiNER.from_pretrained(folder).inference([text], list(TYPES))
    [windowed], _ = answers_of(model, [text])
    [mask], _ = run(ner_model(model, ModelOptions(entity_types=TYPES, masked=True)), [text])
    assert list(mask.spans) == [(each["start"], each["end"], each["label"]) for each in theirs]
    assert mask.spans[-1].end < len(text) / 2 < windowed.spans[-1].end


@pytest.mark.parametrize("inline", [True, False], ids=["in its config", "in the encoder's folder"])
def test_code_in_a_checkpoint_is_never_run(folder, tmp_path, inline):
    copy = shutil.copytree(folder, tmp_path / "copy")
    config = json.loads((copy / "gliner_config.json").read_text())
    encoder = config["encoder_config"] | {"auto_map": {"AutoModel": "own.Own"}, "_name_or_path": str(copy)}
    (copy / "config.json").write_text(json.dumps(encoder))
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config |= {"model_name": str(copy), "encoder_config": encoder if inline else None}
    (copy / "gliner_config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="code of its own"):
        answers_of(f"gliner:{copy}", TEXTS)
    assert not (tmp_path / "ran").exists()


def test_another_kind_of_folder_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"holds no gliner_config\.json"):
        ner_model(f"gliner:{tmp_path}")
