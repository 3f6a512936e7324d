import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pandas as pd
import pytest
import yaml

from probemark import Harness, ProbemarkError
from probemark.errors import InputError
from probemark.tasks.ner.catalogue import catalogue
from tests.api.stand_ins import RECORDS, SAMPLE, any_case, config, exact, finished, row
from tests.shared import ROOT

GERMAN = [
    {"text": "Er ist nicht in Oslo , und sie ist auch nicht mit der Bahn da ."},
    {"text": "Bo hat das Buch von der Frau und nicht von dem Mann ."},
]


def everything():
    tests = {name: dict.fromkeys(names) for name, names in Harness.available_tests().items()}
    del tests["performance"]
    tests["robustness"]["add_typo"] = {"prob": 0.5, "parameters": {"count": 2}}
    return {"tests": tests}


@pytest.mark.parametrize("labelled_english", [True, False])
def test_every_result_equals_the_command_lines(tmp_path, labelled_english):
    data = tmp_path / "data.jsonl"
    data.write_text("".join(json.dumps(record) + "\n" for record in GERMAN))
    if labelled_english:
        data = tmp_path / "data.conll"
        blocks = SAMPLE.read_text(encoding="utf-8").split("\n\n")
        data.write_text("\n\n".join([*blocks[:25], *blocks[3:6]]) + "\n", encoding="utf-8")
    settings = tmp_path / "config.yaml"
    settings.write_text(yaml.safe_dump(everything(), sort_keys=False))
    spec = "python:tests.api.stand_ins:exact"
    flags = ["--model", spec, "--data", data, "--seed", "7", "--out", tmp_path / "cli"]
    subprocess.run(
        [sys.executable, "-m", "probemark", "run", settings, *flags], cwd=ROOT, capture_output=True
    )

    harness = Harness("ner", exact, {"data_source": str(data)}, settings).generate(seed=7)
    harness.run(out=tmp_path / "python").save(tmp_path / "saved")
    Harness.load(tmp_path / "saved", "ner", exact, load_testcases=True).run(out=tmp_path / "loaded")

    wanted = json.loads((tmp_path / "cli/results.json").read_text())
    assert any(result["skipped"] for result in wanted["results"])
    for folder in ("python", "loaded"):
        made = json.loads((tmp_path / folder / "results.json").read_text())
        for key in ("results", "notices", "requests", "tests", "data"):
            assert made[key] == wanted[key]
        assert (tmp_path / folder / "cases.jsonl").read_bytes() == (tmp_path / "cli/cases.jsonl").read_bytes()
        assert (tmp_path / folder / "report.html").exists()


def test_tests_that_cannot_run_on_the_data_have_rows_that_do_not_pass():
    harness = Harness("ner", exact, GERMAN, everything()).generate()
    planned = harness.testcases()
    report = harness.run().report().query("category in ('accuracy', 'bias', 'fairness')")
    assert set(report["status"]) == {"no_data"}
    assert not report["pass"].any()
    assert "English" in row(report, "replace_to_male_pronouns")["note"]
    # Without gold, an audit's cases wait for the model's entities.
    planned, done = (
        table.query("test_type != 'origin_audit'").reset_index(drop=True)
        for table in (planned, harness.generated_results())
    )
    assert done[planned.columns].equals(planned)


def test_left_out_data_and_config_are_the_built_in_ones(capsys):
    report = Harness("ner", exact).generate().run().report()
    assert dict(zip(report["test_type"], report["minimum_pass_rate"], strict=True)) == {
        "min_micro_f1_score": "100%",
        "add_typo": "70%",
        "american_to_british": "70%",
        "replace_to_female_pronouns": "70%",
        "replace_to_low_income_country": "70%",
        "min_gender_f1_score": "100%",
        "min_label_representation_count": "100%",
    }
    printed = capsys.readouterr()
    assert "built-in sample" in printed.err
    assert printed.out == ""


class OneText:
    def predict(self, x):
        return exact([x])[0]


class Batch:
    def predict(self, texts):
        return exact(texts)


def annotated(words: str):
    return exact([words])[0]


@pytest.mark.parametrize(
    "model",
    [
        exact,
        annotated,
        lambda text: exact([text])[0],
        lambda t: exact(t),
        Batch(),
        {"model": Batch(), "hub": "custom"},
        {"model": OneText(), "hub": "custom"},
        {"model": exact, "hub": "custom"},
        f"python:{ROOT}/tests/api/stand_ins.py:exact",
    ],
)
def test_forms_of_model(model):
    assert row(finished(model, accuracy=["min_micro_f1_score"]).report(), "min_micro_f1_score")["value"] == 1


