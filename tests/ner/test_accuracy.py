from pathlib import Path

import pytest

MAIL = "Mail ann@site.net or site.net"
MAIL_GOLD = [[5, 17, "EMAIL"], [21, 29, "URL"]]


@pytest.mark.parametrize("tokenised", [True, False])
def test_a_prediction_inside_another_is_scored_on_tokens_too(replay, tokenised):
    Path("mail.conll").write_text("Mail O\nann@site.net B-EMAIL\nor O\nsite.net B-URL\n")
    data = "mail.conll" if tokenised else {MAIL: MAIL_GOLD}
    run = replay(data, {MAIL: [*MAIL_GOLD, [9, 17, "URL"]]}, "--tests min_f1_score")
    assert run.rows["f1", "URL"]["value"] == pytest.approx(2 / 3)
    assert "Predictions overlap in 1 of 1 texts" in run.notices


def test_a_later_piece_is_dropped_aloud_but_is_enough_for_overlap(replay):
    Path("tag.conll").write_text("in O\n#Lima B-LOC\n")
    answers = {"in #Lima": [[4, 8, "LOC"]]}
    run = replay("tag.conll", answers, "--tests min_f1_score")
    assert run.results[0]["value"] == 0
    assert "dropped" in run.notices and "Lima" not in run.notices
    assert replay("tag.conll", answers, "--tests min_f1_score --match overlap").results[0]["value"] == 1


def test_precision_of_a_label_never_predicted_is_undefined_and_macro_f1_counts_it(replay):
    run = replay({MAIL: MAIL_GOLD}, {MAIL: MAIL_GOLD[:1]}, "--tests min_precision_score,min_macro_f1_score")
    row = run.rows["precision", "URL"]
    assert (row["value"], row["interval"], row["mark"], row["status"]) == (None, None, None, "no_data")
    assert "predicted no URL" in row["note"]
    assert run.rows["macro_f1", None]["value"] == 0.5
    assert run.rows["precision", "EMAIL"]["details"]["entities"] == 1


def test_a_limit_for_the_outside_tag_is_ignored_with_a_notice(replay):
    config = {"tests": {"accuracy": {"min_f1_score": {"min_score": {"O": 0.5, "URL": 0.8}}}}}
    run = replay({MAIL: MAIL_GOLD}, {MAIL: MAIL_GOLD}, "", config)
    assert [(row["group"], row["threshold"]) for row in run.results] == [("EMAIL", None), ("URL", 0.8)]
    assert run.notices.count("min_score for O is ignored") == 1


def test_sentences_that_fail_by_document_get_a_wider_interval(replay):
    sentences = [f"Ann B-PER\nsaw O\nno{at} O\n\n" for at in range(200)]
    answers = {f"Ann saw no{at}": [[0, 3, "PER"]] for at in range(100)}
    widths = []
    for start in ("", "-DOCSTART- O\n\n"):
        Path("data.conll").write_text("".join(start * (at % 20 == 0) + s for at, s in enumerate(sentences)))
        row = replay("data.conll", answers, "--tests min_recall_score").results[0]
        assert (row["value"], row["n"]) == (0.5, 200)
        widths.append(row["interval"][1] - row["interval"][0])
    assert widths[0] < 0.15 and widths[1] > 0.5


def test_each_point_of_the_curve_is_what_that_confidence_gives(replay):
    answers = {MAIL: [[5, 17, "EMAIL", 0.9], [21, 29, "URL", 0.5], [0, 4, "URL", 0.2]]}
    run = replay({MAIL: MAIL_GOLD}, answers, "--tests min_micro_f1_score --confidence 0.6")
    (curve,) = run.lines("figures")
    assert curve["series"] == {
        "precision": [[0.2, 2 / 3], [0.5, 1], [0.9, 1]],
        "recall": [[0.2, 1], [0.5, 1], [0.9, 0.5]],
    }
    assert run.results[0]["value"] == pytest.approx(2 / 3)


def test_a_threshold_for_a_model_without_confidences_is_pointed_out(replay):
    run = replay({MAIL: MAIL_GOLD}, {MAIL: MAIL_GOLD}, "--tests min_micro_f1_score --confidence 0.6")
    assert (run.results[0]["value"], bool(run.lines("figures"))) == (1, False)
    assert "gives no confidences" in run.notices
