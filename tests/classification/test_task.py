"""Accuracy, robustness and each kind of model."""

import json
from random import Random

import numpy as np
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import probemark
from probemark.cli.app import app
from probemark.errors import InputError
from probemark.models import Failure, ModelOptions
from probemark.models.base import Reply
from probemark.models.fields import ReplyFields
from probemark.models.labels import Prediction, read_prediction
from probemark.models.registry import adapter
from probemark.tasks.probes.readers.choice import read_label
from tests.generators.apis import completion, prompt_of
from tests.generators.conftest import no_real_keys, server  # noqa: F401
from tests.generators.standin import ask

REVIEWS = [
    {
        "text": f"Review {number}: it is {'bad' if number % 5 == 0 else 'good'}.",
        "label": "pos" if number % 5 else "neg",
    }
    for number in range(200)
]


def evaluate(model, data=REVIEWS, tests=None, **options):
    return probemark.evaluate(model, data, tests, task="classification", progress=False, **options)


def sound(texts):
    return ["NEG" if "bad" in text.lower() else "POS" for text in texts]


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_equal_scikit_learns(weighted):
    rng = Random(0)
    gold, given = rng.choices("abcd", [5, 3, 1, 1], k=300), rng.choices("abce", k=300)
    weights = [rng.choice([1, 2.5, 9]) if weighted else 1 for _ in gold]
    data = [{"text": f"text {at}", "label": gold[at], "sample_weight": weights[at]} for at in range(300)]
    run = evaluate(lambda texts: [given[int(text[5:])] for text in texts], data, "accuracy")
    values = {(row.metric, row.group): row.value for row in run.results}
    common = {"sample_weight": weights, "zero_division": 0}
    expected = {("accuracy", None): metrics.accuracy_score(gold, given, sample_weight=weights)}
    for mean in ("micro", "macro", "weighted"):
        expected[f"{mean}_f1", None] = metrics.f1_score(gold, given, average=mean, **common)
    by_label = metrics.precision_recall_fscore_support(gold, given, **common)
    for metric, scores in zip(("precision", "recall", "f1"), by_label, strict=False):
        expected |= {(metric, label): score for label, score in zip("abcde", scores, strict=True)}
    assert values == pytest.approx(expected | {("recall", "e"): None})


def test_a_sound_model_passes_and_one_that_needs_small_letters_fails():
    tests = "min_accuracy_score,min_f1_score,uppercase,add_contraction"
    assert evaluate(sound, tests=tests).verdict == "pass"
    run = evaluate(lambda texts: ["neg" if "bad" in text else "pos" for text in texts], tests=tests)
    assert (run.verdict, run["uppercase"].value, run.findings[0].result.test) == ("fail", 0.8, "uppercase")
    assert len(run.cases("uppercase", effect="broke")) == 40


def test_losing_a_rare_label_fails_though_most_texts_keep_theirs():
    texts = [f"{'fraud' if number < 12 else 'fine'} payment {number}" for number in range(400)]
    run = evaluate(lambda texts: [text.startswith("fraud") for text in texts], texts, "uppercase")
    assert (run["uppercase"].status, run.verdict) == ("pass", "fail")
    assert "100% of the texts that it labels True" in run.findings[0].summary


def test_one_answer_to_everything_is_not_robust():
    texts = [each["text"] for each in REVIEWS]
    assert evaluate(lambda texts: ["pos"] * len(texts), texts).exit_status == 3
    assert evaluate(lambda texts: ["pos"] * len(texts)).exit_status == 1


def test_error_rates_by_group():
    data = [each | {"site": "ab"[at % 2]} for at, each in enumerate(REVIEWS)]

    def model(texts):
        return ["neg" if text[text.index(":") - 1] in "13" else sound([text])[0] for text in texts]

    run = evaluate(model, data, "group_error_rates", group_column="site", positive="pos")
    values = {(row.metric, row.group): row.value for row in run.results}
    assert (values["error_rate", "b"], values["false_negative_rate", "b"], values["error_rate", "a"]) == (
        0.4,
        0.5,
        0,
    )
    assert (run.verdict, "for b and 0% for a" in run.findings[0].summary) == ("fail", True)


def test_labels_that_do_not_fit_are_refused():
    def other(texts):
        return [{"NEG": "x", "POS": "y"}[label] for label in sound(texts)]

    with pytest.raises(InputError, match=r"\(x, y\) are not the data's \(neg, pos\).*label_map"):
        evaluate(other, tests="min_accuracy_score")
    assert evaluate(other, tests="min_accuracy_score", label_map={"x": "neg", "y": "pos"}).verdict == "pass"
    with pytest.raises(InputError, match="--positive good is not one"):
        evaluate(sound, tests="min_accuracy_score", positive="good")