def test_a_loaded_spacy_pipeline():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "GPE", "pattern": name} for name in ("Oslo", "Peru")]
    )
    results = finished({"model": nlp, "hub": "spacy"}, accuracy=["min_f1_score"]).generated_results()
    assert dict(zip(results["test_case"], results["actual_result"], strict=True)) == {"LOC": 1, "PER": 0}


def test_forms_of_data(tmp_path):
    path = tmp_path / "data.csv"
    pd.DataFrame(RECORDS).rename(columns={"tokens": "w", "ner_tags": "t"}).to_csv(path, index=False)
    sentences = Harness("ner", exact, RECORDS).data
    forms = [
        pd.DataFrame(RECORDS),
        {"data_source": RECORDS},
        {"data_source": sentences},
        {"data_source": str(path), "feature_column": "w", "target_column": "t"},
    ]
    for data in forms:
        assert [(s.text, s.entities) for s in Harness("ner", exact, data).data] == [
            (s.text, s.entities) for s in sentences
        ]
    assert [s.entities for s in Harness("ner", exact, ["Bo left.", "Oslo won."]).data] == [None, None]


def test_a_config_may_name_the_model_and_the_data():
    harness = Harness(config={"model": exact, "data": RECORDS, **config(robustness=["uppercase"])})
    assert row(harness.generate().run().report(), "uppercase")["fail_count"] == 3


def test_slicing_data_limits_the_run():
    harness = Harness("ner", exact, RECORDS, config(robustness=["uppercase"]))
    harness.data = harness.data[1:2]
    assert list(harness.generate().testcases()["test_case"]) == ["BO LOST HIS BAG IN PERU ."]


def test_seed_zero_is_a_seed_and_beats_the_configs():
    def typos(seed, /, **top):
        harness = Harness("ner", exact, RECORDS, config(robustness=["add_typo"]) | top)
        return list(harness.generate(seed).testcases()["test_case"])

    assert typos(0, seed=5) == typos(None) != typos(5) == typos(None, seed=5)


def test_another_model_meets_the_same_cases():
    harness = finished(robustness=["uppercase"])
    harness.model = any_case
    assert harness.generated_results() is None
    assert row(harness.run().report(), "uppercase")["pass_rate"] == "100%"


def test_configure_keeps_only_the_cases_whose_recipe_is_unchanged():
    harness = Harness(
        "ner", exact, RECORDS, config(robustness=["add_typo", "lowercase", "uppercase"])
    ).generate(3)
    before = harness.testcases()
    new = config(robustness={"add_typo": {"min_pass_rate": 0.1}, "lowercase": {"prob": 0}, "titlecase": None})
    assert harness.configure(new) == new
    after = harness.testcases()
    assert after[after["test_type"] == "add_typo"].equals(before[before["test_type"] == "add_typo"])
    assert set(after["test_type"]) == {"add_typo", "titlecase"}
    assert row(harness.run().report(), "add_typo")["minimum_pass_rate"] == "10%"


def test_a_refused_config_changes_nothing():
    harness = finished(robustness=["uppercase"])
    with pytest.raises(InputError, match="DATE"):
        harness.configure(config(accuracy={"min_f1_score": {"min_score": {"DATE": 0.5}}}))
    assert row(harness.run().report(), "uppercase")["fail_count"] == 3


def test_the_web_hub():
    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["texts"]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(exact(texts)).encode())

    with HTTPServer(("127.0.0.1", 0), Service) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        model = {"model": f"http://127.0.0.1:{server.server_port}/ner", "hub": "web"}
        try:
            report = finished(model, robustness=["uppercase"]).report()
        finally:
            server.shutdown()
    assert report.equals(finished(robustness=["uppercase"]).report())


@pytest.mark.real_model
def test_a_hub_model_by_name_and_as_a_loaded_pipeline():
    from transformers import pipeline

    name = "dslim/distilbert-NER"
    models = [{"model": model, "hub": "huggingface"} for model in (name, pipeline("ner", name, device=-1))]
    settings = config(accuracy=["min_micro_f1_score"], robustness=["uppercase"]) | {
        "model_parameters": {"device": -1}
    }
    rates = Harness("ner", models, RECORDS, settings).generate().run().report().data
    assert list(rates.index) == [f"{name} #1", f"{name} #2"]
    assert rates.iloc[0].tolist() == rates.iloc[1].tolist()
    assert rates["min_micro_f1_score"].tolist() == [1, 1]


