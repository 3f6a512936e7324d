"""A pretrained model, against transformers' own forward pass."""

import pytest
import torch
import transformers
from seqeval.metrics.sequence_labeling import get_entities

from probemark.errors import InputError
from probemark.models import ner_model
from tests.engine.stand_ins import run
from tests.models.tiny import one_thread  # noqa: F401

pytestmark = [pytest.mark.real_model, pytest.mark.usefixtures("one_thread")]
NAME = "dslim/distilbert-NER"
TEXTS = [
    "Ingeborg Wojciechowska left Oslo for Ouagadougou on Friday .",
    "The World Health Organization praised Kenya , Peru and New Zealand .",
    "NGOZI OKAFOR JOINED SIEMENS IN MUNICH",
    "it rained",
    "Ravi",
]


def test_entities_equal_those_of_a_plain_forward_pass_decoded_by_seqeval():
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    network = transformers.AutoModelForTokenClassification.from_pretrained(NAME)
    document = "The committee met again and talked about the budget . " * 60 + "Then Maria Lopez spoke ."
    answers, _ = run(ner_model(f"hf:{NAME}"), [*TEXTS, document])
    for text, answer in zip(TEXTS, answers, strict=False):
        words = text.split()
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            best = network(**inputs).logits[0].argmax(-1).tolist()
        tags = [network.config.id2label[best[inputs.word_ids().index(at)]] for at in range(len(words))]
        expected = [(" ".join(words[first : last + 1]), label) for label, first, last in get_entities(tags)]
        assert [(text[start:end], label) for start, end, label in answer.spans] == expected
    assert (28, 32, "LOC") in answers[0].spans
    assert answers[-1].spans == ((document.index("Maria"), document.index(" spoke"), "PER"),)
    assert run(ner_model(f"hf:{NAME}"), TEXTS)[1].sent == 0


def test_a_misspelt_hub_name_is_bad_input():
    with pytest.raises(InputError, match="no such folder"):
        ner_model("hf:dslim/distilbert-NERR")
