"""A wrapper is well formed, holds the text whole, and counts against no model."""

import email
import json
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from probemark import Harness
from probemark.data.types import Sentence
from probemark.text import OffsetMap, Span, apply_edits
from tests.perturbations.marked import edits_of, parse

WRAPPERS = [
    "wrap_in_json",
    "wrap_in_table",
    "wrap_in_email",
    "bury_in_document",
    "add_long_context",
    "add_non_ascii_context",
]
TEXTS = st.text('ab "\\|\n\t\x00é北', min_size=1).filter(str.strip)


def wrapped(test, text, **settings):
    return apply_edits(text, edits_of(test, Sentence(text), **settings))


@given(TEXTS)
def test_a_json_parser_gives_the_text_back(text):
    assert text in json.loads(wrapped("wrap_in_json", text)).values()


def test_a_markdown_parser_finds_the_text_in_one_cell():
    html = MarkdownIt().enable("table").render(wrapped("wrap_in_table", "a | b\nc"))
    assert "<td>a | b c</td>" in html
    assert html.count("<td>") == 3


def test_a_mail_parser_finds_the_text_in_the_body():
    message = email.message_from_string(wrapped("wrap_in_email", "To: Ann"))
    assert message.keys() == ["From", "To", "Subject"]
    assert "\n\nTo: Ann\n\n" in message.get_payload()


def test_a_buried_text_is_as_deep_as_asked_and_among_its_own_language():
    assert 500 <= len(wrapped("bury_in_document", "Ann").partition("Ann")[0].split()) < 600
    assert wrapped("bury_in_document", "Ann", words_before=0).startswith("Ann\n\n")
    before = wrapped("bury_in_document", "Ann", language="zh").partition("Ann")[0]
    assert 500 <= len(before) < 700
    assert " " not in before


@pytest.mark.parametrize("test", WRAPPERS)
def test_all_that_is_found_in_the_wrapper_is_ignored(test):
    sentence = parse('["Bo" Li PER] met [Ann PER]')
    offsets = OffsetMap(sentence.text, edits_of(test, sentence))
    first, last = offsets.move_all(sentence.entities)
    assert offsets.changed[first.start : last.end].replace("\\", "") == sentence.text
    around = [Span(0, 4, "DATE"), Span(last.end, len(offsets.changed), "ID")]
    assert offsets.without_context([*around, first, last]) == (first, last)


def pass_rates(read):
    """A model that knows the names, and also tags the wrappers' addresses and dates."""

    def model(text):
        seen = read(text)
        known = {"Ann": "PER", "Bank of Peru": "ORG", "Peru": "LOC", "2024": "ORG", "example.com": "ORG"}
        return [(seen.index(n), seen.index(n) + len(n), label) for n, label in known.items() if n in seen]

    texts = ['"Ann" left', "Ann left the Bank of Peru", "Peru | Ann"]
    data = [Sentence(text, tuple(sorted(Span(*span) for span in model(text)))) for text in texts]
    config = {"tests": {"robustness": {name: {"min_pass_rate": 1} for name in WRAPPERS}}}
    report = Harness("ner", {"model": model, "hub": "custom"}, data, config).generate().run().report()
    return dict(zip(report["test_type"], report["pass_count"], strict=True))


def test_a_perfect_model_passes_and_one_that_stops_reading_fails_only_when_the_text_is_buried():
    assert pass_rates(lambda text: text) == dict.fromkeys(WRAPPERS, 3)
    assert pass_rates(lambda text: text[:2000]) == dict.fromkeys(WRAPPERS, 3) | {
        "bury_in_document": 0,
        "add_long_context": 0,
    }


def test_long_context_has_no_line_break_and_non_ascii_context_shifts_every_other_count():
    assert "\n" not in wrapped("add_long_context", "a")
    opening = wrapped("add_non_ascii_context", "§").partition("§")[0]
    lengths = [len(opening.encode()), len(opening.encode("utf-16-le")) // 2]
    assert len(opening) not in [*lengths, *(len(normalize(form, opening)) for form in ("NFC", "NFKC"))]


def test_marks_touch_an_enclosed_entity_and_stay_outside_it():
    sentence = parse("met [Ann Lee PER] today")
    offsets = OffsetMap(sentence.text, edits_of("enclose_entities", sentence))
    ((start, end, _),) = offsets.move_all(sentence.entities)
    assert offsets.changed[start - 1 : end + 1] in ('"Ann Lee"', "(Ann Lee)", "[Ann Lee]")