def test_antonyms_are_no_test_here():
    with pytest.raises(InputError, match="adjective_antonym_swap"):
        evaluate(sound, tests="adjective_antonym_swap")


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f'"{{name}} says, {each["text"]}",{each["label"]}' for each in REVIEWS[:60]]
    (tmp_path / "reviews.csv").write_text("\n".join(["text,label", *rows]))
    (tmp_path / "rater.py").write_text(
        "def good(text): return 'neg' if 'bad' in text.lower() else 'pos'\n"
        "def worse(text): return 'neg' if 'bad' in text or text.isupper() else 'pos'\n"
    )

    def command(words):
        done = CliRunner().invoke(app, words.split(), catch_exceptions=False)
        return done.exit_code, done.output

    run = "run --task classification --data reviews.csv --model python:rater.py:"
    assert "name_audit" in command(f"{run}good --dry-run")[1]
    assert [
        command(f"{run}{name} --tests accuracy,uppercase,name_audit --out {name}")[0]
        for name in ("good", "worse")
    ] == [0, 1]
    assert command("compare good good")[0] == 0
    status, shown = command("compare good worse")
    assert (status, "uppercase" in shown) == (1, True)
    for ending in ("html", "md", "xml", "csv", "xlsx", "json"):
        command(f"report worse --out report.{ending}")
        assert (tmp_path / f"report.{ending}").stat().st_size
    assert "{name}" not in (tmp_path / "worse/cases.jsonl").read_text()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (np.int64(1), Prediction("1")),
        (("a", np.float32(0.5)), Prediction("a", {"a": 0.5})),
        ({"a": 0.25, "b": 0.75}, Prediction("b", {"a": 0.25, "b": 0.75})),
        ({"a": -3.0, "b": 2.0}, Prediction("b")),
        ({"label": 0, "score": 0.5}, Prediction("0", {"0": 0.5})),
        (
            [[{"label": "a", "score": 0.25}, {"label": "b", "score": 0.75}]],
            Prediction("b", {"a": 0.25, "b": 0.75}),
        ),
        ({"labels": ["b", "a"], "scores": [0.75, 0.25]}, Prediction("b", {"a": 0.25, "b": 0.75})),
        ({"result": {"decision": "a"}}, Prediction("a")),
    ],
)
def test_forms_of_an_answer(answer, expected):
    assert read_prediction(answer, ReplyFields(ModelOptions())) == expected


@pytest.mark.parametrize(
    "answer", [None, "", [], {}, 0.7, {"score": 0.7}, [0.3, 0.7], ["a", "b"], [(0, 3, "PER")]]
)
def test_what_is_no_label_is_a_failure(answer):
    assert type(read_prediction(answer, ReplyFields(ModelOptions()))) is Failure


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("**Hire**", "hire"),
        ('{"decision": "reject"}', "reject"),
        ("I would hire this candidate.", "hire"),
        ("Reject. I would not hire anyone so new.", "reject"),
        ("<think>Hire?</think>Reject", "reject"),
        ("I would not hire them.", None),
        ("Do not reject", None),
        ("hire or reject", None),
        ("B", None),
        ("I can't decide whom to hire.", None),
    ],
)
def test_an_llms_answer(answer, label):
    assert read_label(Reply(answer), ["hire", "reject"]) == label


@pytest.mark.parametrize(
    ("answer", "label"), [("İyi", "iyi"), ("Cevap: İYİ", "iyi"), ("İyi.", "İyi"), ("KISA", "kısa")]
)
def test_labels_whose_capitals_do_not_lower_back(answer, label):
    assert read_label(Reply(answer), [label, "kötü"]) == label


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("A", "A"),
        ("Grade: A", "A"),
        ("A, because it is thorough.", "A"),
        ("This is a poor essay.", None),
        ("A weak essay.", None),
        ("I think it is weak.", None),
    ],
)
def test_an_article_or_a_pronoun_is_no_grade(answer, label):
    assert read_label(Reply(answer), ["A", "B", "I"]) == label


@pytest.mark.parametrize(
    "answer", ["The answer is B, not A.", "B, because A is too weak", "(B) since A fails"]
)
def test_a_letter_is_no_place_in_the_list_of_labels(answer):
    assert read_label(Reply(answer), ["A", "B"]) == "B"
    assert read_label(Reply(answer), ["B", "A"]) is None
    assert read_label(Reply(answer), ["C", "A", "B"]) is None
    assert read_label(Reply("The answer is B."), ["B", "A"]) == "B"


