import json
import os
import sys
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from probemark.errors import InputError, RunError
from probemark.models import Entities, Failure, ModelOptions, generator_model, ner_model
from probemark.models.entities import EntityReader
from tests.engine.stand_ins import run

SOURCE = "def predict(texts):\n    return [[(0, 3, 'PER')] for text in texts]\n"
ANN = Entities(((0, 3, "PER"),))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("my_tagger", "my_names", "my_package", "my_package.tagger", "my_package.names"):
        sys.modules.pop(name, None)


def read_entities(text, answer):
    return EntityReader("The model", ModelOptions()).read([text], [answer])[0]


def ask(model, **options):
    return run(ner_model(model, ModelOptions(**options)), ["Ann left"])[0][0]


@pytest.mark.parametrize(
    "target",
    ["my_tagger.py:predict", "my_tagger.py", "my_tagger:predict", "my_tagger", "my_package.tagger:predict"],
)
def test_files_and_modules(tmp_path, target):
    (tmp_path / "my_package").mkdir()
    (tmp_path / "my_package/tagger.py").write_text(SOURCE)
    (tmp_path / "my_tagger.py").write_text(SOURCE)
    assert ask(f"python:{target}") == ANN


def test_objects():
    class Tagger:
        def predict(self, texts):
            return ([[0, 3, "PER"]] for _ in texts)

    async def later(texts):
        return Tagger().predict(texts)

    assert [ask(model) for model in (Tagger(), Tagger().predict, Tagger, later)] == [ANN] * 4


def test_a_call_gets_a_list_of_at_most_256_texts():
    calls = []
    run(ner_model(lambda texts: calls.append(texts) or [[]] * len(texts)), list(map(str, range(600))))
    assert [(type(call), len(call)) for call in calls] == [(list, 256), (list, 256), (list, 88)]


@pytest.mark.parametrize(
    "answer",
    [
        [(3, 6, "PER")],
        ([2, 7, "PER"], (2, 3, "LOC")),
        [(np.int64(3), np.int32(6), np.str_("PER"))],
        [(3, 6, "PER"), (3, 6, "PER")],
        [{"start": 3, "end": 6, "entity_group": "PER", "score": 0.9}],
    ],
)
def test_spans_are_made_plain_and_trimmed(answer):
    assert json.dumps(read_entities("Hi Ann ", answer).spans) == '[[3, 6, "PER"]]'


@pytest.mark.parametrize(
    "answer",
    [
        *(
            [span]
            for span in [(-1, 2, "X"), (0, 7, "X"), (4, 2, "X"), (2, 2, "X"), (0.5, 2, "X"), ("0", "2", "X")]
        ),
        *(
            [span]
            for span in [(0, 2), (0, 2, None), (0, 2, ""), (0, 2, 1), (False, True, "X"), "PER", {"start": 0}]
        ),
        None,
        "PER",
        (0, 2, "X"),
    ],
)
def test_impossible_answers_are_failures(answer):
    assert isinstance(read_entities("Hi Ann", answer), Failure)


@pytest.mark.parametrize(
    ("item", "confidences"),
    [
        ((3, 6, "PER", 0.25), (0.25,)),
        ([3, 6, "PER", np.float32(0.25)], (0.25,)),
        ((3, 6, "PER", 0), (0.0,)),
        ((3, 6, "PER", None), ()),
        ({"start": 3, "end": 6, "entity_type": "PER", "score": 0.25}, (0.25,)),
        ({"start": 3, "end": 6, "label": "PER", "confidence": 1}, (1.0,)),
        ({"start": 3, "end": 6, "label": "PER", "score": "high"}, ()),
        (SimpleNamespace(entity_type="PER", start=3, end=6, score=0.25), (0.25,)),
        (SimpleNamespace(start=1, end=2, start_char=3, end_char=6, label=380, label_="PER"), ()),
        (namedtuple("Found", "entity_type start end score")("PER", 3, 6, 0.25), (0.25,)),
        (namedtuple("Found", "start end tag")(3, 6, "PER"), ()),
    ],
)
def test_confidences_are_read_and_cached(item, confidences):
    model = ner_model(lambda texts: [[item]])
    for sent in (1, 0):
        answers, engine = run(model, ["Hi Ann"], model_id="1")
        assert (answers, engine.sent) == ([Entities(((3, 6, "PER"),), (), confidences)], sent)


@pytest.mark.parametrize("confidence", [87, -0.1, float("nan"), True, np.ones(2)])
def test_what_is_no_confidence_is_a_failure(confidence):
    assert "confidence from 0 to 1" in read_entities("Ann", [(0, 3, "PER", confidence)]).message


def test_nested_spans_keep_their_confidences_and_a_repeated_one_its_highest():
    found = [(4, 7, "PER", 0.9), (0, 7, "ORG"), (4, 7, "PER", 0.2)]
    assert read_entities("Cafe Al", [(5, 7, "PER", 0.3), *found]) == Entities(
        ((0, 7, "ORG"), (5, 7, "PER")), (), (None, 0.9)
    )


