"""A function and a service that give the same entities are read alike."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probemark.engine import Engine, EngineOptions
from probemark.errors import InputError
from probemark.models import Failure, ModelOptions, generator_model, ner_model
from probemark.models.base import FatalModelError, Reply
from tests.generators.apis import completion, prompt_of
from tests.generators.standin import Response, ask, in_turn, read_reply

TEXT = "Ann Lee-Roy left Ulm"
BOTH = ((0, 11, "PER"), (17, 20, "LOC"))
TOKENS = [(0, 3, "PER"), (4, 7, "PER"), (7, 8, "PER"), (8, 11, "PER"), (17, 20, "LOC")]


def from_function(answer, text=TEXT, **options):
    return ask(ner_model(lambda texts: [answer], ModelOptions(**options)), [text], cache=False)[0]


def from_service(answer, text=TEXT, **options):
    return read_reply([text], answer, request_field="text", **options)[0]


@pytest.fixture(params=[from_function, from_service])
def read(request):
    return request.param


@pytest.mark.parametrize(
    "answer",
    [
        [[0, 11, "PER"], [12, 16, "O"], [17, 20, "LOC"]],
        [{"start": s, "end": e, "entity": label, "index": 1, "word": TEXT[s:e]} for s, e, label in TOKENS],
        [*([s, e, label] for s, e, label in TOKENS), [12, 16, "O"]],
        [[s, e, f"{'B' if s in (0, 17) else 'I'}-{label}"] for s, e, label in TOKENS],
        {"entities": {"PER": [{"start": 0, "end": 11}], "LOC": [{"start": 17, "end": 20}], "ORG": []}},
    ],
)
def test_forms(read, answer):
    assert read(answer).spans == BOTH


def test_a_type_that_looks_like_a_tag_stays(read):
    assert read([[0, 3, "E-MAIL"]]).spans == ((0, 3, "E-MAIL"),)


def test_an_entitys_own_text_must_match(read):
    assert "own text" in read([{"start": 0, "end": 2, "label": "PER", "text": "Ann"}]).message


@given(st.lists(st.sampled_from(["B-SSN", "I-SSN", "I-PER", "O", None]), min_size=9, max_size=9))
def test_a_mask_covers_exactly_the_tagged_characters(tags):
    pieces = [[at, at + 1, tag] for at, tag in enumerate(tags) if tag]
    spans = from_service(pieces, "123456789", masked=True).spans
    assert [at for s, e, _ in spans for at in range(s, e)] == [at for at, _, tag in pieces if tag != "O"]


@pytest.mark.parametrize("path", ["hits", "hits[]", "entities=hits"])
def test_fields_by_path(read, path):
    hits = [{"quote": "Ann", "kind": {"name": "PER"}, "at": {"end": "3"}}]
    with pytest.raises((AssertionError, ValueError), match="--reply-field"):
        assert not read({"hits": hits}).message
    paths = [path, "start=at.start", "end=at.end", "label=[kind][0].name", "mention=quote"]
    assert read({"hits": hits}, reply_field=paths).spans == ((0, 3, "PER"),)


@pytest.mark.parametrize("start", ["at.first", "[at][0].first"])
def test_paths_lead_through_objects(start):
    found = [SimpleNamespace(kind="PER", at=SimpleNamespace(first=4, last=7))]
    fields = {"start": start, "end": "at.last", "label": "kind"}
    assert from_function(found, reply_field=fields).spans == ((4, 7, "PER"),)


@pytest.mark.parametrize("path", ["ents", "ents[]"])
@pytest.mark.parametrize("answer", [BOTH, list(BOTH), list(map(list, BOTH))])
def test_a_path_leaves_a_functions_plain_spans_alone(path, answer):
    assert from_function(answer, reply_field=path, entity_fields={"label": "type"}).spans == BOTH
    assert type(from_function({"entities": answer}, reply_field=path)) is Failure


def test_a_bad_path_is_refused():
    with pytest.raises(InputError, match="not a JMESPath"):
        from_function([], reply_field="a[")


def test_an_empty_result_has_no_findings_and_a_missing_one_is_no_answer():
    assert from_service({"result": {}}, reply_field="result.findings").spans == ()
    assert type(from_service({"status": "busy"}, reply_field="result.findings")) is Failure


@pytest.mark.parametrize("before", ["e\u0301e\u0301", "a\r\n\r\n", "👍🏽👍🏽"])
def test_offsets_in_graphemes(before):
    start = 4 if "\r" in before else 3
    found = [{"text": "Ann", "category": "PER", "offset": start, "length": 3}]
    assert from_service(found, f"{before} Ann").spans == ((len(before) + 1, len(before) + 4, "PER"),)


def test_errors_beside_an_empty_result_fail_the_input(server):
    server.respond = in_turn({"results": {"documents": [], "errors": [{"id": "1"}]}})
    options = ModelOptions(request_field="text", reply_field="results.documents.entities")
    assert "reports an error" in ask(ner_model(server.url, options), [TEXT])[0].message


THOUGHT = {"text": "Yes, surely.", "thought": True}
REASONING = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Yes, surely."}]}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            {"candidates": [{"content": {"parts": [THOUGHT, {"text": "No."}]}, "finishReason": "STOP"}]},
            Reply("No."),
        ),
        ({"candidates": [{"content": {"parts": [THOUGHT]}, "finishReason": "STOP"}]}, Reply("", "truncated")),
        (
            {"candidates": [{"content": {"parts": [{"text": "N"}]}, "finishReason": "SAFETY"}]},
            Reply("N", "refused"),
        ),
        ({"promptFeedback": {"blockReason": "OTHER"}}, Reply("", "refused")),
        ({"output": [REASONING, {"type": "message", "content": [{"text": "No."}]}]}, Reply("No.")),
        ({"status": "incomplete", "output": [{"content": [{"text": "N"}]}]}, Reply("N", "truncated")),
        ({"output": [REASONING]}, Reply("", "truncated")),
    ],
)
def test_a_chatbots_thinking_is_never_its_answer(server, reply, expected):
    server.respond = in_turn(reply)
    assert ask(generator_model(server.url, ModelOptions(request_field="message")), ["Is it?"]) == [expected]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (completion("analysisThe answer is yes.assistantfinalNo"), Reply("No")),
        (completion("analysisThe answer is yes."), Reply("", "truncated")),
        (completion("THOUGHT: Yes, some say.\n\nNo."), Reply("No.")),
        (completion("No", "model_length"), Reply("No", "truncated")),
        (completion("No", "something new"), Reply("No", "truncated")),
        (completion("No", "content_filter: PROHIBITED_CONTENT"), Reply("No", "refused")),
        ({"choices": [{"finish_reason": "content_filter"}]}, Reply("", "refused")),
    ],
)
def test_an_apis_thinking_and_endings(server, reply, expected):
    server.respond = in_turn(reply)
    assert ask(generator_model("openai:m", ModelOptions(base_url=server.url)), ["Is it?"]) == [expected]
    assert len(server.bodies) == 1


def hide(text):
    return text.replace("Ann", "<NAME>")


def annotated(message: str) -> str:
    return hide(message)


def only_if_found(text):
    return hide(text) if "Ann" in text else text


REDACTORS = [
    hide,
    annotated,
    only_if_found,
    lambda message: hide(message),
    lambda texts: [hide(text) for text in texts],
    lambda texts: [SimpleNamespace(text=hide(text), items=[]) for text in texts],
]
REDACTING = {"masked": True, "redacts": True}


def check_redactor(model):
    for _ in range(2):
        answers = ask(model, ["Hi Ann", "rain"], model_id="v1")
        found = [(each.redacted, [span[:2] for span in each.spans]) for each in answers]
        assert found == [("Hi <NAME>", [(3, 6)]), ("rain", [])]


@pytest.mark.parametrize("function", REDACTORS)
def test_a_function_that_returns_text(function):
    with pytest.raises(InputError, match="--task redaction"):
        ask(ner_model(function, ModelOptions(masked=True)), ["Hi Ann", "rain"])
    check_redactor(ner_model(function, ModelOptions(**REDACTING)))


@pytest.mark.parametrize(
    ("field", "respond"),
    [
        ("text", lambda body: Response(hide(body["text"]).encode())),
        ("text", lambda body: {"text": hide(body["text"]), "items": [{"start": 0, "end": 1, "type": "X"}]}),
        ("text", lambda body: {"result": {"text": body["text"], "redacted_text": hide(body["text"])}}),
        ('{"prompt": "$text"}', lambda body: {"is_valid": False, "sanitized_prompt": hide(body["prompt"])}),
        (None, lambda body: [hide(text) for text in body["texts"]]),
        (None, lambda body: {"texts": [hide(text) for text in body["texts"]]}),
    ],
)
def test_a_service_that_returns_text(server, field, respond):
    server.respond = respond
    with pytest.raises(InputError, match="--task redaction"):
        ask(ner_model(server.url, ModelOptions(request_field=field, masked=True)), ["Hi Ann", "rain"])
    check_redactor(ner_model(server.url, ModelOptions(request_field=field, **REDACTING)))


def test_an_llm_redacts_with_the_users_prompt(server, tmp_path):
    server.respond = lambda body: completion(hide(prompt_of(body).removeprefix("Hide {names}: ")))
    options = {"base_url": server.url, **REDACTING}
    with pytest.raises(InputError, match="--prompt"):
        ner_model("openai:m", ModelOptions(**options))
    (prompt := tmp_path / "prompt.txt").write_text("Hide names")
    with pytest.raises(InputError, match=r"prompt.txt.*\{text\}"):
        ner_model("openai:m", ModelOptions(prompt=str(prompt), **options))
    prompt.write_text("Hide {names}: {text}\n")
    check_redactor(ner_model("openai:m", ModelOptions(prompt=str(prompt), **options)))


def test_a_function_with_a_prompt_is_an_llm(tmp_path):
    (prompt := tmp_path / "prompt.txt").write_text("Hide: {text}")
    options = ModelOptions(prompt=str(prompt), **REDACTING)
    check_redactor(ner_model(lambda prompts: [hide(each[6:]) for each in prompts], options))


def test_what_a_failure_quotes_is_not_shown():
    def fails(texts):
        raise ValueError(f"cannot read {texts}")

    with Engine(ner_model(fails), EngineOptions(show_text=False)) as engine:
        engine.ask(["Ann Lee"])
        assert list(engine.causes) == ["ValueError (--show-text prints the rest)"]
        with pytest.raises(FatalModelError, match=r"ValueError \(--show-text"):
            engine.ask([f"Ann Lee {number}" for number in range(99)])
