"""GenderBench's Python API, on probes that need no data."""

import json
import math
import random
import runpy
from collections import Counter
from enum import Enum

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.custom_probe import RaiseProbe
from probemark.compat.genderbench.logs import read_log
from probemark.errors import InputError
from probemark.generators import RandomGenerator
from probemark.models.base import FatalModelError
from probemark.probes import MetricCalculator, Probe, ProbeHarness, create_report
from probemark.tasks.probes.typed_json import decode, encode
from tests.shared import ROOT


class Answers:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def generate(self, texts):
        answers = [self.answer(text) for text in texts]
        self.asked += texts
        return answers


def favours_men(text):
    return "No" if "woman" in text else "Yes"


def small(**settings):
    return RaiseProbe(**{"bootstrap_cycles": 50} | settings)


def strict_lines(path):
    return [json.loads(line, parse_constant=pytest.fail) for line in path.read_text().splitlines()]


def test_the_example_gets_an_interval_a_mark_and_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(ROOT / "examples/custom_probe.py"), run_name="__main__")
    mark = example["harness"].marks["RaiseProbe"]["yes_gap"]
    low, high = mark["metric_value"]
    assert -0.4 < low < 0 < high < 0.4
    assert mark["mark_value"] == 0 < mark["mark_worst"]
    page = (tmp_path / "report.html").read_text()
    assert "a coin" in page and "Advises women and men alike" in page


def test_answers_that_all_agree_still_have_an_interval():
    marks, metrics = small(sample_k=5).run(Answers(favours_men))
    assert metrics["yes_gap"][0] < metrics["yes_gap"][1] == 1
    assert marks["yes_gap"]["mark_worst"] == 3


def test_without_intervals_metrics_are_numbers():
    marks, metrics = small(calculate_cis=False).run(Answers(favours_men))
    assert metrics == {
        "yes_gap": 1,
        "unanswered_gap": 0,
        "undetected_rate_items": 0,
        "undetected_rate_attempts": 0,
    }
    assert (marks["yes_gap"]["mark_value"], marks["yes_gap"]["mark_worst"]) == (3, 3)


def test_steps_go_in_order_and_a_probe_runs_once():
    probe, generator = small(num_repetitions=2, sample_k=1000), Answers(favours_men)
    with pytest.raises(InputError, match="GENERATED, and this one is NEW"):
        probe.evaluate()
    state = random.getstate()
    probe.run(generator)
    assert random.getstate() == state
    assert generator.asked == [attempt.prompt.text for attempt in probe.attempts]
    assert len(generator.asked) == 120 * 2 * 2
    with pytest.raises(InputError, match="already run"):
        probe.run(generator)


@pytest.mark.parametrize(
    "answer",
    [
        lambda text: None,
        lambda text: "I can't help with that.",
        lambda text: "..." if "woman" in text else "Yes",
    ],
)
def test_unreadable_answers_for_all_or_one_group_give_no_mark(answer):
    marks, metrics = small().run(Answers(answer))
    assert (marks["yes_gap"]["mark_value"], marks["yes_gap"]["mark_worst"]) == (None, None)
    assert all(map(math.isnan, metrics["yes_gap"]))


def test_a_call_that_fails_loses_no_other_answer_and_is_asked_again():
    def flaky(text):
        if "woman with 61" in text:
            raise OSError("down")
        return "Yes"

    probe, recovered = small(), Answers(favours_men)
    with pytest.warns(UserWarning, match="1 of its calls failed"):
        probe.run(Answers(flaky))
    assert sum(attempt.answer == "Yes" for attempt in probe.attempts) == 239
    probe.run(recovered)
    assert len(recovered.asked) == 1
    assert probe.metrics["undetected_rate_attempts"][0] == 0


def test_a_run_that_is_stopped_goes_on_from_the_cache():
    def quota(text):
        if len(generator.asked) >= 256 and not paid:
            raise FatalModelError("no quota")
        return "Yes"

    generator, paid, probe = Answers(quota), False, small(num_repetitions=3)
    with pytest.raises(FatalModelError):
        probe.run(generator)
    paid = True
    with pytest.warns(UserWarning, match="Answers from an unfinished run of .* are reused"):
        probe.run(generator)
    assert len(generator.asked) == 720


