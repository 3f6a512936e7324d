"""Real transformers models whose weights are a look-up table, so that each piece's label is known."""

import pytest
import tokenizers
import torch
import transformers
from tokenizers import models, pre_tokenizers, processors

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


@pytest.fixture
def one_thread():
    """torch's threads spin while they wait for each other, which is very slow on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def tokenizer_of(kind, pieces):
    """`pieces` are written as that kind of tokenizer spells them."""
    vocabulary = list(dict.fromkeys([*SPECIAL, *pieces]))
    if kind == "wordpiece":
        ids = {piece: number for number, piece in enumerate(vocabulary)}
        backend = tokenizers.Tokenizer(models.WordPiece(ids, unk_token="<unk>"))
        backend.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=False)
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        vocabulary += sorted({"▁", *pre_tokenizers.ByteLevel.alphabet()} - set(vocabulary))
        backend = tokenizers.Tokenizer(models.Unigram([(piece, -1.0) for piece in vocabulary], unk_id=3))
        backend.pre_tokenizer = (
            pre_tokenizers.ByteLevel(add_prefix_space=False)
            if kind == "bytes"
            else pre_tokenizers.Metaspace()
        )
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", None, [("<s>", 0), ("</s>", 2)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", unk_token="<unk>"
    )


def tagger_of(tags_by_piece, kind="wordpiece", positions=512):
    tokenizer = tokenizer_of(kind, tags_by_piece)
    tags = list(dict.fromkeys(["O", *tags_by_piece.values()]))
    family = "Bert" if kind == "wordpiece" else "Roberta"
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=positions,
        pad_token_id=1,
        id2label=dict(enumerate(tags)),
    )
    network = getattr(transformers, f"{family}ForTokenClassification")(config)
    with torch.no_grad():
        for name, weights in network.named_parameters():
            weights.fill_(name.endswith("LayerNorm.weight"))
        for piece, number in tokenizer.get_vocab().items():
            network.get_input_embeddings().weight[number, tags.index(tags_by_piece.get(piece, "O"))] = 1
        network.classifier.weight.copy_(torch.eye(len(tags), 16))
    return network, tokenizer


def saved(folder, *arguments, **options):
    for part in tagger_of(*arguments, **options):
        part.save_pretrained(folder)
    return f"hf:{folder}"
