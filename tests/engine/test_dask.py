"""Real Dask processes, all on loopback."""

import json
import logging
import os
import subprocess
import sys
import time
from collections import Counter

import pytest

from probemark.engine import Engine, EngineOptions
from probemark.errors import InputError
from probemark.models import Failure, ModelOptions, ner_model
from tests.engine.stand_ins import run

MODEL = """
import os, pathlib, re, signal, time
HERE = pathlib.Path(__file__).parent
def note(event):
    with open(HERE / "events", "a") as file:
        file.write(f"{event} {os.getpid()}\\n")
note("load")
def predict(texts):
    if "poison" in texts:
        raise ValueError("poison")
    if "Ann 100 left" in texts and (HERE / "kill").exists():
        (HERE / "kill").unlink()
        note("killed")
        os.kill(os.getpid(), signal.SIGKILL)
    note("call")
    time.sleep(0.02)
    return [[(*found.span(), "PER") for found in re.finditer(r"[A-Z]\\w+ \\d+", text)] for text in texts]
"""
TEXTS = [*(f"Ann {number} left" for number in range(200)), "poison"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def model(tmp_path):
    (tmp_path / "tagger.py").write_text(MODEL)
    return lambda: ner_model(f"python:{tmp_path}/tagger.py:predict", ModelOptions(batch_size=10))


@pytest.fixture
def local(model, tmp_path):
    answers, _ = run(model(), TEXTS, cache=False)
    assert (answers[0].spans, answers[-1]) == (((0, 5, "PER"),), Failure("ValueError: poison"))
    (tmp_path / "events").unlink()
    return answers


@pytest.fixture
def scheduler(tmp_path):
    from distributed import Client

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    processes, file = [], tmp_path / "scheduler.json"
    try:
        start("scheduler", "--port", "0", "--scheduler-file", str(file))
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--no-nanny", "--nthreads", "2")
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def events(folder, kind):
    lines = [line.split() for line in (folder / "events").read_text().splitlines()]
    return Counter(int(process) for event, process in lines if event == kind)


def test_two_workers_give_the_local_results_also_when_one_is_killed(model, local, scheduler, tmp_path):
    assert run(model(), TEXTS, scheduler=scheduler, model_id="1")[0] == local
    assert list(events(tmp_path, "load").values()) == [1, 1]
    assert len(events(tmp_path, "call")) == 2
    assert os.getpid() not in events(tmp_path, "call")
    assert run(model(), TEXTS[:-1], model_id="1")[1].sent == 0

    (tmp_path / "kill").touch()
    assert run(model(), TEXTS, scheduler=scheduler, cache=False)[0] == local
    assert len(events(tmp_path, "killed")) == 1

    loggers = [logging.getLogger(f"distributed.{part}") for part in ("client", "core", "batched")]
    with Engine(model(), EngineOptions(scheduler=scheduler)) as engine:
        engine.ask(TEXTS[:1])
        assert not any(logger.isEnabledFor(logging.CRITICAL) for logger in loggers)
    assert all(logger.isEnabledFor(logging.ERROR) for logger in loggers)

    with pytest.raises(InputError, match="defines no 'missing'"):
        run(ner_model(f"python:{tmp_path}/tagger.py:missing"), TEXTS, scheduler=scheduler)
    assert run(ner_model(lambda texts: [[(0, 3, "PER")]] * len(texts)), ["Ann"], scheduler=scheduler)[0][
        0
    ].spans


def test_a_scheduler_that_is_not_there_is_bad_input(model, monkeypatch):
    import socket

    monkeypatch.setattr("probemark.engine.dask_runner._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run(model(), TEXTS, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
