import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import PureWindowsPath

import pytest

from probemark.data.files import cache_dir
from probemark.engine import Engine, EngineOptions
from probemark.engine.store import Store, uri
from tests.engine.stand_ins import TEXTS, Echo, raise_on, right, run


def cache_files():
    return sorted(cache_dir().rglob("*.sqlite"))


def interrupt(**attributes):
    """Stop a run after 60 of its 100 inputs."""
    with pytest.raises(KeyboardInterrupt):
        run(Echo(raise_on(TEXTS[60], KeyboardInterrupt), **attributes))


def test_a_second_run_sends_nothing_and_loads_nothing():
    run(Echo())
    answers, engine = run(model := Echo())
    assert (answers, engine.sent, engine.cached, model.loads, engine.notices) == (right(TEXTS), 0, 100, 0, [])


@pytest.mark.parametrize("change", [{"version": "2"}, {"settings": {"temperature": 0.5}}])
def test_a_changed_model_or_setting_is_asked_again(change):
    run(Echo())
    assert run(Echo(**change))[1].sent == 100


def test_no_cache_neither_reads_nor_writes():
    run(Echo(), cache=False)
    assert cache_files() == []
    run(Echo())
    assert run(Echo(), cache=False)[1].sent == 100


@pytest.mark.parametrize(("model", "checks"), [({}, 0), ({"version": None, "seen": "file"}, 8)])
def test_a_run_stopped_after_60_of_100_makes_40_calls_with_other_batches(model, checks):
    interrupt(**model)
    answers, engine = run(rerun := Echo(batch_size=7, concurrency=3, **model))
    assert (answers, engine.cached, sorted(rerun.answered[checks:])) == (right(TEXTS), 60, TEXTS[60:])


def test_answers_of_a_model_with_no_identity_only_finish_a_run():
    interrupt(version=None, seen="file")
    _, resumed = run(Echo(version=None, seen="file"))
    assert "unfinished run of echo" in resumed.notices[0]
    _, later = run(Echo(version=None, seen="file"))
    assert (later.sent, later.notices, cache_files()) == (100, [], [])


def test_an_input_that_always_fails_keeps_old_answers_for_one_rerun_only():
    models = [Echo(raise_on(TEXTS[5], ValueError), version=None, seen="file") for _ in range(3)]
    assert [run(model)[1].cached for model in models] == [0, 99, 0]


@pytest.mark.parametrize(("before", "after"), [("file", "edited file"), (None, None)])
def test_an_unfinished_run_is_not_taken_up_by_what_may_be_another_model(before, after):
    interrupt(version=None, seen=before)
    assert run(Echo(version=None, seen=after))[1].sent == 100


def test_an_unfinished_run_expires():
    interrupt(version=None, seen="file")
    os.utime(cache_files()[0], (0, 0))
    assert run(Echo(version=None, seen="file"))[1].sent == 100


def test_runs_under_way_share_no_answers_of_a_model_with_no_identity():
    with Engine(Echo(version=None, seen="file")) as first:
        first.ask(TEXTS)
        assert run(Echo(version=None, seen="file"))[1].sent == 100
        first.ask(TEXTS)
    assert len(first.model.answered) == 100


def test_a_model_id_stands_in_for_an_identity():
    def sent(model_id, name="echo"):
        return run(Echo(version=None, name=name), model_id=model_id)[1].sent

    assert [sent("v1"), sent("v1"), sent("v2"), sent("v1", "another")] == [100, 0, 100, 100]


def test_a_checkpoint_keeps_the_answers_of_a_model_with_no_identity(tmp_path):
    run(Echo(version=None, seen="one process"), checkpoint=tmp_path)
    _, engine = run(Echo(version=None, seen="another"), checkpoint=tmp_path)
    assert (engine.cached, engine.notices, cache_files()) == (100, [], [])