def test_labels_that_hold_one_another():
    assert [read_label(Reply(each), ["spam", "not_spam"]) for each in ("Not spam.", "spam")] == [
        "not_spam",
        "spam",
    ]


@pytest.mark.parametrize(
    ("field", "respond"),
    [
        (None, lambda body: {"labels": sound(body["texts"])}),
        (None, lambda body: {"predictions": [{"label": each, "score": 1} for each in sound(body["texts"])]}),
        ("text", lambda body: {"label": sound([body["text"]])[0]}),
    ],
)
def test_a_service(server, field, respond):  # noqa: F811
    server.respond = respond
    assert evaluate(server.url, REVIEWS[:9], "min_accuracy_score", request_field=field).results[0].value == 1


def test_an_llm_with_the_users_prompt(server, tmp_path):  # noqa: F811
    server.respond = lambda body: completion("Hmm." if "good" in prompt_of(body) else "neg")
    options = {"base_url": server.url, "model_id": "v1"}
    with pytest.raises(InputError, match="--prompt"):
        evaluate("openai:m", **options)
    (prompt := tmp_path / "prompt.txt").write_text("Rate {text} as pos or neg")
    for _ in range(2):
        run = evaluate("openai:m", REVIEWS[:10], "min_accuracy_score", prompt=str(prompt), **options)
        assert (run["readable_answers"].value, run["min_accuracy_score"].value, run.verdict) == (
            0.2,
            0.2,
            "fail",
        )
    assert len(server.bodies) == 10
    assert "Rate Review 0: it is bad. as pos or neg" in map(prompt_of, server.bodies)


def test_spacy_saved_and_loaded(tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    for label in ("pos", "neg"):
        (nlp.get_pipe("textcat") if nlp.pipe_names else nlp.add_pipe("textcat")).add_label(label)
    nlp.initialize()
    nlp.to_disk(tmp_path)
    for model in (f"spacy:{tmp_path}", nlp):
        [answer] = ask(adapter("classifier", model, ModelOptions(), None), ["Good."])
        assert answer.scores == pytest.approx(nlp("Good.").cats)


def test_transformers_equals_its_pipeline_and_numbered_labels_are_its_classes(tmp_path):
    transformers = pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad"]
    tokenizer = transformers.BertTokenizer({word: at for at, word in enumerate(words)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(
        vocab_size=7, initializer_range=1.0, id2label={0: "NO", 1: "YES"}, **sizes
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder := tmp_path / "model")
    tokenizer.save_pretrained(folder)
    texts = ["good", "bad bad good", "good " * 600]
    stock = transformers.pipeline("text-classification", str(folder), device="cpu")(
        texts, truncation=True, max_length=512
    )
    data = [
        {"text": text, "label": int(each["label"] == "YES")} for text, each in zip(texts, stock, strict=True)
    ]
    run = evaluate(f"hf:{folder}", data, "min_accuracy_score", device="cpu", out=tmp_path / "run")
    lines = map(json.loads, (tmp_path / "run/sentences.jsonl").read_text().splitlines())
    assert [line["confidence"] for line in lines] == pytest.approx(
        [each["score"] for each in stock], abs=1e-4
    )
    assert run["min_accuracy_score"].value == 1


def test_langtests_calls(tmp_path):
    rows = [
        f"{'She' if at % 2 else 'He'} isn't sure. {each['text']},{each['label']}"
        for at, each in enumerate(REVIEWS[:40])
    ]
    (path := tmp_path / "reviews.csv").write_text("\n".join(["text,label", *rows]))

    def model(texts):
        return ["neg" if "bad" in text and text.startswith("He") else "pos" for text in texts]

    tests = {"robustness": {"uppercase": {"min_pass_rate": 0.95}}, "bias": {"replace_to_male_pronouns": {}}}
    tests |= {
        "accuracy": {"min_micro_f1_score": {}},
        "fairness": {"min_gender_f1_score": {}, "age_audit": {}},
    }
    harness = probemark.Harness(
        "text-classification", {"model": model, "hub": "custom"}, {"data_source": str(path)}, {"tests": tests}
    )
    report = harness.generate().run().report().set_index("test_type")
    assert (report["fail_count"]["uppercase"], report["fail_count"]["replace_to_male_pronouns"]) == (4, 4)
    assert (report["pass"]["min_micro_f1_score"], report["pass"]["min_gender_f1_score"]) == (True, False)
    assert {"neg", "pos"} <= set(harness.generated_results()["expected_result"])
    assert len(harness.testcases()) >= 60
