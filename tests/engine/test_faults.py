import itertools
import os
import subprocess
import sys
import threading
import time

import pytest

from probemark.errors import RunError
from probemark.models import Failure
from probemark.models.base import FatalModelError
from tests.engine.stand_ins import TEXTS, Echo, raise_on, right, run


def failed(answers, texts=TEXTS):
    """The failures by text, having checked every other answer."""
    pairs = list(zip(texts, answers, strict=True))
    assert all(isinstance(answer, Failure) or [answer] == right([text]) for text, answer in pairs)
    return {text: answer.message for text, answer in pairs if isinstance(answer, Failure)}


@pytest.mark.parametrize("options", [{}, {"timeout": 60}])
@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ValueError("bad\ninput"), "ValueError: bad input"),
        (SystemExit(0), "the model called sys.exit(0)"),
        (MemoryError(), "MemoryError"),
    ],
)
def test_one_failing_input_is_isolated_and_asked_again_next_time(error, message, concurrency, options):
    answers, engine = run(Echo(raise_on(TEXTS[42], error), concurrency=concurrency), **options)
    assert failed(answers) == {TEXTS[42]: message}
    assert (engine.sent, engine.failed) == (100, 1)
    answers, _ = run(mended := Echo())
    assert (answers, mended.answered) == (right(TEXTS), [TEXTS[42]])


def test_a_key_in_a_models_own_error_is_not_recorded(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "acme-0123456789")
    error = OSError("acme-0123456789 refused at 'http://127.0.0.1/v1?api_key=abc&n=1' with Bearer xyz")
    answers, _ = run(Echo(raise_on(TEXTS[42], error)))
    hidden = "OSError: *** refused at 'http://127.0.0.1/v1?api_key=***&n=***' with Bearer ***"
    assert failed(answers) == {TEXTS[42]: hidden}


def test_a_wrong_count_never_shifts_answers_to_other_inputs():
    class Dropping(Echo):
        def predict(self, texts, repeats):
            return [answer for answer in super().predict(texts, repeats) if "042" not in answer]

    assert failed(run(Dropping())[0]) == {TEXTS[42]: "returned 0 answers for 1 texts"}


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("CUDA out of memory. Tried to allocate 2 GiB")]
)
def test_running_out_of_memory_halves_this_batch_and_later_ones(error):
    def small_memory(texts):
        if len(texts) > 5:
            raise error

    answers, _ = run(model := Echo(small_memory, batch_size=20))
    assert answers == right(TEXTS)
    assert [len(call) for call in model.calls] == [20, 10] + [5] * 20


def test_a_model_that_always_fails_stops_the_run_early():
    def broken(texts):
        raise ConnectionError("nobody home")

    model = Echo(broken, batch_size=256)
    with pytest.raises(RunError, match=r"echo fails on every input.*ConnectionError: nobody home"):
        run(model, [str(number) for number in range(10_000)])
    assert len(model.calls) < 70


def test_a_model_that_dies_midway_stops_the_run_and_loses_nothing():
    def dying(texts):
        if len(model.answered) >= 30:
            raise ConnectionError

    model = Echo(dying)
    with pytest.raises(FatalModelError, match=r"Answers so far \(30\) are saved"):
        run(model)
    assert run(Echo())[1].sent == 70


def test_failing_on_all_long_inputs_is_not_failing_on_everything():
    def short_only(texts):
        if max(map(len, texts)) > 7:
            raise ValueError("too long")

    texts = [*TEXTS, "short"]
    for _ in ("first run", "rerun, in which only the failures are sent"):
        assert failed(run(Echo(short_only), texts)[0], texts).keys() == set(TEXTS)


def test_a_hang_costs_one_input_and_two_timeouts():
    release = threading.Event()
    model = Echo(lambda texts: TEXTS[42] in texts and release.wait(60))
    answers, engine = run(model, timeout=0.5)
    release.set()
    assert failed(answers) == {TEXTS[42]: "no answer within the timeout of 0.5 s"}
    assert sum(TEXTS[42] in call for call in model.calls) == 2
    assert engine.failed == 1


def test_an_endless_loop_is_ended():
    ended = threading.Event()

    def spin(texts):
        try:
            while True:
                pass
        finally:
            ended.set()

    run(Echo(spin), ["a"], timeout=0.2)
    assert ended.wait(30)


def test_a_model_with_its_own_timeout_is_left_to_retry():
    assert run(Echo(lambda texts: time.sleep(0.05), remote=True), ["a"], timeout=0.001)[0] == ["A/0"]


def test_the_process_exits_though_the_model_hangs_for_ever():
    script = (
        "import time; from probemark.engine import *; from probemark.models import ner_model\n"
        "with Engine(ner_model(lambda texts: time.sleep(1e6)), EngineOptions(timeout=0.05)) as engine:\n"
        "    engine.ask([str(number) for number in range(1000)])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "fails on every input" in done.stderr


def test_what_a_model_prints_stays_off_standard_output(capfd):
    run(Echo(lambda texts: (print("from Python"), os.write(1, b"from C\n"))), ["a"])
    print("results")
    out, err = capfd.readouterr()
    assert out == "results\n"
    assert sorted(err.splitlines()) == ["from C", "from Python"]


def test_a_model_that_does_not_load_is_one_clear_error():
    model = Echo()
    model.load = lambda: sys.exit("no weights")
    with pytest.raises(FatalModelError, match=r"echo did not load.*no weights"):
        run(model)


def test_concurrency_is_reached_and_never_passed():
    together, lock, running = threading.Barrier(4), threading.Lock(), [0]

    def wait_for_the_others(texts):
        with lock:
            running.append(running[-1] + 1)
        together.wait(30)
        with lock:
            running.append(running[-1] - 1)

    assert run(Echo(wait_for_the_others, batch_size=1, concurrency=4))[0] == right(TEXTS)
    assert max(running) == 4


@pytest.mark.parametrize("error", [FatalModelError("quota spent"), KeyboardInterrupt()])
def test_answers_in_flight_are_kept_when_the_run_stops(error):
    stopping, turn = threading.Event(), itertools.count()

    def fourth_call_stops(texts):
        if next(turn) == 3:
            stopping.set()
            raise error
        stopping.wait(30)
        time.sleep(0.1)

    model = Echo(fourth_call_stops, batch_size=1, concurrency=4)
    with pytest.raises(type(error)):
        run(model)
    assert len(model.answered) >= 3
    assert run(Echo())[1].cached == len(model.answered)
