from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.data.tags import decode
from probemark.text import Edit, OffsetMap, Span
from probemark.text.masks import Mask
from probemark.text.matching import differences, mistakes, tally
from tests.shared import golden, needs_shared

TEXT = "ab cd-1 é,_ gh"
SPAN = st.builds(
    lambda edges, label: Span(*sorted(edges), label),
    st.sets(st.integers(0, len(TEXT)), min_size=2, max_size=2),
    st.sampled_from("AB"),
)
SPANS = st.lists(SPAN, max_size=5, unique=True)
RULES = ("exact", "overlap", "masked")


@needs_shared
@pytest.mark.parametrize("case", golden("scoring_cases").get("cases", []), ids=lambda case: case["id"])
def test_overlap_is_nervaluates_type_scheme(case):
    rows = [
        tally(decode(gold), decode(predicted), "", "overlap").counts
        for gold, predicted in zip(case["gold"], case["pred"], strict=True)
    ]
    hits, false_alarms, misses = (sum(row[at] for row in rows) for at in range(3))
    reference = case["nervaluate"]["ent_type"]
    # There nervaluate lets a prediction of the wrong type use the entity up, because it comes first.
    correct = reference["correct"] + (case["id"] == "iob2_greedy_pairing")
    assert (hits, hits + false_alarms, hits + misses) == (correct, reference["actual"], reference["possible"])


@given(SPANS, SPANS)
def test_exact_is_the_sets_in_common(gold, predicted):
    hits, false_alarms, misses = map(set, tally(gold, predicted, TEXT, "exact"))
    assert (hits, false_alarms, misses) == ({*gold} & {*predicted}, {*predicted} - {*gold}, {*gold} - hits)


@given(SPANS, SPANS)
def test_overlap_pairs_equal_spans_and_then_as_many_as_can_be(gold, predicted):
    same = {*gold} & {*predicted}
    fewer, more = sorted(([s for s in side if s not in same] for side in (gold, predicted)), key=len)
    most = max(
        sum(a.label == b.label and a.overlaps(b) for a, b in zip(fewer, order, strict=True))
        for order in permutations(more, len(fewer))
    )
    hits = len(same) + most
    assert tally(gold, predicted, TEXT, "overlap").counts == (hits, len(predicted) - hits, len(gold) - hits)


@given(SPANS, SPANS)
def test_masked_finds_what_has_no_letter_or_digit_showing(gold, predicted):
    hidden = {at for span in predicted for at in range(*span[:2])}
    showing = {s: [at for at in range(*s[:2]) if TEXT[at].isalnum() and at not in hidden] for s in gold}
    assert tally(gold, predicted, TEXT, "masked").misses == [span for span in gold if showing[span]]
    for span in gold:
        leaks = Mask(TEXT, predicted).leaks(*span[:2])
        assert [at for leak in leaks for at in range(*leak) if TEXT[at].isalnum()] == showing[span]


@given(SPANS, SPANS, st.sampled_from(RULES))
def test_order_changes_no_count_and_an_answer_equals_itself(gold, predicted, match):
    assert (
        tally(gold, predicted, TEXT, match).counts == tally(gold[::-1], predicted[::-1], TEXT, match).counts
    )
    assert not mistakes(gold, gold, TEXT, match)


@pytest.mark.parametrize(
    ("actual", "exact", "overlap", "masked"),
    [
        ([(4, 11, "PER")], [], [], []),
        ([(4, 11, "ORG")], ["label_changed"], ["label_changed"], []),
        ([(4, 7, "PER")], ["boundary_moved"], [], ["lost"]),
        ([(0, 11, "PER")], ["boundary_moved"], [], []),
        ([(4, 7, "PER"), (8, 11, "LOC")], ["boundary_moved", "spurious"], ["spurious"], []),
        ([(4, 11, "PER"), (0, 3, "A"), (0, 3, "B")], ["spurious"] * 2, ["spurious"] * 2, ["spurious"]),
        ([], ["lost"], ["lost"], ["lost"]),
    ],
)
def test_a_changed_text_under_each_rule(actual, exact, overlap, masked):
    offsets = OffsetMap("Ann Lee left", [Edit(0, 0, "Mrs ", "outside")])
    for match, kinds in zip(RULES, (exact, overlap, masked), strict=True):
        found = differences([Span(0, 7, "PER")], [Span(*span) for span in actual], offsets, match)
        assert [each.kind for each in found] == kinds


@pytest.mark.parametrize(("match", "hits"), [("exact", 0), ("overlap", 5_000), ("masked", 0)])
def test_a_long_document_in_which_every_edge_is_wrong(match, hits):
    gold = [Span(at, at + 4, "A") for at in range(0, 25_000, 5)]
    predicted = [span._replace(start=span.start + 1) for span in gold]
    assert len(tally(gold, predicted, "word " * 5_000, match).hits) == hits
