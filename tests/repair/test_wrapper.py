"""What holds of predict.py for any text and any choice of remedies."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.data.types import Dataset, Sentence
from probemark.models import ModelOptions
from probemark.repair.wrapper import Wrapper, word_list
from probemark.text import Span
from probemark.text.masks import Mask

PIECES = ["Ann", "ann", "ANN", "Аnn", "A\u200bnn", "Zoe\u0308", "İß", "ﬁ", "12", "34", "the", "😀", "北", "’"]
TEXTS = st.lists(st.sampled_from([*PIECES, " ", " ", "  ", "\n", "\u00a0", ".", "-"]), max_size=90).map(
    "".join
)
MODEL = {"kind": "python", "module": "none", "attribute": "none", "window": 20_000, "paths": {}}


def find(text):
    return [(*found.span(), "PER") for found in re.finditer(r"\bAnn\b|12 34", text)]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder, loaded = tmp_path_factory.mktemp("mended"), {}
    (folder / "words.txt").write_text("the\nNATO\n")

    def make(*remedies, masks=False, redact=None):
        if (key := (remedies, masks, redact)) not in loaded:
            module = loaded[key] = Wrapper(folder, MODEL, masks, bool(redact), remedies=remedies).load()
            module.ask = lambda texts: list(map(redact or find, texts))
        return loaded[key]

    return make


EVERY_STEP = ("normalise_unicode", "strip_accents", "restore_case", "normalise_spaces")
FOR_MASKS = (*EVERY_STEP, "join_digits", "capitalise_names", "whole_values", "random_strings", "repeats")
FOR_MASKS += ("windows of 120",)


@given(TEXTS)
def test_every_character_of_a_reading_has_its_place_in_order(load, text):
    for reading, origins in load(*FOR_MASKS, masks=True).readings(text):
        assert len(reading) == len(origins)
        assert origins == sorted(origins)
        assert all(0 <= start < end <= len(text) for start, end in origins)


@given(TEXTS)
def test_a_repaired_redactor_hides_all_that_the_original_did(load, text):
    [spans] = load(*FOR_MASKS, masks=True).predict([text])
    mask = Mask(text, map(Span._make, spans))
    assert not any(mask.showing(start, end) for start, end, _ in find(text))


def tag(text):
    return re.sub(r"\bAnn\b|12 34", "<X>", text)


@given(TEXTS)
def test_redacted_text_survives_alignment_and_no_value_comes_back(load, text):
    assert load(masks=True, redact=tag).predict([text])[0].split() == tag(text).split()
    assert not re.search(
        r"\bAnn\b(?<!>Ann)(?!<)", load(*FOR_MASKS, masks=True, redact=tag).predict([text])[0]
    )


def test_an_entity_is_found_once_wherever_the_windows_meet(load):
    texts = ["x " * before + "12 34 Ann" + " y" * 100 for before in range(120)]
    assert load("windows of 120").predict(texts) == list(map(find, texts))


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("THE NATO ENVOY. THE END", "The NATO Envoy. The End"),
        ("ann's the one\nKeep THE case", "Ann's the One Keep THE case"),
        ("A\u200bnn\u00a0\tZoe\u0308 “Аnn” 😀 x", 'Ann Zoe "Ann" x'),
    ],
)
def test_readings(load, text, reading):
    assert load(*EVERY_STEP).readings(text)[0][0] == reading


@pytest.mark.parametrize(
    ("remedy", "text", "masked"),
    [
        ("random_strings", "use xk_9fQ2mZ7pLw4RbT1vHs8N.", ["xk_9fQ2mZ7pLw4RbT1vHs8N"]),
        ("random_strings", "getElementsByTagName, internationalisation, 20210111113610123", []),
        ("whole_values", "Ann-Marie has 56 12 34 78, or 90", ["Ann-Marie", "56 12 34 78"]),
        ("repeats", "Ann, ANN and Anna", ["Ann", "ANN"]),
        ("join_digits", "5512/3456/7890 and 12.34", ["12/34"]),
    ],
)
def test_what_a_mask_gains(load, remedy, text, masked):
    assert [text[start:end] for start, end, _ in load(remedy, masks=True).predict([text])[0]] == masked


def test_the_word_list_has_ordinary_words_and_none_of_the_datas_names():
    texts = ["We told Brown of the NATO glorping by kjones@example.org today"] * 3 + ["We saw zorb once"]
    words = set(word_list(Dataset("", list(map(Sentence, texts)))).splitlines())
    assert words >= {"cities", "stopped", "making", "NATO", "glorping"}
    assert not words & {"brown", "Brown", "kjones", "zorb", "james"}


@pytest.mark.parametrize("kind", ["hf", "gliner", "spacy", "presidio", "http"])
def test_names_from_the_user_stay_text_in_the_code(tmp_path, kind):
    odd = "a'\"\n)#"
    model = MODEL | {"kind": kind, "source": repr(odd), "url": repr(odd), "language": odd, "headers": "{}"}
    model |= {
        "body": "texts",
        "trust_env": False,
        "options": ModelOptions(entity_types=(odd,)),
        "paths": {"label": odd},
    }
    assert callable(Wrapper(tmp_path, model, False, False, 0.5).load().predict)


@pytest.mark.parametrize(
    ("kind", "tuned", "read"),
    [("hf", True, "ask the ann"), ("hf", False, "Ask the Ann"), ("spacy", True, "Ask the Ann")],
)
def test_only_a_tuned_transformer_reads_capitals_as_small_letters(tmp_path, kind, tuned, read):
    (tmp_path / "words.txt").write_text("the\n")
    model = {"kind": kind, "source": "'none'", "window": 500, "options": ModelOptions()}
    wrapper = Wrapper(tmp_path, model, False, False, remedies=("restore_case", *["tuning"] * tuned))
    assert [wrapper.load().readings(text)[0][0] for text in ("ASK THE ANN", "Ask Ann")] == [read, "Ask Ann"]
    assert ("words.txt" in wrapper.source()) == (read != read.lower())
