import pytest

from probemark import Harness, evaluate
from probemark.errors import InputError
from probemark.testing import assert_passes
from tests.api.stand_ins import RECORDS, any_case, breaks_on_peru, config, exact, finished, nothing


def complaint(harness, *tests, **options):
    with pytest.raises(AssertionError) as caught:
        assert_passes(harness, *tests, **options)
    return str(caught.value)


def test_the_model_runs_once_and_only_when_asked():
    asked = []

    def model(texts):
        asked.extend(texts)
        return exact(texts)

    harness = Harness(
        "ner", model, RECORDS, config(robustness=["add_punctuation", "uppercase", "add_context"])
    )
    assert (harness.test_names, asked) == (["add_punctuation", "uppercase", "add_context"], [])
    assert_passes(harness, "add_context")
    calls = len(asked)
    assert "in capitals (uppercase)" in complaint(harness)
    assert len(asked) == calls > 0


def test_a_failure_shows_its_figures_and_sentences():
    text = complaint(finished(robustness=["uppercase"]))
    for part in (
        "Pass rate 0.0%",
        "95% interval 0.0% to 56.1%",
        "limit ≥ 70%",
        "mark D",
        "“Oslo” to “OSLO”",
        "loses it",
    ):
        assert part in text


def test_a_failed_score_shows_mistakes_of_the_failed_label():
    def no_people(texts):
        return [[span for span in spans if span[2] != "PER"] for spans in exact(texts)]

    text = complaint(finished(no_people, accuracy=["min_f1_score"]))
    assert "PER: F1 0.000" in text and "misses “Bo” (PER)" in text
    assert "LOC" not in text


def test_errors_and_missing_data_do_not_pass():
    assert "no Peru, please" in complaint(
        finished(breaks_on_peru, robustness=["uppercase"]), allow_no_data=True
    )
    empty = finished(nothing, robustness=["uppercase"])
    assert "finds no entity" in complaint(empty)
    assert "finds_entities" in complaint(empty, allow_no_data=True)
    assert_passes(empty, "uppercase", allow_no_data=True)


def test_a_mark_can_be_required_without_changing_the_run():
    harness = finished(any_case, robustness=["uppercase"])
    assert "B or better is required" in complaint(harness, min_mark="B")
    assert_passes(harness)


def test_with_several_models_the_failing_one_is_named():
    text = complaint(finished([exact, any_case], robustness=["uppercase"]))
    assert "exact: Fail" in text and "any_case" not in text


def test_a_misspelt_name_is_no_pass():
    with pytest.raises(InputError, match="Did you mean uppercase"):
        assert_passes(finished(any_case, robustness=["uppercase"]), "upercase")


def test_a_dry_run_is_no_pass():
    harness = Harness("ner", exact, RECORDS, config(robustness=["uppercase"]) | {"dry_run": True})
    for run in (harness, evaluate(exact, RECORDS, "uppercase", dry_run=True)):
        assert "dry run" in complaint(run)
