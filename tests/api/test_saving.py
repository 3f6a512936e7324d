import json
import subprocess
import sys

import numpy as np
import pytest

from probemark import Harness
from probemark.errors import InputError
from tests.api.stand_ins import RECORDS, SAMPLE, any_case, config, exact, finished, nothing, row
from tests.shared import ROOT

TESTS = {"robustness": ["add_typo", "add_context", "randomize_age"], "fairness": ["name_audit"]}


def test_each_way_of_loading(tmp_path):
    harness = Harness("ner", exact, RECORDS, config(**TESTS)).generate(seed=4)
    cases = harness.testcases(True)
    harness.run().save(tmp_path, include_generated_results=True)
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".json", ".jsonl", ".yaml", ".html", ".xml"}

    for keep in (False, True):
        loaded = Harness.load(tmp_path, "ner", exact, load_testcases=keep)
        assert loaded.data == harness.data
        assert loaded.testcases(True).equals(cases)
        assert loaded.run().report().equals(harness.report())
    without_model = Harness.load(tmp_path, "ner", load_model_response=True)
    without_model.save(tmp_path, include_generated_results=True)
    assert without_model.generated_results().equals(harness.generated_results())
    with pytest.raises(InputError, match="need a model"):
        without_model.run()


def test_results_of_an_earlier_save_are_not_loaded(tmp_path, capsys):
    finished(robustness=["uppercase"]).save(tmp_path, include_generated_results=True)
    finished(robustness=["lowercase"]).save(tmp_path)
    assert Harness.load(tmp_path, load_model_response=True).generated_results() is None
    assert "without include_generated_results" in capsys.readouterr().err


def test_several_models_and_datasets_and_awkward_text(tmp_path):
    odd = [{"text": "Bo\u2028met\r\n=Ann Lee\x85\t\U0001f600 ", "group": "x"}]
    data = [{"data_source": RECORDS}, {"data_source": odd, "group_column": "group"}]
    harness = finished([exact, any_case], data, robustness={"uppercase": {"min_pass_rate": np.float64(0.5)}})
    harness.save(tmp_path, include_generated_results=True)
    loaded = Harness.load(tmp_path, load_model_response=True)
    assert loaded.data == harness.data
    assert loaded.generated_results().equals(harness.generated_results())


