"""The BERT family run from its weights, against transformers' own classes."""

import numpy as np
import pytest
import torch
import transformers

from probemark.models.huggingface import kernels
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.huggingface.encoder import Encoder
from probemark.models.huggingface.tagger import StockNetwork, TokenRow
from tests.models.tiny import one_thread, tokenizer_of  # noqa: F401

pytestmark = [
    pytest.mark.usefixtures("one_thread"),
    pytest.mark.skipif(not kernels.available(), reason="needs an x86 processor"),
]
SIZES = {"vocab_size": 30, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}


def network_of(folder, family, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, num_labels=3, **SIZES, **settings)
    network = transformers.AutoModelForTokenClassification.from_config(config).eval()
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    network.save_pretrained(folder)
    return network


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta"])
def test_logits_equal_transformers_own(tmp_path, family):
    network = network_of(tmp_path, family, **({} if family == "distilbert" else {"layer_norm_eps": 0.01}))
    encoder = Encoder.load(Checkpoint.find(str(tmp_path)))
    chance = np.random.default_rng(0)
    lengths = [encoder.positions, 9, 9, 4, 1]
    rows = [
        TokenRow(*(tuple(chance.integers(0, top, length).tolist()) for top in (30, 2))) for length in lengths
    ]
    for row, ours in zip(rows, encoder.classify(rows), strict=True):
        types = {} if family == "distilbert" else {"token_type_ids": torch.tensor([row.type_ids])}
        theirs = network(torch.tensor([row.ids]), **types).logits[0].detach()
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert encoder.positions == StockNetwork(network, tokenizer_of("wordpiece", [])).positions


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {"hidden_act": "relu"}),
        ("bert", {"is_decoder": True}),
        ("bert", {"dtype": "bfloat16"}),
        ("electra", {}),
    ],
)
def test_anything_unusual_is_left_to_transformers(tmp_path, family, settings):
    network_of(tmp_path, family, **settings)
    assert Encoder.load(Checkpoint.find(str(tmp_path))) is None
