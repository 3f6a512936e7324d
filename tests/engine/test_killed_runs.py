"""The command, stopped from outside. PROBEMARK_TEST_KILLS=20 makes the long version."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

BATCH = 8
# A run that is taken up again first checks that the model is the same.
CHECKS = 8
MODEL = """
import json, pathlib, re, time
def predict(texts):
    with open(pathlib.Path(__file__).with_name("calls"), "a") as file:
        file.write(json.dumps(texts) + "\\n")
    time.sleep(0.005)
    return [[(*found.span(), "PER") for found in re.finditer(r"[A-Z][a-z]+", text)] for text in texts]
"""


class Project:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        (folder / "tagger.py").write_text(MODEL)
        (folder / "calls").touch()
        rows = (f"Ann B-PER\nsold O\n{number} O\nto O\nAcme B-ORG\n\n" for number in range(80))
        (folder / "data.conll").write_text("".join(rows))

    def start(self):
        command = "run --model python:tagger.py:predict --data data.conll --out run --shrink 0"
        options = f"--tests uppercase,add_typo,min_micro_f1_score --batch-size {BATCH}"
        return subprocess.Popen(
            [Path(sys.executable).with_name("probemark"), *command.split(), *options.split()],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            # A process started in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )

    def finish(self):
        process = self.start()
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == 1, errors
        return self.outcome()

    def stop(self, stop_signal, after_calls, delay=0):
        process = self.start()
        while process.poll() is None and len(self.calls()) < after_calls:
            time.sleep(0.002)
        time.sleep(delay)
        process.send_signal(stop_signal)
        errors = process.communicate(timeout=120)[1]
        return process.returncode, errors

    def calls(self):
        return (self.folder / "calls").read_text().split("\n")[:-1]

    def asked(self):
        return Counter(text for call in self.calls() for text in json.loads(call))

    def outcome(self):
        results = json.loads((self.folder / "run/results.json").read_text())["results"]
        return results, (self.folder / "run/cases.jsonl").read_text()


@pytest.fixture
def unbroken(tmp_path):
    project = Project(tmp_path / "unbroken")
    project.finish()
    assert set(project.asked().values()) == {1}
    return project


def test_a_killed_run_ends_as_an_unbroken_one_and_repeats_at_most_one_batch(tmp_path, unbroken):
    chance, calls = random.Random(0), len(unbroken.calls())
    for number in range(int(os.environ.get("PROBEMARK_TEST_KILLS", "3"))):
        project = Project(tmp_path / str(number))
        # By turns among the calls, while the results are written, and during start-up.
        after_calls, longest = [(chance.randrange(1, calls), 0.01), (calls, 0.3), (0, 0.5)][number % 3]
        project.stop(signal.SIGKILL, after_calls, chance.uniform(0, longest))
        saved = (project.folder / "run").exists()
        assert (project.outcome() if saved else project.finish()) == unbroken.outcome()
        assert project.asked().keys() == unbroken.asked().keys()
        assert project.asked().total() <= unbroken.asked().total() + BATCH + CHECKS


def test_ctrl_c_loses_nothing_and_prints_no_traceback(tmp_path, unbroken):
    project = Project(tmp_path / "interrupted")
    (project.folder / "slow").touch()
    slow = 'time.sleep(pathlib.Path("slow").exists() * 0.2)'
    (project.folder / "tagger.py").write_text(MODEL.replace("time.sleep(0.005)", slow))
    status, errors = project.stop(signal.SIGINT, after_calls=3)
    assert status not in (0, 1)
    assert "Traceback" not in errors
    (project.folder / "slow").unlink()
    assert project.finish() == unbroken.outcome()
    assert project.asked().total() <= unbroken.asked().total() + BATCH + CHECKS
