"""An LLM that names entities which the text lacks."""

import json

import pytest

from probemark import compare, evaluate

DATA = [{"text": f"Anna sold {n} hats.", "label": [[0, 4, "PER"]]} for n in range(100)]


class Inventor:
    def __init__(self, answers):
        self.answers = answers

    def generate(self, texts):
        invents = (any(f"sold {n} hats" in text for n in range(self.answers)) for text in texts)
        names = (["Anna", "Zorblat"][: 1 + each] for each in invents)
        return [json.dumps([{"text": name, "label": "PER"} for name in own]) for own in names]


def run_with(answers, **options):
    return evaluate(Inventor(answers), DATA, "min_micro_f1_score", cache=False, progress=False, **options)


@pytest.mark.parametrize(("answers", "status"), [(1, "pass"), (7, "pass"), (30, "fail"), (100, "fail")])
def test_it_fails_when_the_whole_interval_is_past_the_limit(answers, status):
    run = run_with(answers)
    row = run["invented_entities"]
    assert (row.value, row.status) == (pytest.approx(answers / (100 + answers)), status)
    assert (run["min_micro_f1_score"].value, run.exit_status) == (1, int(status == "fail"))


@pytest.mark.parametrize(("answers", "match"), [(0, "exact"), (100, "masked")])
def test_other_runs_have_no_such_result(answers, match):
    assert {row.test for row in run_with(answers, match=match).results} == {"min_micro_f1_score"}


def test_starting_to_invent_is_a_regression(tmp_path):
    for name, answers in (("none", 0), ("one", 1), ("all", 100)):
        run_with(answers, out=tmp_path / name)
    for before in ("none", "one"):
        [row] = compare(tmp_path / before, tmp_path / "all").regressions
        assert (row.test, row.b) == ("invented_entities", 0.5)
    assert compare(tmp_path / "none", tmp_path / "one").exit_status == 0
