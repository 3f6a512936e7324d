import importlib.util
import json
from pathlib import Path

import pytest
import spacy
import yaml

from probemark import evaluate
from probemark.errors import InputError
from probemark.models import ModelOptions, ner_model
from probemark.text import Span, trim
from tests.engine.stand_ins import run
from tests.repair.conftest import PEOPLE, cli, predict, repaired  # noqa: F401
from tests.shared import SHARED, golden, needs_shared

presidio = pytest.importorskip("presidio_analyzer")
TEXT = "Ann Lee, ann@example.org, badge B-1234"
FOUND = {(0, 7, "PERSON"): 0.85, (9, 24, "EMAIL_ADDRESS"): 1.0, (13, 24, "URL"): 0.5}
BADGES = {
    "name": "Badges",
    "type": "custom",
    "supported_language": "en",
    "supported_entity": "BADGE",
    "patterns": [{"name": "badge", "regex": r"B-\d{4}", "score": 0.6}],
}


@pytest.fixture(autouse=True)
def no_request(monkeypatch):
    monkeypatch.setattr("requests.Session.request", lambda *arguments, **options: pytest.fail("a request"))


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("pipeline")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "PERSON", "pattern": "Ann Lee"}, {"label": "ORG", "pattern": "badge"}]
    )
    nlp.to_disk(folder)
    return folder


def nlp_config(name):
    return {"nlp_engine_name": "spacy", "models": [{"lang_code": "en", "model_name": str(name)}]}


def found(model):
    [answer], _ = run(ner_model(model), [TEXT])
    return dict(zip(answer.spans, answer.confidences, strict=True))


def test_a_spacy_pipeline_gets_the_default_recognizers(pipeline):
    assert found(f"presidio:{pipeline}").items() >= FOUND.items()
    assert run(ner_model(f"presidio:{pipeline}"), [TEXT])[1].sent == 0


def test_it_is_repaired_with_a_wrapper_that_calls_presidio_itself(repaired):  # noqa: F811
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": name} for name in PEOPLE])
    nlp.to_disk("people")
    done = repaired("presidio:people", "lowercase", run="--task redaction")
    assert done.exit_code == 0, done.output
    assert "import presidio_analyzer" in Path("mended/predict.py").read_text(encoding="utf-8")
    assert predict("we met amara there") == ["we met <PERSON> there"]


def test_organizations_are_ignored_as_in_presidios_default_configuration(pipeline):
    assert "ORGANIZATION" not in {span.label for span in found(f"presidio:{pipeline}")}


def test_a_configuration_file_is_followed_and_its_edits_are_seen(pipeline, tmp_path):
    def write(config):
        (tmp_path / "analyzer.yaml").write_text(yaml.safe_dump(config))
        return f"presidio:{tmp_path}/analyzer.yaml"

    config = {"nlp_configuration": nlp_config(pipeline), "recognizer_registry": {"recognizers": [BADGES]}}
    sure = {(0, 7, "PERSON"): 0.85, (26, 31, "ORGANIZATION"): 0.85}
    assert found(write(config)) == sure | {(32, 38, "BADGE"): 0.6}
    assert found(write(config | {"default_score_threshold": 0.7})) == sure
    assert found(write(nlp_config(pipeline))).items() >= FOUND.items()


def test_an_analyzer_with_several_languages_is_asked_in_the_datas(pipeline, tmp_path):
    spacy.blank("es").to_disk(tmp_path / "es")
    config = nlp_config(tmp_path / "es")
    config["models"] = [
        {"lang_code": "es", "model_name": str(tmp_path / "es")},
        *nlp_config(pipeline)["models"],
    ]
    (path := tmp_path / "analyzer.yaml").write_text(yaml.safe_dump(config))
    data = [{"text": "Ann Lee left", "entities": [[0, 7, "PERSON"]]}]
    done = evaluate(f"presidio:{path}", data, "min_micro_f1_score", language="en")
    assert done["min_micro_f1_score"].value == 1
    assert "asked in es" in ner_model(f"presidio:{path}", ModelOptions(data_language="fr")).notice


