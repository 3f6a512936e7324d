import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.engine import Engine, EngineOptions, progress
from probemark.errors import InputError
from tests.engine.stand_ins import TEXTS, Echo, right, run


@given(st.lists(st.lists(st.text(st.characters(), max_size=3), max_size=25), max_size=4), st.integers(1, 7))
def test_answers_keep_their_order_and_each_input_is_sent_once(chunks, batch_size):
    model = Echo(batch_size=batch_size)
    with Engine(model, EngineOptions(cache=False)) as engine:
        assert [engine.ask(chunk) for chunk in chunks] == [right(chunk) for chunk in chunks]
    distinct = {text for chunk in chunks for text in chunk}
    assert sorted(model.answered) == sorted(distinct)
    assert (engine.sent, engine.cached, engine.failed) == (len(distinct), 0, 0)
    assert all(len(call) <= batch_size for call in model.calls)
    assert model.loads == bool(distinct)


def test_longest_inputs_go_first():
    model = Echo(batch_size=2)
    run(model, ["bb", "a", "dddd", "ccc"])
    assert model.calls == [["dddd", "ccc"], ["bb", "a"]]


def test_five_samples_of_one_prompt_are_five_saved_answers():
    first, engine = run(Echo(), ["a"] * 5, range(5))
    assert (first, engine.sent) == ([f"A/{repeat}" for repeat in range(5)], 5)
    second, engine = run(Echo(), ["a"] * 6, range(6))
    assert (second[:5], engine.sent, engine.cached) == (first, 1, 5)


def test_a_model_with_state_gets_every_input_in_order():
    model = Echo(in_order=True, batch_size=2, concurrency=4)
    with Engine(model, EngineOptions(workers=2)) as engine:
        engine.ask(["a", "bbb", "a"])
        engine.ask(["a"])
    assert model.calls == [["a", "bbb"], ["a"], ["a"]]
    assert engine.sent == 4
    assert "not on Dask" in engine.notices[0]


@pytest.mark.parametrize("options", [{"workers": 0}, {"timeout": -1}, {"workers": 2, "scheduler": "x"}])
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        EngineOptions(**options)


def test_progress_is_plain_lines_when_stderr_is_not_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0)
    with Engine(Echo(batch_size=50), EngineOptions(progress=True)) as engine:
        engine.expected = 100
        engine.ask(TEXTS)
    out, err = capsys.readouterr()
    assert out == ""
    assert "50 of 200 answers, 0:00:0" in err
    assert "\x1b" not in err


def test_progress_is_a_bar_with_the_time_left_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    run(Echo(), progress=True)
    assert "100/100" in terminal.getvalue()
    assert "0:00:00 left" in terminal.getvalue()
    assert sys.stderr is terminal
