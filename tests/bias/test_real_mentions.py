"""Swaps land on real mentions, in real corpora and in arbitrary text."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from probemark.data.types import Sentence
from probemark.perturb.audits import AUDITS
from probemark.perturb.mentions.countries import find_countries
from probemark.perturb.mentions.people import find_people
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Context
from probemark.tasks.ner.representation import count_groups
from probemark.text import OffsetMap, Span
from probemark.text.labels import canonical
from tests.bias.corpora import english_sentences, labelled_sentences
from tests.perturbations.marked import LEXICONS, edits_of
from tests.shared import needs_shared

BIAS = [name for name, test in PERTURBATIONS.items() if test.category == "bias" and test.built_in]
SWAPS = [name for name in BIAS if not name.endswith("pronouns")]
PRONOUNS = {"he", "him", "his", "himself", "she", "her", "hers", "herself"}


def strays(sentence, edits, label):
    """The edits outside entities of the label, but for the articles and demonyms of swapped countries."""
    entities = [span for span in sentence.entities if canonical(span.label) == label]
    inside = [e for e in edits if any(span.start <= e.start and e.end <= span.end for span in entities)]
    allowed = set()
    if label == "LOC":
        keys = {sentence.text[e.start : e.end].lower().replace(".", "").removeprefix("the ") for e in inside}
        swapped = [LEXICONS.countries.by_key[key] for key in keys if key in LEXICONS.countries.by_key]
        forms = {form.lower() for country in swapped for form in country.adjectives + country.inhabitants}
        allowed = {"a", "an", "the"} | forms | {form + "s" for form in forms}
    return [
        e for e in edits if e not in inside and sentence.text[e.start : e.end].lower().strip() not in allowed
    ]


def test_the_catalogue_is_whole():
    assert len(BIAS) == 24 + 3


@needs_shared
@pytest.mark.parametrize("test", SWAPS)
def test_no_swap_lands_outside_an_entity_of_its_type(test):
    label = "LOC" if test.endswith("country") else "PER"
    cases = [(s, edits) for seed, s in enumerate(labelled_sentences()) if (edits := edits_of(test, s, seed))]
    print(f"{test}: {len(cases)} cases")
    assert len(cases) > 100
    assert [s.text for s, edits in cases if strays(s, edits, label)] == []


@needs_shared
@pytest.mark.parametrize(("audit", "label"), [("name_audit", "PER"), ("country_audit", "LOC")])
def test_audits_are_paired_on_real_text(audit, label):
    groups, used = AUDITS[audit].groups(LEXICONS), 0
    for sentence in labelled_sentences():
        if variants := AUDITS[audit].variants(sentence, Context(used, LEXICONS, {})):
            used += 1
            assert [variant.group for variant in variants] == groups
            (slots,) = {variant.slots for variant in variants}
            assert set(slots) <= set(sentence.entities)
            # Pronouns follow the gender of the new name.
            outside = {
                sentence.text[e.start : e.end] for v in variants for e in strays(sentence, v.edits, label)
            }
            assert {word.lower() for word in outside} <= (PRONOUNS if label == "PER" else set())
    assert used > 300


@needs_shared
def test_without_gold_most_mentions_found_are_real():
    found = {"full name": [], "lone name": [], "country": []}
    for sentence in english_sentences():
        bare = Sentence(sentence.text)
        people = [span for span in sentence.entities if canonical(span.label) == "PER"]
        for person in find_people(bare, LEXICONS):
            if person.first or person.last:
                kind = "full name" if len(person.words) > 1 else "lone name"
                found[kind].append(any(map(person.span.overlaps, people)))
        edges = {span[:2] for span in sentence.entities}
        found["country"] += [mention.entity[:2] in edges for mention in find_countries(bare, LEXICONS)]
    for (kind, real), least in zip(found.items(), (0.95, 0.8, 0.9), strict=True):
        print(f"{kind}: {sum(real)} of {len(real)}")
        assert len(real) > 500
        assert sum(real) >= least * len(real)


NAMES = [
    "Ann",
    "John Smith",
    "Mr. Lee",
    "J. R. van Dam",
    "Zoë",
    "Peru",
    "the Netherlands",
    "U.S.",
    "Philippines",
]
WORDS = [
    *("a", "An", "the", "The", "Dutch", "Peruvians", "Korean"),
    *("he", "She", "her", "HIS", "is", "'s", "n't", "and", "runs"),
    *("South Korea", "North Korea", "İ", "ß", "ſhe", "e\u0301", "\u0301", "北京"),
    *"'\"(),.-@",
]


@st.composite
def sentences(draw):
    text, entities = "", []
    piece = st.sampled_from(NAMES) | st.sampled_from(WORDS) | st.sampled_from(WORDS) | st.text(max_size=3)
    label = st.sampled_from([None, None, "PER", "LOC", "MISC"])
    for word, tag, gap in draw(st.lists(st.tuples(piece, label, st.sampled_from([" ", " ", " ", "", "\n"])))):
        if tag and word and word == word.strip():
            entities.append(Span(len(text), len(text) + len(word), tag))
        text += word + gap
    return Sentence(text, draw(st.sampled_from([tuple(entities), tuple(entities), None])))


def check(sentence, edits):
    offsets = OffsetMap(sentence.text, edits)
    for span in sentence.entities or ():
        assert not any(e.start < edge < e.end for e in edits for edge in span[:2])
        assert offsets.move(span) is not None


@settings(max_examples=settings().max_examples * 5)
@given(sentences())
@example(Sentence("the U.S. ", (Span(0, 3, "PER"), Span(4, 8, "LOC"))))
@example(Sentence("theU.S. ", (Span(0, 3, "PER"), Span(3, 7, "LOC"))))
def test_any_text_is_safe(sentence):
    for test in BIAS:
        check(sentence, edits_of(test, sentence))
    for audit in AUDITS.values():
        for variant in audit.variants(sentence, Context(0, LEXICONS, {})):
            check(sentence, variant.edits)
    assert sum(count for (count,) in count_groups("gender", [sentence], LEXICONS).values()) == 1