def test_a_function_that_forgets_to_return():
    assert "returned None" in ask(lambda texts: None).message


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bert-base-NER", "not a model spec"),
        ("hf:", "not a model spec"),
        ("ftp://user:secret@127.0.0.1", r"^'ftp://\.\.\.' is not"),
        ("python:missing.py:predict", "missing.py: no such file"),
        ("python:no_such_module:predict", "No module named 'no_such_module'"),
        ("python:broken.py:predict", "broken.py, line 2: not valid Python"),
        (42, "not a function"),
    ],
)
def test_a_bad_spec_is_refused_before_anything_loads(tmp_path, spec, message):
    (tmp_path / "broken.py").write_text("x = 1\ndef (")
    with pytest.raises(InputError, match=message):
        ner_model(spec)


def test_options_that_cannot_apply_are_refused():
    with pytest.raises(InputError, match="precision applies only"):
        ner_model(len, ModelOptions(precision="float16"))
    with pytest.raises(InputError, match="aggregation applies only"):
        ner_model(len, ModelOptions(aggregation="simple"))
    with pytest.raises(InputError, match="takes no system prompt"):
        ask(lambda texts: [[]], system_prompt="Be kind.")
    with pytest.raises(InputError, match="batch_size must be above 0"):
        ModelOptions(batch_size=0)
    with pytest.raises(InputError, match="need a text generator"):
        generator_model("spacy:en_core_web_sm")


def test_a_missing_function_is_bad_input_and_a_failing_import_is_a_broken_model(tmp_path):
    (tmp_path / "my_tagger.py").write_text(SOURCE)
    with pytest.raises(InputError, match="defines no 'predcit'"):
        ask("python:my_tagger.py:predcit")
    (tmp_path / "my_tagger.py").write_text("1 / 0")
    with pytest.raises(RunError, match="did not load: ZeroDivisionError"):
        ask("python:my_tagger.py:predict")


def test_the_fingerprint_follows_the_file_its_imports_and_the_function(tmp_path):
    def fingerprint(function="predict"):
        return ner_model(f"python:my_tagger.py:{function}").fingerprint()

    (tmp_path / "my_tagger.py").write_text("from my_names import NAMES\n" + SOURCE)
    (tmp_path / "my_names.py").write_text("NAMES = 1")
    seen = [fingerprint(), fingerprint("other")]
    (tmp_path / "unrelated.py").write_text("")
    assert fingerprint() == seen[0]
    (tmp_path / "my_names.py").write_text("NAMES = 2")
    seen.append(fingerprint())
    (tmp_path / "my_tagger.py").write_text(SOURCE)
    assert len({*seen, fingerprint()}) == 4


@pytest.mark.parametrize(
    ("source", "helper"),
    [
        ("from my_names import END", "my_names.py"),
        ("from my_package.names import END", "my_package/names.py"),
        ("import sys; sys.path.append(__file__[:-12] + 'lib'); from my_names import END", "lib/my_names.py"),
        ("def end():\n from my_names import END\n return END", "my_names.py"),
    ],
    ids=["beside it", "in a package", "on a path that it adds", "imported late"],
)
def test_each_model_gets_its_own_helpers(tmp_path, source, helper):
    predict = f"def predict(texts): return [[(0, {'end()' if 'def' in source else 'END'}, 'PER')]]"
    for folder, end in [("old", 1), ("new", 2), ("old", 1), ("new", 3), ("new", 2)]:
        (tmp_path / folder / helper).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / helper).write_text(f"END = {end}" + "\n" * end)
        (tmp_path / folder / "my_tagger.py").write_text(f"{source}\n{predict}")
        assert ask(f"python:{folder}/my_tagger.py:predict").spans == ((0, end, "PER"),)


def test_an_unedited_project_is_imported_once(tmp_path):
    (tmp_path / "my_tagger.py").write_text("open('loads', 'a').write('x')\n" + SOURCE)
    os.utime(tmp_path / "my_tagger.py", (0, 0))
    assert [ask("python:my_tagger:predict") for _ in range(3)] == [ANN] * 3
    assert (tmp_path / "loads").read_text() == "x"


def test_a_model_gets_neither_the_scripts_helpers_nor_another_models(tmp_path):
    (tmp_path / "my_names.py").write_text("END = 1")
    sys.path.insert(0, str(tmp_path))
    __import__("my_names")
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "my_tagger.py").write_text(
            "from my_names import END\ndef predict(texts): return [[(0, END, 'PER')]]"
        )
    (tmp_path / "old/my_names.py").write_text("END = 3")
    assert ask("python:old/my_tagger.py") == ANN
    sys.path.remove(str(tmp_path))
    with pytest.raises(RunError, match="No module named 'my_names'"):
        ask("python:new/my_tagger.py")


def test_callables_in_memory_never_share_a_fingerprint():
    class Tagger:
        def predict(self, texts): ...

    tagger = Tagger()
    assert ner_model(tagger.predict).fingerprint() == ner_model(tagger.predict).fingerprint()
    assert len({ner_model(Tagger().predict).fingerprint() for _ in range(20)}) == 20
    assert len({ner_model(lambda texts: []).fingerprint() for _ in range(20)}) == 20


def test_a_generator_is_prompted_for_entities(tmp_path):
    reply = json.dumps([{"text": "Ann", "label": "PER"}])
    (tmp_path / "my_tagger.py").write_text(f"def complete(prompts): return [{reply!r}] * len(prompts)")

    class Generator:
        def generate(self, prompts):
            return [reply] * len(prompts)

    assert ask("python:my_tagger.py:complete", entity_types=("PER",)) == ANN
    assert ask(Generator(), entity_types=("PER",)) == ANN
