import pytest

import probemark
from probemark import Harness
from probemark.errors import InputError
from probemark.perturb.perturbations import PERTURBATIONS
from tests.api.stand_ins import RECORDS, config, exact, finished, row
from tests.perturbations.test_wrappers import WRAPPERS

PLUGIN = """
from __future__ import annotations
import re
from typing import Literal
from probemark import Edit, perturbation

@perturbation
def leet(sentence, context, *, digit: Literal["0", "8"] = "0"):
    return [Edit(*found.span(), digit) for found in re.finditer("O", sentence.text)]
"""


@pytest.fixture(autouse=True)
def forget_registrations():
    before = set(PERTURBATIONS)
    yield
    for name in set(PERTURBATIONS) - before:
        del PERTURBATIONS[name]


def shout(sentence, context, *, mark: str = "!"):
    """Add a mark."""
    yield len(sentence.text), len(sentence.text), mark


@pytest.mark.parametrize(
    ("decorator", "name", "category"),
    [
        (probemark.perturbation, "shout", "robustness"),
        (probemark.perturbation(), "shout", "robustness"),
        (probemark.perturbation("yell", category="bias"), "yell", "bias"),
    ],
)
def test_with_and_without_parentheses(decorator, name, category):
    assert decorator(shout) is shout
    assert name in Harness.available_tests(category)[category]
    harness = finished(**{category: {name: {"parameters": {"mark": "?"}}}})
    assert harness.testcases()["test_case"][0] == "Ann Lee said she left Oslo .?"
    assert row(harness.report(), name)["pass_rate"] == "100%"


def test_a_configs_plugin_runs_but_a_saved_harness_never_runs_it(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "config.yaml").write_text(
        "plugins: [mine.py]\ntests:\n  robustness:\n    leet: {parameters: {digit: '8'}}\n"
        "    multiple_perturbations: {perturbations1: [leet, lowercase]}\n"
    )
    harness = Harness("ner", exact, RECORDS[3:], tmp_path / "config.yaml").generate()
    assert list(harness.testcases()["test_case"]) == ["8slo is cold .", "0slo is cold ."]
    harness.save(tmp_path / "saved")
    assert Harness.load(tmp_path / "saved").testcases().equals(harness.testcases())
    del PERTURBATIONS["leet"]
    with pytest.raises(InputError, match="your own perturbation leet"):
        Harness.load(tmp_path / "saved")


@pytest.mark.parametrize(
    ("register", "message"),
    [
        (lambda: probemark.perturbation("uppercase")(shout), "built-in"),
        (lambda: probemark.perturbation("my-test")(shout), "underscores"),
        (lambda: probemark.perturbation(lambda sentence, context: []), "cannot name"),
        (lambda: probemark.perturbation(category="fairness")(shout), "robustness or bias"),
        (lambda: probemark.perturbation(languages=["German"])(shout), "ISO 639-1"),
        (lambda: probemark.perturbation("a")(lambda text: text), r"\(sentence, context\)"),
        (lambda: probemark.perturbation("a")(lambda sentence, context, *, size: []), "size needs a default"),
    ],
)
def test_a_slip_is_caught_at_registration(register, message):
    with pytest.raises(InputError, match=message):
        register()


def test_no_built_in_test_or_category_can_be_shadowed():
    for category, names in Harness.available_tests().items():
        for name in {category, *names} - set(WRAPPERS):
            with pytest.raises(InputError, match="built-in"):
                probemark.perturbation(name)(shout)


@pytest.mark.parametrize(
    ("declared", "runs_on"),
    [
        ({"languages": ["de", "pt-BR"]}, ["de", "pt"]),
        ({"english_only": True}, ["en"]),
        ({}, ["de", "en", "pt"]),
    ],
)
def test_a_perturbation_runs_on_the_languages_that_it_names(declared, runs_on):
    seen = set()

    @probemark.perturbation(**declared)
    def note_language(sentence, context):
        seen.add((context.language, context.english))
        return [(0, 0, "Ah, ")]

    for language in ("de", "en", "pt"):
        data = {"data_source": RECORDS, "language": language}
        Harness("ner", exact, data, config(robustness={"note_language": {}})).generate()
    assert seen == {(language, language == "en") for language in runs_on}


def test_returning_a_string_is_explained():
    probemark.perturbation("flip")(lambda sentence, context: sentence.text[::-1])
    with pytest.raises(InputError, match=r"flip raised an error .* return edits"):
        Harness("ner", exact, RECORDS, config(robustness=["flip"])).generate()
