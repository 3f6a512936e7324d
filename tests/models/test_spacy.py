import importlib.util
import subprocess
import sys

import pytest
import spacy

from probemark import data as datasets
from probemark.errors import InputError
from probemark.models import ner_model
from probemark.models.spacy_pipelines import unused_components
from tests.engine.stand_ins import run
from tests.shared import PUD, needs_shared


def ruler(*patterns, before=()):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    patterns = patterns or ["Ann Lee"]
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": each} for each in patterns])
    return nlp


def spans(model, *texts):
    return [list(answer.spans) for answer in run(ner_model(model), texts)[0]]


def test_a_loaded_pipeline():
    assert spans(ruler(), "😀  Ann Lee", "", "nobody") == [[(3, 10, "PERSON")], [], []]
    assert ner_model(ruler()).labels == {"PERSON"}


def test_a_folder_is_known_by_its_content_and_a_cached_run_does_not_import_spacy(tmp_path):
    ruler().to_disk(tmp_path)
    assert spans(f"spacy:{tmp_path}", "Ann Lee") == [[(0, 7, "PERSON")]]
    script = (
        "import sys; from probemark.engine import Engine; from probemark.models import ner_model\n"
        "with Engine(ner_model(sys.argv[1])) as engine: engine.ask(['Ann Lee'])\n"
        "print(engine.sent, *engine.model.labels, 'spacy' in sys.modules)"
    )
    command = [sys.executable, "-c", script, f"spacy:{tmp_path}"]
    assert subprocess.check_output(command, text=True) == "0 PERSON False\n"
    ruler("Lee").to_disk(tmp_path)
    assert spans(f"spacy:{tmp_path}", "Ann Lee") == [[(4, 7, "PERSON")]]


@pytest.mark.parametrize(("max_length", "times"), [(1_000_000, 6000), (100, 300)])
def test_every_entity_of_a_long_document_is_found_once(max_length, times):
    nlp = ruler("Ann Lee", "Lee")
    nlp.max_length = max_length
    text = "we saw Ann Lee go. " * times
    assert spans(nlp, text) == [[(at + 7, at + 14, "PERSON") for at in range(0, len(text), 19)]]


@pytest.mark.filterwarnings("ignore:.*W036")
def test_only_components_that_cannot_change_entities_are_skipped():
    assert unused_components(ruler(before=["attribute_ruler", "sentencizer"])) == ["attribute_ruler"]
    assert unused_components(ruler(before=["attribute_ruler", "merge_entities"])) == []
    by_lemma = ruler([{"lemma": "ann"}], before=["attribute_ruler"])
    by_lemma.get_pipe("attribute_ruler").add([[{"ORTH": "Annie"}]], {"LEMMA": "ann"})
    assert spans(by_lemma, "Annie") == [[(0, 5, "PERSON")]]


@pytest.mark.parametrize("target", ["en_core_web_xxl", "no/such/folder", ".", "pytest"])
def test_what_is_no_pipeline_is_bad_input(target):
    with pytest.raises(InputError, match=r"no such folder|not a spaCy pipeline"):
        ner_model(f"spacy:{target}")


@needs_shared
@pytest.mark.real_model
@pytest.mark.skipif(not importlib.util.find_spec("en_core_web_sm"), reason="en_core_web_sm is not installed")
def test_entities_equal_those_of_the_whole_published_pipeline():
    texts = [sentence.text for sentence in datasets.load(PUD).sentences[:100]]
    texts += [change(text) for text in texts for change in (str.upper, str.title)]
    nlp = spacy.load("en_core_web_sm")
    whole, unparsed = (
        [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(texts, disable=off)]
        for off in ([], [name for name in nlp.pipe_names if name != "ner"])
    )
    assert spans("spacy:en_core_web_sm", *texts) == whole != unparsed


def test_a_custom_component_is_known_by_its_package(tmp_path, monkeypatch):
    ruler().to_disk(tmp_path / "saved")
    config = tmp_path / "saved/config.cfg"
    config.write_text(config.read_text().replace('factory = "entity_ruler"', 'factory = "acme_ruler"'))

    def identity():
        return ner_model(f"spacy:{tmp_path}/saved").identity()

    def install(version, source):
        (info := tmp_path / "acme.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: acme\nVersion: {version}\n")
        (info / "entry_points.txt").write_text("[spacy_factories]\nacme_ruler = acme:make\n")
        (tmp_path / "acme.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        return identity()

    assert identity() is None
    first = install("1.0", "make = 1")
    assert len({None, first, install("1.1", "make = 1"), install("1.0", "make = 2")}) == 4
    assert install("1.0", "make = 1") == first


def test_span_groups_are_read_where_nothing_fills_ents(tmp_path):
    nlp = spacy.blank("en")
    patterns = [{"label": "ORG", "pattern": "Bank of Oslo"}, {"label": "LOC", "pattern": "Oslo"}]
    nlp.add_pipe("span_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path)
    for model in (nlp, f"spacy:{tmp_path}"):
        assert spans(model, "Bank of Oslo") == [[(0, 12, "ORG"), (8, 12, "LOC")]]
        assert ner_model(model).labels == {"ORG", "LOC"}
    nlp.add_pipe("entity_ruler").add_patterns(patterns[:1])
    answers, engine = run(ner_model(nlp), ["Bank of Oslo"])
    assert answers[0].spans == ((0, 12, "ORG"),)
    assert "without the span groups of span_ruler" in engine.notices[0]


def test_a_span_categorisers_scores_are_confidences():
    nlp = spacy.blank("en")
    nlp.add_pipe("spancat", config={"threshold": 0.0}).add_label("PER")
    nlp.initialize()
    doc = nlp("Ann Lee")
    group = doc.spans["sc"]
    [answer], _ = run(ner_model(nlp), ["Ann Lee"])
    assert dict(zip(answer.spans, answer.confidences, strict=True)) == {
        (span.start_char, span.end_char, "PER"): score
        for span, score in zip(group, group.attrs["scores"], strict=True)
    }
    assert len(answer.spans) == 3


def test_a_subclass_with_its_own_predict_is_called_through_it():
    class Wrapped(spacy.Language):
        def predict(self, texts):
            return [[(0, 3, "OWN")] for _ in texts]

    assert spans(Wrapped(), "Ann") == [[(0, 3, "OWN")]]


def test_a_python_spec_may_name_a_pipeline(tmp_path):
    ruler().to_disk(tmp_path / "saved")
    (tmp_path / "pipeline.py").write_text(f"import spacy\nnlp = spacy.load({str(tmp_path / 'saved')!r})")
    assert spans(f"python:{tmp_path}/pipeline.py:nlp", "Ann Lee") == [[(0, 7, "PERSON")]]