def test_a_recognizer_whose_code_cannot_be_seen_leaves_no_identity(pipeline, tmp_path):
    def identity(*recognizers):
        config = {
            "nlp_configuration": nlp_config(pipeline),
            "recognizer_registry": {"recognizers": [*recognizers]},
        }
        (tmp_path / "analyzer.yaml").write_text(yaml.safe_dump(config))
        return ner_model(f"presidio:{tmp_path}/analyzer.yaml").identity()

    assert identity(BADGES, {"name": "EmailRecognizer", "type": "predefined"})
    assert identity(BADGES, {"name": "AzureAILanguageRecognizer", "type": "predefined"}) is None


def test_as_a_redactor_it_is_judged_by_the_anonymizers_output(pipeline, monkeypatch):
    anonymizer = pytest.importorskip("presidio_anonymizer")

    def answer():
        model = ner_model(f"presidio:{pipeline}", ModelOptions(redacts=True))
        model.load()
        return model.predict([TEXT], [0])[0]

    whole = answer()
    assert whole.redacted.startswith("<PERSON>, <EMAIL_ADDRESS>, badge")
    assert dict(zip(whole.spans, whole.confidences, strict=True)).items() >= FOUND.items()
    faulty = anonymizer.EngineResult("<PERSON> Lee, <EMAIL_ADDRESS>, badge B-1234")
    monkeypatch.setattr(anonymizer.AnonymizerEngine, "anonymize", lambda *arguments: faulty)
    assert [TEXT[start:end].strip() for start, end, label in answer().spans if label == "PERSON"] == ["Ann"]


def test_a_loaded_analyzer_and_a_subclass_of_one(pipeline):
    class Allowing(presidio.AnalyzerEngine):
        def analyze(self, text, language):
            return super().analyze(text, language, allow_list=["Ann Lee"])

    engine = presidio.nlp_engine.NlpEngineProvider(nlp_configuration=nlp_config(pipeline)).create_engine()
    stock = found(presidio.AnalyzerEngine(nlp_engine=engine))
    assert stock.items() >= FOUND.items()
    assert stock.keys() - found(Allowing(nlp_engine=engine)).keys() == {(0, 7, "PERSON")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("recognizers: [", r"analyzer\.yaml, line"),
        ("tests: {}", "is no Presidio configuration"),
        ("nlp_engine_name: spacy", "needs nlp_engine_name, and models"),
        (json.dumps(nlp_config("en_core_web_xxl")), "needs en_core_web_xxl.*spacy download"),
    ],
)
def test_a_bad_configuration_is_refused_and_not_replaced_by_the_default(tmp_path, content, message):
    (tmp_path / "analyzer.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        ner_model(f"presidio:{tmp_path}/analyzer.yaml")


@needs_shared
@pytest.mark.real_model
@pytest.mark.skipif(not importlib.util.find_spec("en_core_web_sm"), reason="en_core_web_sm is not installed")
def test_answers_equal_those_recorded_from_presidio_itself(tmp_path):
    records = json.loads((SHARED / "data/presidio_synth/synth_dataset_v2.json").read_bytes())[:100]
    recorded = golden("presidio_leaks")["answers"][:100]
    texts = [record["full_text"] for record in records]
    # They were recorded with no `ner_model_configuration`.
    (tmp_path / "bare.yaml").write_text(yaml.safe_dump(nlp_config("en_core_web_sm")))
    answers, _ = run(ner_model(f"presidio:{tmp_path}/bare.yaml"), texts)
    for text, answer, theirs in zip(texts, answers, recorded, strict=True):
        expected = {trim(text, Span(*each[:3])): pytest.approx(each[3]) for each in theirs}
        assert dict(zip(answer.spans, answer.confidences, strict=True)) == expected
