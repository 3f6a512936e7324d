import inspect
import json
import shutil
import subprocess
import sys
import zlib

import pytest
import safetensors.torch
import torch
import transformers

from probemark.errors import InputError
from probemark.models import Failure, ModelOptions, ner_model
from probemark.models.huggingface import classifiers, pieces
from tests.engine.stand_ins import run
from tests.models.tiny import one_thread, saved, tagger_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("one_thread")
NAMES = {"Ann": "B-PER", "Lee": "I-PER", "Maria": "B-PER", "Oslo": "B-LOC", "and": "O"}
COMMIT = "0123456789" * 4


def found(model, text, **options):
    (answer,), _ = run(ner_model(model, ModelOptions(**options)), [text], cache=False)
    return [(text[start:end], start, label) for start, end, label in answer.spans]


@pytest.mark.parametrize(
    ("kind", "pieces", "text", "expected"),
    [
        ("bytes", {"ĠAnn": "B-PER"}, "Hi Ann", [("Ann", 3, "PER")]),
        ("bytes", {"ĠAnn": "B-PER"}, "😀 Ann", [("Ann", 2, "PER")]),
        ("bytes", {"Ġ": "B-LOC", "ĠAnn": "B-PER"}, "Hi  Ann", [("Ann", 4, "PER")]),
        ("bytes", {"Zo": "B-PER", "Ã": "B-LOC", "«": "B-LOC"}, "Zoë", [("Zoë", 0, "PER")]),
        (
            "metaspace",
            {"▁Ann": "B-PER", "▁Oslo": "B-LOC"},
            "Ann, Oslo.",
            [("Ann", 0, "PER"), ("Oslo", 5, "LOC")],
        ),
        ("metaspace", {"Ann": "B-PER"}, "a (Ann's)", [("Ann", 3, "PER")]),
        ("metaspace", {"北京": "B-LOC", "在": "O"}, "在北京在", [("北京", 1, "LOC")]),
        ("metaspace", {"▁Zor": "B-PER", "blat": "B-LOC"}, "Zorblat", [("Zorblat", 0, "PER")]),
        ("wordpiece", {"Zor": "B-PER", "##blat": "B-LOC"}, "Zorblat", [("Zorblat", 0, "PER")]),
        ("wordpiece", {"Zor": "O", "##blat": "B-LOC"}, "Zorblat", []),
        (
            "wordpiece",
            {"Zor": "B-PER", "##blat": "B-PER"},
            "Zorblat Zor",
            [("Zorblat", 0, "PER"), ("Zor", 8, "PER")],
        ),
        (
            "wordpiece",
            {"O": "B-PER"} | dict.fromkeys(["'", "Neil", "-", "Smith"], "I-PER"),
            "O'Neil-Smith",
            [("O'Neil-Smith", 0, "PER")],
        ),
        (
            "wordpiece",
            {"Ann": "B-PER", "Lee": "E-PER", "Oslo": "S-LOC"},
            "Ann Lee Oslo Oslo",
            [("Ann Lee", 0, "PER"), ("Oslo", 8, "LOC"), ("Oslo", 13, "LOC")],
        ),
        ("wordpiece", {"Oslo": "U-LOC"}, "Oslo Oslo", [("Oslo", 0, "LOC"), ("Oslo", 5, "LOC")]),
        (
            "wordpiece",
            {"Ann": "PER", "Acme": "ORG"},
            "Ann Ann Acme",
            [("Ann Ann", 0, "PER"), ("Acme", 8, "ORG")],
        ),
        ("wordpiece", {"Up": "B-creative-work"}, "Up", [("Up", 0, "creative-work")]),
        ("wordpiece", NAMES, "Ann \u200b Oslo", [("Ann", 0, "PER"), ("Oslo", 6, "LOC")]),
        ("wordpiece", NAMES, "and " * 600 + "Maria", [("Maria", 2400, "PER")]),
        ("wordpiece", NAMES, "", []),
        (
            "wordpiece",
            dict.fromkeys(["Guinea", "-", "Bissau"], "B-LOC"),
            "Guinea-Bissau",
            [("Guinea-Bissau", 0, "LOC")],
        ),
        ("wordpiece", NAMES, "Ann-Lee", [("Ann-Lee", 0, "PER")]),
        ("wordpiece", NAMES | {"J": "B-PER"}, "J. Lee", [("J. Lee", 0, "PER")]),
        (
            "wordpiece",
            {"U": "B-ORG", ".": "I-LOC", "S": "I-LOC", "Steel": "I-ORG"},
            "U.S. Steel",
            [("U.S. Steel", 0, "ORG")],
        ),
        ("wordpiece", NAMES, "Ann. Lee", [("Ann", 0, "PER"), ("Lee", 5, "PER")]),
        ("wordpiece", NAMES, "Ann-Maria", [("Ann", 0, "PER"), ("Maria", 4, "PER")]),
        ("wordpiece", {"Oslo": "I-LOC"}, "Oslo-Oslo", [("Oslo", 0, "LOC"), ("Oslo", 5, "LOC")]),
        ("bytes", {"Ġ": "B-PER", "uk": "I-PER"}, "Hi Łuk", [("Łuk", 3, "PER")]),
        (
            "wordpiece",
            dict.fromkeys(["7", ".", "125", ",", "30"], "B-TOTAL"),
            "paid 7.125,30 7, 30",
            [("7.125,30", 5, "TOTAL"), ("7", 14, "TOTAL"), (",", 15, "TOTAL"), ("30", 17, "TOTAL")],
        ),
        ("wordpiece", {"12": "B-TIME", "30": "I-TIME"}, "12:30", [("12:30", 0, "TIME")]),
        ("wordpiece", {"1": "B-ID", "2": "B-ID"}, "1,2", [("1", 0, "ID"), ("2", 2, "ID")]),
        ("wordpiece", {"京": "B-LOC", "津": "B-LOC"}, "京津", [("京", 0, "LOC"), ("津", 1, "LOC")]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_pieces_become_entities(tmp_path, kind, pieces, text, expected):
    assert found(saved(tmp_path, pieces, kind), text) == expected


@pytest.mark.parametrize(("kind", "space"), [("wordpiece", ""), ("metaspace", "▁")])
def test_a_name_is_found_once_and_whole_wherever_the_windows_meet(tmp_path, kind, space):
    pieces = {space + piece: tag for piece, tag in NAMES.items()}
    texts = ["and " * before + "Ann Lee Lee" + " and" * (60 - before) for before in range(61)]
    answers, _ = run(ner_model(saved(tmp_path, pieces, kind, positions=22)), texts)
    assert [answer.spans for answer in answers] == [((4 * at, 4 * at + 11, "PER"),) for at in range(61)]


def test_every_entity_of_a_50000_word_document_is_found(tmp_path):
    text = "Ann Lee and Oslo and " * 10_000
    expected = [
        entity
        for at in range(0, len(text), 21)
        for entity in (("Ann Lee", at, "PER"), ("Oslo", at + 12, "LOC"))
    ]
    assert found(saved(tmp_path, NAMES), text) == expected


def test_batches_keep_to_the_token_budget_and_waste_little(tmp_path):
    model = ner_model(saved(tmp_path, NAMES), ModelOptions(precision="bfloat16"))
    model.load()
    lengths = [3 + number * 7 % 60 for number in range(300)]
    names = list(NAMES)
    batches = model.batches(
        [f"{'and ' * (length - 3)}{names[at // 60]}" for at, length in enumerate(lengths)]
    )
    padded = [len(batch) * max(lengths[at] for at in batch) for batch in batches]
    assert sorted(at for batch in batches for at in batch) == list(range(300))
    assert max(padded) <= 512
    assert sum(padded) <= 1.04 * sum(lengths)


def test_a_text_that_the_tokenizer_refuses_fails_alone(tmp_path):
    answers, _ = run(ner_model(saved(tmp_path, NAMES)), ["Ann", "\ud83d"])
    assert answers[0].spans == ((0, 3, "PER"),)
    assert isinstance(answers[1], Failure)


def test_a_folders_identity_is_its_content(tmp_path):
    first = ner_model(saved(tmp_path / "a", NAMES)).identity()
    shutil.copytree(tmp_path / "a", tmp_path / "moved")
    assert ner_model(f"hf:{tmp_path}/moved").identity() == first
    weights = tmp_path / "moved/model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\1")
    assert ner_model(f"hf:{tmp_path}/moved").identity() != first


def test_a_hub_model_is_pinned_to_its_cached_revision_without_importing_a_back_end(tmp_path, monkeypatch):
    repository = tmp_path / "hub/models--some--tagger"
    saved(repository / "snapshots" / COMMIT, NAMES)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    model = ner_model("hf:some/tagger")
    (repository / "refs/main").write_text("f" * 40)
    assert model.identity().startswith(f"some/tagger@{COMMIT}")
    assert run(model, ["Ann"])[0][0].spans == ((0, 3, "PER"),)
    script = (
        "import sys; from probemark.engine import Engine; from probemark.models import ner_model\n"
        f"with Engine(ner_model('hf:some/tagger@{COMMIT}')) as engine: engine.ask(['Ann'])\n"
        "print(engine.sent, sorted(engine.model.labels),"
        " {'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 ['LOC', 'PER'] set()\n"


def test_a_loaded_pipeline_is_known_by_its_weights_and_left_as_it_was():
    network, tokenizer = tagger_of(NAMES)
    pipeline = transformers.pipeline("ner", model=network, tokenizer=tokenizer, device="cpu")
    before = ner_model(pipeline).identity()
    pipeline("Ann")
    network.train()
    assert found(pipeline, "Ann Lee") == [("Ann Lee", 0, "PER")]
    assert all(module.training for module in network.modules())
    assert ner_model(pipeline).identity() == before
    with torch.no_grad():
        network.classifier.bias[0] += 1
    assert ner_model(pipeline).identity() != before


def test_reduced_precision_is_applied_recorded_and_cached_apart(tmp_path):
    spec = saved(tmp_path, NAMES)
    run(ner_model(spec), ["Ann"])
    model = ner_model(spec, ModelOptions(precision="bfloat16"))
    answers, engine = run(model, ["Ann"])
    assert (answers[0].spans, engine.sent) == (((0, 3, "PER"),), 1)
    assert model.settings["precision"] == "bfloat16"
    assert answers[0].confidences != run(ner_model(spec), ["Ann"])[0][0].confidences


def add_weights(*names):
    def add(folder):
        path = folder / "model.safetensors"
        weights = safetensors.torch.load(path.read_bytes()) | {name: torch.zeros(2) for name in names}
        safetensors.torch.save_file(weights, path, {"format": "pt"})

    return add


def test_weights_left_from_pretraining_are_no_head(tmp_path):
    spec = saved(tmp_path, NAMES)
    add_weights("bert.pooler.dense.bias", "cls.predictions.bias", "lm_head.bias")(tmp_path)
    assert found(spec, "Ann") == [("Ann", 0, "PER")]


def test_the_network_runs_once_for_each_distinct_token_sequence():
    network, tokenizer = tagger_of(NAMES)
    rows = []
    network.classifier.register_forward_hook(lambda layer, inputs, logits: rows.append(len(logits)))
    texts = [f"{'and ' * words}{' ' * spaces}Ann" for spaces in range(5) for words in range(60)]
    pipeline = transformers.pipeline("ner", model=network, tokenizer=tokenizer, device="cpu")
    answers, _ = run(ner_model(pipeline), texts)
    assert [answer.spans for answer in answers] == [((len(text) - 3, len(text), "PER"),) for text in texts]
    assert sum(rows) == 60


def test_long_texts_share_the_windows_in_which_they_agree():
    network, tokenizer = tagger_of(NAMES, positions=32)
    rows = []
    network.bert.embeddings.word_embeddings.register_forward_hook(
        lambda layer, inputs, vectors: rows.extend(map(tuple, inputs[0].tolist()))
    )
    texts = ["Oslo and " * 300 + name for name in ("Ann", "Maria")]
    pipeline = transformers.pipeline("ner", model=network, tokenizer=tokenizer, device="cpu")
    answers, _ = run(ner_model(pipeline), texts)
    assert [(len(a.spans), a.spans[-1]) for a in answers] == [(301, (2700, len(t), "PER")) for t in texts]
    assert len(rows) == len(set(rows))


def edit_config(**changes):
    def edit(folder):
        path = folder / "config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return edit


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "neither a model's folder"),
        (lambda folder: (folder / "config.json").unlink(), "holds no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "cannot be read"),
        (lambda folder: (folder / "model.safetensors").unlink(), "does not load"),
        (
            lambda folder: [path.unlink() for path in folder.glob("tokenizer*")],
            "has no tokenizer|does not load",
        ),
        (lambda folder: tagger_of(NAMES)[0].bert.save_pretrained(folder), "not a token classifier"),
        (edit_config(num_hidden_layers=2), "lacks trained weights"),
        (edit_config(auto_map={"AutoModelForTokenClassification": "crf.Tagger"}), r"own \(crf.Tagger\)"),
        (add_weights("crf.transitions"), "does not use, such as crf.transitions.*python:FILE.py"),
        (add_weights("decoder.transitions"), "does not use, such as decoder.transitions"),
        (add_weights("crf_loss.transitions"), "does not use"),
        (add_weights("bert.encoder.layer.0.attention.self.query.lora_A.weight"), "does not use"),
        (add_weights("bert.encoder.layer.0.attention.self.distance_embedding.weight"), "does not use"),
        (edit_config(id2label={"0": "LABEL_0", "1": "LABEL_1"}), "does not name its labels"),
    ],
)
def test_a_folder_that_is_no_ner_model_is_bad_input(tmp_path, spoil, message):
    spec = saved(tmp_path / "model", NAMES)
    spoil(tmp_path / "model")
    with pytest.raises(InputError, match=message):
        found(spec, "Ann")


def test_the_config_may_name_other_weights(tmp_path):
    spec = saved(tmp_path, NAMES)
    saved(tmp_path / "other", NAMES | {"Maria": "O"})
    edit_config(transformers_weights="other/model.safetensors")(tmp_path)
    assert found(spec, "Ann Maria") == [("Ann", 0, "PER")]
    before = ner_model(spec).identity()
    saved(tmp_path / "other", NAMES)
    assert ner_model(spec).identity() != before


def test_a_causal_config_is_obeyed(tmp_path):
    network, tokenizer = tagger_of(NAMES)
    torch.manual_seed(0)
    for weights in network.parameters():
        torch.nn.init.normal_(weights)
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["Ann and Oslo Lee", "Maria Lee and Ann and Oslo"]
    simple = ModelOptions(aggregation="simple")
    both_ways, _ = run(ner_model(f"hf:{tmp_path}", simple), texts)
    edit_config(is_causal=True)(tmp_path)
    stock = transformers.pipeline("ner", model=str(tmp_path), device="cpu", aggregation_strategy="simple")
    scores = [pytest.approx([group["score"] for group in stock(text)], abs=1e-5) for text in texts]
    causal, _ = run(ner_model(f"hf:{tmp_path}", simple), texts)
    assert [each.confidences for each in causal] == scores != [each.confidences for each in both_ways]


def test_an_adapter_that_would_go_unused_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("probemark.models.huggingface.checkpoints.installed_version", lambda package: None)
    spec = saved(tmp_path, NAMES)
    (tmp_path / "adapter_config.json").write_text("{}")
    with pytest.raises(InputError, match="has an adapter"):
        found(spec, "Ann")


def test_a_run_is_told_of_windows_even_by_cached_answers(tmp_path):
    spec = saved(tmp_path, NAMES, positions=22)
    assert not run(ner_model(spec), ["Ann"])[1].notices
    for sent in (1, 0):
        _, engine = run(ner_model(spec), ["Ann", "and " * 30])
        assert engine.sent == sent
        assert "windows" in engine.notices[0]


def test_a_change_to_the_decoder_is_a_decision_about_cached_answers():
    """If the same weights can now give other entities, raise DECODING. Then update the digest."""
    source = "".join(inspect.getsource(pieces).split())
    assert (classifiers.DECODING, zlib.crc32(source.encode())) == (5, 716084689)


def test_a_roberta_classifier_reads_a_long_text_up_to_its_limit(tmp_path):
    tagger, tokenizer = tagger_of({"Ann": "B-PER"}, "metaspace", positions=22)
    for part in (transformers.RobertaForSequenceClassification(tagger.config), tokenizer):
        part.save_pretrained(tmp_path)
    [answer], _ = run(classifiers.TransformersClassifier(f"hf:{tmp_path}", ModelOptions()), ["Ann " * 40])
    assert not isinstance(answer, Failure), answer


def test_devices(tmp_path):
    spec = saved(tmp_path, NAMES)
    assert found(spec, "Ann", device=-1) == found(spec, "Ann", device="cpu") == [("Ann", 0, "PER")]
    with pytest.raises(InputError, match="device 'cuda:99' cannot be used"):
        found(spec, "Ann", device=99)
