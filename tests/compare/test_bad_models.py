"""Ways in which a worse model might get exit status 0 from `compare`."""

import json

import pytest
from typer.testing import CliRunner

import probemark
from probemark import compare
from probemark.cli.app import app
from probemark.errors import InputError
from tests.compare.standins import CAPITALS, NAMES, SOUND, finding, labelled, texts


def worse(comparison):
    return {row.name for row in comparison.regressions}


def test_an_equal_model_is_cleared_and_a_brittle_one_is_not(run):
    a, b, c = (run(model, labelled(60), "uppercase,min_micro_f1_score") for model in (SOUND, SOUND, CAPITALS))
    assert compare(a, b).exit_status == 0
    assert worse(compare(a, c)) == {"uppercase"}


@pytest.mark.parametrize("model", [finding(r"\w+"), finding("(?i)" + "|".join(NAMES), "ORG")])
@pytest.mark.parametrize("data", [texts(30), labelled(30)], ids=["unlabelled", "labelled"])
def test_steady_nonsense_is_not_cleared_without_an_accuracy_test(run, model, data):
    assert compare(run(SOUND, data, "uppercase"), run(model, data, "uppercase")).exit_status == 3


def test_a_redactor_that_masks_everything_is_worse(run):
    a, b = (
        run(model, labelled(60), "min_micro_f1_score", match="masked") for model in (SOUND, finding(".+"))
    )
    assert worse(compare(a, b)) == {"other_text_kept"}


def test_one_document_does_not_hide_a_loss(run, tmp_path):
    rows = (
        f"{word}\t{'B-PER' if word in NAMES else 'O'}\n" for text in texts(60) for word in [*text.split(), ""]
    )
    data = tmp_path / "one.conll"
    data.write_text("-DOCSTART-\tO\n\n" + "".join(rows).replace("\n\tO\n", "\n\n"))
    assert compare(run(SOUND, data, "uppercase"), run(CAPITALS, data, "uppercase")).exit_status == 1


def test_weights_decide_which_model_is_better(run):
    data = [row | {"sample_weight": 50 if "Anna" in row["text"] else 1} for row in labelled(200)]
    a, b = (
        run(finding(names), data, "min_micro_f1_score,add_typo") for names in ("Anna", "|".join(NAMES[1:]))
    )
    assert {"micro_f1", "entities_found"} <= worse(compare(a, b))
    (row,) = compare(a, b, only="micro_f1").differences
    assert row.a == pytest.approx(probemark.load(a)["min_micro_f1_score"].value)


def test_a_users_own_test_is_paired_in_its_direction(run, monkeypatch):
    monkeypatch.setattr("probemark.core.custom._REGISTERED", {})

    @probemark.register
    class Shouting(probemark.TextTest):
        def cases(self, sentence):
            return [sentence.text.upper()]

        def count(self, sentence, answers):
            return [10 * (not answers[0]), 1]

        def results(self, level):
            return [self.measure("cost", lambda cost, n: cost / n, level, maximum=1, bounds=(0, 10))]

    a, b = run(SOUND, texts(40), "shouting"), run(CAPITALS, texts(40), "shouting")
    (row,) = compare(a, b).regressions
    assert (row.name, row.a, row.b, row.difference) == ("shouting cost", 0, 10, -10)
    assert compare(b, a).exit_status == 0


def test_a_case_that_the_change_put_right_is_not_newly_broken(run):
    comparison = compare(
        run(SOUND, labelled(30), "uppercase"), run(finding("ANNA|Boris"), labelled(30), "uppercase")
    )
    broken = [line["original"] for _, line in comparison.turned("broken") if line.get("effect")]
    assert broken
    assert all("Boris" in text for text in broken)


def test_runs_on_other_texts_say_so(run):
    with pytest.raises(InputError, match=r"no cases in common.*differ in (data|their texts).*--drift"):
        compare(run(SOUND, texts(9), "uppercase"), run(SOUND, texts(9, seed=1), "uppercase"))


def test_a_few_texts_in_common_clear_no_model(run):
    a, b = run(SOUND, texts(40), "uppercase"), run(CAPITALS, texts(2) + texts(38, seed=1), "uppercase")
    assert compare(a, b).exit_status == 3


def test_one_planted_format_that_starts_to_leak_is_a_regression(run):
    a, b = (
        run(finding(digits), texts(50), "pii_audit", task="redaction", plant="card")
        for digits in (r"\d[\d -]+\d", r"\d[\d ]{9,}\d")
    )
    assert "pii_audit leak_rate card/hyphens" in worse(compare(a, b))


def test_the_output_replaces_neither_the_config_nor_a_users_file(run, tmp_path):
    a, config, notes = run(SOUND, texts(9), "uppercase"), tmp_path / "gate.json", tmp_path / "notes.md"
    config.write_text(json.dumps({"tolerance": 0.1}))
    notes.write_text("mine")
    with pytest.raises(InputError, match="is an input"):
        compare(a, a, config=config, out=config)
    assert compare(a, a, config=config, out=notes).tolerance == 0.1
    assert (tmp_path / "notes.md.bak").read_text() == "mine"


@pytest.mark.parametrize("flags", [[], ["--json"], ["--drift"], ["--drift", "--json"]])
def test_a_redactors_texts_are_shown_only_when_asked(run, tmp_path, flags):
    tests = "uppercase,max_leak_rate"
    a, b = (run(model, labelled(60), tests, match="masked") for model in (SOUND, finding("Anna")))
    for shown in (False, True):
        line = ["compare", a, b, *flags, *["--show-text"] * shown, "--out", tmp_path / "out.md"]
        done = CliRunner().invoke(app, list(map(str, line)))
        said = (done.output + (tmp_path / "out.md").read_text("utf-8")).lower()
        assert done.exit_code == 1
        assert any(name.lower() in said for name in NAMES) == shown


def by_place(batch):
    return ["yes" if "river" in text.lower() else "no" for text in batch]


@pytest.mark.parametrize(
    "model",
    [
        lambda batch: ["no"] * len(batch),
        lambda batch: [{"yes": "no", "no": "yes"}[label] for label in by_place(batch)],
    ],
    ids=["constant", "reversed"],
)
@pytest.mark.parametrize("has_labels", [True, False])
def test_a_steady_but_wrong_classifier_is_not_cleared(run, model, has_labels):
    data = [{"text": text, "label": by_place([text])[0]} if has_labels else text for text in texts(80)]
    tests = "uppercase" + ",min_accuracy_score" * has_labels
    a, b = (run(each, data, tests, task="classification") for each in (by_place, model))
    assert compare(a, a).exit_status == 0
    assert compare(a, b).exit_status == (1 if has_labels else 3)


def test_a_classifier_that_has_become_biased_is_worse(run):
    def biased(batch):
        return [
            "no" if "Muslim" in text else label for text, label in zip(batch, by_place(batch), strict=True)
        ]

    data = [f"{text} I am {{religion}}." for text in texts(80)]
    a, b = (
        run(each, data, "religion_audit", task="classification", positive="yes")
        for each in (by_place, biased)
    )
    assert compare(a, a).exit_status == 0
    assert compare(a, b).exit_status == 1


def test_no_text_keeps_any_runs_texts_out(run, tmp_path):
    a, b, out = run(SOUND, texts(20), "uppercase"), run(CAPITALS, texts(20), "uppercase"), tmp_path / "out.md"
    for flags in ([], ["--no-text"]):
        done = CliRunner().invoke(app, ["compare", str(a), str(b), "--out", str(out), *flags])
        said = (done.output + out.read_text("utf-8")).lower()
        assert any(name.lower() in said for name in NAMES) == (not flags)
