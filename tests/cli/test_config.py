from pathlib import Path

import pytest

from probemark.perturb.perturbations import PERTURBATIONS
from probemark.secrets import safe_command


@pytest.fixture
def refused(cli):
    """Runs with a model that leaves a trace when it loads, and gives the one line of complaint."""
    Path("loud.py").write_text("open('loaded', 'w')\ndef find(texts): ...")

    def invoke(flags):
        done = cli(f"run --model python:loud.py:find --data data.conll {flags}")
        assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1), done.stderr
        assert not Path("loaded").exists()
        return done.stderr

    return invoke


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tests upercase", "Did you mean uppercase?"),
        ("--tests ,", "names no test"),
        ("--data missing.conll", "missing.conll"),
        ("missing.yaml", "missing.yaml"),
        ("--cases missing.jsonl", "missing.jsonl"),
        ("--min-mark D", "A, B or C"),
        ("--task translation", "not supported"),
        ("--model bert-base", "not a model spec"),
        ("--out data.conll", "is a file"),
    ],
)
def test_bad_usage_stops_before_the_model_loads(refused, flags, message):
    assert message in refused(flags)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "robustness:\n    add_tipo: {}",
            "line 3: tests.robustness.add_tipo: unknown test. Did you mean add_typo?",
        ),
        ("robustnes:\n    add_typo: {}", "line 2: tests.robustnes: unknown category"),
        ("bias:\n    add_typo: {}", "goes under robustness"),
        ("robustness:\n    add_typo:\n      min_pass_rate: 90", "line 4: "),
        ("robustness:\n    add_typo: {min_pass_rate: high}", "a number from 0 to 1"),
        ("robustness:\n    add_typo: {min_pass_rate: .nan}", "a number from 0 to 1"),
        ("robustness:\n    add_typo: {min_passrate: 0.5}", "Did you mean min_pass_rate?"),
        ("robustness:\n    add_typo: 0.9", "expected a block"),
        ("robustness:\n    add_typo: {parameters: {count: 0}}", "greater than or equal to 1"),
        ("robustness:\n    add_context: {parameters: {strategy: middle}}", "'start'"),
        ("robustness:\n    uppercase: {mark_ranges: [0, 0.1, 0.2, 0.3, 0.4]}", "must cover 0 to 1"),
        ("robustness:\n    multiple_perturbations: {perturbations1: [lowercase, nope]}", "'nope'"),
        ("accuracy:\n    min_f1_score: {min_score: {DRUG: 0.5}}", "not one of LOC, ORG, PER"),
        ("fairness:\n    min_gender_f1_score: {min_score: {men: 0.5}}", "'men'"),
        (
            "representation:\n    min_label_representation_proportion: {min_proportion: {PER: 1, LOC: 1}}",
            "add up",
        ),
        ("[", "not valid YAML"),
    ],
)
def test_a_bad_config_stops_before_the_model_loads(refused, body, message):
    Path("config.yaml").write_text(f"tests:\n  {body}\n")
    assert message in refused("config.yaml")


def test_a_config_names_everything_with_paths_beside_it(cli):
    Path("project").mkdir()
    for name in ("models.py", "data.conll"):
        Path(name).rename(f"project/{name}")
    Path("project/config.yaml").write_text(
        "task: ner\nmodel: python:models.py:lookup\ndata: {data_source: data.conll}\n"
        "tests: {accuracy: {min_micro_f1_score: {min_score: 1}}}"
    )
    assert cli("run project/config.yaml").exit_code == 0


def test_thresholds_parameters_and_marks(run):
    Path("config.yaml").write_text("""
tests:
  defaults: {min_pass_rate: 0.2}
  robustness:
    uppercase: {mark_ranges: [0, 0.01, 0.02, 0.03, 1]}
    add_typo: {min_pass_rate: 0, parameters: {count: 3}}
    lowercase: {prob: 0}
    multiple_perturbations: {perturbations1: [uppercase, add_punctuation]}
  accuracy:
    min_f1_score: {min_score: {PERSON: 0.9}}
""")
    done = run("any_case", "config.yaml")
    rate = {test: row for (test, _, metric), row in done.rows.items() if metric == "pass_rate"}
    assert (rate["uppercase"]["threshold"], rate["uppercase"]["mark_worst"]) == (0.2, 0)
    assert (rate["add_typo"]["threshold"], rate["add_typo"]["n"]) == (0, 9)
    assert (rate["lowercase"]["status"], rate["lowercase"]["skipped"]) == ("no_data", 4)
    assert rate["uppercase-add_punctuation"]["value"] == 1
    assert [row["status"] for row in done.results if row["test"] == "min_f1_score"] == [
        "measured",
        "measured",
        "pass",
    ]


def test_a_plugin_adds_a_perturbation(run, request):
    request.addfinalizer(lambda: PERTURBATIONS.pop("add_tail", None))
    Path("mine.py").write_text(
        "from probemark import perturbation\n@perturbation()\n"
        "def add_tail(sentence, context, *, tail: str = '!'):\n"
        "    return [(len(sentence.text), len(sentence.text), tail, 'outside')]"
    )
    Path("config.yaml").write_text(
        "plugins: [mine.py]\ntests: {robustness: {add_tail: {parameters: {tail: '?'}}}}"
    )
    assert run("lookup", "config.yaml").cases[3]["test_case"] == "it rained all day?"


def test_the_saved_command_holds_no_secret():
    command = [
        "--model",
        "http://me:SECRET@127.0.0.1/ner?key=SECRET",
        "--header",
        "Key: SECRET",
        "--header=K:SECRET",
    ]
    assert safe_command(command) == [
        "--model",
        "http://127.0.0.1/ner",
        "--header",
        "Key: ...",
        "--header=K: ...",
    ]
