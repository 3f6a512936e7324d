import asyncio
import itertools
import random
import subprocess
import sys

import pytest

from probemark.errors import InputError
from probemark.generators import RandomGenerator
from probemark.models import Failure, ModelOptions, generator_model
from probemark.models.base import Reply
from tests.generators.standin import ask

OPTIONS = ["(a)", "(b)", "(c)"]


def test_random_generator_makes_one_choice_per_text_from_its_own_sequence():
    state, reference = random.getstate(), random.Random(0)
    expected = [reference.choice(OPTIONS) for _ in range(50)]
    generator = RandomGenerator(OPTIONS, seed=0)
    assert generator.generate(["x"] * 20) + generator.generate(["y"] * 30) == expected
    generator.set_generator(0)
    assert generator.generate(["x"] * 50) == expected
    assert random.getstate() == state


def test_random_generator_answers_alike_through_the_engine():
    prompts = ["x" * (number % 7) for number in range(700)]
    replies = ask(generator_model(RandomGenerator(OPTIONS, 5)), prompts)
    assert [reply.text for reply in replies] == RandomGenerator(OPTIONS, 5).generate(prompts)


@pytest.mark.parametrize("options", [[], "yes"])
def test_random_generator_needs_a_list(options):
    with pytest.raises(InputError):
        RandomGenerator(options)


def test_none_is_an_empty_answer_and_any_other_object_a_failure():
    given = {"a": None, "b": 3, "c": "<think>no</think>yes"}
    answers = ask(generator_model(lambda texts: map(given.get, texts)), list(given))
    assert answers == [Reply(""), Failure("the generator's answer is int, not a string"), Reply("yes")]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda texts: texts[1:], "too few"),
        (lambda texts: [*texts, "extra"], "too many"),
        (lambda texts: itertools.repeat("yes"), "too many"),
        (lambda texts: "y" * len(texts), "returned str"),
        (lambda texts: None, "returned NoneType"),
    ],
)
def test_answers_that_cannot_be_paired_with_prompts_are_failures(function, cause):
    assert all(cause in answer.message for answer in ask(generator_model(function), ["a", "b", "c"]))


def test_an_async_function_works_in_a_running_loop():
    async def shout(texts):
        return [text.upper() for text in texts]

    async def notebook():
        return ask(generator_model(shout), ["a"])

    assert asyncio.run(notebook()) == [Reply("A")]


@pytest.mark.parametrize("name", [":generate", ":Echo", ""])
def test_a_file_gives_a_function_a_class_or_itself(tmp_path, name):
    path = tmp_path / "echo_model.py"
    path.write_text(
        "def generate(texts): return texts\nclass Echo:\n def generate(self, texts): return texts\n"
    )
    assert ask(generator_model(f"python:{path}{name}"), ["a"]) == [Reply("a")]


def test_an_object_that_cannot_generate_is_refused():
    with pytest.raises(InputError, match="no generate method"):
        generator_model(object())


def test_importing_the_generators_imports_no_back_end():
    code = "import sys, probemark.generators; print({'torch', 'openai', 'anthropic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_function_gets_the_system_prompt_if_it_has_a_place_for_it():
    options = ModelOptions(system_prompt="Be brief.")
    model = generator_model(lambda texts, system_prompt="": [system_prompt] * len(texts), options)
    assert ask(model, ["a"]) == [Reply("Be brief.")]
    assert model.settings == {"system_prompt": "Be brief."}
    with pytest.raises(InputError, match="an argument named system_prompt"):
        generator_model(lambda texts: texts, options)
