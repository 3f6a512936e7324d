import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.models import Entities, Failure, ModelOptions, ner_model
from probemark.models.base import Reply
from probemark.models.mentions import Mention, locate, read_mentions
from probemark.models.prompted import PromptedNer
from tests.generators.standin import ask
from tests.shared import PUD, needs_shared

TYPES = ("LOC", "ORG", "PER")
BOTH = '[{"text": "Ann", "type": "PER"}, {"text": "Oslo", "type": "LOC"}]'


@pytest.mark.parametrize(
    "answer",
    [
        BOTH,
        f'{{"entities": {BOTH}}}',
        f"Here's what I found [2 in all]:\n```json\n{BOTH}\n```\nThat's all.",
        f'In the form {{"entities": [{{"text": "...", "type": "..."}}]}}: {BOTH}',
        f"{BOTH}\nAgain: {BOTH}",
        BOTH.replace('"', "'"),
        BOTH.replace("}]", "},]"),
        BOTH[1:-1].replace("}, {", "}\n{"),
        '[{"Entity": "Ann", "Label": "person"}, {"name": "Oslo", "entity_type": "GPE", "start": 99}]',
        '[{"word": "Ann", "entity": "PER"}, {"word": "in", "tag": "O"}, {"word": "Oslo", "tag": "LOC"}]',
        '{"PER": ["Ann"], "ORG": [], "LOC": "Oslo"}',
        '{"named_entities": {"person": ["Ann"], "location": ["Oslo"], "organization": null}}',
        '{"Ann": "PER", "Oslo": "LOC"}',
        '[["Ann", "PER"], ["LOC", "Oslo"]]',
        '[{"Ann": "PER"}, {"Oslo": "LOC"}]',
    ],
)
def test_the_ways_that_models_write_two_entities(answer):
    assert read_mentions(answer, TYPES) == [("Ann", "PER"), ("Oslo", "LOC")]


@pytest.mark.parametrize(
    "answer", ["[]", "{}", '{"entities": []}', "```json\n[ ]\n```", "None.", "No named entities were found."]
)
def test_the_ways_that_models_say_none(answer):
    assert read_mentions(answer, TYPES) == []


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "I cannot help with that.",
        "Ann is a person.",
        "No entities but Ann.",
        BOTH[:-1],
        f'{{"ORG": [], "entities": {BOTH[:40]}',
        '{"error": "overloaded"}',
        '{"entities": [{"text": "...", "type": "..."}]}',
        '[{"text": "Ann"}]',
        '["Ann", "Oslo"]',
        "PER: Ann\nLOC: []",
        '{"text": "Ann", "type": "PER", "text": "Oslo", "type": "LOC"}',
        "{'PER': 'Ann', 'PER': 'Bo'}",
        f'{BOTH} or perhaps [{{"text": "Ann", "type": "ORG"}}]',
        "[" * 5000 + '"a"' + "]" * 5000,
        '[__import__("os").getcwd()]',
    ],
    ids=lambda answer: answer[:40],
)
def test_an_unclear_answer_is_not_read_as_no_entities(answer):
    assert read_mentions(answer, TYPES) is None


@given(st.lists(st.sampled_from([*"[]{}:,'\"\\ 1", '"text"', '"type"', '"PER"', '"entities"', "null", "**"])))
def test_no_answer_crashes_the_reader(parts):
    mentions = read_mentions("".join(parts), TYPES)
    assert mentions is None or all(isinstance(part, str) for mention in mentions for part in mention)


