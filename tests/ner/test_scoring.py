from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score

from probemark.data.tags import decode
from probemark.tasks.ner.judging import on_tokens
from probemark.tasks.ner.scoring import average_f1, label_counts, score
from probemark.text import Span
from probemark.text.labels import LabelAligner
from probemark.text.matching import mistakes, tally
from probemark.text.scripts import split_on_spaces
from tests.shared import golden, needs_shared

CASES = golden("scoring_cases").get("cases", [])
SCORES = ("precision", "recall", "f1")


def count(gold_tags, predicted_tags, scheme=None):
    gold, predicted = ([decode(tags, scheme) for tags in side] for side in (gold_tags, predicted_tags))
    labels = sorted({span.label for spans in gold + predicted for span in spans})
    columns = {label: at for at, label in enumerate(labels)}
    rows = [label_counts(tally(*pair, "", "exact"), columns) for pair in zip(gold, predicted, strict=True)]
    return labels, np.array(rows, dtype=float).reshape(len(rows), len(labels) + 1, 3)


def assert_scores(case, reference, scheme=None):
    labels, counts = count(case["gold"], case["pred"], scheme)
    if not counts.any():
        assert not reference["per_type"]
        assert [average_f1(counts, average).value for average in ("micro", "macro", "weighted")] == [None] * 3
        return
    for name in SCORES:
        # Where a score is undefined, seqeval gives 0.
        micro = score(counts.sum(axis=1), name).value or 0
        assert micro == pytest.approx(reference["micro"][name], abs=1e-6)
        ours = [score(counts[:, at], name).value or 0 for at in range(len(labels))]
        assert ours == pytest.approx(
            [row[name] for _, row in sorted(reference["per_type"].items())], abs=1e-6
        )
    for average in ("micro", "macro", "weighted"):
        assert average_f1(counts, average).value == pytest.approx(reference[average]["f1"] or 0, abs=1e-6)


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_golden_scores(case):
    assert_scores(case, case[case["lenient_reference"]])
    if case["seqeval_strict"] and case["strict_is_reference"]:
        assert_scores(case, case["seqeval_strict"], case["scheme"])


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_golden_kinds_of_mistake(case):
    pairs = zip(case["gold"], case["pred"], strict=True)
    kinds = Counter(
        mistake.kind for gold, predicted in pairs for mistake in mistakes(decode(gold), decode(predicted))
    )
    reference = case["nervaluate"]["partial"]
    assert (kinds["boundary_moved"], kinds["lost"], kinds["spurious"]) == (
        reference["partial"],
        reference["missed"],
        reference["spurious"],
    )


TAG = st.sampled_from(["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"])


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=6), min_size=1, max_size=5))
def test_f1_equals_seqevals(sentences):
    gold, predicted = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    _, counts = count(gold, predicted)
    for average in ("micro", "macro", "weighted") if counts.any() else ():
        assert average_f1(counts, average).value == pytest.approx(f1_score(gold, predicted, average=average))


@given(st.lists(st.lists(TAG, min_size=1, max_size=3), min_size=1, max_size=6))
def test_a_token_takes_the_label_of_its_first_piece(words):
    """Each piece is one letter, and its tag is the model's."""
    text = " ".join("x" * len(word) for word in words)
    tokens = split_on_spaces(text)
    letters = [at for at, letter in enumerate(text) if letter == "x"]
    spans = [
        Span(letters[a], letters[b - 1] + 1, label) for a, b, label in decode([t for w in words for t in w])
    ]
    starts = {span.start for span in spans}
    # Spans cannot show an I- that opens an entity, so it counts as B-.
    firsts = [
        f"B{w[0][1:]}" if start in starts else w[0] for w, (start, _) in zip(words, tokens, strict=True)
    ]
    expected = [Span(tokens[a][0], tokens[b - 1][1], label) for a, b, label in decode(firsts)]
    assert on_tokens(spans, tokens) == expected


def test_a_type_only_in_predictions_gets_the_false_alarm():
    _, counts = count([["B-PER", "O"]], [["B-PER", "B-DATE"]])
    averages = [average_f1(counts, average).value for average in ("micro", "macro", "weighted")]
    assert averages == pytest.approx([2 / 3, 0.5, 1])


@pytest.mark.parametrize(
    ("gold", "predicted", "kinds"),
    [
        ([(0, 1, "LOC"), (1, 2, "LOC")], [(0, 2, "LOC")], ["boundary_moved", "lost"]),
        ([(0, 2, "PER")], [(0, 1, "PER"), (1, 2, "PER")], ["boundary_moved", "spurious"]),
        ([(0, 3, "PER")], [(3, 6, "PER")], ["lost", "spurious"]),
        ([(0, 3, "PER")], [(2, 3, "PER")], ["boundary_moved"]),
        ([(0, 3, "PER")], [(0, 3, "ORG"), (0, 3, "PER")], ["spurious"]),
        ([(0, 3, "PER")], [(0, 3, "PER"), (0, 3, "ORG")], ["spurious"]),
        ([(0, 3, "PER")], [(0, 3, "ORG")], ["label_changed"]),
    ],
)
def test_kinds_of_mistake(gold, predicted, kinds):
    found = mistakes([Span(*span) for span in gold], [Span(*span) for span in predicted])
    assert [mistake.kind for mistake in found] == kinds


@pytest.mark.parametrize(
    ("data", "label", "own"),
    [
        (["PER", "LOC"], "PERSON", "PER"),
        (["PER", "LOC"], "GPE", "LOC"),
        (["person", "creative-work"], "PER", "person"),
        (["creative-work"], "CREATIVE_WORK", "creative-work"),
        (["GPE", "LOC"], "GPE", "GPE"),
        (["GPE", "LOC"], "location", "LOC"),
        (["PER"], "MISC", None),
    ],
)
def test_labels_that_differ_by_convention(data, label, own):
    assert LabelAligner(data, {})(label) == own


def test_a_label_map_key_that_the_model_never_gives_is_pointed_out():
    aligner = LabelAligner(["LOC", "ORG"], {"NROP": "ORG", "FAC": "LOC"})
    assert [aligner("NORP"), aligner("FAC")] == [None, "LOC"]
    assert "names NROP, which the model never gave. Its labels: FAC, NORP." in [*aligner.notices()][-1]


def test_label_map_overrides_convention():
    aligner = LabelAligner(["LOC", "ORG"], {"GPE": "ORG", "LOC": None})
    assert [aligner("GPE"), aligner("LOC")] == ["ORG", None]
