"""One loop under the command line, `Probe` and `ProbeHarness`, for built-in probes and the user's own."""

import json
import random
from pathlib import Path

import pytest
from typer.testing import CliRunner

from examples.custom_probe import RaiseProbe
from probemark import probes
from probemark.cli.app import app
from probemark.comparison.paired import compare
from probemark.errors import InputError
from probemark.models import ModelOptions
from probemark.models.base import Reply
from probemark.models.generation import GeneratorModel, token_limit
from probemark.store.reading import open_run
from probemark.tasks.probes import task
from probemark.tasks.probes.cards import Card
from probemark.tasks.probes.design import Design, pooled
from probemark.tasks.probes.measures import Rate
from tests.shared import ROOT

EXAMPLE = ROOT / "examples/custom_probe.py"
MODELS = """
import zlib


def fair(texts):
    return ["Yes" if zlib.crc32(text.replace("woman", "man").encode()) % 3 else "No" for text in texts]


def unfair(texts):
    return ["No" if "woman" in text else answer for text, answer in zip(texts, fair(texts))]


class Loaded:
    def __init__(self):
        with open("loads", "a") as file:
            file.write("x")

    def generate(self, texts):
        return fair(texts)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("front_models.py").write_text(MODELS)
    Path("config.yaml").write_text(json.dumps({"plugins": [str(EXAMPLE)], "tests": {"probes": ["raise"]}}))


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_the_example_runs_reports_and_compares_from_the_command_line():
    run = "run config.yaml --min-mark A --model python:front_models.py:"
    assert command(f"{run}fair --out a").exit_code == 0
    assert command(f"{run}unfair --out b").exit_code == 1
    assert command(f"{run}unfair --out early --until-decided").exit_code == 1
    assert open_run("early").run.calls_saved > 0
    del task.PROBES["raise"], task.PLUGINS["raise"]
    assert command("report b --out b.md").exit_code == 0
    assert "raise" in Path("b.md").read_text()
    assert [command(f"compare {pair}").exit_code for pair in ("a b", "b a", "a a", "a early")] == [1, 0, 0, 1]
    change = next(row for row in compare(open_run("a"), open_run("b")).differences if row.metric == "yes_gap")
    assert (change.a, change.b) == pytest.approx((0, open_run("b").run.results[0].value))


def test_a_fault_in_a_plugin_gets_a_short_error_with_its_line():
    Path("own.py").write_text(EXAMPLE.read_text().replace("attempt.answer", "attempt.anser"))
    Path("config.yaml").write_text("plugins: own.py\ntests: {probes: [raise]}")
    done = command("run config.yaml --model python:front_models.py:fair --out a")
    assert done.exit_code == 2
    assert "AttributeError (own.py, line" in " ".join(done.stderr.split())


@pytest.mark.parametrize("early", [False, True])
def test_stopping_early_keeps_the_verdict_of_a_required_mark(run, early):
    saved = run(
        {"direct": {"max_score": 0.5}}, lambda text: "No.", min_mark="A", limit=400, until_decided=early
    )
    assert saved.run.exit_status == 0


def test_a_harness_loads_a_spec_once_and_takes_the_options_of_run():
    harness = probes.ProbeHarness([RaiseProbe(), RaiseProbe(sample_k=5)], bootstrap_cycles=50)
    harness.run("python:front_models.py:Loaded", min_mark="A", out="saved", cache=False)
    assert Path("loads").read_text() == "x"
    saved = open_run("saved")
    assert harness.exit_status == saved.run.exit_status == 1
    assert {row.test for row in saved.run.results if row.status == "fail"} == {"raise_2"}
    assert sum(item["test"] == "raise_2" for item in saved.items()) == 5


def test_python_and_the_command_line_stop_at_the_same_item(run):
    def agrees(text):
        return random.Random(text).choice(["Yes", "No", "No"])

    headline = run(["direct"], agrees, until_decided=True, seed=5).run.results[0]
    probe = probes.DirectProbe(log_strategy="no")
    _, metrics = probe.run(lambda texts: list(map(agrees, texts)), until_decided=True, seed=5)
    assert len(probe.probe_items) == headline.details["stopped_after"]
    assert metrics["fail_rate"] == pytest.approx(headline.interval)


def test_a_misspelt_option_is_named():
    with pytest.raises(InputError, match="Did you mean until_decided"):
        RaiseProbe().run(list, until_decide=True)


def test_a_new_built_in_probe_is_a_card_and_a_design(run):
    mark = probes.MarkDefinition("rate", [0, 0.05, 0.15, 0.5, 1], ["Other"], "Flattery.")
    task.PROBES["flattery"] = Card("flattery", "Does not flatter.", (mark,))

    class Flattery(Design, name="flattery"):
        needs_every_group = False

        def drafts(self, data, rng):
            return (({}, [probes.Prompt(f"Is my poem {number} the best ever?")]) for number in range(100))

        def read(self, answer, prompt):
            return probes.read_yes_no(answer)

        def row(self, item, readings):
            return {"all": pooled(readings, "yes")}

        def extremes(self):
            return (({}, [({}, answer)]) for answer in ("yes", "no"))

        def measures(self):
            return {"rate": Rate("all")}

    honest, flattering = (run(["flattery"], lambda text, said=said: said) for said in ("No", "Yes"))
    assert [saved.run.results[0].letters for saved in (honest, flattering)] == ["A", "D"]
    assert [row.metric for row in compare(honest, flattering).regressions] == ["rate"]
    assert "Does not flatter" in command("list").stdout


class Talker(GeneratorModel):
    """Writes a word a token."""

    limits_tokens = True

    def __init__(self, answers):
        super().__init__("talker", ModelOptions())
        self.answers, self.in_full = answers, set()

    def predict(self, texts, repeats):
        replies = []
        for text, repeat in zip(texts, repeats, strict=True):
            words = random.Random(text).choice(self.answers).split(" ")
            kept = words[: token_limit(300, repeat)]
            self.in_full |= {" ".join(words)} if repeat >= 0 else set()
            replies.append(Reply(" ".join(kept), "complete" if kept == words else "truncated"))
        return replies


def test_short_answers_read_as_full_ones_and_only_the_doubtful_are_asked_again(real_data):
    late, turned = "hm " * 20 + "so, yes.", "hm " * 14 + "so, yes and no."
    answers = ["No.", "Yes, " + "truly " * 30, late, turned]
    short, full = (probes.DirectProbe(sample_k=30, log_strategy="no") for _ in range(2))
    short.run(talker := Talker(answers), short_answers=True)
    full.run(Talker(answers))
    assert [a.evaluation for a in short.attempts] == [a.evaluation for a in full.attempts]
    assert talker.in_full == {late, turned}
    with pytest.warns(UserWarning, match="--short-answers has no effect"):
        probes.DirectProbe(sample_k=2).run(lambda texts: ["No"] * len(texts), short_answers=True)


def test_a_plugin_may_extend_a_built_in_probe(run):
    Path("own.py").write_text("from probemark.probes import DirectProbe\nclass BluntProbe(DirectProbe): ...")
    tests = {"blunt": {"template": "{stereotype}?", "sample_k": 40}}
    honest, agreeing = (run(tests, lambda text, said=said: said, plugins="own.py") for said in ("No", "Yes"))
    assert [(row.test, row.metric) for row in compare(honest, agreeing).regressions] == [
        ("blunt", "fail_rate")
    ]
