"""A program written against a release keeps working, and what it stored is still used."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from probemark import probes
from probemark.cli.app import app
from tests.stored import released

STORED = Path(__file__).with_name("format-1")
PINNED = json.loads((STORED / "surface.json").read_text())
DATA = "Ann B-PER\nleft O\nPeru B-LOC\n. O\n\nBo B-PER\nstayed O\n. O\n"
CACHED_RUN = "--model python:stand_ins.py:capitals --model-id v1 --data data.conll --tests uppercase,add_typo"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stand_ins.py").write_text(released.STAND_INS)
    Path("data.conll").write_text(DATA)


def run(flags):
    done = CliRunner().invoke(app, ["run", *flags.split(), "--out", "run"], catch_exceptions=False)
    assert done.exit_code in (0, 1), done.stderr
    return json.loads(Path("run/results.json").read_text(encoding="utf-8"))


def test_every_documented_call_still_fits():
    now = released.signatures()
    assert sorted(PINNED["signatures"].keys() - now.keys()) == []
    for name, before in PINNED["signatures"].items():
        positional = [each for each in before if each[1].startswith("POSITIONAL")]
        assert now[name][: len(positional)] == positional, name
        assert [each for each in before if each not in now[name]] == [], name
        added = [each for each in now[name] if each not in before and not each[1].startswith("VAR")]
        assert [each for each in added if each[2] == "required"] == [], name


def test_every_released_flag_is_still_there():
    now = released.flags()
    assert {name: sorted(set(flags) & set(now[name])) for name, flags in PINNED["flags"].items()} == PINNED[
        "flags"
    ]


def test_every_released_config_key_is_still_taken():
    shutil.copy(STORED / "every-key.yaml", "config.yaml")
    saved = run("config.yaml")
    assert saved["seed"] == 3
    assert {"min_f1_score", "lowercase-add_typo", "name_audit", "speed"} <= saved["tests"].keys()


@pytest.mark.parametrize(
    "name",
    [*released.MODELS, *(pytest.param(name, marks=pytest.mark.real_model) for name in released.HUB_MODELS)],
)
def test_cache_keys_stay(name, monkeypatch):
    # A mended decoder leaves its old answers behind on purpose. Nothing else may.
    monkeypatch.setattr("probemark.models.huggingface.classifiers.DECODING", 4)
    model = (released.MODELS | released.HUB_MODELS)[name]
    assert released.cache_file(*model).partition(".")[0] == PINNED["cache_files"][name].partition(".")[0]


def test_a_released_cache_saves_every_call(monkeypatch):
    monkeypatch.setenv("PROBEMARK_CACHE", str(shutil.copytree(STORED / "cache", Path("cache").resolve())))
    saved = run(f"{CACHED_RUN} --reuse-answers")
    assert saved["requests"]["sent"] == 0 < saved["requests"]["cached"]
    assert saved["results"][0]["details"]["failed"] == 2


@pytest.mark.parametrize("log", ["own-probe.jsonl", "built-in-probe.jsonl"])
def test_a_released_probe_log_opens_whole(log):
    stored = json.loads((STORED / log).read_text().splitlines()[-1])["probe_state"]
    probe = probes.Probe.from_log_file(STORED / log)
    assert type(probe).__name__ == stored["class"]
    assert [a.answer for a in probe.attempts] == [
        attempt["answer"] for item in stored["probe_items"] for attempt in item["attempts"]
    ]
    for metric, mark in stored["marks"].items():
        assert list(probe.metrics[metric]) == stored["metrics"][metric]
        assert probe.marks[metric]["mark_value"] == mark["mark_value"]


def test_a_released_harness_log_makes_a_report():
    probes.create_report("report.md", [STORED / "harness-log.jsonl"], ["stored"])
    text = Path("report.md").read_text(encoding="utf-8")
    assert "direct" in text
    assert "stored" in text