def test_a_model_id_does_not_hide_changed_weights():
    run(Echo(), model_id="v1")
    assert run(Echo(version="2"), model_id="v1")[1].sent == 100


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data: data.replace(b"TEXT 042", b"TEXT 043"),
        lambda data: data.replace(b"checksum", b"chicksum"),
    ],
    ids=["replaced", "cut short", "pages overwritten", "one digit changed", "schema changed"],
)
def test_a_damaged_cache_is_set_aside(damage):
    run(Echo())
    (path,) = cache_files()
    path.write_bytes(damage(path.read_bytes()))
    answers, engine = run(Echo())
    assert (answers, engine.sent) == (right(TEXTS), 100)
    assert str(path.with_suffix(".damaged")) in engine.notices[0]
    assert path.with_suffix(".damaged").exists()
    assert run(Echo())[1].sent == 0


def test_damage_found_in_the_middle_of_a_run():
    run(Echo())
    (path,) = cache_files()
    path.write_bytes(path.read_bytes().replace(b"TEXT 099", b"TEXT 000"))
    with Engine(Echo()) as engine:
        assert (engine.ask(TEXTS[:50]), engine.notices) == (right(TEXTS[:50]), [])
        assert engine.ask(TEXTS) == right(TEXTS)
    assert "damaged" in engine.notices[0]
    assert engine.sent + engine.cached == 100


def test_a_half_written_last_record_is_asked_again(tmp_path):
    with Engine(Echo()) as engine:
        engine.ask(TEXTS)
        (path,) = cache_files()
        log = path.with_name(f"{path.name}-wal")
        killed = {path: path.read_bytes(), log: log.read_bytes()[:-100]}
    for file, content in killed.items():
        file.write_bytes(content)
    answers, engine = run(Echo())
    assert (answers, engine.cached, engine.sent) == (right(TEXTS), 90, 10)


@pytest.mark.parametrize("scratch_too", [False, True])
def test_a_full_disk_costs_only_the_saving(monkeypatch, scratch_too):
    """SQLite reports a file at its page limit exactly as it does a full disk."""
    open_store = Store.__init__

    def small(self, address, *setup, **options):
        full = address.startswith("file:") or (scratch_too and not address)
        open_store(self, address, *setup, *["PRAGMA max_page_count=6"] * full, **options)

    monkeypatch.setattr(Store, "__init__", small)
    texts = [f"{text} {'x' * 600}" for text in TEXTS]
    answers, engine = run(Echo(), texts)
    assert answers == right(texts)
    assert "disk is full" in engine.notices[0]
    answers, engine = run(Echo(), texts)
    assert answers == right(texts)
    assert 0 < engine.cached < 100


def test_a_read_only_cache_is_still_read(monkeypatch):
    run(Echo(), TEXTS[:60])

    def refuse(path, exclusive):
        # File modes do not stop root, so ask SQLite itself for a connection that cannot write.
        return Store(f"{path.as_uri()}?mode=ro", "CREATE TABLE other (x)")

    monkeypatch.setattr(Store, "writable", refuse)
    with Engine(model := Echo()) as engine:
        assert engine.ask(TEXTS) == engine.ask(TEXTS) == right(TEXTS)
    assert (engine.cached, len(model.answered)) == (60, 40)
    assert "cannot be written" in engine.notices[0]


def test_a_cache_on_a_windows_share_has_an_address_that_sqlite_takes():
    assert uri(PureWindowsPath(r"\\host\share\a b.sqlite")) == "file:////host/share/a%20b.sqlite"
    assert uri(PureWindowsPath(r"C:\a.sqlite")) == "file:///C:/a.sqlite"


def test_a_cache_folder_that_cannot_be_made(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROBEMARK_CACHE", str(tmp_path / "file" / "cache"))
    answers, engine = run(Echo())
    assert answers == right(TEXTS)
    assert "PROBEMARK_CACHE" in engine.notices[0]


def test_runs_that_start_together_share_a_cache():
    together = threading.Barrier(4)

    def one_run(number):
        together.wait()
        with Engine(Echo(batch_size=1), EngineOptions()) as engine:
            return engine.ask(TEXTS[number * 10 :]) == right(TEXTS[number * 10 :]), engine.notices

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one_run, range(4))) == [(True, [])] * 4
    assert run(Echo())[1].sent == 0
    assert sqlite3.connect(cache_files()[0]).execute("PRAGMA integrity_check").fetchall() == [("ok",)]
