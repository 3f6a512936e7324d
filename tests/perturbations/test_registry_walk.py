"""What must hold for every registered perturbation, on any text."""

import re
from itertools import permutations

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from probemark import perturbation
from probemark.core.config import load_config
from probemark.core.task import task_class
from probemark.data.types import Sentence
from probemark.errors import InputError
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.text import OffsetMap, Span, apply_edits, trim
from tests.perturbations.marked import edits_of, parse

BUILT_IN = [name for name, p in PERTURBATIONS.items() if p.built_in]
# Random characters alone would never reach the perturbations that look for words.
RICH = (
    "[Maria Garcia PER] told [James Smith PER] that she is not in [Kenya LOC] or [Japan LOC], because his "
    '"new" color is a big problem for her 5-year-old child. He saw 12 people from [Zürich LOC] in the '
    "centre, and they thanked [Mohammed PER] and [Mary PER] themselves"
)
NO_PRONOUNS = "[Ahmed Khan PER] met [Emily Smith PER] and [Kevin Nguyen PER]."
PIECES = [
    *re.findall(r"\w+", parse(RICH + NO_PRONOUNS).text),
    *("is not", "I am", "do n't", "'s", "1 year old", "an 8 - year - old", "by the way", "the Netherlands"),
    *("an", "A", "Straße", "İ", "ǆ", "ﬁ", "ΟΔΟΣ", "e\u0301", "\u0301", "北京", "😀", "\u200b", "Ω", "\ufffc"),
    *("@", "@bo", "x.org", "http://x.org/a", "...", "--", *",.!-'\"/"),
]


@st.composite
def sentences(draw):
    piece = st.sampled_from(PIECES) | st.sampled_from(PIECES) | st.text(max_size=4)
    gap = st.sampled_from([" ", " ", " ", " ", "", "\n", "\xa0"])
    text = "".join(a + b for a, b in draw(st.lists(st.tuples(piece, gap), max_size=14)))
    # Entities may be nested, may touch, and may begin inside a word.
    word_edges = [0, *(edge for word in re.finditer(r"\w+", text) for edge in word.span())]
    edge = st.sampled_from(word_edges) | st.integers(0, len(text))
    label = st.sampled_from(["PER", "LOC", "AGE", "disease"])
    drawn = draw(st.none() | st.lists(st.tuples(edge, st.integers(1, 9), label), max_size=4))
    if drawn is None:
        return Sentence(text)
    # Spans over several words, which hold the others or cut across them.
    for start, end in map(sorted, draw(st.lists(st.tuples(edge, edge), max_size=2))):
        drawn.append((start, end - start, draw(label)))
    spans = {trim(text, Span(start, min(len(text), start + size), label)) for start, size, label in drawn}
    return Sentence(text, tuple(sorted(spans - {None})))


def check(test, sentence, edits):
    gold = sentence.entities or ()
    offsets = OffsetMap(sentence.text, edits)  # refuses unsorted, overlapping and stray edits
    assert not any(edit.start < edge < edit.end for edit in edits for span in gold for edge in span[:2]), test
    for span in gold:
        image = offsets.image(span)
        assert image is not None, test
        assert (image.latest_start, image.earliest_end) == image.span[:2], test
        start, end, _ = span
        inside = [e for e in edits if start <= e.start and e.end <= end and e.start < end and e.end > start]
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in inside]
        mention = apply_edits(sentence.text[start:end], moved).strip()
        # The plural ending that an age gains is the one thing to join an entity from outside.
        endings = ("", "s", "S") if test == "randomize_age" else ("",)
        assert offsets.changed[image.span.start : image.span.end] in {mention + e for e in endings}, test
    for (a, new_a), (b, new_b) in permutations(zip(gold, offsets.move_all(gold), strict=True), 2):
        assert (holds(a, b), a.overlaps(b)) == (holds(new_a, new_b), new_a.overlaps(new_b)), test


def holds(outer, inner):
    return outer.start <= inner.start and inner.end <= outer.end


@settings(max_examples=settings().max_examples * 7)
@given(sentences(), st.integers(0, 9), st.sampled_from([1.0, 0.5]))
@example(Sentence("an 8 - year - old ", (Span(0, 1, "AGE"),)), 0, 1.0)
def test_edits_are_valid_and_gold_survives_them(sentence, seed, prob):
    for test in BUILT_IN:
        if sentence.entities is not None or not PERTURBATIONS[test].needs_gold:
            edits = edits_of(test, sentence, seed, prob=prob)
            check(test, sentence, edits)
            assert edits == edits_of(test, sentence, seed, prob=prob), test


@pytest.mark.parametrize("test", BUILT_IN)
def test_each_changes_a_rich_text_with_no_parameters(test):
    made = {sentence: edits_of(test, sentence) for sentence in map(parse, [RICH, NO_PRONOUNS])}
    assert any(apply_edits(sentence.text, edits) != sentence.text for sentence, edits in made.items())
    for sentence, edits in made.items():
        check(test, sentence, edits)


@pytest.mark.parametrize("test", BUILT_IN)
def test_each_keeps_an_entity_inside_the_one_that_holds_it(test):
    text = 'The Bank of Japan told the "Dutch Army" of Mary Smith Hall in Kenya that Ann Lee left Japan.'
    mentions = [("Bank of Japan", "ORG"), ("Japan", "LOC"), ("Dutch Army", "ORG"), ("Dutch", "MISC")]
    mentions += [
        ("Mary Smith Hall", "LOC"),
        ("Mary Smith", "PER"),
        ("Hall in Kenya", "LOC"),
        ("Ann Lee", "PER"),
    ]
    gold = [Span(text.index(name), text.index(name) + len(name), label) for name, label in mentions]
    sentence = Sentence(text, (*sorted(gold), Span(len(text) - 6, len(text) - 1, "LOC")))
    for seed in range(5):
        check(test, sentence, edits := edits_of(test, sentence, seed))
        if PERTURBATIONS[test].swap or test == "swap_entities":
            assert all(edit.start >= text.index("Ann") for edit in edits)


@given(sentences())
def test_case_changes_agree_with_python(sentence):
    text = sentence.text
    assert apply_edits(text, edits_of("uppercase", sentence)) == text.upper()
    assert apply_edits(text, edits_of("lowercase", sentence)).casefold() == text.lower().casefold()


def test_only_tests_that_need_english_words_are_english_only():
    robustness = [name for name in BUILT_IN if PERTURBATIONS[name].category == "robustness"]
    assert {name for name in robustness if PERTURBATIONS[name].english_only} == {
        "add_abbreviation", "add_contraction", "add_slangs", "add_speech_to_text_typo",
        "adjective_antonym_swap", "adjective_synonym_swap", "american_to_british", "british_to_american",
        "dyslexia_word_swap", "number_to_word", "randomize_age",
    }  # fmt: skip


@pytest.mark.parametrize("task", ["ner", "redaction", "classification"])
def test_no_perturbation_can_take_the_place_of_a_built_in_test(task):
    built_in = task_class(task).catalogue(load_config({"task": task})).keys() - PERTURBATIONS.keys()
    for name in (*built_in, "finds_entities"):
        with pytest.raises(InputError, match="kept for built-in tests"):
            perturbation(name)(lambda sentence, context: [])
