"""A run and a case file keep what is needed to go on from them."""

import json
from pathlib import Path

import pytest

from probemark import Harness, ProbemarkError
from tests.stored import released

COUNTRIES = {"Low-income": ["Zubrowka"]}


def test_a_run_records_what_repeats_it(run):
    Path("config.yaml").write_text("label_map: {FIRM: ORG}\nmodel_parameters: {batch_size: 2}")
    first = run("other_names", "config.yaml --tests min_micro_f1_score --limit 3 --seed 4 --language en")
    saved = first.saved
    assert saved["label_map"] == {"FIRM": "ORG"}
    again = saved["options"] | {"label_map": saved["label_map"], "tests": {"accuracy": list(saved["tests"])}}
    Path("again.yaml").write_text(json.dumps(again))
    assert run("other_names", "again.yaml").results == first.results


def test_augment_uses_the_runs_custom_data(cli, run):
    Path("countries.json").write_text(json.dumps(COUNTRIES))
    Path("config.yaml").write_text(
        "custom_data: {file_path: countries.json, test_name: Country-Economic-Bias, task: bias}\n"
        "tests: {bias: {replace_to_low_income_country: {min_pass_rate: 0.9}}}"
    )
    assert run("lookup", "config.yaml").status == 1
    Path("countries.json").unlink()
    assert cli("augment out --data data.conll --out more.conll").exit_code == 0
    assert "Zubrowka" in Path("more.conll").read_text()


def test_cases_keep_the_datas_language(cli, run):
    cli("generate --data data.conll --language de --tests uppercase --out german.jsonl")
    assert run("lookup", "--cases german.jsonl", data=None).saved["language"] == "de"
    Path("out/cases.jsonl").rename("from_a_run.jsonl")
    assert run("lookup", "--cases from_a_run.jsonl", data=None).saved["language"] == "de"
    assert run("lookup", "--cases german.jsonl --language fr", data=None).saved["language"] == "fr"


def test_a_config_that_is_not_unicode_gets_a_notice(run):
    Path("config.yaml").write_bytes(
        "# r\xe9sum\xe9 des r\xe8gles\ntests: {robustness: [uppercase]}\n".encode("cp1252")
    )
    assert any("config.yaml" in notice for notice in run("lookup", "config.yaml").saved["notices"])


def test_every_flag_of_run_is_a_config_key():
    from probemark.core.config import Config

    names = {flag.removeprefix("--").replace("-", "_") for flag in released.flags()["run"]}
    assert names - Config.model_fields.keys() == {"out", "no_cache", "header", "field"}
    assert {"cache", "headers"} <= Config.model_fields.keys()


def test_the_flags_of_run_are_arguments_in_python(cli, capsys):
    harness = Harness(
        "ner", "python:models.py:any_case", "data.conll", {"tests": {"robustness": ["uppercase"]}}
    )
    assert harness.generate().run(limit=2).generated_results()["original"].nunique() == 2
    assert list(harness.run().report()["status"]) == ["pass"]
    assert list(harness.run(min_mark="A").report()["status"]) == ["fail"]
    Path("calls.txt").unlink()
    harness.run(dry_run=True)
    assert ("uppercase" in capsys.readouterr().out, Path("calls.txt").exists()) == (True, False)
    with pytest.raises(ProbemarkError, match="Did you mean until_decided"):
        harness.run(until_decide=True)
    with pytest.raises(ProbemarkError, match="put it in the config"):
        harness.run(raw_text=True)
    cli("generate --data data.conll --tests lowercase --out lower.jsonl")
    stored = (
        Harness("ner", "python:models.py:lookup", "data.conll", {"cases": "lower.jsonl"}).generate().run()
    )
    assert stored.report().set_index("test_type").loc["lowercase", "fail_count"] == 3


def test_langtests_documented_calls(cli, capsys):
    tests = {
        "defaults": {"min_pass_rate": 0.65, "min_representation": 10},
        "accuracy": {"min_f1_score": {"min_score": {"O": 0.5, "LOC": 0.8}}},
        "robustness": {"uppercase", "american_to_british"},
        "performance": {"speed": {"min_pass_rate": 1, "unit": "token/sec"}},
    }
    report = (
        Harness("ner", "python:models.py:any_case", "data.conll", {"tests": tests}).generate().run().report()
    )
    rates = dict(
        zip(report["test_type"], report["pass_rate"].str.rstrip("%").astype(float).fillna(-1), strict=True)
    )
    assert rates == {"min_f1_score": 100, "uppercase": 100, "american_to_british": -1, "speed": 100}
    assert "min_representation is ignored" in capsys.readouterr().err


def test_training_data_with_splits_gives_its_train_split(cli, run):
    def record(name):
        return {"text": f"{name} left", "entities": [[0, len(name), "ORG"]]}

    Path("splits.json").write_text(json.dumps({"train": [record("Initech")], "test": [record("Acme")]}))
    done = run("lookup", "--tests error_analysis,uppercase --train splits.json", "splits.json")
    assert not any("training" in notice for notice in done.saved["notices"])
    assert cli("augment out --data splits.json --out more.jsonl").exit_code == 0
    assert ("INITECH" in (text := Path("more.jsonl").read_text()), "Acme" in text) == (True, False)


def test_a_case_file_is_found_beside_its_config(cli, run):
    cli("generate --data data.conll --tests uppercase --out project/mine.jsonl")
    Path("project/config.yaml").write_text("cases: mine.jsonl")
    assert len(run("lookup", "project/config.yaml", data=None).cases) == 4


def test_a_misshapen_block_is_not_quoted(cli):
    Path("config.yaml").write_text("model_parameters: [{headers: {X-Access: made-up-key}}]")
    done = cli("run config.yaml")
    assert (done.exit_code, "not a list" in done.stderr, "made-up" in done.stderr) == (2, True, False)


def test_another_match_or_confidence_sends_no_text_again(run):
    Path("scored.py").write_text(
        "import re\ndef find(texts):\n"
        "    open('sent.txt', 'a').writelines(text + '\\n' for text in texts)\n"
        "    words = [re.finditer('[A-Z][a-z]+', text) for text in texts]\n"
        "    return [[(*word.span(), 'PER', len(word[0]) / 10) for word in own] for own in words]\n"
    )
    flags = "--model python:scored.py:find --model-id v1 --tests accuracy,uppercase,add_typo"
    first = run("lookup", flags)
    before = set(Path("sent.txt").read_text().splitlines())
    Path("sent.txt").write_text("")
    for more in ("--match overlap", "--confidence 0.5"):
        assert run("lookup", f"{flags} {more}").results != first.results
    assert before.isdisjoint(Path("sent.txt").read_text().splitlines())
