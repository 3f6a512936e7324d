import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probemark.data import Sentence
from probemark.perturb.cases import carry_gold
from probemark.text import Edit, OffsetMap, Span, apply_edits, compose, diff, isolated, trim
from probemark.text.matching import differences


@pytest.mark.parametrize(
    ("text", "edits", "span", "moved"),
    [
        ("Oh, I do not know Ann", [(6, 12, "don't")], (18, 21), (17, 20)),
        ("Ann left", [(0, 0, "Hello. ", "context")], (0, 3), (7, 10)),
        ("Ann left", [(0, 0, "Hello. ")], (0, 3), (7, 10)),
        ("Ann left", [(3, 3, "n")], (0, 3), (0, 4)),
        ("Ann left", [(0, 0, "A")], (0, 3), (0, 4)),
        ("Ann", [(3, 3, "!", "outside")], (0, 3), (0, 3)),
        ("Ann", [(0, 0, '"', "outside"), (3, 3, "n"), (3, 3, '"', "outside")], (0, 3), (1, 5)),
        ("Ann met Bo", [(0, 3, "Mary Jane")], (0, 3), (0, 9)),
        ("Ann met Bo", [(0, 3, "Mary Jane")], (8, 10), (14, 16)),
        ("Ann met Ann", [(8, 11, "Bo")], (0, 3), (0, 3)),
        ("Straße in Ulm", [(4, 5, "SS")], (10, 13), (11, 14)),
        ("(Ann)", [(1, 1, "A")], (1, 4), (1, 5)),
        ("(Ann)", [(1, 1, "A")], (0, 1), (0, 1)),
        ("中国北京", [(2, 2, "x")], (0, 2), (0, 3)),
        ("中国北京", [(2, 2, "x")], (2, 4), (3, 5)),
        ("Yahoo !", [(6, 7, "")], (0, 7), (0, 5)),
        ("Hi .", [(3, 4, "")], (3, 4), None),
    ],
)
def test_a_span_moves_across_edits(text, edits, span, moved):
    result = OffsetMap(text, [Edit(*edit) for edit in edits]).move(Span(*span, "X"))
    assert result == (moved and Span(*moved, "X"))


def test_only_an_edge_strictly_inside_an_edit_is_loose():
    offsets = OffsetMap("in Syria now", [Edit(3, 8, "Sint Maarten")])
    sint, whole = Span(3, 7, "LOC"), Span(3, 15, "LOC")
    exact, loose = [Span(3, 8, "LOC")], [Span(3, 6, "LOC")]
    assert not differences(exact, [whole], offsets)
    assert differences(exact, [sint], offsets)
    assert not differences(loose, [sint], offsets)
    assert not differences(loose, [whole], offsets)
    assert differences(loose, [Span(3, 19, "LOC")], offsets)


@pytest.mark.parametrize("edits", [[(0, 2, "x"), (1, 3, "y")], [(2, 9, "x")], [(-1, 1, "")], [(2, 1, "")]])
def test_impossible_edits_are_refused(edits):
    with pytest.raises(ValueError, match="edit"):
        apply_edits("abcd", [Edit(*edit) for edit in edits])


def test_an_edit_spoils_gold_only_with_an_edge_strictly_inside():
    sentence = Sentence("to Ann no", (Span(3, 6, "X"),))

    def gold(*edits):
        return carry_gold(sentence, OffsetMap(sentence.text, edits))

    assert gold(Edit(2, 4, "")) is None
    assert gold(Edit(0, 9, "x")) is None
    assert gold(Edit(0, 3, ""), Edit(3, 3, "x"), Edit(3, 6, "y"), Edit(6, 6, "z"))


TEXT = st.text("ab ß.😀", max_size=12)


def edits_of(data, text):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=8)))
    kinds = st.sampled_from(["word", "outside", "context"])
    return [
        Edit(a, b, data.draw(TEXT), data.draw(kinds)) for a, b in zip(cuts[::2], cuts[1::2], strict=False)
    ]


@given(TEXT, st.data())
def test_composed_edits_do_what_the_two_steps_do(text, data):
    first = edits_of(data, text)
    middle = apply_edits(text, first)
    second = edits_of(data, middle)
    assert apply_edits(text, compose(text, first, second)) == apply_edits(middle, second)


@settings(max_examples=settings().max_examples * 5)
@given(TEXT, st.data())
def test_a_nested_span_stays_inside_and_a_later_one_stays_later(text, data):
    a, b, c, d = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=4, max_size=4)))
    offsets = OffsetMap(text, edits_of(data, text))
    spans = [trim(text, Span(*edges, "X")) for edges in ((a, d), (b, c), (a, b), (c, d))]
    outer, inner, first, last = (span and offsets.move(span) for span in spans)
    if inner:
        assert outer.start <= inner.start < inner.end <= outer.end
    if first and last and carry_gold(Sentence(text, tuple(filter(None, spans))), offsets):
        assert first.end <= last.start


def test_isolated_spans_overlap_no_other():
    spans = [Span(*edges, "X") for edges in ((0, 9), (1, 2), (4, 5), (9, 12), (12, 15), (14, 17), (20, 21))]
    assert isolated(reversed(spans)) == [Span(9, 12, "X"), Span(20, 21, "X")]


def test_changed_context_is_still_context():
    composed = compose("Ann", [Edit(0, 0, "hi ", "context")], [Edit(0, 2, "HI"), Edit(4, 6, "NN")])
    assert composed == [Edit(0, 0, "HI ", "context"), Edit(1, 3, "NN")]


@given(st.text(max_size=30), st.text(max_size=30))
def test_a_diff_rebuilds_the_changed_text(original, changed):
    assert apply_edits(original, diff(original, changed)) == changed


def test_a_diff_of_a_long_text_finds_each_change_even_past_a_long_insertion():
    words = [f"w{number}" for number in range(2000)]
    changed = [word.upper() + "x" if at % 50 == 7 else word for at, word in enumerate(words)]
    changed[1000:1000] = [f"new{number}" for number in range(300)]
    edits = diff(" ".join(words), " ".join(changed))
    assert apply_edits(" ".join(words), edits) == " ".join(changed)
    assert [len(edit.replacement.split()) for edit in edits] == [1] * 20 + [300] + [1] * 20


@pytest.mark.parametrize(
    ("changed", "entities"),
    [
        ("ANN LEE MET BO", ["ANN LEE", "BO"]),
        ("Well, Ann Lee met Bo!", ["Ann Lee", "Bo"]),
        ("Ann Lee met Mary Jane", ["Ann Lee", "Mary Jane"]),
        ("Anne Lee never met Bo", ["Anne Lee", "Bo"]),
    ],
)
def test_a_diff_keeps_entities_in_place(changed, entities):
    offsets = OffsetMap("Ann Lee met Bo", diff("Ann Lee met Bo", changed))
    moved = offsets.move_all([Span(0, 7, "PER"), Span(12, 14, "PER")])
    assert [changed[start:end] for start, end, _ in moved] == entities