def test_no_key_is_saved(tmp_path, capsys):
    address = "http://me:SECRET1@127.0.0.1:9/ner?key=SECRET2"
    model = {"model": address, "hub": "web", "headers": {"X-Key": "SECRET3"}}
    parameters = {
        "headers": {"X-Key": "SECRET4"},
        "timeout": 5,
        address: {"retries": 0},
        "m": {"base_url": address},
    }
    settings = config(robustness=["uppercase"]) | {"model": model, "model_parameters": parameters}
    harness = Harness("ner", [model], RECORDS, settings).generate()
    harness.save(tmp_path)
    written = "".join(path.read_text() for path in tmp_path.iterdir())
    printed = capsys.readouterr().err
    assert "SECRET" not in written + printed + harness.testcases().to_csv()
    assert "timeout: 5" in written
    assert "headers" in printed


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("harness.json", lambda text: text.replace('"format": 1', '"format": 2'), "its format is 2"),
        ("harness.json", lambda text: text.replace('"seed": 0', '"seed": []'), "harness.json: seed"),
        ("config.yaml", lambda text: text + "plugins: [mine.py]\n", "may not have `plugins`"),
        ("data-1.jsonl", lambda text: text[:-9], "data-1.jsonl, line 4"),
        ("data-1.jsonl", lambda text: text.replace("Oslo is cold .", "O"), "line 4: .* not inside"),
        ("data-1.jsonl", lambda text: text[: text.index("\n") + 1], "does not hold the sentences"),
        ("test_cases-1.jsonl", lambda text: text.partition("\n")[2], "does not hold the cases"),
    ],
)
def test_damage_is_named(tmp_path, name, spoil, message):
    Harness("ner", exact, RECORDS, config(robustness=["uppercase"])).generate().save(tmp_path)
    (tmp_path / name).write_text(spoil((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=message):
        Harness.load(tmp_path, "ner", exact, load_testcases=True)


def test_a_users_own_config_is_not_lost(tmp_path):
    mine = "# mine\ntests: {robustness: [uppercase]}\n"
    (tmp_path / "config.yaml").write_text(mine)
    harness = Harness("ner", exact, RECORDS, tmp_path / "config.yaml").generate()
    harness.save(tmp_path)
    harness.save(tmp_path)
    assert (tmp_path / "config.yaml.bak").read_text() == mine
    with pytest.raises(InputError, match="Cannot write"):
        harness.save(tmp_path / "config.yaml" / "below")


def test_a_saved_config_that_was_edited_is_not_lost(tmp_path):
    harness = Harness("ner", exact, RECORDS, config(robustness=["uppercase"])).generate()
    harness.save(tmp_path)
    edited = (tmp_path / "config.yaml").read_text() + "seed: 5\n"
    (tmp_path / "config.yaml").write_text(edited)
    harness.save(tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*.bak*")] == [edited]


def test_other_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a saved harness"):
        Harness.load(tmp_path / "absent")
    (tmp_path / "data.pkl").touch()
    with pytest.raises(InputError, match="pickles"):
        Harness.load(tmp_path)


KILLED = """
import os, sys
from probemark import Harness
from tests.api.stand_ins import SAMPLE, config, exact

class Counting:
    calls = 0
    def predict(self, text):
        self.calls += 1
        if self.calls > 105:
            os._exit(9)
        return exact([text])[0]

harness = Harness("ner", {"model": Counting(), "hub": "custom"}, SAMPLE, config(robustness=["add_typo"]))
harness.generate(seed=2).run(checkpoint=True, batch_size=10, save_checkpoints_dir=sys.argv[1])
"""


class Counting:
    def __init__(self, answer=exact):
        self.calls, self.answer = 0, answer

    def predict(self, text):
        self.calls += 1
        return self.answer([text])[0]


def test_a_killed_run_resumes_in_another_process(tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "old"], cwd=ROOT, capture_output=True)
    assert killed.returncode == 9, killed.stderr
    folder = (tmp_path / "old").rename(tmp_path / "moved")
    whole, rest, none = Counting(), Counting(), Counting()
    wanted = Harness("ner", whole, SAMPLE, config(robustness=["add_typo"])).generate(seed=2).run()
    resumed = Harness.load_checkpoints("ner", {"model": rest, "hub": "custom"}, folder).run()
    assert resumed.generated_results().equals(wanted.generated_results())
    assert rest.calls == whole.calls - 100
    Harness.load_checkpoints("ner", none, folder).run(checkpoint=True, save_checkpoints_dir=folder)
    Harness.load_checkpoints("ner", none, folder).run(checkpoint=True, save_checkpoints_dir=tmp_path / "new")
    Harness.load_checkpoints("ner", none, tmp_path / "new").run()
    assert none.calls == 0


def test_a_checkpoint_never_answers_for_another_model(tmp_path):
    def passes(harness):
        return row(harness.report(), "uppercase")["pass_rate"]

    model = Counting()
    harness = Harness("ner", model, RECORDS, config(robustness=["uppercase"])).generate()
    assert passes(harness.run(True, 2, tmp_path)) == "0%"
    model.answer = any_case
    assert passes(harness.run(True, 2, tmp_path)) == "100%"
    assert passes(Harness.load_checkpoints("ner", nothing, tmp_path).run()) is None
    assert json.loads((tmp_path / "harness.json").read_text())["format"] == 1


def test_a_saved_run_leaves_no_file_of_the_one_before(tmp_path):
    finished(accuracy=["error_analysis"]).save(tmp_path, include_generated_results=True)
    assert (tmp_path / "run-1/suspects.jsonl").exists()
    for _ in range(2):
        finished(robustness=["uppercase"]).save(tmp_path, include_generated_results=True)
        assert not (tmp_path / "run-1/suspects.jsonl").exists()