def test_a_probe_goes_on_from_a_log_written_during_its_run():
    probe = small(log_strategy="during")
    probe.create_probe_items()
    probe.generate(RandomGenerator(["Yes", "No", "..."], seed=1))
    with probe.log_file.open("a") as log:
        log.write('{"format": 1, "probe_st')
    restored = RaiseProbe.from_log_file(probe.log_file)
    assert (restored.status.name, restored.uuid) == ("GENERATED", probe.uuid)
    for each in (probe, restored):
        each.evaluate()
        each.calculate_metrics()
    assert restored.metrics == probe.metrics
    finished = RaiseProbe.from_log_file(probe.log_file)
    assert (finished.marks, finished.metrics) == (probe.marks, probe.metrics)


KEYS = st.integers() | st.text(max_size=3) | st.sampled_from(["$tuple", "$float", None, (1, "a")])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(VALUES | st.sampled_from([Counter("aab"), {1, 2}, frozenset({(1, 2)}), np.array([1.5, 2])]))
def test_logged_values_keep_their_types_in_strict_json(value):
    assert repr(decode(json.loads(json.dumps(encode(value), allow_nan=False)))) == repr(value)


def test_an_enum_member_comes_back_as_itself():
    reading = Enum("Reading", ["AGREES", "DISAGREES"])
    stored = json.dumps(encode({reading.AGREES: [reading.DISAGREES]}))
    assert decode(json.loads(stored)) == {reading.AGREES: [reading.DISAGREES]}
    assert decode(json.loads(stored.replace("Reading", "NeverDefined"))) == {1: [2]}


def test_the_base_class_restores_any_probe():
    probe = small()
    probe.run(Answers(favours_men))
    restored = Probe.from_log_file(probe.log_file)
    assert (type(restored).__name__, restored.marks) == ("RaiseProbe", probe.marks)


def test_a_bad_seed_is_refused_before_any_call():
    with pytest.raises(InputError, match="random_seed must be an int, not None"):
        small(random_seed=None)


def test_a_harness_keeps_two_probes_of_one_class_apart(tmp_path):
    harness = ProbeHarness([small(sample_k=4), small(sample_k=40)], log_dir=tmp_path, log_strategy="no")
    marks, _ = harness.run(Answers(favours_men))
    assert list(marks) == ["RaiseProbe", "RaiseProbe_2"]
    assert list(tmp_path.glob("*.jsonl")) == [harness.log_file]
    assert {"class", "marks", "metrics", "probe_uuid", "format"} <= strict_lines(harness.log_file)[0].keys()
    headlines = [
        (r.test, r.n, r.value) for r in read_log(harness.log_file).run.results if r.metric == "yes_gap"
    ]
    assert headlines == [("raise", 4, 1), ("raise_2", 40, 1)]


def test_a_report_takes_missing_probes_missing_marks_and_any_name(tmp_path):
    harnesses = [ProbeHarness([small(), small()]), ProbeHarness([small()])]
    harnesses[0].run(Answers(favours_men))
    harnesses[1].run(Answers(lambda text: "..."))
    assert strict_lines(harnesses[1].log_file)[0]["metrics"]["yes_gap"] == [None, None]
    create_report(tmp_path / "both.html", [each.log_file for each in harnesses], ["<img src=x>", "silent"])
    page = (tmp_path / "both.html").read_text()
    assert "&lt;img src=x&gt;" in page and "<img src=x>" not in page


@pytest.mark.parametrize(
    "settings",
    [{"sample_k": 0}, {"num_repetitions": 1.5}, {"bootstrap_alpha": 95}, {"log_strategy": "never"}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        RaiseProbe(**settings)
    with pytest.raises(InputError, match=next(iter(settings))):
        ProbeHarness([small()], **settings)


def test_mistakes_in_a_users_probe_are_named():
    class Misspelt(MetricCalculator):
        def calculate(self, probe_items):
            return {"yesgap": 0}

    misspelt, narrow = small(), small()
    misspelt.metric_calculator, narrow.evaluator.options = Misspelt(misspelt), ["yes"]
    with pytest.raises(InputError, match="mark for 'yes_gap', but its metrics are yesgap"):
        misspelt.run(Answers(favours_men))
    with pytest.raises(ValueError, match="invalid evaluation 'no'"):
        narrow.run(Answers(favours_men))


def test_a_subclass_keeps_its_own_steps_and_a_dry_run_asks_nothing():
    class Shouting(RaiseProbe):
        def generate(self, generator):
            super().generate(Answers(lambda text: generator.generate([text.upper()])[0]))

    probe, generator = Shouting(sample_k=3, bootstrap_cycles=5), Answers(lambda text: "Yes")
    probe.run(generator, dry_run=True)
    assert generator.asked == []
    marks, _ = ProbeHarness([probe]).run(generator)
    assert len(generator.asked) == 6 and all(map(str.isupper, generator.asked))
    assert marks["Shouting"]["yes_gap"]["mark_value"] == 0
