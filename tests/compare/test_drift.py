import pytest

from probemark import compare
from tests.compare.standins import CAPITALS, SOUND, finding, labelled, texts


def shifted(a, b, **options):
    return {(row.test, row.group) for row in compare(a, b, drift=True, **options).regressions}


def test_two_batches_of_one_kind_raise_no_alarm(run):
    a, b = (run(CAPITALS, texts(200, seed), "add_typo") for seed in (0, 1))
    comparison = compare(a, b, drift=True)
    assert comparison.exit_status == 0
    assert {"entities", "add_typo", "length"} <= {row.test for row in comparison.differences}


def test_lower_case_is_named_with_its_texts_and_the_names_that_it_lost(run):
    week = [text.lower() if at % 2 else text for at, text in enumerate(texts(200, 1))]
    a, b = run(CAPITALS, texts(200), "add_typo"), run(CAPITALS, week, "add_typo")
    comparison = compare(a, b, drift=True)
    assert comparison.exit_status == 1
    assert comparison.findings[0] == "share of texts all in lower case: up from 0.0% to 50.0%."
    assert "entities per 1,000 words: down from 100 to 50." in comparison.findings
    assert all(text.islower() for figure in comparison.figures for _, text in figure.rows)
    assert ("entities", None) in shifted(a, b, tolerance=0.2)
    assert shifted(a, b, tolerance=0.6) == shifted(a, b, only="length") == set()


def test_a_fall_in_confidence_is_a_shift(run):
    def model(batch):
        return [[[*span, 0.6 if "!" in text else 0.9] for span in SOUND([text])[0]] for text in batch]

    week = [text.replace(".", "!") for text in texts(100, 1)]
    assert shifted(run(model, texts(100), "add_typo"), run(model, week, "add_typo")) == {("confidence", None)}


def test_a_labelled_batch_and_an_unlabelled_one_differ_in_nothing_else(run):
    def model(batch):
        names, places = finding("Anna|Boris", "PERSON")(batch), finding("river", "PLACE")(batch)
        return [one + other for one, other in zip(names, places, strict=True)]

    a, b = run(model, labelled(200), "min_micro_f1_score,uppercase"), run(model, texts(200, 1), "uppercase")
    assert shifted(a, b) == set()


def test_a_weighted_sample_stands_for_its_pool(run):
    lower = [text.lower() for text in texts(100, 1)]
    sample = [{"text": text, "sample_weight": 1 if text.islower() else 9} for text in texts(100) + lower]
    a, b = run(SOUND, sample, "add_typo"), run(SOUND, texts(180, 2) + lower[:20], "add_typo")
    (row,) = compare(a, b, drift=True, only="lower_case").differences
    assert (row.a, row.b, row.change) == (pytest.approx(0.1), pytest.approx(0.1), "unclear")


def test_planted_values_leak_more_in_texts_that_defeat_the_redactor(run):
    def redactor(batch):
        return [[] if "Regards" in text else finding(r"\d[\d -]+\d")([text])[0] for text in batch]

    week = [f"{text} Regards" for text in texts(50, 1)]
    a, b = (run(redactor, batch, "pii_audit", task="redaction", plant="card") for batch in (texts(50), week))
    assert ("pii_audit", "card") in shifted(a, b)


def test_a_classifiers_labels_shift(run):
    def model(batch):
        return [("urgent" if "!" in text else "normal", 0.9) for text in batch]

    week = [text.replace(".", "!") if at % 3 == 0 else text for at, text in enumerate(texts(100, 1))]
    a, b = (run(model, batch, "add_typo", task="classification") for batch in (texts(100), week))
    assert ("labels", "urgent") in shifted(a, b)
