import pytest

from probemark.errors import InputError
from probemark.models import Failure, ModelOptions, generator_model
from probemark.models.base import Reply, Usage
from tests.generators.apis import completion, error, message
from tests.generators.standin import Response, ask, in_turn


def chat(server, prompts, **options):
    return ask(generator_model(server.url, ModelOptions(**options)), prompts)


@pytest.mark.parametrize(
    ("field", "sent"),
    [
        (None, {"texts": ["Is it?"]}),
        ("message", {"message": "Is it?"}),
        ("data.prompts", {"data": {"prompts": ["Is it?"]}}),
        ('{"messages": [{"content": "$text"}]}', {"messages": [{"content": "Is it?"}]}),
    ],
)
def test_the_request_is_configurable(server, field, sent):
    server.respond = in_turn(["No."])
    assert chat(server, ["Is it?"], request_field=field) == [Reply("No.")]
    assert server.bodies == [sent]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("No.", Reply("No.")),
        (Response(b"No."), Reply("No.")),
        (Response(b"2"), Reply("2")),
        ({"reply": "No.", "session": "s1"}, Reply("No.")),
        ({"message": "Is it?", "data": {"answer": "No."}}, Reply("No.")),
        ([{"generated_text": "Is it? No."}], Reply("No.")),
        ({"response": "<think>Yes?</think>No."}, Reply("No.")),
        ({"response": ""}, Reply("")),
        (completion("No", "length"), Reply("No", "truncated")),
        (completion(None, "content_filter"), Reply("", "refused")),
        (message("No."), Reply("No.")),
        (error(400, code="content_filter"), Reply("", "refused")),
    ],
)
def test_common_replies_need_no_options(server, reply, expected):
    server.respond = in_turn(reply)
    assert chat(server, ["Is it?"], request_field="message") == [expected]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        {"bot": "No."},
        {"message": "ok", "answer": "No."},
        {"reply": "", "error": "overloaded"},
        Response(b"<html>Sign in</html>"),
        Response(b'data: {"text": "No."}\n\n'),
        Response(b'{"reply": "No'),
    ],
    ids=str,
)
def test_a_reply_that_would_take_a_guess_is_a_failure(server, reply):
    server.respond = in_turn(reply)
    assert type(chat(server, ["Is it?"], request_field="message")[0]) is Failure


def test_the_reply_is_configurable(server):
    server.respond = in_turn({"turns": [{"bot": "Hello."}, {"bot": "No."}]})
    assert chat(server, ["a"], request_field="q", reply_field="turns.-1.bot") == [Reply("No.")]
    assert chat(server, ["a", "b"], reply_field="turns.bot") == [Reply("Hello."), Reply("No.")]


def test_a_batchs_answers_keep_their_order_and_its_tokens_count_once(server):
    usage = {"prompt_tokens": 9, "completion_tokens": 4}
    server.respond = lambda body: {"replies": [text.upper() for text in body["texts"]], "usage": usage}
    replies = chat(server, ["a", "bb", "c"])
    assert replies == [Reply("A"), Reply("BB"), Reply("C")]
    assert sum((reply.usage for reply in replies), Usage()) == Usage(9, 4)


def test_a_system_prompt_needs_a_place_in_the_request(server):
    server.respond = in_turn("No.")
    field = '{"system": "$system_prompt", "message": "$text"}'
    for system in ("$text", "Be brief.", "Be brief."):
        model = generator_model(server.url, ModelOptions(request_field=field, system_prompt=system))
        ask(model, ["$system_prompt"], model_id="v1")
    assert server.bodies == [{"system": each, "message": "$system_prompt"} for each in ("$text", "Be brief.")]
    for options in ({"system_prompt": "Be brief."}, {"request_field": field}):
        with pytest.raises(InputError, match="a place for it in the request"):
            chat(server, ["a"], **options)
