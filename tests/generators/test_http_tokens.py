"""Confidences, nested entities and tokenizers' pieces in the replies of an NER service."""

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from probemark.models import Failure
from tests.generators.standin import read_reply


def read(text, entities, **fields):
    return read_reply([text], [entities], entity_fields=fields)[0]


@pytest.mark.parametrize(
    ("entity", "confidences"),
    [
        ([0, 3, "PER", "Ann", 0.5], (0.5,)),
        (["Ann", 0, 3, "PER", 1], (1.0,)),
        ({"offset": 0, "length": 3, "category": "PER", "confidenceScore": 0.5}, (0.5,)),
        ({"start": 0, "end": 3, "label": "PER", "score": "0.5"}, (0.5,)),
        ({"start": 0, "end": 3, "label": "PER", "score": 50}, ()),
        ({"start": 0, "end": 3, "label": "PER", "score": float("nan")}, ()),
    ],
)
def test_confidences(entity, confidences):
    answer = read("Ann left", [entity])
    assert (answer.spans, answer.confidences) == (((0, 3, "PER"),), confidences)


def test_nested_entities_keep_their_own_confidences():
    found = [{"start": 8, "end": 13, "label": "LOC", "p": 0.25}, {"start": 0, "end": 13, "label": "ORG"}]
    answer = read("Bank of China", found, confidence="p")
    assert (answer.spans, answer.confidences) == (((0, 13, "ORG"), (8, 13, "LOC")), (None, 0.25))


@pytest.mark.parametrize(
    ("pieces", "spans"),
    [
        ([["##ori", 1, 4, "I-PER"]], ()),
        ([["K", 0, 1, "O"], ["##ori", 1, 4, "B-PER"], ["Lee", 5, 8, "I-PER"]], ((5, 8, "PER"),)),
        ([["K", 0, 1, "B-PER"], ["##ori", 1, 4, "O"], ["Lee", 5, 8, "I-PER"]], ((0, 8, "PER"),)),
        ([["K", 0, 1, "B-PER"], ["##i", 3, 4, "B-LOC"]], ((0, 4, "PER"),)),
        # The service has joined these itself, so they are what its users get.
        ([["K", 0, 1, "PER"], ["##ori", 1, 4, "LOC"]], ((0, 1, "PER"), (1, 4, "LOC"))),
    ],
)
def test_a_word_takes_the_type_of_its_first_piece(pieces, spans):
    assert read("Kori Lee", pieces).spans == spans


@pytest.mark.parametrize("space", [[3, 4], [4, 4], [4, 5]])
def test_a_words_first_piece_may_be_the_space_before_it(space):
    assert read("Ann Åsa", [["Ann", 0, 3, "B-PER"], ["Ġ", *space, "B-LOC"]]).spans == (
        (0, 3, "PER"),
        (4, 7, "LOC"),
    )


def test_a_joined_entitys_confidence_is_the_mean_over_its_words():
    pieces = [[0, 1, "B-PER", 1.0], [1, 4, "I-PER", 0.0], [5, 8, "I-PER", 0.5]]
    assert read("Kori Lee", pieces).confidences == (0.75,)


@given(st.text("aZëÅ北ğы", min_size=1, max_size=5), st.booleans())
def test_robertas_byte_pieces_are_joined(name, trim):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    merges = [("Z", "Ã"), ("«", "a"), ("Ġ", "a"), ("Ġ", "Å")]
    vocabulary = {piece: n for n, piece in enumerate([*alphabet, *map("".join, merges)])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, merges))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = tokenizers.processors.ByteLevel(trim_offsets=trim)
    text = f"é {name} x"
    encoded = tokenizer.encode(text)
    pieces = zip(encoded.tokens, encoded.offsets, encoded.word_ids, strict=True)
    found = [[piece, *offsets, "I-PER"] for piece, offsets, word in pieces if word == 1]
    assert read(text, found).spans == ((2, 2 + len(name), "PER"),)


@pytest.mark.parametrize("piece", [["ĠZoÃ«", 2, 4, "B-PER"], ["ĠZo", 2, 5, "B-PER"], ["Ã«", 2, 3, "B-PER"]])
def test_byte_pieces_must_still_fit_their_offsets(piece):
    assert type(read("a Zoë", [piece])) is Failure
