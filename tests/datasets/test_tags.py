import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.data import tags
from probemark.text import Span
from tests.shared import golden, needs_shared

CASES = golden("scoring_cases").get("cases", [])


def entities(sentences, scheme=None):
    return [[[label, start, end] for start, end, label in tags.decode(one, scheme)] for one in sentences]


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_entities_equal_seqeval(case):
    for side in ("gold", "pred"):
        assert entities(case[side]) == case[case["lenient_reference"]][f"{side}_entities"]
        if case["strict_is_reference"]:
            assert entities(case[side], case["scheme"]) == case["seqeval_strict"][f"{side}_entities"]


@pytest.mark.parametrize(
    ("sequence", "scheme", "expected"),
    [
        (
            "B-creative-work I-creative-work I-social-work",
            None,
            [(0, 2, "creative-work"), (2, 3, "social-work")],
        ),
        ("PER PER O ORG", None, [(0, 2, "PER"), (3, 4, "ORG")]),
        ("B I O", None, [(0, 2, "_")]),
        ("O I-PER I-PER", None, [(1, 3, "PER")]),
        ("O I-PER I-PER", "IOB2", []),
        ("I-LOC B-LOC", "IOB1", [(0, 1, "LOC"), (1, 2, "LOC")]),
        ("U-LOC U-LOC", None, [(0, 1, "LOC"), (1, 2, "LOC")]),
        ("S-LOC S-LOC", None, [(0, 1, "LOC"), (1, 2, "LOC")]),
        ("B_PER I_PER PER-B", None, [(0, 2, "PER"), (2, 3, "PER")]),
    ],
)
def test_decode(sequence, scheme, expected):
    assert tags.decode(sequence.split(), scheme) == expected


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4), st.sampled_from(["PER", "B-cell", "O", "_"]))),
    st.sampled_from([scheme for scheme in tags.SCHEMES if scheme != "IO"]),
)
def test_no_scheme_changes_the_entities(parts, scheme):
    spans, end = [], 0
    for gap, length, label in parts:
        spans.append(Span(end + gap, end := end + gap + length, label))
    encoded = tags.encode(spans, end + 1, scheme)
    assert tags.decode(encoded) == tags.decode(encoded, scheme) == spans


def test_overlapping_spans_cannot_be_encoded():
    with pytest.raises(ValueError, match="overlaps"):
        tags.encode([Span(0, 2, "A"), Span(1, 3, "B")], 3)