@pytest.mark.parametrize(
    ("text", "named", "spans", "invented"),
    [
        ("Anna met Ann", ["Ann P"], [(9, 12, "P")], []),
        ("Ann met Ann", ["Ann P"], [(0, 3, "P"), (8, 11, "P")], []),
        ("Jordan left Jordan", ["Jordan P", "Jordan L"], [(0, 6, "P"), (12, 18, "L")], []),
        ("York Post of York", ["York L", "York Post O"], [(0, 9, "O"), (13, 17, "L")], []),
        ("York Post", ["York L", "York Post O"], [(0, 9, "O")], []),
        ("Anna left", ["Ann P", "Bo P"], [], ["Ann", "Bo"]),
        ("to Lodnon", ["London L"], [], ["London"]),
        ("STRASSE IN ULM", ["Straße L", "Ulm L"], [(0, 7, "L"), (11, 14, "L")], []),
        ("the US told us", ["US L"], [(4, 6, "L")], []),
        ("the us told us", ["US L"], [(4, 6, "L")], []),
        ("at Mo ’s Diner", ["Mo's Diner O"], [(3, 14, "O")], []),
        ("😀 Rene\u0301 (C++)", ["René P", "Rene P", "C++ M"], [(2, 7, "P"), (9, 12, "M")], ["Rene"]),
        ("我住在北京市", ["北京 L"], [(3, 5, "L")], []),
    ],
)
def test_mentions_are_located(text, named, spans, invented):
    mentions = [Mention(*name.rsplit(" ", 1)) for name in named]
    assert locate(text, mentions) == Entities(tuple(spans), tuple(invented))


@given(st.text("aAß .\u0301北"), st.lists(st.text("aAs .\u0301北", min_size=1, max_size=3)))
def test_located_spans_are_inside_the_text_and_apart(text, names):
    spans = locate(text, [Mention(name, "X") for name in names]).spans
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    assert edges == sorted(edges)


@needs_shared
def test_a_model_that_names_the_gold_entities_gets_them_back():
    from probemark.data import load

    gold, found = set(), set()
    for at, sentence in enumerate(load(PUD).sentences):
        text = sentence.text
        answer = json.dumps([{"text": text[a:b], "type": label} for a, b, label in sentence.entities])
        gold |= {(at, span) for span in sentence.entities}
        found |= {(at, span) for span in locate(text, read_mentions(answer, TYPES)).spans}
    assert len(gold) > 1000
    assert len(gold ^ found) / len(gold) < 0.01


def test_a_generator_is_asked_for_the_datas_types():
    prompts = []

    class Doctor:
        def generate(self, texts):
            prompts.extend(texts)
            return ['["flu", "gout"]'] * len(texts)

    model = ner_model(Doctor(), ModelOptions(entity_types=("Disease",)))
    assert ask(model, ["a {bad} flu"] * 2) == [Entities(((8, 11, "Disease"),), ("gout",))] * 2
    assert len(prompts) == 1
    assert "- Disease\n" in prompts[0]
    assert prompts[0].endswith("\na {bad} flu")
    assert model.labels == {"Disease"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(Reply("[]", "truncated"), "cut off"), (Reply("", "refused"), "refused"), (Reply("Hello"), "'Hello'")],
)
def test_an_unusable_answer_is_a_failed_input(reply, cause):
    [answer] = ask(PromptedNer(lambda texts: [reply], ModelOptions()), ["Ann left"])
    assert isinstance(answer, Failure)
    assert cause in answer.message


def test_an_api_is_cached_by_entity_types(server):
    server.respond = lambda _: {"choices": [{"message": {"content": BOTH}, "finish_reason": "stop"}]}
    for types in (TYPES, TYPES[::-1], ("LOC", "PER")):
        model = ner_model("openai:m", ModelOptions(base_url=server.url, entity_types=types))
        assert ask(model, ["Ann left"], model_id="v1") == [Entities(((0, 3, "PER"),), ("Oslo",))]
    assert [body["max_tokens"] for body in server.bodies] == [1024, 1024]


def test_a_local_model_does_not_sample(tmp_path):
    (tmp_path / "config.json").write_text('{"architectures": ["LlamaForCausalLM"]}')
    assert ner_model(f"hf:{tmp_path}").settings["temperature"] == 0
