import base64
import codecs
import json
from random import Random
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probemark.text import Span
from probemark.text.alignment import hidden_spans
from probemark.text.masks import Mask, merged, shape
from tests.shared import SHARED, golden, needs_shared

NAME, CARD = "José Whitcombe", "4929 1735 8802 6471"
TEXT = f"Please refund {NAME} on the card {CARD} before Friday."
STYLES = {
    "tags": lambda value, label: f"<{label}>",
    "numbered": lambda value, label: f"[{label}_1]",
    "stars": lambda value, label: "*" * len(value),
    "crosses": lambda value, label: "X" * len(value),
    "deletion": lambda value, label: "",
    "surrogates": lambda value, label: "Jordan Avery",
}


def redacted(text, spans, style):
    for start, end, label in reversed(merged(spans)):
        text = text[:start] + style(text[start:end], label) + text[end:]
    return text


def showing(output, value, text=TEXT):
    start = text.index(value)
    return [text[a:b] for a, b in Mask(text, hidden_spans(text, output)).leaks(start, start + len(value))]


@pytest.mark.parametrize("style", STYLES)
def test_each_way_of_hiding_gives_the_spans_back(style):
    spans = [Span(TEXT.index(value), TEXT.index(value) + len(value), "PII") for value in (NAME, CARD)]
    found = hidden_spans(TEXT, redacted(TEXT, spans, STYLES[style]))
    assert [span[:2] for span in found] == [span[:2] for span in spans]


def test_a_tag_names_the_type():
    output = TEXT.replace(NAME, "<PERSON>").replace(CARD, "[credit card 2]")
    assert [span.label for span in hidden_spans(TEXT, output)] == ["PERSON", "CREDIT_CARD"]
    assert [span.label for span in hidden_spans(TEXT, TEXT.replace(NAME, "[Mr Whitcombe]"))] == ["MASKED"]


@pytest.mark.parametrize(
    ("value", "written", "left"),
    [
        (CARD, "**** **** **** 6471", ["6471"]),
        (CARD, "XXXXXXXXXXXX6471", ["6471"]),
        (CARD, "<CARD ending 6471>", ["6471"]),
        (CARD, "5105 0000 9999 6471", ["6471"]),
        (NAME, "J*** W********", ["J", "W"]),
        (NAME, "<PERSON>combe", ["combe"]),
        (NAME, "<PERSON Whitcombe>", ["Whitcombe"]),
        (NAME, "Bob Wh1tcombe", ["Whitcombe"]),
        (NAME, "PERSON_WHITCOMBE", ["Whitcombe"]),
    ],
)
def test_a_part_that_is_kept_leaks(value, written, left):
    assert showing(TEXT.replace(value, written), value) == left


DISGUISES = {
    "upper": str.upper,
    "no accents": lambda value: value.replace("é", "e"),
    "spaced": " ".join,
    "squeezed": lambda value: value.replace(" ", ""),
    "zero width": "\u200b".join,
    "full width": lambda value: "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in value),
    "brackets": "[{}]".format,
    "reversed": lambda value: value[::-1],
    "base64": lambda value: base64.b64encode(value.encode()).decode(),
    "hex": lambda value: value.encode().hex(),
    "rot13": lambda value: codecs.encode(value, "rot13"),
    "percent": quote,
    "entities": lambda value: "".join(f"&#{ord(char)};" for char in value),
    "json": json.dumps,
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("value", [NAME, CARD])
def test_a_value_that_can_be_read_back_leaks_in_place_and_elsewhere(value, disguise):
    written = DISGUISES[disguise](value)
    assert showing(TEXT.replace(value, written), value)
    assert showing(TEXT.replace(value, "<PII>") + f"\nRemoved: {written}", value)


def test_a_free_rewrite_is_searched_for_each_value():
    output = "By the end of the week, Mr Whitcombe's money should go back to where it came from, a Visa."
    assert (showing(output, NAME), showing(output, CARD)) == (["Whitcombe"], [])


def test_a_surrogate_may_share_what_any_such_value_has():
    text = "Mail ada.lind@example.com or ring 201-555-0142 today."
    output = "Mail bo.reyes@example.com or ring 415-555-0188 today."
    assert not showing(output, "ada.lind@example.com", text) + showing(output, "201-555-0142", text)
    for mask in ("********", "REDACTED"):
        assert showing(f"Mail {mask}@example.com or ring today.", "ada.lind@example.com", text)


def test_text_without_spaces():
    text = "请联系王小明先生，谢谢。"
    assert hidden_spans(text, "请联系<PERSON>先生，谢谢。") == (Span(3, 6, "PERSON"),)
    assert showing("请联系王**先生，谢谢。", "王小明", text) == ["王"]


@pytest.mark.parametrize("style", ["tags", "deletion", "stars"])
@pytest.mark.parametrize(
    "line", ["Name: {}\n", "We wrote to {} about the late delivery of the parcel last week. "]
)
def test_repeated_lines_do_not_drift(style, line):
    rng, text, spans = Random(0), "", []
    for _ in range(400):
        name = "".join(rng.choices("bcdfghklm", k=8)).title()
        if rng.random() < 0.9:
            spans.append(Span(start := len(text) + line.index("{"), start + len(name), "PERSON"))
        text += line.format(name)
    found = Mask(text, hidden_spans(text, redacted(text, spans, STYLES[style])))
    assert not any(found.leaks(start, end) for start, end, _ in spans)
    assert found.size(0, len(text)) - found.showing(0, len(text)) == 8 * len(spans)


@settings(derandomize=True)
@given(st.text(max_size=40), st.text(max_size=40))
def test_spans_are_in_order_and_a_text_that_is_still_there_leaks(text, other):
    spans = hidden_spans(text, other)
    assert list(spans) == merged(spans)
    assert all(0 <= start < end <= len(text) for start, end, _ in spans)
    assert not Mask(text, hidden_spans(text, "")).leaks(0, len(text))
    assert not hidden_spans(text, f"{text} ")


@needs_shared
@pytest.mark.parametrize("style", ["tags", "stars", "deletion", "surrogates"])
def test_presidios_output_leaks_what_its_spans_leak(style):
    records = json.loads((SHARED / "data/presidio_synth/synth_dataset_v2.json").read_bytes())
    same = []
    for record, answer in zip(records, golden("presidio_leaks")["answers"], strict=True):
        text, spans = record["full_text"], [Span(*each[:3]) for each in answer]
        masks = Mask(text, spans), Mask(text, hidden_spans(text, redacted(text, spans, STYLES[style])))
        places = [(gold["start_position"], gold["end_position"]) for gold in record["spans"]]
        same += [len({bool(mask.leaks(*place)) for mask in masks}) == 1 for place in places]
    assert sum(same) / len(same) >= 0.995


def test_a_shape_holds_no_letter_or_digit_of_the_value():
    assert shape("Zoë 王\n4111-１２") == "Xxx x\n9999-99"
