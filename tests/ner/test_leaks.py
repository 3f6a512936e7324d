import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.tasks.ner.leaks import cover, highest_safe
from probemark.text.masks import Mask
from tests.ner.test_matching import SPAN, SPANS, TEXT
from tests.shared import SHARED, golden, needs_shared

PRESIDIO = SHARED / "data/presidio_synth/synth_dataset_v2.json"
MASKED = "--match masked --tests max_leak_rate"


def limited(limit):
    return {"tests": {"accuracy": {"max_leak_rate": {"max_rate": limit}}}}


def calls(count, confidence=lambda at: 0.9):
    """Texts with a number each, and the answers of a redactor that gives it this confidence."""
    gold = {f"call {at:04} now": [[5, 9, "PHONE"]] for at in range(count)}
    return gold, {text: [[5, 9, "NUMBER", confidence(at)]] for at, text in enumerate(gold)}


@needs_shared
@pytest.mark.parametrize("confidence", ["0", "0.85"])
def test_presidios_answers_give_the_golden_counts(replay, confidence):
    truth, texts = golden("presidio_leaks"), [each["full_text"] for each in json.loads(PRESIDIO.read_bytes())]
    run = replay(
        PRESIDIO, dict(zip(texts, truth["answers"], strict=True)), f"{MASKED} --confidence {confidence}"
    )
    counts = {key: [row["details"]["count"], row["n"]] for key, row in run.rows.items()}
    assert next(iter(counts)) == ("leak_rate", None)
    assert {
        "entities": counts.pop(("leak_rate", None)),
        "texts": counts.pop(("text_leak_rate", None)),
        "over_masking": counts.pop(("over_masking", None)),
        "by_type": {label: count for (_, label), count in counts.items()},
    } == truth["expected"][confidence]
    curve = {point["threshold"]: point for point in run.results[0]["details"]["curve"]}
    for threshold, expected in truth["expected"].items():
        for ours, theirs in (("leak_rate", "entities"), ("over_masking", "over_masking")):
            assert curve[float(threshold)][ours] == expected[theirs][0] / expected[theirs][1]
    assert run.results[0]["details"]["advice"]["threshold"] is None
    assert confidence != "0" or "Predictions overlap in 216 of 1,500 texts" in run.notices


@given(SPANS, st.dictionaries(SPAN, st.sampled_from([0.2, 0.5, 0.9]), max_size=5), st.floats(0, 1))
def test_the_curve_and_the_match_rule_agree(gold, predictions, threshold):
    mask = Mask(TEXT, [span for span, level in predictions.items() if level >= threshold])
    leaked = [level < threshold for level in cover(TEXT, gold, predictions)[0]]
    assert leaked == [bool(mask.leaks(*span[:2])) for span in gold]


def test_a_threshold_past_an_unsafe_one_is_never_advised():
    assert highest_safe([0.1, 0.2, 0.3, 0.4], lambda threshold: threshold != 0.3) == 0.2
    assert highest_safe([0.56789], lambda _: True) == 0.5678


def test_the_advised_threshold_passes_for_sure(replay):
    gold, answers = calls(200, lambda at: at / 200)
    advice = replay(gold, answers, MASKED, limited(0.1)).results[0]["details"]["advice"]
    # With its continuity correction, Wilson's 99% bound is 0.096 for 9 of 200, and 0.102 for 10.
    assert (advice["threshold"], advice["leak_rate"]) == (0.045, 9 / 200)
    run = replay(gold, answers, f"{MASKED} --confidence 0.045", limited(0.1))
    assert (run.status, run.results[0]["value"], run.results[0]["decided"]) == (0, 9 / 200, True)


def test_too_few_entities_earn_no_threshold_though_none_leaks(replay):
    overall = replay(*calls(20), MASKED).results[0]
    assert (overall["value"], overall["details"]["advice"]["threshold"]) == (0, None)
    assert "more labelled text" in overall["note"]


@pytest.mark.parametrize(("cards", "leaked", "status"), [(4, 4, 1), (10, 1, 0)])
def test_a_rare_type_fails_when_its_leaks_are_no_chance(replay, cards, leaked, status):
    gold, answers = calls(200)
    gold |= {f"card {at:04}": [[5, 9, "CARD"]] for at in range(cards)}
    answers |= {f"card {at:04}": [[5, 8 + (at >= leaked), "NUMBER"]] for at in range(cards)}
    run = replay(gold, answers, MASKED)
    assert (run.results[0]["status"], run.status) == ("pass", status)
    assert run.rows["leak_rate", "CARD"]["status"] == ("fail" if status else "pass")
    assert run.lines("sentences")[200]["leaks"] == [[8, 9, "CARD"]]
    assert replay(gold, answers, MASKED, limited({"CARD": 0.05})).status == 1


def test_masking_everything_does_not_pass(replay):
    gold, _ = calls(100)
    run = replay(gold, {text: [[0, len(text), "ALL"]] for text in gold}, MASKED)
    over = run.rows["over_masking", None]
    assert (run.results[0]["value"], over["value"], over["status"], run.status) == (0, 1, "fail", 1)


def test_under_masked_no_type_need_be_shared_and_label_map_can_drop_one(replay):
    gold, answers = calls(3)
    flags = "--match masked --tests accuracy"
    run = replay(gold, answers, flags)
    assert (run.rows["micro_f1", None]["value"], run.rows["recall", "PHONE"]["value"]) == (1, 1)
    assert "label" not in run.notices
    run = replay(gold, answers, flags, {"label_map": {"NUMBER": None}})
    assert (run.rows["leak_rate", None]["value"], run.rows["recall", "PHONE"]["value"]) == (1, 0)


def test_a_first_letter_is_stretched_aloud_and_never_under_masked(replay):
    Path("kori.conll").write_text("Kori B-PER\nleft O\n")
    answers = {"Kori left": [[0, 1, "PER"]]}
    run = replay("kori.conll", answers, "--tests min_micro_f1_score,max_leak_rate")
    assert (run.rows["micro_f1", None]["value"], run.rows["leak_rate", None]["value"]) == (1, 1)
    assert "tokens: 1. F1 is 1.000 on tokens, and 0.000 on the model's own" in run.notices
    assert run.lines("sentences")[0]["stretched"] == [[0, 1, "PER"]]
    assert replay("kori.conll", answers, "--tests min_micro_f1_score --match masked").results[0]["value"] == 0
