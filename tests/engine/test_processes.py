"""Real worker processes."""

import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from probemark.engine import Engine, processes
from probemark.errors import InputError
from probemark.models import Failure, ModelOptions, ner_model
from probemark.models.base import FatalModelError, UnreachableError
from tests.engine.stand_ins import TEXTS, Echo, raise_on, right, run

MODEL = """
import os, pathlib, re, signal, sys
with open(pathlib.Path(__file__).with_name("loads"), "a") as file:
    print(os.getpid(), file=file)
def predict(texts):
    print("chatter", sys.stdin.read())
    if "kill" in texts:
        os.kill(os.getpid(), signal.SIGKILL)
    if "stuck" in texts:
        pathlib.Path(__file__).with_name("stuck").touch()
        re.match("(a+)+$", "a" * 99 + "b")
    if "raise" in texts:
        raise ValueError("poison")
    return [[(0, 4, "PER")] for text in texts]
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "tagger.py").write_text(MODEL)
    return ner_model(f"python:{tmp_path}/tagger.py:predict", ModelOptions(batch_size=2))


def test_an_input_that_kills_its_worker_fails_alone_and_the_rest_is_saved(model, tmp_path, capfd):
    environment = dict(os.environ)
    answers, _ = run(model, [*TEXTS, "kill", "raise"], workers=2, model_id="1")
    assert answers[-2:] == [Failure("the worker process died (signal 9)"), Failure("ValueError: poison")]
    assert {answer.spans for answer in answers[:-2]} == {((0, 4, "PER"),)}
    assert run(model, TEXTS, model_id="1")[1].sent == 0
    printed = capfd.readouterr()
    assert (printed.out, set(printed.err.split()), dict(os.environ)) == ("", {"chatter"}, environment)
    for worker in map(int, (tmp_path / "loads").read_text().split()):
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("", InputError, "defines no 'predict'"),
        ("import os; os._exit(7)", FatalModelError, r"did not load: .*died \(exit status 7\)"),
    ],
)
def test_a_model_that_does_not_load_stops_the_run(model, tmp_path, source, kind, message):
    (tmp_path / "tagger.py").write_text(source)
    with pytest.raises(kind, match=message):
        run(model, workers=1)


def test_a_service_that_a_worker_lost_is_checked_when_the_run_goes_on():
    api = {"version": None, "seen": "url", "address": "url"}
    with pytest.raises(FatalModelError):
        run(Echo(raise_on(TEXTS[60], UnreachableError("gone")), **api), workers=1)
    assert "asked again were the same" in run(Echo(**api))[1].notices[0]


def script(source):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, timeout=100)
    return done.returncode, done.stdout, done.stderr


def test_a_script_needs_no_main_guard_and_a_forked_child_may_exit():
    source = """
import os, sys
from probemark.engine import Engine, EngineOptions
from probemark.models import ner_model
def predict(texts):
    if not (child := os.fork()):
        sys.exit(3)
    return [[(0, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "PER")]]
for options in ({}, {"timeout": 50}, {"workers": 1}):
    with Engine(ner_model(predict), EngineOptions(**options)) as engine:
        print(engine.ask(["Ann left"])[0].spans[0].end)
"""
    assert script(source) == (0, "3\n3\n3\n", "")


class WhoAnswers(Echo):
    def predict(self, texts, repeats):
        return [os.getpid()] * len(texts)


@pytest.mark.parametrize(
    ("one_core", "length", "workers"), [(True, 10, 1), (True, 9000, 3), (False, 9000, 0)]
)
def test_workers_start_unasked_only_for_a_stock_model_and_as_the_work_repays(
    monkeypatch, one_core, length, workers
):
    started = Counter()
    start = processes.ProcessRunner._start
    monkeypatch.setattr(processes, "_cores", lambda: 3)
    monkeypatch.setattr(processes.ProcessRunner, "_start", lambda self: started.update("w") or start(self))
    answers, _ = run(WhoAnswers(one_core=one_core), [text.ljust(length) for text in TEXTS])
    assert (started.total(), os.getpid() in answers) == (workers, not workers)


class OnlyHere(Echo):
    def take_process(self):
        raise ImportError("registered by the user's script")


def test_a_stock_model_that_needs_this_process_runs_in_it():
    assert run(OnlyHere(one_core=True))[0] == right(TEXTS)


def test_only_a_self_contained_model_with_nothing_cached_loads_ahead():
    loads = []
    for model in (Echo(), Echo(self_contained=True), Echo(self_contained=True)):
        with Engine(model) as engine:
            engine.warm_up()
        loads.append(model.loads)
        if model.self_contained:
            run(Echo())
    assert loads == [0, 1, 0]


def test_a_fault_in_loading_ahead_is_raised_at_the_first_question():
    with Engine(Echo(self_contained=True, load=lambda: 1 / 0)) as engine:
        engine.warm_up()
        with pytest.raises(FatalModelError, match="did not load: ZeroDivisionError"):
            engine.ask(TEXTS)


@pytest.mark.parametrize("workers", [None, 1])
def test_a_timeout_stops_a_regular_expression(model, workers):
    model.batch_size = 1
    answers, _ = run(model, ["stuck", "fine"], timeout=1.5, workers=workers)
    assert (answers[0], answers[1].spans) == (
        Failure("no answer within the timeout of 1.5 s"),
        ((0, 4, "PER"),),
    )


def test_a_stuck_worker_does_not_outlive_a_killed_run(model, tmp_path):
    script = (
        "from probemark.engine import *; from probemark.models import *\n"
        f"Engine(ner_model({model.name!r}), EngineOptions(workers=1)).ask(['stuck'])"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and not (tmp_path / "stuck").exists():
            time.sleep(0.05)
        worker = psutil.Process(int((tmp_path / "loads").read_text()))
        process.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 20
        while worker.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.05)
        status = worker.status()
        worker.kill()
        assert status == psutil.STATUS_ZOMBIE