def test_calls_out_of_order_say_what_comes_first():
    harness = Harness("ner", exact, RECORDS)
    assert harness.generated_results() is None
    for call in (harness.run, harness.testcases, harness.edit_testcases):
        with pytest.raises(RuntimeError, match=r"generate\(\)"):
            call()
    harness.generate()
    with pytest.raises(RuntimeError, match="already"):
        harness.generate()
    with pytest.raises(RuntimeError, match=r"run\(\)"):
        harness.report()


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: Harness("summarization", exact), "Choose from: ner"),
        (lambda: Harness({"task": "question-answering", "category": "ideology"}, exact), "probemark.probes"),
        (lambda: Harness("probes", exact), "DefaultHarness"),
        (lambda: Harness("ner", {"model": "ner.dl", "hub": "johnsnowlabs"}), '"custom"'),
        (lambda: Harness("ner", "dslim/bert-base-NER"), "hf:NAME"),
        (lambda: Harness("ner", [], RECORDS), "one model or more"),
        (lambda: Harness("ner", exact, RECORDS, 3), "YAML"),
        (lambda: Harness("ner", exact, RECORDS, config()), "available_tests"),
        (lambda: Harness("ner", exact, RECORDS, config(robustness=["upercase"])), "uppercase"),
        (lambda: Harness("ner", exact, benchmarking={"save_dir": "x"}), "probemark compare"),
        (lambda: Harness("ner", exact, RECORDS).get_leaderboard(rank_by="Avg"), "probemark report"),
        (lambda: Harness.upload_file_to_hub("repo", token="t"), "huggingface_hub"),
        (lambda: Harness.upload_folder_to_hub("repo"), "huggingface_hub"),
        (lambda: Harness("ner", exact, RECORDS).report(mlflow_tracking=True), "log_artifacts"),
        (lambda: Harness("ner", exact, RECORDS).augment(RECORDS, "x", generate_templates=True), "templates"),
        (lambda: Harness.available_tests("robustnes"), "robustness"),
    ],
)
def test_what_is_unsupported_says_what_to_use(call, advice):
    with pytest.raises(InputError) as caught:
        call()
    assert advice in str(caught.value)


def test_available_tests():
    assert sorted(name for names in Harness.available_tests().values() for name in names) == sorted(
        catalogue()
    )
    assert Harness.available_tests("performance") == {"performance": ["speed"]}


def test_custom_data_is_for_one_harness_and_outlives_configure_and_save(tmp_path):
    path = tmp_path / "countries.json"
    path.write_text(json.dumps({"Low-income": ["Zubrowka"]}))
    swaps = config(bias=["replace_to_low_income_country"])

    def swapped(harness):
        return " ".join(harness.testcases()["test_case"])

    own = Harness("ner", exact, RECORDS)
    own.pass_custom_data(path, "Country-Economic-Bias", "bias")
    own.configure(swaps)
    assert "Zubrowka" in swapped(own.generate())
    assert "Zubrowka" not in swapped(Harness("ner", exact, RECORDS, swaps).generate())
    with pytest.raises(ProbemarkError, match="before generate"):
        own.pass_custom_data(path, "Country-Economic-Bias", "bias")

    entry = {"file_path": str(path), "test_name": "Country-Economic-Bias"}
    by_config = Harness("ner", exact, RECORDS, swaps | {"custom_data": entry}).generate()
    path.unlink()
    for harness in (own, by_config):
        harness.save(tmp_path / "saved")
        assert "Zubrowka" in swapped(Harness.load(tmp_path / "saved", "ner", exact))


def test_augment_follows_the_failures_and_fills_templates(tmp_path, capsys):
    train = tmp_path / "train.conll"
    train.write_text("".join(f"Eve B-PER\nsaw O\nRome B-LOC\n{n} O\n\n" for n in range(8)))
    harness = finished(robustness=["uppercase", "add_punctuation"])
    assert (
        harness.augment({"data_source": str(train)}, tmp_path / "more.conll", export_mode="transformed")
        is harness
    )
    made = Harness("ner", exact, tmp_path / "more.conll").data
    assert [(s.text[:12], len(s.entities)) for s in made] == [("EVE SAW ROME", 2)] * 4

    Harness("ner", exact, RECORDS).augment(
        train, tmp_path / "t.conll", templates="Hi {PER}", show_templates=True
    )
    assert {s.text for s in Harness("ner", exact, tmp_path / "t.conll").data} == {"Hi Eve"}
    assert capsys.readouterr().out == "Hi {PER}\n"


def test_a_notebook_shows_the_report_and_the_temporary_run_goes_with_the_harness(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert Harness("ner", exact, RECORDS)._repr_html_() is None
    harness = finished(robustness=["uppercase"])
    assert harness._repr_html_().startswith("<iframe")
    assert list(tmp_path.glob("*/*/results.json"))
    del harness
    assert not list(tmp_path.glob("*/*/results.json"))
